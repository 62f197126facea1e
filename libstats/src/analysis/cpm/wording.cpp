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

/// For a saved model, whose predictions are fixed and so have the usual interval.
std::string transfer_finding(const CpmTransfer& analysis) {
  const stats::CpmModelResult& model = analysis.result.models[analysis.main_model()];
  const arma::vec& scores = analysis.target.scores;
  if (analysis.seen_in_training > 0 || !analysis.target.classes.empty() || model.r == 0) return "";
  std::string text;
  if (analysis.r_interval) {
    const auto [low, high] = *analysis.r_interval;
    text = fmt::format("Its r of {} has a 95% interval of {} to {}. ", fixed(model.r, 3),
                       fixed(low, 3), fixed(high, 3));
  }
  if (std::isnan(model.mse)) return text.substr(0, text.size() - 1);
  return text +
         fmt::format(
             "Its predictions average {} and the scores {}; q² counts that gap, and r does not.",
             number(arma::mean(model.predicted.col(0))), number(arma::mean(scores)));
}

bool allows_for_motion(const Dataset& inputs) {
  bool adjusted = false;
  inputs.confound_values.each_col([&](const arma::vec& values) {
    adjusted |= approx_equal(values, inputs.motion, "absdiff", 0);
  });
  return adjusted;
}

std::string motion_caution(const CpmTest& analysis) {
  const Dataset& inputs = analysis.inputs;
  const std::optional<MotionCheck>& motion = analysis.motion;
  if (!motion || !(motion->score.p < 0.05) || allows_for_motion(inputs) ||
      analysis.target.name == inputs.motion_column)
    return "";
  return fmt::format(
      "The score goes with head motion (Spearman r = {}, {}), so motion alone could "
      "give a prediction. Pass [[confounds {}]] to allow for it.",
      fixed(motion->score.r, 2), p_clause(motion->score.p), inputs.motion_column);
}

std::string cpm_overview(const CpmTest& analysis, std::string method) {
  const Dataset& inputs = analysis.inputs;
  std::string people = cohort_size(inputs);
  const std::size_t groups = inputs.groups.levels.size();
  if (groups > 0 && groups < inputs.people()) people += " in " + counted(groups, "group");
  if (analysis.repeats() > 1) method += ", " + counted(analysis.repeats(), "repeat");
  return fmt::format("{}, {}, {}; {}; {}", people, counted(inputs.node_labels.size(), "node"),
                     counted(inputs.edge_nodes.n_rows, "edge"), method,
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
  const Target& target = analysis.target;
  std::vector<std::string> sentences;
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
    const stats::CpmModelResult& line =
        analysis.model(analysis.options.joint ? "joint" : "combined");
    sentences.back() += fmt::format(" Alone they give q² = {}, and with the {} model {}.",
                                    fixed(result.confounds_only.q2, 3), line.name,
                                    fixed(line.q2_with_confounds, 3));
  }
  auto sites = collect<std::string>(analysis.sites, [&](const SiteFit& fit) {
    return fmt::format("{} in {}", fixed(fit.r[analysis.main_model()], 3), fit.site);
  });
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

std::vector<std::string> cautions(const CpmTest& analysis,
                                  const std::vector<std::string>& of_transfer) {
  const stats::CpmResult& result = analysis.result;
  std::vector<std::string> sentences = {motion_caution(analysis), empty_fold_caution(result)};
  std::erase(sentences, "");
  append(sentences, of_transfer);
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
        .p("p", "p", model.p);
    if (!analysis.family_p.is_empty())
      table.p("p_family_wise", "Family-wise p", analysis.family_p[m]);
    if (result.tested != r) table.ratio("r", "r", model.r);
    if (analysis.target.classes.empty()) {
      table.ratio("spearman", "Spearman", model.spearman)
          .real("mse", "MSE", model.mse)
          .ratio("q2", "q²", model.q2);
    } else {
      if (result.tested != auc) table.ratio("auc", "AUC", model.auc);
      table.ratio("balanced_accuracy", "Balanced accuracy", model.balanced_accuracy);
    }
    const arma::uword edges = model.consensus_edges.n_elem;
    if (result.fold_count > 0)
      table.cell("consensus_edges", "Consensus edges", edges, grouped(edges));
    table.text("verdict", "Result", std::string(analysis.verdict(m)));
  }
  return table;
}

CpmWording wording_of(const CpmTest& analysis, const std::string& method,
                      const std::vector<std::string>& of_transfer = {}) {
  CpmWording wording = {cpm_overview(analysis, method), model_table(analysis), headline(analysis),
                        findings(analysis), cautions(analysis, of_transfer)};
  for (std::string& caution : wording.cautions) caution = spelled(caution);
  return wording;
}

}  // namespace

std::string target_name(const Target& target) {
  const bool unnamed = target.name.find_first_not_of("0123456789") == std::string::npos;
  return unnamed ? "the score" : target.name;
}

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
  return wording_of(analysis, validation_name(analysis));
}

CpmWording cpm_wording(const CpmTransfer& analysis) {
  CpmWording wording =
      wording_of(analysis, origin_of(analysis.applied), overlap_cautions(analysis));
  wording.findings.insert(wording.findings.begin(), transfer_finding(analysis));
  std::erase(wording.findings, "");
  return wording;
}

}  // namespace numerus::analysis
