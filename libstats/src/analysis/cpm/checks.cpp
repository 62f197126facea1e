#include <cmath>

#include "analysis/cpm/parts.hpp"

namespace numerus::analysis {
namespace {

std::vector<SiteFit> site_fits(const CpmTest& analysis) {
  const Grouping& sites = analysis.inputs.sites;
  std::vector<SiteFit> fits;
  for (arma::uword site = 0; site < sites.levels.size(); ++site) {
    const arma::uvec rows = arma::find(sites.codes == site);
    SiteFit fit = {sites.levels[site], rows.n_elem, arma::vec(analysis.result.models.size())};
    for (arma::uword model = 0; model < fit.r.n_elem; ++model) {
      analysis.result.models[model].predicted.rows(rows).eval().each_col(
          [&](const arma::vec& predicted) {
            fit.r[model] += rows.n_elem < 3
                                ? stats::undefined
                                : stats::pearson(predicted, analysis.target.scores(rows));
          });
    }
    fit.r /= analysis.repeats();
    fits.push_back(std::move(fit));
  }
  return fits;
}

std::optional<MotionCheck> motion_check(const CpmTest& analysis) {
  const arma::uvec rows = arma::find_finite(analysis.inputs.motion);
  const arma::vec motion = analysis.inputs.motion(rows);
  if (rows.n_elem < 5 || arma::range(motion) == 0) return std::nullopt;
  const auto against_motion = [&](const arma::vec& all) -> stats::CorrelationTest {
    const arma::vec values = all(rows);
    if (arma::range(values) == 0) return {.r = stats::undefined, .p = stats::undefined};
    return stats::correlate(motion, values, {}, {.method = stats::Correlation::spearman});
  };
  MotionCheck check = {against_motion(analysis.target.scores)};
  for (const stats::CpmModelResult& model : analysis.result.models) {
    check.predictions.push_back(against_motion(arma::mean(model.predicted, 1)));
  }
  return check;
}

std::vector<ModelComparison> compare_models(const CpmTest& analysis) {
  const stats::CpmResult& result = analysis.result;
  const auto r_of = [&](std::size_t model) {
    const bool partial = result.tested == stats::CpmStatistic::partial_r;
    return partial ? result.models[model].partial_r : result.models[model].r;
  };
  const arma::uword subjects = analysis.target.scores.n_elem - result.confound_terms;
  std::vector<ModelComparison> comparisons;
  for (const auto& [a, b] : stats::all_pairs(result.models.size())) {
    const arma::mat r = {{1, r_of(a), r_of(b)},
                         {r_of(a), 1, result.agreement(a, b)},
                         {r_of(b), result.agreement(a, b), 1}};
    if (subjects < 4 || r.has_nan() || arma::det(r) < 1e-9) continue;
    comparisons.push_back({a, b, stats::compare_overlapping(r(0, 1), r(0, 2), r(1, 2), subjects)});
  }
  return comparisons;
}

}  // namespace

void add_checks(CpmTest& test) {
  test.sites = site_fits(test);
  test.motion = motion_check(test);
  test.comparisons = compare_models(test);
}

}  // namespace numerus::analysis
