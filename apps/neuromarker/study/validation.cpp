// The network in the other cohorts, and the checks that stand beside it.

#include <fmt/format.h>

#include "neuromarker/study/analysis.hpp"
#include "numerus/analysis/cpm.hpp"

namespace numerus::neuromarker::study {
namespace {

using analysis::CpmEvaluation;

/// The saved model, which can tell another atlas from its own, with the consensus edges of one
/// network in place of its own.
analysis::CpmModel network_model(const Plan& plan, const CpmEvaluation& cpm) {
  analysis::CpmModel model = cpm.final_model();
  const arma::uvec& network = cpm.result.models[plan.tail].consensus_edges;
  model.edge_nodes = cpm.inputs.edge_nodes.rows(network);
  model.training_hashes = analysis::subject_hashes(cpm.inputs.edges, network);
  for (std::size_t k = 0; k < cpm.inputs.subjects.size(); ++k) {
    model.training_scores[cpm.inputs.subjects[k]].insert(cpm.target.scores[k]);
  }
  // The first nodes of an atlas look like the whole of a smaller one.
  if (!plan.nodes.empty() && analysis::is_numbered(model.node_labels)) {
    model.lists_every_node = false;
  }
  return model;
}

void refuse_overlap(const analysis::CpmModel& model, const analysis::Dataset& inputs,
                    const Cohort& cohort) {
  for (const Measure& score : cohort.scores) {
    const std::size_t seen =
        analysis::count_seen(model, inputs, {score.name, score.values(cohort.analyzed)});
    if (seen == 0) continue;
    throw InputError(
        {.cause =
             fmt::format("it shares {} with the discovery cohort", counted(seen, "participant")),
         .remedy =
             "Only other people can validate a network. Separate them with where or exclude."});
  }
}

StrengthTest test_strength(const Validation& validation, const Measure& score, const Plan& plan) {
  const arma::vec values = validation.cohort.analyzed_values(score);
  const arma::uvec rows = arma::find_finite(values);
  StrengthTest test = {score.name, score.label, validation.strengths(rows), values(rows)};
  test.correlation = stats::correlate(test.strengths, test.scores);
  test.p_shuffle = stats::test_predictions(test.strengths, test.scores,
                                           analysis::engine_options({}, plan.model, plan.test))
                       .models[0]
                       .p;
  return test;
}

void contrast_scores(Validation& validation) {
  const Cohort& cohort = validation.cohort;
  for (const auto& [a, b] : stats::all_pairs(cohort.scores.size())) {
    const arma::mat all =
        arma::join_rows(validation.strengths, cohort.analyzed_values(cohort.scores[a]),
                        cohort.analyzed_values(cohort.scores[b]));
    const arma::uvec rows = arma::find_finite(arma::sum(all, 1));
    if (rows.n_elem < 4) continue;
    const arma::mat r = stats::correlation_matrix(all.rows(rows));
    // Two scores that are the same but for their units have nothing to compare.
    if (r.has_nan() || arma::det(r) < 1e-9) continue;
    validation.contrasts.push_back(
        {cohort.scores[a].name, cohort.scores[b].name,
         stats::compare_overlapping(r(0, 1), r(0, 2), r(1, 2), rows.n_elem)});
  }
}

analysis::Dataset read_network(const analysis::CpmModel& model, Cohort& cohort) {
  analysis::Dataset inputs = read_chosen(cohort, [&](analysis::DatasetOptions options) {
    options.missing = analysis::MissingEdges::drop_subjects;
    options.node_table.clear();
    options.network_column.clear();
    return analysis::read_dataset({.same_atlas = cohort.plan.same_atlas,
                                   .data = options,
                                   .test = {.threads = options.threads}},
                                  model);
  });
  append(cohort.files, inputs.files);
  refuse_overlap(model, inputs, cohort);
  analysis::refuse_copies(inputs);
  return inputs;
}

Validation validate(const Results& results, const analysis::Dataset& inputs, const Cohort& cohort) {
  // The negative network is turned over, so that a positive r always confirms the discovery.
  Validation validation = {cohort,
                           (results.plan.tail == 0 ? 1 : -1) * arma::sum(inputs.edges.to_mat(), 1)};
  for (const Measure& score : cohort.scores) {
    validation.tests.push_back(test_strength(validation, score, results.plan));
  }
  contrast_scores(validation);
  for (const Measure& measure : cohort.motion) {
    const arma::vec motion = cohort.analyzed_values(measure);
    const arma::vec known = motion(arma::find_finite(motion));
    if (known.n_elem < 5 || arma::range(known) == 0) continue;
    const stats::CorrelationTest test = stats::correlate(motion, validation.strengths, {},
                                                         {.method = stats::Correlation::spearman});
    if (!validation.motion || test.p < validation.motion->p) validation.motion = test;
  }
  return validation;
}

void correct_for_tests(std::vector<Validation>& validations) {
  std::vector<double> all;
  for (const Validation& validation : validations) {
    for (const StrengthTest& test : validation.tests) all.push_back(test.p_shuffle);
  }
  const arma::vec adjusted = stats::adjust_p(arma::vec(all), stats::Adjustment::holm);
  arma::uword next = 0;
  for (Validation& validation : validations) {
    for (StrengthTest& test : validation.tests) test.p_holm = adjusted[next++];
  }
}

void describe_cohort(const Cohort& cohort, Results& results) {
  std::vector<ScoreSummary>& summaries = results.scores.emplace_back();
  for (const Measure& score : cohort.scores) {
    const arma::vec values = cohort.analyzed_values(score);
    const bool says_which = score.name != score.label && score.name != weber_name;
    summaries.push_back(summarize_score(cohort.plan.name + (says_which ? ", " + score.name : ""),
                                        score.label, values(arma::find_finite(values))));
    for (const Measure& measure : cohort.motion) {
      const arma::vec motion = cohort.analyzed_values(measure);
      const arma::uvec rows = arma::find_finite(values + motion);
      if (rows.n_elem < 5 || motion(rows).min() == motion(rows).max()) continue;
      results.motion.push_back(
          {cohort.plan.name, score.name, measure.name, stats::correlate(motion, values)});
    }
  }
}

}  // namespace

ValidationEdges read_validation(const Plan& plan, std::vector<Cohort>& cohorts,
                                const CpmEvaluation& cpm) {
  if (cpm.result.models[plan.tail].consensus_edges.is_empty()) return {};
  const analysis::CpmModel model = network_model(plan, cpm);
  ValidationEdges edges;
  for (std::size_t k = 1; k < cohorts.size(); ++k) {
    edges.push_back(in_cohort(cohorts[k].plan, [&] { return read_network(model, cohorts[k]); }));
  }
  return edges;
}

Results test_network(const Plan& plan, const std::vector<Cohort>& cohorts, const CpmEvaluation& cpm,
                     const ValidationEdges& edges) {
  const std::vector<stats::CpmModelResult>& models = cpm.result.models;
  Results results = {
      .plan = plan,
      .cohorts = cohorts,
      .cpm = cpm,
      .shuffle = stats::test_predictions(
          arma::join_rows(cpm.model("positive").predicted, cpm.model("negative").predicted),
          cpm.target.scores, analysis::engine_options({}, plan.model, plan.test)),
      .network = describe_network(cpm.inputs.node_labels, cpm.inputs.nodes,
                                  cpm.inputs.edge_nodes.rows(models[plan.tail].consensus_edges))};
  for (const analysis::ModelComparison& comparison : cpm.comparisons) {
    if (comparison.second == 1) results.positive_against_negative = comparison.steiger;
  }
  results.network.brodmann_areas =
      read_brodmann_areas(plan.cohorts[0].inputs.node_table, cpm.inputs.node_labels);
  for (std::size_t k = 0; k < edges.size(); ++k) {
    const Cohort& cohort = cohorts[k + 1];
    results.validations.push_back(
        in_cohort(cohort.plan, [&] { return validate(results, edges[k], cohort); }));
  }
  if (!results.validations.empty()) correct_for_tests(results.validations);
  for (const Cohort& cohort : cohorts) describe_cohort(cohort, results);
  return results;
}

}  // namespace numerus::neuromarker::study
