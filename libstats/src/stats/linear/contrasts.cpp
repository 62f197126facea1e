#include "numerus/stats/contrasts.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "numerus/core/threads.hpp"
#include "stats/checks.hpp"
#include "stats/linear/cells.hpp"
#include "stats/linear/hypothesis.hpp"

namespace numerus::stats {
namespace {

constexpr std::size_t mean_limit = 1000;
constexpr std::size_t family_limit = 100;

/// Mean i is between_i' B within_i. With B = R^-1 effects, its covariance with mean j is
/// (left_i . left_j) (right_i . right_j).
struct MeanGrid {
  std::vector<std::vector<std::string>> levels;
  arma::vec means;
  arma::mat left;
  arma::mat right;
};

Term find_factors(const std::vector<Variable>& variables, const std::vector<std::string>& names) {
  Term factors;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(variables, name, &Variable::name);
    if (found == variables.end() || !found->is_factor()) {
      refuse(in_quotes(name) + " is not a factor of the model, so it has no means to compare");
    }
    if (std::ranges::count(names, name) > 1) refuse(in_quotes(name) + " is named twice");
    factors.push_back(found - variables.begin());
  }
  return factors;
}

/// The weight of each measure in a mean.
arma::vec measure_weights(const std::vector<Variable>& within,
                          std::span<const arma::uword> levels) {
  arma::mat weights(1, 1, arma::fill::ones);
  for (std::size_t j = 0; j < within.size(); ++j) {
    arma::mat part(within[j].levels.size(), 1, arma::fill::zeros);
    if (levels[j] == Design::averaged) {
      part.fill(1.0 / part.n_elem);
    } else {
      part[levels[j]] = 1;
    }
    weights = arma::kron(weights, part);
  }
  return weights;
}

/// The variables between subjects, then those within.
std::vector<Variable> all_variables(const AnovaResult& result) {
  if (!result.fit) refuse("the result holds no fitted model");
  std::vector<Variable> variables = result.fit->fit.design.model().variables;
  variables.insert(variables.end(), result.fit->within.begin(), result.fit->within.end());
  return variables;
}

MeanGrid mean_grid(const AnovaResult& result, const std::vector<std::string>& names) {
  const std::vector<Variable> variables = all_variables(result);
  const auto& [fit, within, predictor_means] = *result.fit;
  const Term factors = find_factors(variables, names);
  const Crossing crossing(variables, factors);
  if (crossing.count() > mean_limit) {
    refuse("these factors pass the limit of " + std::to_string(mean_limit) + " means");
  }
  MeanGrid grid;
  arma::mat between(fit.design.columns(), crossing.count());
  arma::mat weights(fit.error.n_cols, crossing.count());
  std::vector<arma::uword> levels(variables.size(), Design::averaged);
  for (std::size_t i = 0; i < crossing.count(); ++i) {
    crossing.set_levels(i, levels);
    between.col(i) = fit.design.row(levels, predictor_means);
    weights.col(i) = measure_weights(within, std::span(levels).last(within.size()));
    std::vector<std::string>& named = grid.levels.emplace_back();
    for (const arma::uword j : factors) named.push_back(variables[j].levels[levels[j]]);
  }
  grid.left = fit.solve(arma::eye(arma::size(fit.r))).t() * between;
  grid.right = fit.error * weights / std::sqrt(fit.error_df());
  grid.means = arma::sum(grid.left % (fit.effects * weights), 0).t();
  return grid;
}

/// The SE of mean i less mean j, arranged so that what the two share never has to cancel.
double difference_se(const MeanGrid& grid, std::size_t i, std::size_t j) {
  const arma::vec left = grid.left.col(i) - grid.left.col(j);
  const arma::vec right = grid.right.col(i) - grid.right.col(j);
  const double shared = arma::dot(left, grid.left.col(j)) * arma::dot(right, grid.right.col(i));
  return std::sqrt(squared_norm(left) * squared_norm(grid.right.col(i)) +
                   squared_norm(right) * squared_norm(grid.left.col(j)) + 2 * shared);
}

void adjust_family(std::span<Contrast> family, std::size_t means, const ContrastOptions& options) {
  if (options.adjustment == Adjustment::tukey) {
    parallel_for(family.size(), options.threads, [&](std::size_t k, unsigned) {
      Contrast& contrast = family[k];
      contrast.p =
          studentized_range_tail(std::abs(contrast.t) * std::numbers::sqrt2, means, contrast.df);
    });
    return;
  }
  arma::vec p(family.size());
  std::ranges::transform(family, p.begin(), &Contrast::p_unadjusted);
  p = adjust_p(p, options.adjustment);
  for (std::size_t k = 0; k < family.size(); ++k) family[k].p = p[k];
}

/// The half-width of an interval, in standard errors.
double critical_width(std::size_t means, double df, const ContrastOptions& options) {
  const double tail = interval_tail(options.confidence);
  if (options.adjustment == Adjustment::tukey) {
    return critical_studentized_range(2 * tail, means, df) / std::numbers::sqrt2;
  }
  const double pairs = options.adjustment == Adjustment::none ? 1 : means * (means - 1.0) / 2;
  return critical_t(tail / pairs, df);
}

}  // namespace

std::vector<MarginalMean> marginal_means(const AnovaResult& result,
                                         const std::vector<std::string>& factors,
                                         double confidence) {
  const MeanGrid grid = mean_grid(result, factors);
  const double critical = critical_t(interval_tail(confidence), result.residual_df);
  std::vector<MarginalMean> means;
  for (std::size_t i = 0; i < grid.levels.size(); ++i) {
    const double se = std::sqrt(squared_norm(grid.left.col(i)) * squared_norm(grid.right.col(i)));
    means.push_back({grid.levels[i], grid.means[i], se, around(grid.means[i], critical * se)});
  }
  return means;
}

std::vector<Contrast> compare_means(const AnovaResult& result,
                                    const std::vector<std::string>& factors,
                                    const ContrastOptions& options) {
  if (factors.empty()) refuse("a comparison of means needs a factor");
  const std::vector<Variable> variables = all_variables(result);
  const std::size_t means = Crossing(variables, find_factors(variables, factors)).count();
  if (means > family_limit) {
    refuse("all pairs of " + std::to_string(means) + " means are too many: the limit is " +
           std::to_string(family_limit) + " means");
  }
  std::vector<std::string> names = options.by;
  names.insert(names.end(), factors.begin(), factors.end());
  const MeanGrid grid = mean_grid(result, names);
  const double df = result.residual_df;
  const double critical = critical_width(means, df, options);
  const auto own_levels = [&](std::size_t i) {
    return std::vector(grid.levels[i].begin() + options.by.size(), grid.levels[i].end());
  };

  std::vector<Contrast> contrasts;
  for (std::size_t first = 0; first < grid.levels.size(); first += means) {
    for (std::size_t i = first; i < first + means; ++i) {
      for (std::size_t j = i + 1; j < first + means; ++j) {
        Contrast contrast{grid.levels[i], own_levels(i), own_levels(j)};
        contrast.by.resize(options.by.size());
        contrast.estimate = grid.means[i] - grid.means[j];
        contrast.se = difference_se(grid, i, j);
        contrast.interval = around(contrast.estimate, critical * contrast.se);
        contrast.t = contrast.estimate / contrast.se;
        contrast.df = df;
        contrast.p_unadjusted = two_sided_t_p(contrast.t, df);
        contrasts.push_back(std::move(contrast));
      }
    }
    adjust_family(std::span(contrasts).last(means * (means - 1) / 2), means, options);
  }
  return contrasts;
}

}  // namespace numerus::stats
