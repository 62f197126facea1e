#include <cmath>

#include <fmt/format.h>

#include "numerus/analysis/cpm_results.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::analysis {
namespace {

/// "0.01 in 7 folds and 0.05 in 3 folds".
std::string tally_of(const arma::vec& values) {
  std::vector<std::string> parts;
  for (const double value : arma::vec(arma::unique(values))) {
    parts.push_back(fmt::format("{} in {}", value, counted(arma::accu(values == value), "fold")));
  }
  return listed(parts);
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

/// "0.412 to 0.655".
std::string range_text(stats::Interval interval, bool has_unit = false) {
  const auto word = [&](double x) { return has_unit ? number(x, 3) : fixed(x, 3); };
  return word(interval.low) + " to " + word(interval.high);
}

std::string accuracy_finding(const CpmTest& analysis) {
  const std::size_t m = analysis.main_model();
  const stats::CpmModelResult& model = analysis.result.models[m];
  const stats::AccuracyIntervals& intervals = analysis.intervals.models[m];
  if (std::isnan(analysis.tested(intervals).low)) {
    if (analysis.result.fold_count == 0 || !analysis.predicts(m)) return "";
    return fmt::format("Its {} has no interval, since one would not hold {}.",
                       statistic_name(analysis),
                       analysis.intervals.differences.empty() ? "in so few subjects or groups"
                       : model.empty_folds > 0                ? "where folds choose no edge"
                                                              : "so near chance");
  }
  std::string text = fmt::format("Its {} of {} has a 95% interval of {}", statistic_name(analysis),
                                 fixed(model.statistic, 3), range_text(analysis.tested(intervals)));
  if (analysis.target.classes.empty() && !std::isnan(intervals.mae.low)) {
    text += fmt::format(". Its mean absolute error is {}, with an interval of {}",
                        number(model.mae, 3), range_text(intervals.mae, true));
  } else if (analysis.result.tested != stats::CpmStatistic::auc && !std::isnan(intervals.auc.low)) {
    text += fmt::format(". Its AUC is {}, with an interval of {}", fixed(model.auc, 3),
                        range_text(intervals.auc));
  }
  constexpr std::size_t combined = stats::cpm_model_names.size() - 1;
  const stats::Interval gain = analysis.tested(analysis.intervals.difference(m, combined));
  if (m == combined || std::isnan(gain.low)) return text + ".";
  return text + fmt::format(". Its gain in {} over the combined model is {} ({}).",
                            statistic_name(analysis),
                            fixed(model.statistic - analysis.result.models[combined].statistic, 3),
                            range_text(gain));
}

/// Explains a row of the table in which p and the interval seem to disagree.
std::string interval_aside(const CpmTest& analysis) {
  const double chance = analysis.result.tested == stats::CpmStatistic::auc ? 0.5 : 0;
  for (std::size_t m = 0; m < analysis.result.models.size(); ++m) {
    if (analysis.verdict(m) != "above chance" ||
        !(analysis.tested(analysis.intervals.models[m]).low <= chance))
      continue;
    return fmt::format(
        "An interval can include {} although p is small, since it is cautious. It shows how "
        "uncertain the accuracy is, and p says whether a model beats chance.",
        chance);
  }
  return "";
}

std::string transfer_finding(const CpmTransfer& analysis) {
  const stats::CpmModelResult& model = analysis.result.models[analysis.main_model()];
  if (analysis.seen_in_training > 0 || !analysis.target.classes.empty() || model.r == 0 ||
      std::isnan(model.mse))
    return "";
  return fmt::format(
      "Its predictions average {} and the scores {}; q² counts that gap, and r does not.",
      number(arma::mean(model.predicted.col(0))), number(arma::mean(analysis.target.scores)));
}

std::string learning_finding(const CpmEvaluation& analysis) {
  if (analysis.learning_curve.empty()) return "";
  std::vector<std::string> sizes, figures;
  for (const stats::LearningPoint& point : analysis.learning_curve) {
    sizes.push_back(grouped(std::lround(point.training_subjects)));
    figures.push_back(fixed(point.mean[analysis.main_model()], 3));
  }
  return fmt::format("With {} subjects to train on, its {} is {}.", listed(sizes),
                     statistic_name(analysis), listed(figures));
}

std::string cpm_overview(const CpmTest& analysis, std::string method) {
  if (analysis.repeats() > 1) method += ", " + counted(analysis.repeats(), "repeat");
  return fmt::format("{}; {}; {}", cohort_overview(analysis.inputs), method,
                     counted(analysis.permutations(), "permutation"));
}

std::string headline(const CpmTest& analysis) {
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
                     p_clause(several ? analysis.family_p[m] : model.p), reservations(analysis, m));
}

std::vector<std::string> findings(const CpmTest& analysis) {
  const stats::CpmResult& result = analysis.result;
  const std::size_t m = analysis.main_model();
  const stats::CpmModelResult& model = result.models[m];
  const std::vector<std::string>& classes = analysis.target.classes;
  std::vector<std::string> sentences = {accuracy_finding(analysis)};
  if (!classes.empty()) {
    sentences.push_back(fmt::format(
        "{} {} class {}.", class_sizes(analysis.inputs, analysis.target),
        model.name == "whole" ? "A higher prediction means" : "Positive edges are stronger in",
        classes[1]));
  }
  if (!analysis.inputs.confounds.empty())
    sentences.push_back(fmt::format("Confounds: {}.", confound_list(analysis.inputs)));
  if (!result.confounds_only.predicted.is_empty()) {
    sentences.back() += fmt::format(
        " Alone they give q² = {}{}.", fixed(result.confounds_only.q2, 3),
        std::isnan(model.q2_with_confounds) ? ""
                                            : fmt::format(", and with the {} model {}", model.name,
                                                          fixed(model.q2_with_confounds, 3)));
  }
  auto sites = collect<std::string>(analysis.sites, [&](const SiteFit& fit) {
    return fmt::format("{} in {}", fixed(classes.empty() ? fit.r[m] : fit.auc[m], 3), fit.site);
  });
  if (!sites.empty())
    sentences.push_back(fmt::format("Within sites, {} is {}.", classes.empty() ? "r" : "the AUC",
                                    tables::list_some(sites, 8)));
  return sentences;
}

/// These concern every model but whole.
std::vector<std::string> selection_findings(const CpmTest& analysis) {
  const stats::CpmResult& result = analysis.result;
  std::vector<std::string> sentences;
  if (analysis.options.thresholds.size() > 1)
    sentences.push_back(fmt::format("The threshold was {}.", tally_of(result.fold_thresholds)));
  if (analysis.options.ridge_penalties.size() > 1)
    sentences.push_back(fmt::format("The ridge penalty was {}.", tally_of(result.fold_penalties)));
  if (!result.edge_p.is_empty()) {
    sentences.push_back(
        fmt::format("{} chosen more often than under permutation (family-wise p < 0.05).",
                    counted(arma::accu(result.edge_p < 0.05), "edge was", "edges were")));
  }
  return sentences;
}

std::vector<std::string> cautions(const CpmTest& analysis,
                                  const std::vector<std::string>& of_transfer) {
  const stats::CpmResult& result = analysis.result;
  std::vector<std::string> sentences = of_transfer;
  sentences.insert(sentences.begin(),
                   motion_caution(analysis.inputs, analysis.target, "a prediction"));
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

std::vector<std::string> overlap_cautions(const CpmTransfer& analysis) {
  std::vector<std::string> sentences;
  if (analysis.seen_in_training > 0) {
    sentences.push_back(
        fmt::format("The model was trained on the subjects of {} of these {}, so every figure "
                    "overstates it, and it is not tested. Leave them out with [[where]], or pass "
                    "[[other_people]] if only their IDs are the same.",
                    grouped(analysis.seen_in_training),
                    counted(analysis.inputs.subjects.size(), "connectome")));
  } else if (analysis.applied.is_mask && analysis.applied.training_scores.empty() &&
             !analysis.applied.other_people) {
    sentences.emplace_back(
        "A mask does not say whom it was chosen in. The test holds only for other people.");
  }
  if (analysis.namesakes > 0) {
    sentences.push_back(fmt::format(
        "{} of these {} have the ID of a subject whom the model was trained on. They were taken as "
        "other people. "
        "If they are the same, leave them out with [[where]]; if not, [[other_people]] drops this "
        "note.",
        grouped(analysis.namesakes), counted(analysis.inputs.subjects.size(), "connectome")));
  }
  return sentences;
}

Section model_table(const CpmTest& analysis) {
  using enum stats::CpmStatistic;
  const stats::CpmResult& result = analysis.result;
  Section table;
  for (std::size_t m = 0; m < result.models.size(); ++m) {
    const stats::CpmModelResult& model = result.models[m];
    table.next_row()
        .text("model", "Model", model.name)
        .ratio("statistic", result.tested == partial_r ? "Partial r" : statistic_name(analysis),
               model.statistic)
        .interval("", stats::default_confidence, analysis.tested(analysis.intervals.models[m]), 2)
        .p("p", "p", model.p);
    if (!analysis.family_p.is_empty())
      table.p("p_family_wise", "Family-wise p", analysis.family_p[m]);
    if (result.tested != r) table.ratio("r", "r", model.r);
    if (analysis.target.classes.empty()) {
      table.ratio("spearman", "Spearman", model.spearman)
          .real("mae", "MAE", model.mae)
          .real("mse", "MSE", model.mse)
          .ratio("q2", "q²", model.q2);
    } else {
      if (result.tested != auc) table.ratio("auc", "AUC", model.auc);
      table.ratio("balanced_accuracy", "Balanced accuracy", model.balanced_accuracy);
    }
    const arma::uword edges = model.consensus_edges.n_elem;
    if (result.fold_count > 0)
      table.cell("consensus_edges", "Consensus edges", edges,
                 model.pattern.is_empty() ? grouped(edges) : "n/a");
    table.text("verdict", "Result", std::string(analysis.verdict(m)));
  }
  return table;
}

CpmWording wording_of(const CpmTest& analysis, const std::string& method,
                      const std::string& finding,
                      const std::vector<std::string>& of_transfer = {}) {
  const stats::CpmResult& result = analysis.result;
  const stats::CpmModelResult& main = result.models[analysis.main_model()];
  CpmWording wording = {cpm_overview(analysis, method), model_table(analysis), headline(analysis),
                        findings(analysis), cautions(analysis, of_transfer)};
  wording.findings.insert(wording.findings.begin() + 1, finding);
  for (const std::string& sentence : selection_findings(analysis)) {
    if (main.name == "whole") {
      wording.asides.push_back("In the other models: " + sentence);
    } else {
      wording.findings.push_back(sentence);
    }
  }
  wording.asides.push_back(interval_aside(analysis));
  (main.empty_folds > 0 ? wording.cautions : wording.asides).push_back(empty_fold_caution(result));
  for (std::size_t m = result.models.size(); m-- > 0;) {
    if (analysis.predicts(m)) continue;
    (m == analysis.main_model() ? wording.cautions : wording.asides)
        .push_back(fmt::format(
            "An {} or less is no prediction, whatever its size or p. It is not an inverse effect.",
            result.tested == stats::CpmStatistic::auc ? "AUC of 0.5" : "r of 0"));
    break;
  }
  for (auto* sentences : {&wording.findings, &wording.cautions, &wording.asides}) {
    std::erase(*sentences, "");
    for (std::string& sentence : *sentences) sentence = spelled(sentence);
  }
  return wording;
}

}  // namespace

std::string statistic_name(const CpmTest& analysis) {
  constexpr std::array names = {"r", "partial r", "AUC"};
  return names[static_cast<int>(analysis.result.tested)];
}

std::string validation_name(const CpmEvaluation& analysis) {
  const Dataset& inputs = analysis.inputs;
  const arma::uword folds = analysis.result.fold_count / analysis.repeats();
  if (folds == inputs.subjects.size()) return "leave-one-out";
  if (folds == inputs.groups.levels.size()) return "leave-one-group-out";
  if (!inputs.sites.column.empty() && inputs.sites.column == inputs.folds.column)
    return "leave-one-site-out";
  return fmt::format("{}-fold", folds);
}

std::string reservations(const CpmTest& analysis, std::size_t m) {
  std::vector<std::string> clauses;
  if (const double q2 = analysis.result.models[m].q2; q2 < 0) {
    clauses.push_back(fmt::format("its errors are larger than those of guessing the mean (q² = {})",
                                  number(q2, 2)));
  }
  const std::optional<MotionCheck>& motion = analysis.motion;
  if (motion && motion->predictions[m].p < 0.05 &&
      analysis.target.name != analysis.inputs.motion_column) {
    clauses.push_back(
        fmt::format("its predictions follow head motion (Spearman r = {}, {}{})",
                    fixed(motion->predictions[m].r, 2), p_clause(motion->predictions[m].p),
                    allows_for_motion(analysis.inputs) ? "; the partial r allows for that" : ""));
  }
  if (clauses.empty() || !analysis.predicts(m)) return "";
  return (analysis.verdict(m) == "not above chance" ? ", and " : ", but ") + listed(clauses);
}

std::string null_description(const CpmTest& analysis) {
  const Dataset& inputs = analysis.inputs;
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
                     kept.empty() ? "" : ", which kept ", listed(kept));
}

CpmWording cpm_wording(const CpmEvaluation& analysis) {
  CpmWording wording = wording_of(analysis, validation_name(analysis), learning_finding(analysis));
  if (analysis.incomplete_nodes.empty()) return wording;
  auto labels = collect<std::string>(analysis.incomplete_nodes, [&](std::size_t node) {
    return analysis.inputs.node_labels[node];
  });
  wording.findings.push_back(
      fmt::format("It left out {}, since a matrix logarithm needs every edge: {}.",
                  counted(labels.size(), "more node"), tables::list_some(labels)));
  return wording;
}

CpmWording cpm_wording(const CpmTransfer& analysis) {
  return wording_of(analysis, origin_of(analysis.applied), transfer_finding(analysis),
                    overlap_cautions(analysis));
}

}  // namespace numerus::analysis
