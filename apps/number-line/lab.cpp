#include "number-line/lab.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/progress.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/probes/answers.hpp"
#include "numerus/stimuli/images.hpp"
#include "numerus/stimuli/walks.hpp"
#include "numerus/store/fields.hpp"
#include "numerus/store/interrupt.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::number_line {
namespace {

stimuli::Walk walk_of(const Model& model, std::size_t actions, RandomStream random) {
  return stimuli::random_walk({model.set, model.fewest, model.most, actions}, random);
}

arma::uvec action_labels(const stimuli::Walk& walk) {
  arma::uvec labels(walk.actions.size());
  std::ranges::transform(walk.actions, labels.begin(),
                         [](stimuli::Action action) { return static_cast<arma::uword>(action); });
  return labels;
}

arma::uvec scene_images(const stimuli::Walk& walk) {
  return arma::conv_to<arma::uvec>::from(walk.scenes);
}

Tested tested_from(const Json& json) {
  return {{decoded<arma::mat>(json.at("along")), decoded<arma::mat>(json.at("across")),
           decoded<arma::mat>(json.at("perceived")), decoded<arma::mat>(json.at("centers")),
           decoded<double>(json.at("explained"))},
          decoded<double>(json.at("action_error")),
          decoded<double>(json.at("weber"))};
}

}  // namespace

const char* input_name(nets::ClassifierInput input) {
  if (input == nets::ClassifierInput::all) return "all";
  return input == nets::ClassifierInput::no_difference ? "no_difference" : "difference_only";
}

std::string set_title(stimuli::Set set) { return std::string(stimuli::set_info(set).title); }

Encoder encoder_of(const nets::LineNetwork& network) {
  return [&network](const arma::fmat& images) { return network.embed(images); };
}

struct Lab::Job {
  Model model;
  std::uint64_t seed;
};

Lab::Lab(const networks::Study& study, const RunOptions& options)
    : study_(study), scale_(scale_of(options)), seeds_(options.study.seeds) {
  std::iota(seeds_.begin(), seeds_.end(), options.study.seed);
  if (!options.weights) return;
  front_ = nets::read_pretrained_front(*options.weights);
  front_hash_ = tables::hash_file(*options.weights);
}

double Lab::width(const Model& model) const {
  return model.is_main ? scale_.width : scale_.sweep_width;
}

std::string Lab::name(const Model& model) const {
  return fmt::format("{}_{}-{}_d{}_{}_w{}", stimuli::set_info(model.set).name, model.fewest,
                     model.most, model.dimensions, input_name(model.input), width(model));
}

networks::Step Lab::training_step(const Model& model, std::uint64_t seed) const {
  return {.name = fmt::format("{}-seed-{}", name(model), seed),
          .label = name(model),
          .recipe = fmt::format("{} {} {} {} {} {} {}", scale_.side, scale_.epochs, scale_.steps,
                                scale_.pairs, scale_.rate, scale_.averaged, front_hash_)};
}

nets::LineOptions Lab::network_options(const Model& model, std::uint64_t seed) const {
  // Each model has its own start. A shared 2 x 2 last layer that happened to be nearly singular
  // would flatten every embedding of the study into a line.
  const std::uint64_t start = RandomStream(seed, name(model)).bits();
  return {scale_.side, width(model), model.dimensions, model.input, front_, start};
}

nets::Lessons Lab::lessons(const Model& model, std::uint64_t seed) const {
  const auto episode = [this, model, seed](const std::string& purpose, std::size_t actions,
                                           std::size_t step) {
    const stimuli::Walk walk = walk_of(model, actions, {seed, purpose + " walk", step});
    return nets::Episode{draw(walk.images, seed, purpose, step * (actions + 1)), scene_images(walk),
                         action_labels(walk)};
  };
  return {
      .episode = [=, this](std::size_t step) { return episode("training", scale_.pairs, step); },
      .identity = fmt::format("{} {}", name(model), scale_.pairs),
      // Its forward passes add about 2% to an epoch.
      .validation = episode("validation",
                            std::clamp<std::size_t>(scale_.steps * scale_.pairs / 16, 16, 400), 0),
      .steps_per_epoch = scale_.steps,
      .learning_rate = scale_.rate,
      .average_last_epoch = scale_.averaged};
}

