#include "numerus/tables/tsv.hpp"
#include "workflows/enumeration/report/sections.hpp"

namespace numerus::enumeration {
namespace {

using tables::TsvWriter;

std::string answers_tsv(const Results& results) {
  std::vector<std::string> names = {"seed", "set", "image", "number"};
  names.insert(names.end(), cue_names.begin(), cue_names.end());
  for (const Observer& observer : observers) names.emplace_back(observer.key);
  TsvWriter tsv(names);
  for (const Evaluation& evaluation : results.evaluations) {
    for (const SetResult& set : evaluation.sets) {
      const arma::vec numbers = set.test.numbers();
      for (arma::uword i = 0; i < numbers.n_elem; ++i) {
        tsv.row(set.test.seed, set.test.set, i + 1, numbers[i]);
        for (const double cue : set.test_cues.row(i)) tsv.add(cue);
        for (const Observer& observer : observers) tsv.add((set.*observer.performance).answers[i]);
      }
    }
  }
  return tsv.text();
}

std::string cues_tsv(const Results& results) {
  TsvWriter tsv({"seed", "set", "observer", "cue", "r2", "partial_r", "low", "high"});
  for (const Evaluation& evaluation : results.evaluations) {
    for (const SetResult& set : evaluation.sets) {
      for (const Observer& observer : observers) {
        const probes::CueEffects& effects = (set.*observer.performance).cues;
        const auto add = [&](const char* cue, const probes::CueEffect& effect) {
          tsv.row(set.test.seed, set.test.set, observer.key, cue, effect.r2, effect.partial_r,
                  effect.interval.low, effect.interval.high);
        };
        add("number", effects.number);
        for (std::size_t k = 0; k < cue_names.size(); ++k) add(cue_names[k], effects.cues[k]);
      }
    }
  }
  return tsv.text();
}

std::string sweep_tsv(const Results& results) {
  TsvWriter tsv({"seed", "first_units", "second_units", "validation_accuracy", "test_accuracy"});
  const std::vector<std::size_t>& units = results.plan.sweep_units;
  for (const Evaluation& evaluation : results.evaluations) {
    const Sweep& sweep = evaluation.sweep;
    const std::uint64_t seed = evaluation.sets[0].test.seed;
    for (std::size_t i = 0; i < units.size(); ++i) {
      tsv.row(seed, units[i], stats::undefined, sweep.first_validation[i], sweep.first_test[i]);
      for (std::size_t j = 0; j < units.size(); ++j) {
        tsv.row(seed, units[i], units[j], sweep.validation(i, j), sweep.test(i, j));
      }
    }
  }
  return tsv.text();
}

std::string units_tsv(const Results& results) {
  std::vector<std::string> names = {"seed", "network", "unit", "code"};
  for (const std::string prefix : {"mean_", "sd_"}) {
    for (std::size_t n = 1; n <= numbers_shown; ++n) names.push_back(prefix + std::to_string(n));
  }
  TsvWriter tsv(names);
  for (std::size_t k = 0; k < results.analyses.size(); ++k) {
    const Analysis& analysis = results.analyses[k];
    for (const TopLayer* layer : {&analysis.hcnn, &analysis.dbn}) {
      const bool labeled = layer == &analysis.hcnn;
      for (arma::uword unit = 0; unit < layer->number.mean.n_rows; ++unit) {
        tsv.row(results.evaluations[k].sets[0].test.seed, labeled ? "hcnn" : "dbn", unit + 1,
                labeled ? code_text(analysis.labels[unit]) : "");
        for (const double mean : layer->number.mean.row(unit)) tsv.add(mean);
        for (const double sd : layer->number.sd.row(unit)) tsv.add(sd);
      }
    }
  }
  return tsv.text();
}

std::string lesions_tsv(const Results& results) {
  TsvWriter tsv({"seed", "silenced", "units", "number", "accuracy"});
  for (std::size_t k = 0; k < results.analyses.size(); ++k) {
    const Lesions& lesions = results.analyses[k].lesions;
    for (arma::uword i = 0; i < numbers_shown; ++i) {
      for (arma::uword j = 0; j < numbers_shown; ++j) {
        tsv.row(results.evaluations[k].sets[0].test.seed, i + 1, lesions.units[i], j + 1,
                lesions.accuracy(i, j));
      }
    }
  }
  return tsv.text();
}

}  // namespace

std::string code_text(const probes::UnitLabel& label) {
  using probes::UnitKind;
  if (!label.is_step()) return label.kind == UnitKind::irregular ? "irregular" : "unselective";
  return (label.kind == UnitKind::at_most ? "≤" : "≥") + std::to_string(label.level + 1);
}

void write_tables(const Results& results, const app::OutputFolder& out) {
  out.write("answers.tsv", answers_tsv(results));
  out.write("cue_effects.tsv", cues_tsv(results));
  if (!results.plan.sweep_units.empty()) out.write("sweep.tsv", sweep_tsv(results));
  if (results.analyses.empty()) return;
  out.write("units.tsv", units_tsv(results));
  out.write("lesions.tsv", lesions_tsv(results));
}

}  // namespace numerus::enumeration
