// Logistic, Poisson and mixed models, as R's glm() and lme4 fit them.
#pragma once

#include <string>
#include <vector>

#include <armadillo>

#include "numerus/core/progress.hpp"
#include "numerus/stats/estimates.hpp"

namespace numerus::stats {

enum class Family { normal, binomial, poisson };

/// Effects that vary between groups, and may be correlated.
struct RandomTerm {
  std::vector<Term> terms;
  bool intercept = true;
  Term group;  ///< The factors whose combinations are the groups.
};

/// Only the response is required.
struct Outcomes {
  arma::vec response;  ///< For the binomial family, the count of successes.
  arma::vec trials;    ///< For that family. Empty is one each.
  arma::vec offset;    ///< Added to the linear predictor, such as the log of an exposure.
};

struct MixedOptions {
  Family family = Family::normal;
  bool probit = false;  ///< In place of the binomial family's logit link.
  /// For the normal family. Models that differ in their fixed effects compare only without it.
  bool reml = true;
  /// Allows for counts that vary more than their family says: see MixedResult.
  bool correct_dispersion = true;
  /// Zero uses every core. The result is the same for any count.
  unsigned threads = 0;
  Progress progress = {};
};

/// What was found of one RandomTerm.
struct RandomEffects {
  std::string group;
  std::vector<std::string> names;
  arma::vec sd;
  arma::mat correlations;
  std::vector<std::string> levels;
  arma::mat modes;  ///< Levels x names: each group's own effects, shrunk toward zero.
};

struct MixedResult {
  Estimates estimates;
  std::vector<RandomEffects> random;
  double residual_sd = undefined;
  /// Restricted under REML, and by Laplace's approximation for counts with random terms.
  double log_likelihood = 0;
  double parameters = 0;
  /// For counts: Pearson's chi-square over its degrees of freedom, which should be near 1.
  double dispersion = undefined;
  /// Without random terms, the errors were then multiplied by the root of the dispersion. With
  /// them, each row got a random intercept, which is the last of `random`.
  bool is_corrected = false;
  bool is_singular = false;  ///< Some variance is zero, or some correlation perfect.
  bool converged = true;
  arma::vec fitted;  ///< With the groups' effects. For the binomial family, a probability.
};

/// `model` has the fixed effects, and every variable that `random` names.
///
/// Throws InputError as regress() does, for a response that its family cannot have, for groups that
/// cannot be told from the residual, and for separation.
[[nodiscard]] MixedResult fit_mixed(const Outcomes& outcomes, const arma::mat& predictors,
                                    const Model& model, const std::vector<RandomTerm>& random = {},
                                    const MixedOptions& options = {});

/// The mean that a linear predictor stands for.
[[nodiscard]] double inverse_link(double predictor, const MixedOptions& options);

/// Whether each fixed effect of `smaller` is a weighted sum of those of `model`, on the same rows.
[[nodiscard]] bool spans(const arma::mat& predictors, const Model& model,
                         const arma::mat& smaller_predictors, const Model& smaller);

}  // namespace numerus::stats
