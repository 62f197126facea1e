#include <cmath>

#include "analysis/cpm/parts.hpp"

namespace numerus::analysis {
namespace {

std::vector<SiteFit> site_fits(const CpmTest& analysis) {
  const Grouping& sites = analysis.inputs.sites;
  const stats::CpmResult& result = analysis.result;
  std::vector<SiteFit> fits;
  for (arma::uword site = 0; site < sites.levels.size(); ++site) {
    const arma::uvec rows = arma::find(sites.codes == site);
    const arma::vec scores = analysis.target.scores(rows);
    const bool has_auc = !analysis.target.classes.empty() && stats::is_two_class(scores);
    SiteFit fit = {sites.levels[site], rows.n_elem, arma::vec(result.models.size()),
                   arma::vec(result.models.size())};
    for (arma::uword model = 0; model < fit.r.n_elem; ++model) {
      const arma::mat predicted = result.models[model].predicted.rows(rows);
      const arma::mat evidence = stats::class_evidence(predicted, result.baselines.rows(rows));
      for (arma::uword k = 0; k < predicted.n_cols; ++k) {
        fit.r[model] +=
            rows.n_elem < 3 ? stats::undefined : stats::pearson(predicted.col(k).eval(), scores);
        fit.auc[model] +=
            has_auc ? stats::area_under_curve(evidence.col(k), scores) : stats::undefined;
      }
    }
    fit.r /= analysis.repeats();
    fit.auc /= analysis.repeats();
    fits.push_back(std::move(fit));
  }
  return fits;
}

std::optional<MotionCheck> motion_check(const CpmTest& analysis) {
  const auto score = against_motion(analysis.inputs, analysis.target.scores);
  if (!score) return std::nullopt;
  MotionCheck check = {*score};
  for (const stats::CpmModelResult& model : analysis.result.models)
    check.predictions.push_back(
        against_motion(analysis.inputs, arma::mean(model.predicted, 1)).value_or(*score));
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
  test.intervals.models.resize(test.result.models.size());
  test.sites = site_fits(test);
  test.motion = motion_check(test);
  test.comparisons = compare_models(test);
}

}  // namespace numerus::analysis
