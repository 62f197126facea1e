#include "number-units/run.hpp"

#include <algorithm>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "number-units/drawn_design.hpp"
#include "number-units/results.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/store/fields.hpp"

namespace numerus::units {
namespace {

using nets::AlexNet;
using nets::Initialization;
using networks::Preset;
using networks::Step;

Protocol alexnet_protocol(const RunOptions& options, const std::vector<std::size_t>& numbers) {
  const std::size_t usual = options.study.preset == Preset::paper ? thesis_images : quick_images;
  Protocol protocol = drawn_protocol(numbers, options.images.value_or(usual), options.alpha);
  for (const nets::RecordedLayer& layer : AlexNet::layers()) protocol.layers.push_back(layer.name);
  return protocol;
}

Subject alexnet_subject(const nets::AlexNetOptions& weights, const nets::Compute& compute,
                        const std::vector<std::size_t>& numbers) {
  const auto network = std::make_shared<AlexNet>(weights, compute);
  // The moments of all units fit at once for any design here, so all are always asked for.
  Subject subject = drawn_subject(
      numbers, {.seed = weights.seed, .side = AlexNet::image_side, .threads = compute.threads},
      [=](const arma::fmat& pixels, arma::uword, arma::uword, arma::fmat& responses) {
        network->respond(pixels, responses);
      });
  for (const nets::RecordedLayer& layer : AlexNet::layers()) {
    subject.source.layers.push_back(layer.units());
  }
  subject.source.images_at_once = std::clamp(8 * thread_count(compute.threads), 64U, 128U);
  return subject;
}

Family family_of(const nets::AlexNetOptions& weights) {
  if (!weights.weights.empty()) return {"loaded", "loaded"};
  if (weights.initialization == Initialization::pytorch) return {"pytorch", "PyTorch's default"};
  return {"he_normal", "He-normal"};
}

class UnitStudy {
 public:
  UnitStudy(const RunOptions& options, const Invocation& invocation)
      : numbers_(chosen_numbers(options.numbers, options.study.preset == Preset::paper)),
        protocol_(alexnet_protocol(options, numbers_)),
        weights_{options.initialization, options.study.seed, options.weights.value_or("")},
        study_("numerus number-units", with_network(options.study), invocation) {
    // A bad file is refused before it can put earlier results out of date.
    if (options.weights) (void)AlexNet(weights_, study_.compute());
  }

  void run(const Stages& stages) {
    Results results = {.protocol = protocol_,
                       .main = searched(weights_),
                       .likeness = likeness(),
                       .network = network_text(),
                       .inputs = inputs_of(weights_)};
    if (stages.retest || holds("retest", weights_)) add_retests(results.main);
    if (stages.ellipse || holds("ellipse", weights_)) add_ellipses(results.main);
    for (const Initialization other : {Initialization::pytorch, Initialization::he_normal}) {
      if (weights_.weights.empty() && other == weights_.initialization) continue;
      const nets::AlexNetOptions weights = {other, weights_.seed};
      if (stages.sweep || holds("select", weights)) results.others.push_back(searched(weights));
    }
    publish(study_, results);
  }

 private:
  using Work = std::function<Json(const Subject&, const probes::UnitOptions&)>;

  static std::vector<std::filesystem::path> inputs_of(const nets::AlexNetOptions& weights) {
    return {weights.weights.empty() ? 0U : 1U, weights.weights};
  }

  [[nodiscard]] Step step_of(const std::string& stage, const nets::AlexNetOptions& weights,
                             std::size_t index) const {
    const Family family = family_of(weights);
    const std::uint64_t seed = weights.seed + index;
    return {fmt::format("{}-{}-seed-{}", stage, family.name, seed),
            fmt::format("Stage {}, {} weights, seed {}", stage, family.label, seed),
            fmt::format("{} x {} at {}", fmt::join(numbers_, ","), protocol_.repeats(),
                        protocol_.alpha),
            inputs_of(weights)};
  }

  [[nodiscard]] bool holds(const std::string& stage, const nets::AlexNetOptions& weights) const {
    for (std::size_t index = 0; index < study_.options().seeds; ++index) {
      if (!study_.has(step_of(stage, weights, index))) return false;
    }
    return true;
  }

  [[nodiscard]] Json measure(const std::string& stage, nets::AlexNetOptions weights,
                             std::size_t index, const Work& work) const {
    return study_.measure(step_of(stage, weights, index), [&](const Progress& progress) {
      weights.seed += index;
      return work(alexnet_subject(weights, study_.compute(), numbers_),
                  {protocol_.alpha, weights.seed, study_.compute().threads, progress});
    });
  }

  [[nodiscard]] Family searched(const nets::AlexNetOptions& weights) const {
    Family family = family_of(weights);
    for (std::size_t index = 0; index < study_.options().seeds; ++index) {
      const auto work = [&](const Subject& subject, const probes::UnitOptions& options) {
        return encoded(probes::find_number_units(subject.source, protocol_.design, options));
      };
      family.seeds.push_back(
          {decoded<std::vector<probes::LayerUnits>>(measure("select", weights, index, work))});
    }
    return family;
  }

  void add_retests(Family& family) const {
    for (std::size_t index = 0; index < family.seeds.size(); ++index) {
      Measures& seed = family.seeds[index];
      const auto work = [&](const Subject& subject, const probes::UnitOptions& options) {
        return encoded(retest(protocol_, subject, seed.units, options));
      };
      seed.retests = decoded<std::vector<LayerRetest>>(measure("retest", weights_, index, work));
    }
  }

  void add_ellipses(Family& family) const {
    for (std::size_t index = 0; index < family.seeds.size(); ++index) {
      Measures& seed = family.seeds[index];
      const auto work = [&](const Subject& subject, const probes::UnitOptions& options) {
        return encoded(probes::responses_by_preference(subject.source, protocol_.ellipses,
                                                       seed.units, options));
      };
      seed.ellipses = decoded<std::vector<arma::mat>>(measure("ellipse", weights_, index, work));
    }
  }

  [[nodiscard]] Likeness likeness() const {
    if (!weights_.weights.empty() || weights_.initialization != Initialization::pytorch) {
      return Likeness::other_weights;
    }
    const bool is_same = numbers_.size() == thesis_numbers &&
                         protocol_.repeats() == thesis_images &&
                         protocol_.alpha == probes::default_alpha;
    return is_same ? Likeness::same : Likeness::other_design;
  }

  [[nodiscard]] std::string network_text() const {
    const bool is_loaded = !weights_.weights.empty();
    const std::string weights =
        is_loaded ? "the weights of " + weights_.weights.filename().string()
        : weights_.initialization == Initialization::pytorch
            ? "untrained weights and biases, uniform within 1 / sqrt(fan-in) as is PyTorch's "
              "default"
            : "untrained weights, normal with variance 2 / fan-in, and no biases";
    return fmt::format(
        "We recorded every unit of conv2 to conv5 of torchvision's AlexNet after its ReLU, with "
        "{}, in {}. Images were gray, 227 pixels wide, with values from 0 to 1 in three equal "
        "channels. We ran {}, starting at {}; a seed draws the images{}.",
        weights, study_.compute_text(), counted(study_.options().seeds, "seed"), weights_.seed,
        is_loaded ? "" : " and the weights");
  }

  std::vector<std::size_t> numbers_;
  Protocol protocol_;
  nets::AlexNetOptions weights_;  ///< With the first seed.
  networks::Study study_;
};

}  // namespace

void run_study(const RunOptions& options, const Stages& stages, const Invocation& invocation) {
  UnitStudy(options, invocation).run(stages);
}

}  // namespace numerus::units
