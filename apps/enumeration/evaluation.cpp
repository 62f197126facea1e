#include "enumeration/evaluation.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/progress.hpp"
#include "enumeration/workbench.hpp"
#include "numerus/stats/correlation.hpp"

namespace numerus::enumeration {
namespace {

using Labels = std::vector<arma::uword>;

/// The classes that a network gives.
struct Answers {
  arma::uvec validation;
  arma::uvec test;
  arma::uvec transfer;  ///< To the test images of set D, if it learned set C.
};

double share_right(const arma::uvec& answers, const Sample& sample) {
  return static_cast<double>(arma::accu(answers == sample.labels())) /
         static_cast<double>(sample.count);
}

Sample transfer_sample(Sample test) {
  test.set = "D";
  return test;
}

nets::Readout readout_of(const nets::Hcnn& network, Workbench&) { return network.readout(); }

nets::Readout readout_of(const nets::Dbn& network, Workbench& bench) {
  const nets::Examples& examples = bench.training_examples();
  const auto fit = [&](const arma::fmat& features) {
    return nets::fit_readout(features, examples.labels,
                             {.iterations = bench.plan.readout_iterations}, bench.study.compute());
  };
  return network.layers.empty() ? fit(examples.inputs) : fit(network.features(examples.inputs));
}

arma::uvec classes_of(const nets::Hcnn& network, const nets::Readout& readout,
                      const arma::fmat& images, const nets::Compute& compute) {
  return nets::classify(readout, network.features(images), compute);
}

arma::uvec classes_of(const nets::Dbn& network, const nets::Readout& readout,
                      const arma::fmat& images, const nets::Compute& compute) {
  return network.layers.empty() ? nets::classify(readout, images, compute)
                                : network.classify(readout, images);
}

template <class Network>
Answers answers_of(const Trained<Network>& trained, Workbench& bench) {
  networks::Step step = trained.step;
  step.name += "-answers";
  step.label += ", answers";
  step.recipe += fmt::format(" {}", bench.test.count);
  if (std::same_as<Network, nets::Dbn> &&
      bench.plan.readout_iterations != Plan().readout_iterations) {
    step.name += fmt::format("-{}", bench.plan.readout_iterations);
  }
  const Json kept = bench.study.measure(step, [&](const Progress&) {
    const nets::Readout readout = readout_of(trained.network, bench);
    const auto classes = [&](const Sample& sample) {
      return arma::conv_to<Labels>::from(
          classes_of(trained.network, readout, sample.pixels(), bench.study.compute()));
    };
    return Json{
        {"validation", classes(bench.validation)},
        {"test", classes(bench.test)},
        {"transfer", bench.test.set == "C" ? classes(transfer_sample(bench.test)) : Labels()}};
  });
  return {kept.at("validation").get<Labels>(), kept.at("test").get<Labels>(),
          kept.at("transfer").get<Labels>()};
}

Performance performance_on(const SetResult& set, const arma::uvec& classes) {
  const arma::vec answers = arma::conv_to<arma::vec>::from(classes) + 1;
  const arma::vec numbers = set.test.numbers();
  return {.answers = answers,
          .responses = probes::response_distribution(set.test.labels(), classes, numbers_shown),
          .accuracy = share_right(classes, set.test),
          .weber = probes::weber_fraction(numbers, answers, {.seed = set.test.seed}),
          .cues = probes::cue_effects(answers, numbers, set.test_cues)};
}

SetResult described_set(const Workbench& bench) {
  SetResult set{.test = bench.test, .test_cues = bench.test.cues()};
  const arma::mat training_cues = bench.training.cues();
  const arma::mat cues = arma::join_cols(training_cues, set.test_cues);
  const arma::uvec labels = arma::join_cols(bench.training.labels(), bench.test.labels());
  const arma::vec numbers = arma::conv_to<arma::vec>::from(labels) + 1;
  set.cues_by_number = probes::tuning_curves(arma::conv_to<arma::fmat>::from(cues.t()), numbers,
                                             {.threads = bench.test.threads});
  set.area_r = stats::pearson(numbers, cues.col(area_cue));
  set.hull_r = stats::pearson(numbers, cues.col(hull_cue));
  set.area_baseline = probes::matching_baseline(cues.col(area_cue), labels, numbers_shown);
  set.area_alone =
      performance_on(set, probes::best_guesses(training_cues.col(area_cue), bench.training.labels(),
                                               set.test_cues.col(area_cue)));
  return set;
}

std::vector<Rival> test_rivals(Workbench& bench, const SetResult& set) {
  std::vector<Rival> rivals;
  for (std::size_t k = 1; k < bench.plan.dense_units.size(); ++k) {
    const auto rival = bench.hcnn(bench.plan.dense_units[k]);
    rivals.push_back({bench.plan.dense_units[k], performance_on(set, answers_of(rival, bench).test),
                      rival.histories[0]});
  }
  return rivals;
}

Sweep test_sizes(Workbench& bench) {
  const std::vector<std::size_t>& units = bench.plan.sweep_units;
  const std::size_t count = units.size();
  if (count == 0) return {};
  Sweep sweep{arma::vec(count), arma::vec(count), arma::mat(count, count), arma::mat(count, count)};
  const auto score = [&](const Layers& layers, double& validation, double& test) {
    const Answers answers = answers_of(bench.dbn(layers), bench);
    validation = share_right(answers.validation, bench.validation);
    test = share_right(answers.test, bench.test);
  };
  app::ProgressLine line(fmt::format("Seed {}: readouts of the sweep", bench.test.seed));
  for (std::size_t i = 0; i < count; ++i) {
    const Layer first{units[i], bench.plan.sweep_epochs};
    score({first}, sweep.first_validation[i], sweep.first_test[i]);
    for (std::size_t j = 0; j < count; ++j) {
      score({first, {units[j], first.epochs}}, sweep.validation(i, j), sweep.test(i, j));
      line.update(i * count + j + 1, count * count);
    }
  }
  sweep.best_first = sweep.validation.index_max() % count;
  sweep.best_second = sweep.validation.index_max() / count;
  return sweep;
}

}  // namespace

Evaluation evaluate(const networks::Study& study, const Plan& plan, std::uint64_t seed) {
  Evaluation evaluation;
  arma::uvec hcnn_transfer;
  arma::uvec dbn_transfer;
  app::ProgressLine line(fmt::format("Seed {}: readouts and tests", seed));
  for (const std::string& letter : plan.sets) {
    Workbench bench(study, plan, seed, letter);
    const Layers layers = main_layers(plan);
    const auto hcnn = bench.hcnn(plan.dense_units[0]);
    const auto dbn = bench.dbn(layers);
    const Answers hcnn_answers = answers_of(hcnn, bench);
    const Answers dbn_answers = answers_of(dbn, bench);

    SetResult& set = evaluation.sets.emplace_back(described_set(bench));
    set.hcnn = performance_on(set, hcnn_answers.test);
    set.dbn = performance_on(set, dbn_answers.test);
    set.first_layer = performance_on(set, answers_of(bench.dbn({layers[0]}), bench).test);
    set.pixels = performance_on(set, answers_of(bench.dbn({}), bench).test);
    set.hcnn_history = hcnn.histories[0];
    set.dbn_histories = dbn.histories;
    if (letter == "A") {
      evaluation.rivals = test_rivals(bench, set);
      evaluation.sweep = test_sizes(bench);
    } else if (letter == "C") {
      hcnn_transfer = hcnn_answers.transfer;
      dbn_transfer = dbn_answers.transfer;
    } else if (letter == "D" && !hcnn_transfer.is_empty()) {
      evaluation.transfer = {performance_on(set, hcnn_transfer), performance_on(set, dbn_transfer)};
    }
    line.update(evaluation.sets.size(), plan.sets.size());
  }
  return evaluation;
}

}  // namespace numerus::enumeration
