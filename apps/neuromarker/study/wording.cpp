// What the terminal and the report both say.

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "neuromarker/study/analysis.hpp"
#include "numerus/analysis/cpm_results.hpp"

namespace numerus::neuromarker::study {
namespace {

/// What goes with a stronger network of this tail.
std::string direction_words(const Cohort& cohort, const std::string& score, std::size_t tail) {
  const char* side = tail == 0 ? "higher" : "lower";
  const char* meaning = tail == 0 ? "worse" : "better";
  if (score == weber_name)
    return fmt::format("a {} Weber fraction, which is a {} sense of number", side, meaning);
  if (!higher_is_worse(cohort, score)) return fmt::format("{} {}", side, score);
  return fmt::format("a {} inverse efficiency score in {}, which is {} performance", side, score,
                     meaning);
}

std::string discovery_sentence(const Results& results, std::size_t tail) {
  const stats::CpmModelResult& model = results.cpm.result.models[tail];
  const std::string& score = results.cpm.target.name;
  const bool found = results.cpm.verdict(tail) == "above chance";
  return fmt::format(
      "In {}, the {} network {} {} (r = {}, {}){}. {} {}.", results.cohorts[0].plan.name,
      model.name, found ? "predicts" : "was not found to predict", score_words(score),
      fixed(model.r, 3), p_clause(model.p), analysis::reservations(results.cpm, tail),
      found ? "A stronger network goes with" : "Its edges were chosen for being stronger with",
      direction_words(results.cohorts[0], score, tail));
}

std::string validation_sentence(const Validation& validation, const StrengthTest& test,
                                std::size_t tail) {
  const char* sign = tail == 0 ? "" : " for minus its strength";
  if (test.correlation.r < 0 && test.correlation.p < 0.05) {
    return fmt::format(
        "In {}, a stronger {} network goes the other way, with {} (r = {}{}, two-sided {}). That "
        "confirms the discovery only if higher means the opposite in this score.",
        validation.cohort.plan.name, stats::cpm_model_names[tail],
        direction_words(validation.cohort, test.score, 1 - tail), fixed(test.correlation.r, 3),
        sign, p_clause(test.correlation.p));
  }
  const bool moves = test.above_chance() && validation.motion && validation.motion->p < 0.05;
  return fmt::format(
      "In {}, a stronger {} network {} {} (r = {}{}, {}){}.", validation.cohort.plan.name,
      stats::cpm_model_names[tail], test.above_chance() ? "predicts" : "was not found to predict",
      direction_words(validation.cohort, test.score, tail), fixed(test.correlation.r, 3), sign,
      p_clause(test.p_shuffle),
      moves ? fmt::format(", but the strength follows head motion (Spearman r = {}, {})",
                          fixed(validation.motion->r, 2), p_clause(validation.motion->p))
            : "");
}

std::string step_title(Fate fate, const Plan& plan) {
  switch (fate) {
    case Fate::named:
      return "Excluded in the study file";
    case Fate::no_connectome:
      return "No connectome";
    case Fate::no_score:
      return "No score";
    case Fate::unfinished:
      return "Session not finished";
    case Fate::not_converged:
      return "Fit not converged";
    case Fate::weber_too_large:
      return fmt::format("Weber fraction above {}", plan.max_weber);
    case Fate::motion:
      return "Too much motion";
    case Fate::outlier:
      return fmt::format("Beyond {} SD", plan.outlier_sd);
    case Fate::undefined_edges:
      return "Undefined edges";
    case Fate::analyzed:
      break;
  }
  return "Analyzed";
}

/// Whether the paper's rule was applied, so that a count of zero says something.
bool is_checked(Fate fate, const Cohort& cohort, const Plan& plan) {
  return (fate == Fate::not_converged && cohort.fits) ||
         (fate == Fate::weber_too_large && cohort.scores[0].name == weber_name) ||
         (fate == Fate::motion && !cohort.motion.empty()) ||
         (fate == Fate::outlier && plan.outliers != OutlierRule::none);
}

std::string cohort_methods(const Cohort& cohort, const Plan& plan) {
  std::string text = fmt::format("Of {} in the cohort {}, {} were analyzed.",
                                 counted(cohort.listed(), "participant"), cohort.plan.name,
                                 grouped(cohort.count(Fate::analyzed)));
  if (cohort.plan.has_scans()) {
    text += fmt::format(
        " Their scans were denoised by the strategy {}, as the cohort's own report "
        "sets out.",
        cohort.plan.scans.fmri.connectome.strategy);
  }
  if (cohort.scores[0].name == weber_name && std::isfinite(plan.max_weber)) {
    text += fmt::format(" Weber fractions above {} were excluded.", plan.max_weber);
  }
  if (!cohort.plan.efficiency.empty()) {
    text += " An inverse efficiency score is a response time divided by an accuracy.";
  }
  if (!cohort.motion.empty() && std::isfinite(cohort.plan.max_motion_mm)) {
    auto names = collect<std::string>(cohort.motion, &Measure::name);
    text += fmt::format(" The limit on {} was {} mm.", listed(names), cohort.plan.max_motion_mm);
  }
  return text + " ";
}

/// Cohorts that had the same task share its description.
std::string tasks_given(const Results& results) {
  std::string text;
  std::set<std::string> told = {""};
  for (const Cohort& cohort : results.cohorts) {
    if (!told.insert(cohort.task).second) continue;
    std::vector<std::string> names;
    for (const Cohort& other : results.cohorts) {
      if (other.task == cohort.task) names.push_back(other.plan.name);
    }
    text += fmt::format("In the cohort{} {}, {} ", names.size() > 1 ? "s" : "", listed(names),
                        cohort.task);
  }
  return text;
}

std::string outlier_methods(const Plan& plan) {
  if (plan.outliers == OutlierRule::none) return "No one was excluded as an outlier. ";
  return fmt::format(
      "A participant beyond {} SD on a score was then excluded from {}. ", plan.outlier_sd,
      plan.outliers == OutlierRule::any ? "all of the cohort's scores" : "that score");
}

}  // namespace

std::string score_words(const std::string& name) {
  return name == weber_name ? "the Weber fraction" : name;
}

bool higher_is_worse(const Cohort& cohort, const std::string& score) {
  return score == weber_name ||
         std::ranges::count(cohort.plan.efficiency, score, &EfficiencyColumns::name) > 0;
}

std::string score_axis(const Cohort& cohort, const std::string& score, const std::string& label) {
  return label + (higher_is_worse(cohort, score) ? " (higher is worse)" : "");
}

TextTable flow_table(const Results& results) {
  TextTable table = {{"Participants"}, {{"Listed"}}};
  for (const Cohort& cohort : results.cohorts) {
    table.header.push_back(cohort.plan.name);
    table.rows[0].push_back(grouped(cohort.listed()));
  }
  for (std::size_t step = 0; step < fate_names.size(); ++step) {
    const auto fate = static_cast<Fate>(step);
    std::vector<std::string> row = {step_title(fate, results.plan)};
    bool shown = false;
    for (const Cohort& cohort : results.cohorts) {
      const std::size_t count = cohort.count(fate);
      shown = shown || count > 0 || is_checked(fate, cohort, results.plan);
      row.push_back((count > 0 && fate != Fate::analyzed ? "-" : "") + grouped(count));
    }
    if (shown) table.rows.push_back(row);
  }
  return table;
}

TextTable discovery_table(const Results& results) {
  TextTable table{
      .header = {"Network", "r", "p, refitted", "Result", "p, shuffled (too liberal)", "Edges"}};
  for (std::size_t tail = 0; tail < 2; ++tail) {
    const stats::CpmModelResult& model = results.cpm.result.models[tail];
    table.rows.push_back(
        {model.name, fixed(model.r, 3), p_value(model.p), std::string(results.cpm.verdict(tail)),
         p_value(results.shuffle.models[tail].p), grouped(model.consensus_edges.n_elem)});
  }
  return table;
}

TextTable validation_table(const Results& results) {
  TextTable table{
      .header = {"Cohort", "Score", "n", "r", "95% interval", "p", "Holm's p", "Result"}};
  for (const Validation& validation : results.validations) {
    for (const StrengthTest& test : validation.tests) {
      const stats::CorrelationTest& r = test.correlation;
      table.rows.push_back(
          {validation.cohort.plan.name, test.score, grouped(r.n), fixed(r.r, 3),
           fmt::format("{} to {}", fixed(r.interval.low, 2), fixed(r.interval.high, 2)),
           p_value(test.p_shuffle), p_value(test.p_holm),
           test.above_chance() ? "above chance" : "not above chance"});
    }
  }
  return table;
}

std::vector<std::string> conclusions(const Results& results) {
  const std::size_t chosen = results.plan.tail;
  std::vector<std::string> sentences = {
      fmt::format("{} Every fold chose {} of its edges.", discovery_sentence(results, chosen),
                  results.network.nodes == 0 ? "none" : grouped(results.network.edges.n_rows)),
      discovery_sentence(results, 1 - chosen)};
  for (const Validation& validation : results.validations) {
    for (const StrengthTest& test : validation.tests) {
      sentences.push_back(validation_sentence(validation, test, chosen));
    }
    for (const auto& [first, second, steiger] : validation.contrasts) {
      sentences.push_back(
          fmt::format("The strength's correlations with {} and with {} {} (Steiger's z = {}, {}).",
                      score_words(first), score_words(second),
                      steiger.p < 0.05 ? "differ" : "were not found to differ", fixed(steiger.z, 2),
                      p_clause(steiger.p)));
    }
  }
  return sentences;
}

std::vector<std::string> study_cautions(const Results& results) {
  std::vector<std::string> sentences;
  if (results.network.nodes == 0) {
    sentences.emplace_back("No edge was chosen in every fold, so there is no network to validate.");
  } else if (!results.discovered()) {
    sentences.emplace_back(
        "The network did not pass its own test. Some edges are chosen even from noise, so its "
        "anatomy is no finding unless the validation cohorts bear it out.");
  }
  for (const auto& [cohort, score, motion, test] : results.motion) {
    if (test.p >= 0.05) continue;
    sentences.push_back(fmt::format(
        "In {}, {} goes with {} (r = {}, {}), so motion could account for a prediction.", cohort,
        score_words(score), motion, fixed(test.r, 2), p_clause(test.p)));
  }
  return sentences;
}

std::vector<std::string> study_notes(const Results& results) {
  std::vector<std::string> sentences;
  for (const Cohort& cohort : results.cohorts) {
    for (const std::string& note : cohort.notes) {
      sentences.push_back(fmt::format("{}: {}", cohort.plan.name, note));
    }
  }
  if (const std::size_t dropped = results.cpm.inputs.dropped_edges; dropped > 0) {
    sentences.push_back(fmt::format("{}: Left out {} that some participant lacks.",
                                    results.cohorts[0].plan.name, counted(dropped, "edge")));
  }
  return sentences;
}

std::string study_methods(const Results& results) {
  const Plan& plan = results.plan;
  std::string text = tasks_given(results);
  const auto fitted =
      std::ranges::find_if(results.cohorts, [](auto& each) { return each.fits.has_value(); });
  if (fitted != results.cohorts.end() && fitted->fits) {
    text += fitted->fits->methods + " A participant whose fit was flagged was excluded. ";
  }
  for (const Cohort& cohort : results.cohorts) text += cohort_methods(cohort, plan);
  text += outlier_methods(plan) + "\n" + analysis::cpm_methods(results.cpm);
  if (results.validations.empty()) return text;
  return text +
         fmt::format(
             "\nThe {} edges that every fold chose made the network. In each validation "
             "cohort, {}the sum of their values was correlated with each score (Pearson), and "
             "tested one-sided against {} of the scores. Correlations within a cohort were "
             "compared by Steiger's (1980) test.",
             stats::cpm_model_names[plan.tail], plan.tail == 0 ? "" : "minus ",
             counted(*plan.test.permutations, "permutation"));
}

std::string study_text(const Results& results) {
  std::string text =
      fmt::format("{}\n{}\n", flow_table(results).text(), discovery_table(results).text());
  if (!results.validations.empty()) text += validation_table(results).text() + "\n";
  for (const auto& list : {conclusions(results), study_cautions(results)}) {
    for (const std::string& sentence : list) text += sentence + "\n";
  }
  text.pop_back();
  return text;
}

}  // namespace numerus::neuromarker::study
