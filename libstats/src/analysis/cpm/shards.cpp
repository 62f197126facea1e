#include "analysis/cpm/parts.hpp"
#include "numerus/analysis/cpm_shards.hpp"
#include "numerus/store/fields.hpp"

namespace numerus::analysis {

ShardedRun plan_shards(const CpmOptions& options, const Dataset& data, std::size_t count) {
  Invocation invocation = {.options = resolve_options(options)};
  record_settings(options, data, invocation);
  return plan_shards("cpm", invocation, data, count, options.test.threads);
}

bool run_shard(const ShardedRun& run, std::size_t number, const Dataset& data,
               const CpmOptions& options, const std::filesystem::path& out) {
  return save_shard(run, number, out, [&] {
    Json targets;
    for (const CpmEvaluation& analysis :
         evaluate_shard(data, options.model, options.folds, options.test, {number, run.count})) {
      Json target = {{"edge_maxima", encoded(analysis.result.null_edge_maxima)}};
      for (const stats::CpmModelResult& model : analysis.result.models)
        target["null"][model.name] = encoded(model.null_statistics);
      targets.push_back(std::move(target));
    }
    return targets;
  });
}

void add_shards(const ShardedRun& run, const std::filesystem::path& out,
                std::vector<CpmEvaluation>& analyses) {
  std::vector<arma::mat> statistics(analyses.size());
  std::vector<arma::vec> maxima(analyses.size());
  read_shards(run, out, [&](const Json& targets) {
    for (std::size_t k = 0; k < analyses.size(); ++k) {
      const Json& target = targets.at(k);
      arma::mat part;
      for (const stats::CpmModelResult& model : analyses[k].result.models)
        part = arma::join_rows(part, decoded<arma::vec>(target.at("null").at(model.name)));
      if (part.is_empty()) continue;
      statistics[k] = arma::join_cols(statistics[k], part);
      maxima[k] = arma::join_cols(maxima[k], decoded<arma::vec>(target.at("edge_maxima")));
    }
  });
  for (std::size_t k = 0; k < analyses.size(); ++k)
    stats::add_permutations(analyses[k].result, statistics[k], maxima[k]);
  correct_for_targets(analyses);
}

std::vector<CpmEvaluation> merge_shards(const ShardedRun& run, const Dataset& data,
                                        const CpmOptions& options,
                                        const std::filesystem::path& out) {
  check_unchanged(run, plan_shards(options, data, run.count), out);
  TestOptions test = options.test;
  test.observed_only = true;
  std::vector<CpmEvaluation> analyses = evaluate_cpm(data, options.model, options.folds, test);
  add_shards(run, out, analyses);
  return analyses;
}

}  // namespace numerus::analysis