networks::TrainedModel Lab::train_one(const Job& job, const Progress& progress) const {
  return study_.train(
      training_step(job.model, job.seed), [&](nets::TrainOptions options, const auto& file) {
        options.epochs = scale_.epochs;
        options.progress = progress;
        nets::LineNetwork network(network_options(job.model, job.seed), compute());
        nets::History history = network.train(lessons(job.model, job.seed), options);
        network.save(file);
        return history;
      });
}

void Lab::train(const std::vector<Model>& models) {
  std::vector<Job> lacking;
  std::set<std::string> names;
  for (const Model& model : models) {
    if (!names.insert(name(model)).second) continue;
    for (const std::uint64_t seed : seeds_) {
      if (!study_.has(training_step(model, seed))) lacking.push_back({model, seed});
    }
  }
  app::ProgressLine line("Training " + counted(lacking.size(), "model"));
  std::mutex mutex;
  // A step costs about the square of the width.
  arma::vec costs(lacking.size());
  std::ranges::transform(lacking, costs.begin(),
                         [&](const Job& job) { return width(job.model) * width(job.model); });
  arma::vec done(lacking.size());
  const auto train_job = [&](std::size_t index, unsigned) {
    (void)train_one(lacking[index], [&](std::size_t steps, std::size_t total) {
      const std::scoped_lock lock(mutex);
      done(index) = costs(index) * static_cast<double>(steps) / static_cast<double>(total);
      return line.update(std::lround(1e6 * arma::accu(done) / arma::accu(costs)), 1'000'000);
    });
  };
  // A thread for each model never waits for a shard. A few models take turns with all threads.
  const unsigned threads = thread_count(compute().threads);
  const bool side_by_side =
      compute().device == nets::Device::cpu && lacking.size() >= std::min(threads, 4U);
  if (side_by_side) {
    parallel_for(lacking.size(), threads, train_job);
  } else {
    for (std::size_t index = 0; index < lacking.size(); ++index) train_job(index, 0);
  }
  for (const Model& model : models) {
    for (const std::uint64_t seed : seeds_) {
      trained_[training_step(model, seed).name] = train_one({model, seed}, {});
    }
  }
}

nets::LineNetwork Lab::trained(const Model& model, std::uint64_t seed) const {
  nets::LineNetwork network(network_options(model, seed), compute());
  network.load(trained_.at(training_step(model, seed).name).weights);
  return network;
}

const nets::History& Lab::history(const Model& model, std::uint64_t seed) const {
  return trained_.at(training_step(model, seed).name).history;
}

nets::LineNetwork Lab::untrained(const Model& model, std::uint64_t seed, bool with_front) const {
  nets::LineOptions options = network_options(model, seed);
  if (!with_front) options.front.reset();
  // Biases dwarf what an image adds to an untrained layer, and bfloat16 would round much of it off.
  nets::Compute exact = compute();
  exact.precision = nets::Precision::float32;
  return nets::LineNetwork(options, exact);
}

std::vector<stimuli::Stimulus> Lab::test_images(stimuli::Set set, std::size_t repeats) {
  std::vector<std::size_t> numbers(stimuli::set_info(set).most_objects + 1);
  std::iota(numbers.begin(), numbers.end(), 0);
  return stimuli::balanced_design({set}, numbers, repeats);
}

arma::fmat Lab::draw(const std::vector<stimuli::Stimulus>& images, std::uint64_t seed,
                     const std::string& purpose, std::uint64_t first_index) const {
  arma::fmat pixels(scale_.side * scale_.side, images.size(), arma::fill::none);
  stimuli::render_batch(images, {seed, purpose, scale_.side, compute().threads}, first_index,
                        pixels.memptr());
  return pixels;
}

arma::mat Lab::embed(const Encoder& encoder, const std::vector<stimuli::Stimulus>& images,
                     std::uint64_t seed, const std::string& purpose,
                     const Progress& progress) const {
  constexpr std::ptrdiff_t most_at_once = 512;
  arma::mat embeddings;
  for (std::ptrdiff_t first = 0; first < std::ssize(images); first += most_at_once) {
    stop_if_interrupted();
    const std::ptrdiff_t last = std::min(first + most_at_once, std::ssize(images));
    const arma::mat part =
        encoder(draw({images.begin() + first, images.begin() + last}, seed, purpose, first));
    if (first == 0) embeddings.set_size(images.size(), part.n_cols);
    embeddings.rows(first, last - 1) = part;
    if (progress && !progress(last, images.size())) throw Canceled();
  }
  return embeddings;
}

