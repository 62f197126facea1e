#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <armadillo>

#include "networks/study.hpp"
#include "number-line/settings.hpp"
#include "numerus/nets/line.hpp"
#include "numerus/probes/number_line.hpp"
#include "numerus/stimuli/sets.hpp"

namespace numerus::number_line {

/// One of the study's networks. The defaults are the thesis's plain case.
struct Model {
  stimuli::Set set = stimuli::Set::standard;
  std::size_t fewest = 0;  ///< The numbers that it learns from.
  std::size_t most = 3;
  std::size_t dimensions = 2;
  nets::ClassifierInput input = nets::ClassifierInput::all;
  bool is_main = false;  ///< At Scale::width, where the others have Scale::sweep_width.
};

inline constexpr Model main_model{.is_main = true};
/// The test walk has this many actions for each of Scale::images.
inline constexpr std::size_t test_actions_an_image = 20;

[[nodiscard]] const char* input_name(nets::ClassifierInput input);
[[nodiscard]] std::string set_title(stimuli::Set set);

/// Images x dimensions, from pixels x images.
using Encoder = std::function<arma::mat(const arma::fmat& images)>;
/// It must not outlive the network.
[[nodiscard]] Encoder encoder_of(const nets::LineNetwork& network);

/// What an encoder makes of a set's test images.
struct Tested : probes::NumberLine {
  /// The share of actions named wrongly, along a fresh walk over the model's own numbers.
  double action_error = 0;
  double weber = 0;  ///< NaN if it never errs, or only guesses.
};

/// The study's models and test images. Everything slow is kept in the output folder, by seed.
class Lab {
 public:
  Lab(const networks::Study& study, const RunOptions& options);

  [[nodiscard]] const Scale& scale() const { return scale_; }
  [[nodiscard]] const nets::Compute& compute() const { return study_.compute(); }
  [[nodiscard]] const std::vector<std::uint64_t>& seeds() const { return seeds_; }
  [[nodiscard]] bool is_pretrained() const { return front_.has_value(); }
  /// Such as "standard_0-3_d2_all_w0.5". Models of one name are the same.
  [[nodiscard]] std::string name(const Model& model) const;
  [[nodiscard]] double width(const Model& model) const;

  /// Trains those that the folder lacks, side by side. It goes before any use of them.
  void train(const std::vector<Model>& models);
  [[nodiscard]] nets::LineNetwork trained(const Model& model, std::uint64_t seed) const;
  [[nodiscard]] const nets::History& history(const Model& model, std::uint64_t seed) const;
  [[nodiscard]] nets::LineNetwork untrained(const Model& model, std::uint64_t seed,
                                            bool with_front) const;

  /// `repeats` images of each number that the set holds.
  [[nodiscard]] static std::vector<stimuli::Stimulus> test_images(stimuli::Set set,
                                                                  std::size_t repeats);
  [[nodiscard]] arma::fmat draw(const std::vector<stimuli::Stimulus>& images, std::uint64_t seed,
                                const std::string& purpose, std::uint64_t first_index = 0) const;
  /// Draws and embeds a few images at a time.
  [[nodiscard]] arma::mat embed(const Encoder& encoder,
                                const std::vector<stimuli::Stimulus>& images, std::uint64_t seed,
                                const std::string& purpose, const Progress& progress = {}) const;
  /// Of the objects in images of this number, in pixels at full size.
  [[nodiscard]] double mean_area(stimuli::Set set, std::size_t number, std::uint64_t seed) const;

  using Probe = std::function<Json(std::uint64_t seed, const Progress&)>;
  /// What `probe` gives for each seed. It runs again only if the model or the scale changes.
  [[nodiscard]] std::vector<Json> measure(const std::string& what, const Model& model,
                                          const Probe& probe) const;

  // By seed. An ideal observer of a control's perceived number names its actions.
  [[nodiscard]] const std::vector<Tested>& tested(const Model& model);
  [[nodiscard]] const std::vector<Tested>& untrained_control(const Model& model);
  [[nodiscard]] const std::vector<Tested>& intensity_control(const Model& model);

  /// Whether it names actions clearly better than guessing, with every seed. A network that learned
  /// nothing is also fooled, bent and swayed by area, so such findings are comparable only if so.
  [[nodiscard]] bool has_learned(const Model& model);

 private:
  struct Job;
  [[nodiscard]] networks::Step training_step(const Model& model, std::uint64_t seed) const;
  [[nodiscard]] nets::LineOptions network_options(const Model& model, std::uint64_t seed) const;
  [[nodiscard]] nets::Lessons lessons(const Model& model, std::uint64_t seed) const;
  [[nodiscard]] networks::TrainedModel train_one(const Job& job, const Progress& progress) const;
  [[nodiscard]] Json test(const Model& model, std::uint64_t seed, const Encoder& encoder,
                          const nets::LineNetwork* classifier, const Progress& progress) const;
  const std::vector<Tested>& remember(const std::string& what, const Model& model,
                                      const Probe& probe);

  const networks::Study& study_;
  Scale scale_;
  std::vector<std::uint64_t> seeds_;
  std::optional<nets::PretrainedFront> front_;
  std::string front_hash_ = "random";
  std::map<std::string, networks::TrainedModel> trained_;  ///< By the name of the step.
  std::map<std::string, std::vector<Tested>> tested_;
};

}  // namespace numerus::number_line
