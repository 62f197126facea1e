// A repeated design is a linear model of each subject's row of measures. Orthonormal contrasts of
// that row split it into strata, one for each within-subject effect and one for the subject's mean,
// and every stratum has its own error. A design with no repeats is the case of one measure.
#include "numerus/stats/anova.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numerus/core/threads.hpp"
#include "stats/checks.hpp"
#include "stats/linear/cells.hpp"
#include "stats/linear/hypothesis.hpp"

namespace numerus::stats {
namespace {

struct Stratum {
  std::string name;     ///< Empty between subjects.
  arma::mat contrasts;  ///< Measures x degrees of freedom.
  arma::mat error;      ///< The cross-product of the contrasts' residuals.
};

/// Levels x (levels - 1), orthonormal and summing to zero.
arma::mat helmert_contrasts(arma::uword levels) {
  arma::mat contrasts(levels, levels - 1, arma::fill::zeros);
  for (arma::uword j = 1; j < levels; ++j) {
    const double unit = 1 / std::sqrt(j * (j + 1.0));
    contrasts.col(j - 1).head(j).fill(-unit);
    contrasts(j, j - 1) = j * unit;
  }
  return contrasts;
}

std::vector<Stratum> strata_of(const Fit& fit, const std::vector<Variable>& within) {
  Model effects = full_factorial(within);
  effects.terms.insert(effects.terms.begin(), Term());
  std::vector<Stratum> strata;
  for (const Term& effect : effects.terms) {
    arma::mat contrasts(1, 1, arma::fill::ones);
    for (arma::uword j = 0; j < within.size(); ++j) {
      const arma::uword levels = within[j].levels.size();
      const arma::mat part = std::ranges::binary_search(effect, j)
                                 ? helmert_contrasts(levels)
                                 : arma::mat(levels, 1, arma::fill::value(1 / std::sqrt(levels)));
      contrasts = arma::kron(contrasts, part);
    }
    const arma::mat error = fit.error * contrasts;
    strata.push_back({term_name(effects, effect), contrasts, error.t() * error});
  }
  return strata;
}

/// Fills in the two epsilons and Mauchly's test. `df` is the error's between subjects.
Sphericity sphericity_of(const Stratum& stratum, double df) {
  const auto d = static_cast<double>(stratum.error.n_rows);
  const arma::mat relative = stratum.error * (d / arma::trace(stratum.error));
  Sphericity result;
  const double gg = result.greenhouse_geisser = d / squared_norm(relative);
  const double room = df - d * gg;
  result.huynh_feldt = room > 1e-9 ? std::clamp(((df + 1) * d * gg - 2) / (d * room), gg, 1.0) : 1;
  arma::mat root;
  if (df < d || !arma::chol(root, arma::symmatu(relative))) return result;
  const double log_w = std::min(2 * arma::accu(arma::log(root.diag())), 0.0);
  // Box's series to its second term. As in R, that term has 3 x measures where Box has 3 x d.
  const double rho = 1 - (2 * d * d + d + 2) / (6 * d * df);
  const double second = (d + 2) * (d - 1) * (d - 2) *
                        (2 * d * d * d + 6 * d * d + 3.0 * stratum.contrasts.n_rows + 2) /
                        (288 * std::pow(df * d * rho, 2));
  const double freedom = d * (d + 1) / 2 - 1;
  const double first_p = chi_square_tail(-df * rho * log_w, freedom);
  const double second_p = chi_square_tail(-df * rho * log_w, freedom + 4);
  result.mauchly_w = std::exp(log_w);
  result.mauchly_p = std::clamp(first_p + second * (second_p - first_p), 0.0, 1.0);
  return result;
}

AnovaTerm test_term(const Fit& fit, const Stratum& stratum, const Design::Block& block,
                    const arma::mat& basis, std::optional<Sphericity> sphericity) {
  const auto width = static_cast<double>(stratum.contrasts.n_cols);
  AnovaTerm term{.name = term_name(fit.design.model(), block.term)};
  term.name += (term.name.empty() || stratum.name.empty() ? "" : ":") + stratum.name;
  term.ss = squared_norm(basis.t() * arma::mat(fit.effects * stratum.contrasts));
  term.df = block.count * width;
  term.error_ss = arma::trace(stratum.error);
  term.error_df = fit.error_df() * width;
  term.f = term.ss / term.df / (term.error_ss / term.error_df);
  term.p = f_tail(term.f, term.df, term.error_df);
  term.partial_eta2 = term.ss / (term.ss + term.error_ss);
  if (stratum.name.empty()) {
    term.partial_omega2 = term.df * (term.f - 1) / (term.df * (term.f - 1) + fit.n);
  }
  if (sphericity) {
    const auto p_at = [&](double e) { return f_tail(term.f, e * term.df, e * term.error_df); };
    sphericity->p_greenhouse_geisser = p_at(sphericity->greenhouse_geisser);
    sphericity->p_huynh_feldt = p_at(sphericity->huynh_feldt);
  }
  term.sphericity = sphericity;
  return term;
}

/// The sum of squares of all measures about their grand mean.
double total_ss(const Fit& fit) {
  const arma::rowvec of_intercept = fit.effects.row(0);
  return squared_norm(of_intercept - arma::mean(of_intercept)) +
         squared_norm(fit.effects.tail_rows(fit.effects.n_rows - 1)) + squared_norm(fit.error);
}

void check_design(const arma::mat& measures, const std::vector<Variable>& within,
                  const Model& model) {
  if (!model.intercept) refuse("an analysis of variance needs a model with an intercept");
  if (model.terms.empty() && within.empty()) refuse("the model has no term to test");
  for (const Variable& factor : within) {
    if (factor.levels.size() < 2) {
      refuse("the within-subject factor " + in_quotes(factor.name) + " needs two or more levels");
    }
  }
  const std::size_t cells = Crossing(within).count();
  if (cells > measure_limit) {
    refuse("the within-subject factors pass the limit of " + std::to_string(measure_limit) +
           " combinations");
  }
  if (cells != measures.n_cols) {
    refuse("the within-subject factors have " + std::to_string(cells) +
           " combinations, but there are " + std::to_string(measures.n_cols) + " measures");
  }
  check_varies(measures, model);
}

void check_error_varies(const Stratum& stratum, const Fit& fit, double total) {
  if (arma::trace(stratum.error) > 1e-26 * total + 1e-32 * squared_norm(fit.effects)) return;
  if (stratum.name.empty()) {
    refuse("the model fits " + fit.design.model().response +
           " exactly, which leaves no error between subjects to test against");
  }
  refuse("every subject of a group shows the same effect of " + in_quotes(stratum.name) +
         ", which leaves no error to test against");
}

void use_own_variances(const arma::vec& response, const arma::vec& codes, AnovaResult& result) {
  const Model& model = result.fit->fit.design.model();
  const Variable& factor = model.variables[0];
  const arma::uword groups = factor.levels.size();
  if (groups > 100) refuse("Welch's ANOVA takes at most 100 groups");
  Estimates cells = {
      {model.variables, model.terms, false}, {0}, arma::vec(groups), arma::mat(groups, groups)};
  arma::vec counts(groups), squares(groups);
  for (arma::uword i = 0; i < codes.n_elem; ++i) {
    const arma::uword g = level_of(codes[i]);
    const double step = response[i] - cells.values[g];
    squares[g] += step * (response[i] - (cells.values[g] += step / ++counts[g]));
  }
  if (squares.min() <= 0)
    refuse("Welch's ANOVA needs each group to vary, and " +
           in_quotes(factor.levels[squares.index_min()]) + " does not");
  const arma::vec variances = squares / (counts % (counts - 1));
  cells.root.diag() = arma::sqrt(variances);
  for (arma::uword g = 0; g < groups; ++g)
    cells.covariance_slopes.emplace_back(groups, groups)(g, g) =
        variances[g] / std::sqrt(counts[g] - 1);

  const arma::vec shares = 1 / variances / arma::accu(1 / variances);
  const double unevenness =
      arma::accu(arma::square(1 - shares) / (counts - 1)) / (groups * groups - 1.0);
  AnovaTerm& term = result.terms[0];
  term.f = arma::accu(arma::square(cells.values - arma::dot(shares, cells.values)) / variances) /
           (term.df * (1 + 2 * (groups - 2.0) * unevenness));
  term.error_df = 1 / (3 * unevenness);
  term.p = f_tail(term.f, term.df, term.error_df);
  result.welch = std::make_shared<Estimates>(std::move(cells));
}

}  // namespace

AnovaResult repeated_anova(const arma::mat& measures, const std::vector<Variable>& within,
                           const arma::mat& predictors, const Model& model,
                           const AnovaOptions& options) {
  check_design(measures, within, model);
  if (options.welch &&
      (!within.empty() || model.variables.size() != 1 || !model.variables[0].is_factor()))
    refuse("Welch's ANOVA takes one factor, between subjects");
  const auto kept = std::make_shared<const AnovaFit>(
      AnovaFit{fit_model(measures, predictors, {model, Coding::sum}, options.threads), within,
               arma::vec(arma::vectorise(arma::mean(predictors, 0)))});
  const Fit& fit = kept->fit;
  const std::vector<Design::Block>& blocks = fit.design.blocks();
  std::vector<arma::mat> bases(blocks.size());
  parallel_for(blocks.size(), options.threads, [&](std::size_t block, unsigned) {
    if (block == 0 && within.empty()) return;
    bases[block] = hypothesis_basis(fit.design, fit.r, block, options.type);
  });
  const std::vector<Stratum> strata = strata_of(fit, within);
  std::optional<OrthonormalDesign> q;
  if (options.permutations.count > 0) q.emplace(fit, predictors);
  const double total = total_ss(fit);

  AnovaResult result{{}, fit.n, arma::trace(strata[0].error), fit.error_df(), kept};
  for (const Stratum& stratum : strata) {
    // The subjects' means matter only to terms between subjects.
    const std::size_t first_block = stratum.name.empty() ? 1 : 0;
    if (first_block < blocks.size()) check_error_varies(stratum, fit, total);
    std::optional<Sphericity> sphericity;
    if (stratum.contrasts.n_cols > 1) sphericity = sphericity_of(stratum, fit.error_df());
    for (std::size_t b = first_block; b < blocks.size(); ++b) {
      AnovaTerm term = test_term(fit, stratum, blocks[b], bases[b], sphericity);
      term.eta2 = term.ss / total;
      term.generalized_eta2 = term.ss / (term.ss + squared_norm(fit.error));
      if (q) {
        term.p_permutation =
            permutation_p((measures - measures[0]) * stratum.contrasts, *q, bases[b],
                          b == 0 ? Rearrangement::flip_signs : Rearrangement::permute_rows,
                          one_test_of(options.permutations, result.terms.size(),
                                      strata.size() * blocks.size() - 1),
                          options.threads);
      }
      result.terms.push_back(std::move(term));
    }
  }
  if (options.welch) use_own_variances(measures, predictors, result);
  return result;
}

Assumptions check_assumptions(const AnovaResult& result, const arma::mat& measures,
                              const arma::mat& predictors, unsigned threads) {
  const Fit& fit = result.fit->fit;
  const auto residuals = [&](const arma::mat& weights) {
    arma::vec all(fit.n * weights.n_cols, arma::fill::none);
    arma::mat left(all.memptr(), fit.n, weights.n_cols, false, true);
    left = measures * weights;
    // Levene's test alone does not depend on the means of the cells.
    if (fit.n > most_for_shapiro_wilk &&
        std::ranges::all_of(fit.design.model().variables, &Variable::is_factor))
      return all;
    const arma::mat coefficients = fit.solve(fit.effects * weights);
    for (arma::uword k = 0; k < left.n_cols; ++k)
      left.col(k) -= fit.design.predict(predictors.is_empty() ? arma::mat(fit.n, 0) : predictors,
                                        coefficients.col(k));
    return all;
  };
  Assumptions checks = check_assumptions(residuals(arma::ones(measures.n_cols) / measures.n_cols),
                                         predictors, fit.design.model(), threads);
  if (measures.n_cols == 1) return checks;
  checks.normality = measures.n_elem - fit.n > most_for_shapiro_wilk
                         ? ShapiroWilk()
                         : shapiro_wilk(residuals(helmert_contrasts(measures.n_cols)));
  return checks;
}

AnovaResult anova(const arma::vec& response, const arma::mat& predictors, const Model& model,
                  const AnovaOptions& options) {
  return repeated_anova(response, {}, predictors, model, options);
}

}  // namespace numerus::stats