double Lab::mean_area(stimuli::Set set, std::size_t number, std::uint64_t seed) const {
  std::vector<stimuli::ImageCues> cues(scale_.images);
  stimuli::render_batch(stimuli::balanced_design({set}, {number}, cues.size()),
                        {seed, "area", scale_.side, compute().threads}, 0, nullptr, cues.data());
  double total = 0;
  for (const stimuli::ImageCues& image : cues) total += image.area;
  return total / static_cast<double>(cues.size());
}

std::vector<Json> Lab::measure(const std::string& what, const Model& model,
                               const Probe& probe) const {
  std::vector<Json> results;
  for (const std::uint64_t seed : seeds_) {
    networks::Step step = training_step(model, seed);
    step.name = fmt::format("{}-{}", what, step.name);
    step.label = fmt::format("Probing {}: {}", step.label, what);
    step.recipe += fmt::format(" {}", scale_.images);
    results.push_back(
        study_.measure(step, [&](const Progress& progress) { return probe(seed, progress); }));
  }
  return results;
}

Json Lab::test(const Model& model, std::uint64_t seed, const Encoder& encoder,
               const nets::LineNetwork* classifier, const Progress& progress) const {
  const probes::NumberLine line = probes::number_line(
      embed(encoder, test_images(model.set, scale_.images), seed, "test", progress),
      stimuli::set_info(model.set).most_objects + 1);

  const stimuli::Walk walk =
      walk_of(model, test_actions_an_image * scale_.images, {seed, "test walk"});
  const arma::mat scenes =
      embed(encoder, walk.images, seed, "test actions").rows(scene_images(walk));
  const arma::uword actions = walk.actions.size();
  const arma::uvec named =
      classifier != nullptr
          ? classifier->name_actions(scenes.head_rows(actions), scenes.tail_rows(actions))
          : arma::conv_to<arma::uvec>::from(
                1 + probes::ideal_changes(probes::distances_from(scenes, line.centers.row(0)),
                                          line.perceived.rows(model.fewest, model.most)));
  const arma::uword errors = arma::accu(named != action_labels(walk));
  const stats::WeberFit weber = probes::weber_fraction(
      probes::numbers_of(line.perceived), arma::vectorise(line.perceived), {.seed = seed});
  return {{"along", encoded(line.along)},
          {"across", encoded(line.across)},
          {"perceived", encoded(line.perceived)},
          {"centers", encoded(line.centers)},
          {"explained", line.explained},
          {"action_error", static_cast<double>(errors) / static_cast<double>(actions)},
          {"weber", weber.w}};
}

const std::vector<Tested>& Lab::remember(const std::string& what, const Model& model,
                                         const Probe& probe) {
  std::vector<Tested>& results = tested_[what + name(model)];
  if (results.empty()) {
    for (const Json& json : measure(what, model, probe)) results.push_back(tested_from(json));
  }
  return results;
}

const std::vector<Tested>& Lab::tested(const Model& model) {
  return remember("line", model, [&](std::uint64_t seed, const Progress& progress) {
    const nets::LineNetwork network = trained(model, seed);
    return test(model, seed, encoder_of(network), &network, progress);
  });
}

bool Lab::has_learned(const Model& model) {
  // The best guess is shake: every number allows it, and each end of the range lacks one action.
  const auto numbers = static_cast<double>(model.most - model.fewest + 1);
  const double guessing_error = 1 - numbers / (3 * numbers - 2);
  const auto actions = static_cast<double>(test_actions_an_image * scale_.images);
  const double margin = 3 * std::sqrt(guessing_error * (1 - guessing_error) / actions);
  return std::ranges::all_of(tested(model), [&](const Tested& seed) {
    return seed.action_error < guessing_error - margin;
  });
}

const std::vector<Tested>& Lab::untrained_control(const Model& model) {
  return remember("untrained", model, [&](std::uint64_t seed, const Progress& progress) {
    const nets::LineNetwork network = untrained(model, seed, /*with_front=*/true);
    return test(model, seed, encoder_of(network), nullptr, progress);
  });
}

const std::vector<Tested>& Lab::intensity_control(const Model& model) {
  const Encoder summed = [](const arma::fmat& images) -> arma::mat {
    return arma::conv_to<arma::vec>::from(arma::sum(images));
  };
  return remember("intensity", model, [&](std::uint64_t seed, const Progress& progress) {
    return test(model, seed, summed, nullptr, progress);
  });
}

}  // namespace numerus::number_line
