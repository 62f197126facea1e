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
  arma::mat between;
  FittedMeans fit;

  [[nodiscard]] double df_of(const arma::vec& of_coefficients) const {
    return fit.estimates != nullptr ? fit.estimates->df_of(of_coefficients)
                                    : fit.anova->residual_df;
  }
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
std::vector<Variable> all_variables(const FittedMeans& fit) {
  if (fit.estimates != nullptr) return fit.estimates->model.variables;
  const AnovaResult& result = *fit.anova;
  if (!result.fit) refuse("the result holds no fitted model");
  std::vector<Variable> variables = result.fit->fit.design.model().variables;
  variables.insert(variables.end(), result.fit->within.begin(), result.fit->within.end());
  return variables;
}

MeanGrid mean_grid(const FittedMeans& fitted, const std::vector<std::string>& names) {
  const std::vector<Variable> variables = all_variables(fitted);
  const Term factors = find_factors(variables, names);
  const Crossing crossing(variables, factors);
  if (crossing.count() > mean_limit) {
    refuse("these factors pass the limit of " + std::to_string(mean_limit) + " means");
  }
  const Estimates* const estimates = fitted.estimates;
  const AnovaFit* const anova = estimates == nullptr ? fitted.anova->fit.get() : nullptr;
  const Design design = estimates ? Design(estimates->model, Coding::treatment) : anova->fit.design;
  const std::vector<Variable> within = estimates ? std::vector<Variable>() : anova->within;
  MeanGrid grid = {.between = arma::mat(design.columns(), crossing.count()), .fit = fitted};
  arma::mat weights(Crossing(within).count(), crossing.count());
  std::vector<arma::uword> levels(variables.size(), Design::averaged);
  for (std::size_t i = 0; i < crossing.count(); ++i) {
    crossing.set_levels(i, levels);
    grid.between.col(i) =
        design.row(levels, estimates ? estimates->predictor_means : anova->predictor_means);
    weights.col(i) = measure_weights(within, std::span(levels).last(within.size()));
    std::vector<std::string>& named = grid.levels.emplace_back();
    for (const arma::uword j : factors) named.push_back(variables[j].levels[levels[j]]);
  }
  if (estimates != nullptr) {
    grid.left = estimates->root.t() * grid.between;
    grid.right = weights;
    grid.means = grid.between.t() * estimates->values;
    return grid;
  }
  const Fit& fit = anova->fit;
  grid.left = fit.solve(arma::eye(arma::size(fit.r))).t() * grid.between;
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
double critical_width(std::size_t means, std::size_t tests, double df,
                      const ContrastOptions& options) {
  const double tail = interval_tail(options.confidence);
  if (options.adjustment == Adjustment::tukey) {
    return critical_studentized_range(2 * tail, means, df) / std::numbers::sqrt2;
  }
  return critical_t(tail / (options.adjustment == Adjustment::none ? 1 : tests), df);
}

/// Among the means from `first` on, with their estimates, errors and degrees of freedom.
std::vector<Contrast> family_of(const MeanGrid& grid, std::size_t first, std::size_t means,
                                const ContrastOptions& options) {
  const auto own_levels = [&](std::size_t i) {
    return std::vector(grid.levels[i].begin() + options.by.size(), grid.levels[i].end());
  };
  const std::vector by(grid.levels[first].begin(), grid.levels[first].begin() + options.by.size());
  std::vector<Contrast> family;
  const arma::span own(first, first + means - 1);
  for (arma::uword k = 0; k < options.weights.n_cols; ++k) {
    const arma::vec weights = options.weights.col(k);
    family.push_back(
        {.by = by,
         .estimate = arma::dot(weights, grid.means(own)),
         .se = arma::norm(grid.left.cols(own) * arma::diagmat(weights) * grid.right.cols(own).t(),
                          "fro"),
         .df = grid.df_of(grid.between.cols(own) * weights)});
  }
  for (std::size_t i = first; options.weights.is_empty() && i < first + means; ++i) {
    for (std::size_t j = i + 1; j < first + means; ++j) {
      family.push_back({.by = by,
                        .first = own_levels(i),
                        .second = own_levels(j),
                        .estimate = grid.means[i] - grid.means[j],
                        .se = difference_se(grid, i, j),
                        .df = grid.df_of(grid.between.col(i) - grid.between.col(j))});
    }
  }
  return family;
}

}  // namespace

