#include "number-units/run.hpp"

#include <algorithm>
#include <memory>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "number-units/results.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stimuli/images.hpp"
#include "numerus/store/fields.hpp"

namespace numerus::units {
namespace {

using nets::AlexNet;
using nets::Initialization;
using networks::Preset;
using networks::Step;

/// The quick preset has the design of Kim et al. (2021), as the thesis reports it.
std::vector<std::size_t> chosen_numbers(const RunOptions& options) {
  std::set<std::size_t> numbers;
  for (const std::string& text : options.numbers) {
    const auto [low, high] = networks::number_range(text);
    if (low < 1 || high > thesis_numbers) {
      throw UsageError(
          fmt::format("--numbers must be from 1 to {}, not '{}'.", thesis_numbers, text));
    }
    for (std::size_t n = low; n <= high; ++n) numbers.insert(n);
  }
  for (std::size_t n = 1; options.numbers.empty() && n <= thesis_numbers; ++n) {
    if (options.study.preset == Preset::paper || n == 1 || n % 2 == 0) numbers.insert(n);
  }
  if (numbers.size() < 2) throw UsageError("--numbers needs two or more different numbers");
  return {numbers.begin(), numbers.end()};
}

/// One image of each kind. Image k shows kind k modulo their count, as in the `stimuli` command.
std::vector<stimuli::Stimulus> round_of(const std::vector<std::size_t>& numbers) {
  std::vector<stimuli::Stimulus> round =
      stimuli::balanced_design(app::number_unit_sets, numbers, 1);
  for (const double elongation : stimuli::ellipse_elongations()) {
    round.push_back({stimuli::Set::morphing_ellipse, 1, {.elongation = elongation}});
  }
  return round;
}

Protocol alexnet_protocol(const RunOptions& options, const std::vector<std::size_t>& numbers) {
  const std::size_t repeats =
      options.images.value_or(options.study.preset == Preset::paper ? thesis_images : 50);
  Protocol protocol = {.cues = {"area", "perimeter", "hull"},
                       .elongations = stimuli::ellipse_elongations(),
                       .alpha = options.alpha};
  for (const nets::RecordedLayer& layer : AlexNet::layers()) protocol.layers.push_back(layer.name);
  for (const stimuli::Set set : app::number_unit_sets)
    protocol.sets.emplace_back(stimuli::set_info(set).name);
  protocol.design = {arma::conv_to<arma::vec>::from(numbers),
                     arma::ucube(numbers.size(), app::number_unit_sets.size(), repeats), true};
  arma::ucube& images = protocol.design.images;
  const arma::uword cells = images.n_elem_slice;
  const arma::uword round = cells + protocol.elongations.n_elem;
  for (arma::uword k = 0; k < images.n_elem; ++k) images[k] = k / cells * round + k % cells;
  protocol.fresh = protocol.design;
  protocol.fresh.images += repeats * round;
  for (arma::uword kind = cells; kind < round; ++kind) {
    protocol.ellipses.emplace_back(kind + round * arma::regspace<arma::uvec>(0, repeats - 1));
  }
  return protocol;
}

/// AlexNet, with images that are drawn when they are asked for.
Subject alexnet_subject(const nets::AlexNetOptions& weights, const nets::Compute& compute,
                        const std::vector<stimuli::Stimulus>& round) {
  const auto network = std::make_shared<AlexNet>(weights, compute);
  const auto pixels = std::make_shared<arma::fmat>();
  const stimuli::ImageOptions drawing = {.seed = weights.seed};
  Subject subject;
  for (const nets::RecordedLayer& layer : AlexNet::layers()) {
    subject.source.layers.push_back(layer.units());
  }
  subject.source.images_at_once = std::clamp(8 * thread_count(compute.threads), 64U, 128U);
  // The moments of all units fit at once for any design here, so all are always asked for.
  subject.source.read = [=](const arma::uvec& images, arma::uword, arma::uword,
                            arma::fmat& responses) {
    pixels->set_size(AlexNet::image_side * AlexNet::image_side, images.n_elem);
    parallel_for(images.n_elem, compute.threads, [&](std::size_t k, unsigned) {
      stimuli::render_image(round[images[k] % round.size()], drawing, images[k], pixels->colptr(k));
    });
    network->respond(*pixels, responses);
  };
  subject.cues = [=](const arma::uvec& images) {
    arma::mat table(images.n_elem, 3);
    parallel_for(images.n_elem, compute.threads, [&](std::size_t k, unsigned) {
      stimuli::ImageCues cues;
      stimuli::render_image(round[images[k] % round.size()], drawing, images[k], nullptr, &cues);
      table.row(k) = {cues.area, cues.perimeter, cues.hull};
    });
    return table;
  };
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
      : numbers_(chosen_numbers(options)),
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
      return work(alexnet_subject(weights, study_.compute(), round_of(numbers_)),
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
