#include "enumeration/workbench.hpp"

#include <set>
#include <utility>

#include <fmt/format.h>

#include "numerus/core/error.hpp"

namespace numerus::enumeration {

Layers main_layers(const Plan& plan) {
  return {{plan.dbn_units[0], plan.dbn_epochs[0]}, {plan.dbn_units[1], plan.dbn_epochs[1]}};
}

Workbench::Workbench(const networks::Study& owner, const Plan& settings, std::uint64_t seed,
                     std::string set, IfMissing if_missing)
    : study(owner),
      plan(settings),
      training{set, "training", plan.training_images, seed, study.compute().threads},
      validation{set, "validation", plan.validation_images, seed, study.compute().threads},
      test{set, "test", plan.test_images, seed, study.compute().threads},
      tuning{std::move(set), "tuning", plan.tuning_images, seed, study.compute().threads},
      if_missing_(if_missing) {}

const nets::Examples& Workbench::training_examples() {
  if (!training_examples_) training_examples_ = {training.pixels(), training.labels()};
  return *training_examples_;
}

const nets::Examples& Workbench::validation_examples() {
  if (!validation_examples_) validation_examples_ = {validation.pixels(), validation.labels()};
  return *validation_examples_;
}

networks::Step Workbench::step_of(const std::string& name, const std::string& label) const {
  return {.name = fmt::format("{}-{}-seed-{}", set_key(training.set), name, training.seed),
          .label = fmt::format("Seed {}, set {}: {}", training.seed, training.set, label),
          .recipe = fmt::format("{} {}", training.count, validation.count)};
}

networks::TrainedModel Workbench::obtain(const networks::Step& step,
                                         const networks::Trainer& trainer) const {
  if (if_missing_ == IfMissing::refuse && !study.has(step)) {
    throw InputError({.file = study.options().out,
                      .cause = fmt::format("the model {} is missing or unfinished", step.name),
                      .remedy = "Repeat the 'train' or 'run' command, which goes on from there."});
  }
  return study.train(step, trainer);
}

Trained<nets::Hcnn> Workbench::hcnn(std::size_t dense_units) {
  Trained<nets::Hcnn> trained{nets::Hcnn({.side = image_side,
                                          .dense_units = dense_units,
                                          .classes = numbers_shown,
                                          .seed = training.seed,
                                          .authors_code = plan.authors_code},
                                         study.compute()),
                              step_of(fmt::format("hcnn-{}{}x{}", plan.authors_code ? "code-" : "",
                                                  dense_units, plan.hcnn_epochs),
                                      fmt::format("HCNN of {} units", dense_units))};
  const auto model = obtain(trained.step, [&](nets::TrainOptions options, const auto& file) {
    options.epochs = plan.hcnn_epochs;
    nets::History history =
        trained.network.train(training_examples(), validation_examples(), options);
    trained.network.save(file);
    return history;
  });
  trained.network.load(model.weights);
  trained.step.inputs = {model.weights};
  trained.histories = {model.history};
  return trained;
}

Trained<nets::Dbn> Workbench::dbn(const Layers& layers) {
  Trained<nets::Dbn> trained{.step = step_of("pixels", "pixels")};
  nets::Dbn& dbn = trained.network;
  std::vector<std::filesystem::path> weights;
  std::string name = "dbn";
  std::string label = "DBN 784";
  std::size_t visible = image_side * image_side;
  for (const Layer& layer : layers) {
    name += fmt::format("-{}x{}", layer.units, layer.epochs);
    label += fmt::format("-{}", layer.units);
    trained.step = step_of(name, label);
    const auto machine = [&] {
      return nets::Rbm(visible, layer.units, {.seed = training.seed}, study.compute());
    };
    const auto model = obtain(trained.step, [&](nets::TrainOptions options, const auto& file) {
      options.epochs = layer.epochs;
      nets::History history =
          dbn.grow(machine(), training_examples().inputs, validation_examples().inputs, options);
      dbn.layers.back().save(file);
      return history;
    });
    if (dbn.layers.size() == weights.size()) dbn.layers.emplace_back(machine()).load(model.weights);
    trained.histories.push_back(model.history);
    weights.push_back(model.weights);
    visible = layer.units;
  }
  trained.step.inputs = weights;
  return trained;
}

std::size_t train_networks(const networks::Study& study, const Plan& plan, std::uint64_t seed) {
  std::set<std::filesystem::path> files;
  const auto count = [&](const auto& trained) {
    files.insert(trained.step.inputs.begin(), trained.step.inputs.end());
  };
  for (const std::string& set : plan.sets) {
    Workbench bench(study, plan, seed, set, IfMissing::train);
    count(bench.hcnn(plan.dense_units[0]));
    count(bench.dbn(main_layers(plan)));
    if (set != "A") continue;
    for (const std::size_t units : plan.dense_units) count(bench.hcnn(units));
    for (const std::size_t first : plan.sweep_units) {
      for (const std::size_t second : plan.sweep_units) {
        count(bench.dbn({{first, plan.sweep_epochs}, {second, plan.sweep_epochs}}));
      }
    }
  }
  return files.size();
}

}  // namespace numerus::enumeration
