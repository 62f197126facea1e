#include "enumeration/report/sections.hpp"

namespace numerus::enumeration {
namespace {

Section answers_table(const Results& results) {
  std::vector<std::string> names = {"seed", "set", "image", "number"};
  append(names, cue_names);
  for (const Observer& observer : observers) names.emplace_back(observer.key);
  Section table = Section::saved_as("answers.tsv", names);
  for (const Evaluation& evaluation : results.evaluations) {
    for (const SetResult& set : evaluation.sets) {
      const arma::vec numbers = set.test.numbers();
      for (arma::uword i = 0; i < numbers.n_elem; ++i) {
        table.row(set.test.seed, set.test.set, i + 1, numbers[i]);
        for (const double cue : set.test_cues.row(i)) table.row(cue);
        for (const Observer& observer : observers)
          table.row((set.*observer.performance).answers[i]);
      }
    }
  }
  return table;
}

Section cues_table(const Results& results) {
  Section table = Section::saved_as(
      "cue_effects.tsv", {"seed", "set", "observer", "cue", "r2", "partial_r", "low", "high"});
  for (const Evaluation& evaluation : results.evaluations) {
    for (const SetResult& set : evaluation.sets) {
      for (const Observer& observer : observers) {
        const probes::CueEffects& effects = (set.*observer.performance).cues;
        const auto add = [&](const char* cue, const probes::CueEffect& effect) {
          table.row(set.test.seed, set.test.set, observer.key, cue, effect.r2, effect.partial_r,
                    effect.interval.low, effect.interval.high);
        };
        add("number", effects.number);
        for (std::size_t k = 0; k < cue_names.size(); ++k) add(cue_names[k], effects.cues[k]);
      }
    }
  }
  return table;
}

Section sweep_table(const Results& results) {
  Section table = Section::saved_as(
      "sweep.tsv", {"seed", "first_units", "second_units", "validation_accuracy", "test_accuracy"});
  const std::vector<std::size_t>& units = results.plan.sweep_units;
  for (const Evaluation& evaluation : results.evaluations) {
    const Sweep& sweep = evaluation.sweep;
    const std::uint64_t seed = evaluation.sets[0].test.seed;
    for (std::size_t i = 0; i < units.size(); ++i) {
      table.row(seed, units[i], stats::undefined, sweep.first_validation[i], sweep.first_test[i]);
      for (std::size_t j = 0; j < units.size(); ++j) {
        table.row(seed, units[i], units[j], sweep.validation(i, j), sweep.test(i, j));
      }
    }
  }
  return table;
}

Section units_table(const Results& results) {
  std::vector<std::string> names = {"seed", "network", "unit", "code"};
  for (const std::string prefix : {"mean_", "sd_"}) {
    for (std::size_t n = 1; n <= numbers_shown; ++n) names.push_back(prefix + std::to_string(n));
  }
  Section table = Section::saved_as("units.tsv", names);
  for (std::size_t k = 0; k < results.analyses.size(); ++k) {
    const Analysis& analysis = results.analyses[k];
    for (const TopLayer* layer : {&analysis.hcnn, &analysis.dbn}) {
      const bool labeled = layer == &analysis.hcnn;
      for (arma::uword unit = 0; unit < layer->number.mean.n_rows; ++unit) {
        table.row(results.evaluations[k].sets[0].test.seed, labeled ? "hcnn" : "dbn", unit + 1,
                  labeled ? code_text(analysis.labels[unit]) : "");
        for (const double mean : layer->number.mean.row(unit)) table.row(mean);
        for (const double sd : layer->number.sd.row(unit)) table.row(sd);
      }
    }
  }
  return table;
}

Section lesions_table(const Results& results) {
  Section table =
      Section::saved_as("lesions.tsv", {"seed", "silenced", "units", "number", "accuracy"});
  for (std::size_t k = 0; k < results.analyses.size(); ++k) {
    const Lesions& lesions = results.analyses[k].lesions;
    for (arma::uword i = 0; i < numbers_shown; ++i) {
      for (arma::uword j = 0; j < numbers_shown; ++j) {
        table.row(results.evaluations[k].sets[0].test.seed, i + 1, lesions.units[i], j + 1,
                  lesions.accuracy(i, j));
      }
    }
  }
  return table;
}

}  // namespace

std::string code_text(const probes::UnitLabel& label) {
  using probes::UnitKind;
  if (!label.is_step()) return label.kind == UnitKind::irregular ? "irregular" : "unselective";
  return (label.kind == UnitKind::at_most ? "≤" : "≥") + std::to_string(label.level + 1);
}

void add_tables(const Results& results, networks::Study& study) {
  study.add_table(answers_table(results));
  study.add_table(cues_table(results));
  if (!results.plan.sweep_units.empty()) study.add_table(sweep_table(results));
  if (results.analyses.empty()) return;
  study.add_table(units_table(results));
  study.add_table(lesions_table(results));
}

}  // namespace numerus::enumeration