std::vector<MarginalMean> marginal_means(const FittedMeans& fit,
                                         const std::vector<std::string>& factors,
                                         double confidence) {
  const MeanGrid grid = mean_grid(fit, factors);
  std::vector<MarginalMean> means;
  for (std::size_t i = 0; i < grid.levels.size(); ++i) {
    const double se = std::sqrt(squared_norm(grid.left.col(i)) * squared_norm(grid.right.col(i)));
    const double df = grid.df_of(grid.between.col(i));
    means.push_back({grid.levels[i], grid.means[i], se,
                     around(grid.means[i], critical_t(interval_tail(confidence), df) * se), df});
  }
  return means;
}

arma::mat trend_weights(const arma::vec& scores) {
  const arma::vec centered = arma::normalise(scores - arma::mean(scores));
  arma::mat weights(scores.n_elem, std::min<arma::uword>(scores.n_elem, 7));
  weights.col(0).fill(1 / std::sqrt(scores.n_elem));
  for (arma::uword k = 1; k < weights.n_cols; ++k) {
    const arma::vec raised = weights.col(k - 1) % centered;
    weights.col(k) = arma::normalise(raised - weights * (weights.t() * raised));
  }
  weights.clean(1e-10);
  weights.each_col([](arma::vec& column) {
    const arma::vec units = column / arma::abs(arma::nonzeros(column)).min();
    for (int multiple = 1; multiple <= 100; ++multiple) {
      if (arma::abs(multiple * units - arma::round(multiple * units)).max() > 1e-6) continue;
      column = arma::round(multiple * units);
      break;
    }
  });
  return weights.tail_cols(weights.n_cols - 1);
}

std::vector<Contrast> compare_means(const FittedMeans& fit, const std::vector<std::string>& factors,
                                    const ContrastOptions& options) {
  if (factors.empty()) refuse("a comparison of means needs a factor");
  const std::vector<Variable> variables = all_variables(fit);
  const std::size_t means = Crossing(variables, find_factors(variables, factors)).count();
  ContrastOptions family_options = options;
  if (options.weights.is_empty() && means > family_limit) {
    refuse("all pairs of " + std::to_string(means) + " means are too many: the limit is " +
           std::to_string(family_limit) + " means");
  }
  if (!options.weights.is_empty()) {
    if (options.weights.n_rows != means)
      refuse("a contrast of " + std::to_string(means) + " means needs as many weights");
    if (options.adjustment == Adjustment::tukey) family_options.adjustment = Adjustment::none;
  }
  std::vector<std::string> names = options.by;
  names.insert(names.end(), factors.begin(), factors.end());
  const MeanGrid grid = mean_grid(fit, names);

  std::vector<Contrast> contrasts;
  double critical = 0;
  for (std::size_t first = 0; first < grid.levels.size(); first += means) {
    const std::vector<Contrast> family = family_of(grid, first, means, family_options);
    for (Contrast contrast : family) {
      if (contrasts.empty() || contrast.df != contrasts.back().df)
        critical = critical_width(means, family.size(), contrast.df, family_options);
      contrast.interval = around(contrast.estimate, critical * contrast.se);
      contrast.t = contrast.estimate / contrast.se;
      contrast.p_unadjusted = two_sided_t_p(contrast.t, contrast.df);
      contrasts.push_back(std::move(contrast));
    }
    adjust_family(std::span(contrasts).last(family.size()), means, family_options);
  }
  return contrasts;
}

}  // namespace numerus::stats
