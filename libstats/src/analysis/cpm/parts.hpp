// The parts of a test and of its result that have files of their own.
#pragma once

#include "numerus/analysis/cpm.hpp"
#include "numerus/store/jobs.hpp"

namespace numerus::analysis {

/// With only a part of the permutations, whose p means nothing.
[[nodiscard]] std::vector<CpmEvaluation> evaluate_shard(const Dataset& data,
                                                        const ModelOptions& model,
                                                        const FoldPlan& folds,
                                                        const TestOptions& test, Shard shard);

/// Fills in the sites, motion and comparisons.
void add_checks(CpmTest& test);

/// Sets each family-wise p, if there are several targets.
template <class Test>
void correct_for_targets(std::vector<Test>& tests) {
  if (tests.size() < 2) return;
  std::vector<const stats::CpmResult*> results;
  results.reserve(tests.size());
  for (const CpmTest& test : tests) results.push_back(&test.result);
  const arma::mat p = stats::family_wise_p(results);
  for (std::size_t k = 0; k < tests.size(); ++k) tests[k].family_p = p.row(k);
}

/// The summary of one target.
[[nodiscard]] Json cpm_summary(const CpmEvaluation& analysis);
[[nodiscard]] Json cpm_summary(const CpmTransfer& analysis);
[[nodiscard]] Json anatomy_json(const CpmEvaluation& analysis);

[[nodiscard]] Section learning_table(const CpmEvaluation& analysis);

/// The tables and files of one target.
void add_files(const CpmEvaluation& analysis, Result& result);
void add_files(const CpmTransfer& analysis, Result& result);
/// The masks, and given a node table, the folder `anatomy`.
void add_anatomy_files(const CpmEvaluation& analysis, Result& result);

}  // namespace numerus::analysis
