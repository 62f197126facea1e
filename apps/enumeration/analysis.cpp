#include "enumeration/analysis.hpp"

#include <fmt/format.h>

#include "cli/progress.hpp"
#include "enumeration/workbench.hpp"
#include "numerus/core/error.hpp"

namespace numerus::enumeration {
namespace {

/// The paper's 100 of each number.
constexpr std::size_t similarity_images = 100 * numbers_shown;
constexpr std::size_t tuning_batch = 5000;

class LayerRecorder {
 public:
  LayerRecorder(const Sample& sample, const arma::mat& cues, arma::uword units)
      : options_{.most_levels = numbers_shown, .threads = sample.threads},
        number_(sample.numbers(), units, options_),
        area_(cues.col(area_cue), units, options_),
        hull_(cues.col(hull_cue), units, options_),
        total_(sample.numbers(), 1, options_) {}

  void add(const arma::fmat& responses) {
    number_.add(responses);
    area_.add(responses);
    hull_.add(responses);
    total_.add(probes::total_activity(responses));
  }

  [[nodiscard]] TopLayer layer() const {
    return {number_.curves(), area_.curves(), hull_.curves(), total_.curves()};
  }

 private:
  probes::TuningOptions options_;
  probes::TuningRecorder number_;
  probes::TuningRecorder area_;
  probes::TuningRecorder hull_;
  probes::TuningRecorder total_;
};

Analysis record_tuning(const Workbench& bench, const nets::Hcnn& hcnn, const nets::Dbn& dbn) {
  const Sample& sample = bench.tuning;
  const arma::mat cues = sample.cues();
  LayerRecorder hcnn_recorder(sample, cues, bench.plan.dense_units[0]);
  LayerRecorder dbn_recorder(sample, cues, bench.plan.dbn_units[1]);
  app::ProgressLine line(fmt::format("Seed {}: tuning curves", sample.seed));
  for (std::size_t first = 0; first < sample.count; first += tuning_batch) {
    if (!line.update(first, sample.count)) throw Canceled();
    const arma::fmat images = sample.pixels(first, tuning_batch);
    hcnn_recorder.add(hcnn.features(images));
    dbn_recorder.add(dbn.features(images));
  }
  return {hcnn_recorder.layer(), dbn_recorder.layer()};
}

Lesions silence_numbers(const nets::Hcnn& hcnn, const std::vector<probes::UnitLabel>& labels,
                        const Sample& test) {
  std::vector<arma::uvec> silenced;
  arma::uvec counts(numbers_shown);
  for (arma::uword level = 0; level < numbers_shown; ++level) {
    counts[level] = silenced.emplace_back(probes::units_coding(labels, level)).n_elem;
  }
  silenced.push_back(probes::units_of_kind(labels, probes::UnitKind::at_least));
  const nets::Readout readout = hcnn.readout();
  const arma::mat accuracy = probes::silence(hcnn.features(test.pixels()), test.labels(),
                                             readout.weights, readout.bias, silenced);
  return {counts, accuracy.head_rows(numbers_shown), accuracy.row(numbers_shown).t()};
}

}  // namespace

Analysis analyze(const networks::Study& study, const Plan& plan, std::uint64_t seed) {
  Workbench bench(study, plan, seed, "A");
  const nets::Hcnn hcnn = bench.hcnn(plan.dense_units[0]).network;
  const nets::Dbn dbn = bench.dbn(main_layers(plan)).network;
  Analysis analysis = record_tuning(bench, hcnn, dbn);

  const arma::fmat first_images = bench.test.pixels(0, similarity_images);
  const arma::uvec labels = bench.test.labels().head(first_images.n_cols);
  const arma::fmat images = first_images.cols(arma::stable_sort_index(labels));
  const arma::uvec classes = arma::sort(labels);
  analysis.hcnn.similarity = probes::representational_similarity(hcnn.features(images), classes);
  analysis.dbn.similarity = probes::representational_similarity(dbn.features(images), classes);

  analysis.labels = probes::label_units(analysis.hcnn.number.mean);
  analysis.hinton = probes::hinton_diagram(hcnn.readout().weights, analysis.labels);
  analysis.lesions = silence_numbers(hcnn, analysis.labels, bench.test);
  return analysis;
}

}  // namespace numerus::enumeration
