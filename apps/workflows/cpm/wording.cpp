#include "workflows/cpm/wording.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "numerus/tables/text.hpp"
#include "workflows/cpm/checks.hpp"
#include "workflows/cpm/saved_model.hpp"

namespace numerus::workflows {
namespace {

using app::counted;
using app::fixed;
using app::grouped;

/// "0.01 in 7 folds and 0.05 in 3 folds".
std::string tally_of(const arma::vec& values) {
  std::vector<std::string> parts;
  for (const double value : arma::vec(arma::unique(values))) {
    parts.push_back(fmt::format("{} in {}", value, counted(arma::accu(values == value), "fold")));
  }
  return app::listed(parts);
}

std::string empty_fold_caution(const stats::CpmResult& result) {
  std::vector<std::string> empty;
  for (const stats::CpmModelResult& model : result.models) {
    if (model.empty_folds == 0) continue;
    empty.push_back(fmt::format("{} in the {} model", grouped(model.empty_folds), model.name));
  }
  if (empty.empty()) return "";
  return fmt::format(
      "Some of the {} chose no edge: {}. They predict the training mean, which pushes r toward -1.",
      counted(result.fold_count, "fold"), tables::list_some(empty));
}

/// For a saved model, whose predictions are fixed and so have the usual interval.
std::string transfer_finding(const CpmAnalysis& analysis) {
  const stats::CpmModelResult& model = analysis.result.models[analysis.main_model()];
  const arma::vec& scores = analysis.target.scores;
  if (analysis.applied == nullptr || analysis.seen_in_training > 0 ||
      !analysis.target.classes.empty() || model.r == 0)
    return "";
  std::string text;
  if (analysis.options.confounds.is_empty() && analysis.options.groups.is_empty()) {
    const auto [low, high] = stats::correlate(model.predicted, scores).interval;
    text = fmt::format("Its r of {} has a 95% interval of {} to {}. ", fixed(model.r, 3),
                       fixed(low, 3), fixed(high, 3));
  }
  if (std::isnan(model.mse)) return text.substr(0, text.size() - 1);
  return text +
         fmt::format(
             "Its predictions average {} and the scores {}; q² counts that gap, and r does not.",
             app::number(arma::mean(model.predicted.col(0))), app::number(arma::mean(scores)));
}

bool allows_for_motion(const CpmInputs& inputs) {
  bool adjusted = false;
  inputs.confound_values.each_col([&](const arma::vec& values) {
    adjusted |= approx_equal(values, inputs.motion, "absdiff", 0);
  });
  return adjusted;
}

std::string motion_caution(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  const std::optional<MotionCheck> motion = motion_check(analysis);
  if (!motion || !(motion->score.p < 0.05) || allows_for_motion(inputs) ||
      analysis.target.name == inputs.motion_column)
    return "";
  return fmt::format(
      "The score goes with head motion (Spearman r = {}, {}), so motion alone could "
      "give a prediction. Pass --confounds {} to allow for it.",
      fixed(motion->score.r, 2), app::p_clause(motion->score.p), inputs.motion_column);
}

}  // namespace

std::string target_name(const CpmTarget& target) {
  const bool unnamed = target.name.find_first_not_of("0123456789") == std::string::npos;
  return unnamed ? "the score" : target.name;
}

std::string statistic_name(const CpmAnalysis& analysis) {
  constexpr std::array names = {"r", "partial r", "AUC"};
  return names[static_cast<int>(analysis.result.tested)];
}

std::string cohort_size(const CpmInputs& inputs) {
  std::string people = counted(inputs.people(), "subject");
  if (inputs.sessions.empty() && inputs.people() == inputs.subjects.size()) return people;
  return fmt::format("{} of {}", counted(inputs.subjects.size(), "connectome"), people);
}

std::string validation_name(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  const arma::uword folds = analysis.result.fold_count / analysis.repeats();
  if (folds == inputs.subjects.size()) return "leave-one-out";
  if (folds == inputs.groups.levels.size()) return "leave-one-group-out";
  if (!inputs.sites.column.empty() && inputs.sites.column == inputs.folds.column)
    return "leave-one-site-out";
  return fmt::format("{}-fold", folds);
}

std::string confound_list(const CpmInputs& inputs) {
  std::vector<std::string> words;
  words.reserve(inputs.confounds.size());
  for (const auto& [name, levels] : inputs.confounds) {
    const std::string kind = levels == 1 ? "constant, so of no effect" : counted(levels, "level");
    words.push_back(levels == 0 ? name : fmt::format("{} ({})", name, kind));
  }
  return app::listed(words);
}

std::string cpm_overview(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  std::string people = cohort_size(inputs);
  const std::size_t groups = inputs.groups.levels.size();
  if (groups > 0 && groups < inputs.people()) people += " in " + counted(groups, "group");
  std::string method =
      analysis.applied != nullptr ? origin_of(*analysis.applied) : validation_name(analysis);
  if (analysis.repeats() > 1) method += ", " + counted(analysis.repeats(), "repeat");
  return fmt::format("{}, {}, {}; {}; {}", people, counted(inputs.node_labels.size(), "node"),
                     counted(inputs.edge_nodes.n_rows, "edge"), method,
                     counted(analysis.permutations(), "permutation"));
}

app::TextTable model_table(const CpmAnalysis& analysis) {
  const stats::CpmResult& result = analysis.result;
  app::TextTable table = {.rows = std::vector<std::vector<std::string>>(result.models.size())};
  for (std::size_t m = 0; m < result.models.size(); ++m) {
    const stats::CpmModelResult& model = result.models[m];
    const auto add = [&](const std::string& title, const std::string& cell) {
      if (m == 0) table.header.push_back(title);
      table.rows[m].push_back(cell);
    };
    add("Model", model.name);
    add(result.tested == stats::CpmStatistic::partial_r ? "Partial r" : statistic_name(analysis),
        fixed(model.statistic, 3));
    add("p", app::p_value(model.p));
    if (!analysis.family_p.is_empty()) add("Family-wise p", app::p_value(analysis.family_p[m]));
    if (result.tested != stats::CpmStatistic::r) add("r", fixed(model.r, 3));
    if (analysis.target.classes.empty()) {
      add("Spearman", fixed(model.spearman, 3));
      if (!std::isnan(model.mse)) add("MSE", app::number(model.mse));
      if (!std::isnan(model.q2)) add("q²", fixed(model.q2, 3));
    } else {
      if (result.tested != stats::CpmStatistic::auc) add("AUC", fixed(model.auc, 3));
      if (!std::isnan(model.balanced_accuracy))
        add("Balanced accuracy", fixed(model.balanced_accuracy, 3));
    }
    if (analysis.applied == nullptr) add("Consensus edges", grouped(model.consensus_edges.n_elem));
    add("Result", std::string(analysis.verdict(m)));
  }
  return table;
}

std::string reservations(const CpmAnalysis& analysis, std::size_t m) {
  std::vector<std::string> clauses;
  if (const double q2 = analysis.result.models[m].q2; q2 < 0) {
    clauses.push_back(fmt::format("its errors are larger than those of guessing the mean (q² = {})",
                                  app::number(q2, 2)));
  }
  const std::optional<MotionCheck> motion = motion_check(analysis);
  if (motion && motion->predictions[m].p < 0.05 &&
      analysis.target.name != analysis.inputs.motion_column) {
    clauses.push_back(
        fmt::format("its predictions follow head motion (Spearman r = {}, {}{})",
                    fixed(motion->predictions[m].r, 2), app::p_clause(motion->predictions[m].p),
                    allows_for_motion(analysis.inputs) ? "; the partial r allows for that" : ""));
  }
  if (clauses.empty() || !analysis.predicts(m)) return "";
  return (analysis.verdict(m) == "not above chance" ? ", and " : ", but ") + app::listed(clauses);
}

std::string null_description(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  const stats::CpmNull null = analysis.result.null;
  const bool grouped_subjects = !inputs.groups.levels.empty();
  if (null.flips_signs) {
    return fmt::format(
        "{} of null scores, each the {} plus the residuals under a random sign for each {}{}",
        counted(analysis.permutations(), "set"),
        inputs.confounds.empty() ? "mean" : "confounds' fit (with splines for their curves)",
        grouped_subjects ? "group" : "subject",
        null.keeps_folds ? ", which kept the mean of each fold" : "");
  }
  std::vector<std::string> kept;
  if (grouped_subjects) kept.emplace_back("the groups whole");
  if (null.keeps_folds) kept.emplace_back("the folds as balanced as they were");
  if (!inputs.confounds.empty()) {
    kept.emplace_back("each subject's odds of a class, given the confounds (Berrett et al., 2020)");
  }
  return fmt::format("{} of the {}{}{}", counted(analysis.permutations(), "permutation"),
                     analysis.target.classes.empty() ? "scores" : "classes",
                     kept.empty() ? "" : ", which kept ", app::listed(kept));
}

std::string headline(const CpmAnalysis& analysis) {
  const std::size_t m = analysis.main_model();
  const stats::CpmModelResult& model = analysis.result.models[m];
  const std::string target = target_name(analysis.target);
  const std::string value =
      fmt::format("{} = {}", statistic_name(analysis), fixed(model.statistic, 3));
  const char* beyond = analysis.inputs.confounds.empty() ? "" : ", given the confounds";
  if (!analysis.predicts(m)) {
    return fmt::format("The {} model did not predict {}{} ({}).", model.name, target, beyond,
                       value);
  }
  if (analysis.permutations() == 0) {
    return fmt::format("The {} model's predictions of {} reached {}, untested{}.", model.name,
                       target, value, reservations(analysis, m));
  }
  const bool several = !analysis.family_p.is_empty();
  return fmt::format("The {} model {} {} better than chance{} ({}, {} {}){}.", model.name,
                     analysis.verdict(m) == "above chance" ? "predicted" : "did not predict",
                     target, beyond, value, several ? "family-wise" : "permutation",
                     app::p_clause(several ? analysis.family_p[m] : model.p),
                     reservations(analysis, m));
}

std::vector<std::string> findings(const CpmAnalysis& analysis) {
  const stats::CpmResult& result = analysis.result;
  const CpmTarget& target = analysis.target;
  std::vector<std::string> sentences = {transfer_finding(analysis)};
  std::erase(sentences, "");
  if (!target.classes.empty()) {
    const arma::uword higher = arma::accu(target.scores == target.scores.max());
    sentences.push_back(fmt::format(
        "The classes are {} (n = {}) and {} (n = {}). Positive edges are stronger in class {}.",
        target.classes[0], target.scores.n_elem - higher, target.classes[1], higher,
        target.classes[1]));
  }
  if (!analysis.inputs.confounds.empty())
    sentences.push_back(fmt::format("Confounds: {}.", confound_list(analysis.inputs)));
  if (!result.confounds_only.predicted.is_empty()) {
    const stats::CpmModelResult& line = result.models[analysis.options.joint ? 3 : 2];
    sentences.back() += fmt::format(" Alone they give q² = {}, and with the {} model {}.",
                                    fixed(result.confounds_only.q2, 3), line.name,
                                    fixed(line.q2_with_confounds, 3));
  }
  std::vector<std::string> sites;
  for (const SiteFit& fit : site_fits(analysis)) {
    sites.push_back(fmt::format("{} in {}", fixed(fit.r[analysis.main_model()], 3), fit.site));
  }
  if (!sites.empty())
    sentences.push_back(fmt::format("Within sites, r is {}.", tables::list_some(sites, 8)));
  if (analysis.options.thresholds.size() > 1) {
    sentences.push_back(fmt::format("The threshold was {}.", tally_of(result.fold_thresholds)));
  }
  if (analysis.options.ridge_penalties.size() > 1) {
    sentences.push_back(fmt::format("The ridge penalty was {}.", tally_of(result.fold_penalties)));
  }
  if (!result.edge_p.is_empty()) {
    sentences.push_back(
        fmt::format("{} chosen more often than under permutation (family-wise p < 0.05).",
                    counted(arma::accu(result.edge_p < 0.05), "edge was", "edges were")));
  }
  return sentences;
}

std::vector<std::string> cautions(const CpmAnalysis& analysis) {
  const stats::CpmResult& result = analysis.result;
  std::vector<std::string> sentences = {motion_caution(analysis), empty_fold_caution(result)};
  std::erase(sentences, "");
  if (analysis.seen_in_training > 0) {
    sentences.push_back(
        fmt::format("The model was trained on the subjects of {} of these {}, so every figure "
                    "overstates it, and it is not tested. Leave them out with --where, or pass "
                    "--other-people if only their IDs are the same.",
                    grouped(analysis.seen_in_training),
                    counted(analysis.inputs.subjects.size(), "connectome")));
  } else if (analysis.applied != nullptr && analysis.applied->is_mask &&
             analysis.applied->training_scores.empty() && !analysis.applied->other_people) {
    sentences.emplace_back(
        "A mask does not say whom it was chosen in. The test holds only for other people.");
  }
  if (analysis.namesakes > 0) {
    sentences.push_back(fmt::format(
        "{} of these {} have the ID of a subject whom the model was trained on. They were taken as "
        "other people. "
        "If they are the same, leave them out with --where; if not, --other-people drops this "
        "note.",
        grouped(analysis.namesakes), counted(analysis.inputs.subjects.size(), "connectome")));
  }
  for (std::size_t m = 0; m < result.models.size(); ++m) {
    if (analysis.predicts(m)) continue;
    sentences.push_back(fmt::format(
        "An {} or less is no prediction, whatever its size or p. It is not an inverse effect.",
        result.tested == stats::CpmStatistic::auc ? "AUC of 0.5" : "r of 0"));
    break;
  }
  if (analysis.inputs.sites.levels.size() > 1) {
    sentences.emplace_back(
        "The plain r pools the sites, so their differences can raise it or reverse it. Report the "
        "partial r.");
  }
  if (analysis.permutations() == 0) return sentences;
  if (analysis.permutations() < 20) {
    sentences.push_back(fmt::format("With only {}, p cannot fall below 0.05.",
                                    counted(analysis.permutations(), "permutation")));
  }
  if (const std::size_t groups = analysis.inputs.groups.levels.size();
      groups > 0 && groups < 10 && result.null.flips_signs) {
    sentences.push_back(
        fmt::format("With only {}, the test has {} arrangements to compare, and little power.",
                    counted(groups, "group"), 1U << groups));
  }
  return sentences;
}

std::vector<std::string> data_notes(const CpmInputs& inputs) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const DroppedSubject& dropped : inputs.dropped_subjects) {
    // What follows a colon differs by subject, and the report's table has it.
    by_reason[dropped.reason.substr(0, dropped.reason.find(':'))].push_back(dropped.subject);
  }
  std::vector<std::string> notes;
  notes.reserve(by_reason.size());
  for (const auto& [reason, subjects] : by_reason) {
    notes.push_back(fmt::format("Left out {} ({}): {}.", counted(subjects.size(), "subject"),
                                reason, tables::list_some(subjects)));
  }
  if (inputs.dropped_edges > 0) {
    notes.push_back(fmt::format("Left out {}, undefined in at least one subject.",
                                counted(inputs.dropped_edges, "edge")));
  }
  if (!inputs.dropped_nodes.empty()) {
    std::vector<std::string> labels;
    labels.reserve(inputs.dropped_nodes.size());
    for (const size_t node : inputs.dropped_nodes) labels.push_back(inputs.node_labels[node]);
    notes.push_back(fmt::format("{} no edge left: {}.",
                                counted(labels.size(), "node has", "nodes have"),
                                tables::list_some(labels)));
  }
  if (inputs.unmatched_rows > 0) {
    notes.push_back(
        counted(inputs.unmatched_rows, "row of the table has", "rows of the table have") +
        " no connectome.");
  }
  notes.insert(notes.end(), inputs.notes.begin(), inputs.notes.end());
  return notes;
}

}  // namespace numerus::workflows
