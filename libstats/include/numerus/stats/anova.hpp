#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/stats/assumptions.hpp"
#include "numerus/stats/estimates.hpp"
#include "numerus/stats/inference.hpp"
#include "numerus/stats/model.hpp"

namespace numerus::stats {

struct AnovaOptions {
  SumOfSquares type = SumOfSquares::type2;
  /// Permutes the residuals of the model without the term (Freedman and Lane 1983), a subject at a
  /// time. A term of within-subject factors alone gets a random sign for each subject instead.
  PermutationOptions permutations;
  /// Zero uses every core. The result is the same for any count.
  unsigned threads = 0;
  /// For one factor: Welch's F, and contrasts with each group's own variance (Games and Howell).
  bool welch = false;
};

/// For a within-subject effect with two or more degrees of freedom.
struct Sphericity {
  /// Mauchly's test; NaN when there are too few subjects for it.
  double mauchly_w = undefined;
  double mauchly_p = undefined;
  // Each epsilon multiplies both degrees of freedom, which gives the p beside it.
  double greenhouse_geisser = 1;
  double p_greenhouse_geisser = 1;
  double huynh_feldt = 1;  ///< With Lecoutre's correction for groups, and capped at 1.
  double p_huynh_feldt = 1;
};

struct AnovaTerm {
  std::string name;  ///< Such as "group:time".
  double ss = 0;
  double df = 0;
  double error_ss = 0;
  double error_df = 0;
  double f = 0;
  double p = 1;  ///< With no correction for sphericity.
  double p_permutation = undefined;
  double partial_eta2 = 0;      ///< ss / (ss + error_ss).
  double generalized_eta2 = 0;  ///< ss / (ss + the error of every stratum).
  double eta2 = 0;              ///< ss / the total sum of squares.
  /// Less biased than partial_eta2, and so sometimes below zero. NaN for a within-subject effect.
  double partial_omega2 = undefined;
  std::optional<Sphericity> sphericity;
};

struct AnovaFit;

struct AnovaResult {
  /// The model's terms; then each within-subject effect, followed by its interactions with them.
  std::vector<AnovaTerm> terms;
  arma::uword n = 0;  ///< Observations, or subjects in a repeated design.
  /// The error between subjects.
  double residual_ss = 0;
  double residual_df = 0;
  std::shared_ptr<const AnovaFit> fit;  ///< For marginal_means() and compare_means().
  std::shared_ptr<const Estimates> welch;
};

/// Analysis of variance or covariance, balanced or not. `predictors` is observations x variables.
///
/// Throws InputError for a value that is not finite, an empty cell, a constant or collinear column,
/// a model with no intercept, or no error variance.
[[nodiscard]] AnovaResult anova(const arma::vec& response, const arma::mat& predictors,
                                const Model& model, const AnovaOptions& options = {});

/// The most combinations of levels that the within-subject factors may have.
inline constexpr arma::uword measure_limit = 1000;

/// Repeated and mixed designs. `measures` has a row per subject, and a column for each combination
/// of the `within` factors, with the last changing fastest. `predictors` (subjects x variables) and
/// `model` describe what differs between subjects; leave both empty if nothing does.
[[nodiscard]] AnovaResult repeated_anova(const arma::mat& measures,
                                         const std::vector<Variable>& within,
                                         const arma::mat& predictors = {}, const Model& model = {},
                                         const AnovaOptions& options = {});

/// Of the data that `result` was fitted to. In a repeated design, normality is tested on orthogonal
/// contrasts of each subject's measures, and equal variances on the subjects' means.
[[nodiscard]] Assumptions check_assumptions(const AnovaResult& result, const arma::mat& measures,
                                            const arma::mat& predictors, unsigned threads = 0);

}  // namespace numerus::stats
