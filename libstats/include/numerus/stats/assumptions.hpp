#pragma once

#include <armadillo>

#include "numerus/stats/inference.hpp"
#include "numerus/stats/model.hpp"

namespace numerus::stats {

/// Royston's (1995) p was calibrated up to here.
inline constexpr arma::uword most_for_shapiro_wilk = 5000;

struct ShapiroWilk {
  double w = undefined;
  double p = undefined;
};

/// A test of normality. NaN for under three values, too many, or a constant.
[[nodiscard]] ShapiroWilk shapiro_wilk(const arma::vec& values);

/// Levene's test of equal variances, around medians as Brown and Forsythe (1974) advise.
struct Levene {
  double f = undefined;
  double df = undefined;
  double error_df = undefined;
  double p = undefined;
};

struct Assumptions {
  ShapiroWilk normality;
  Levene variances;  ///< Among the cells of the model's factors. NaN without any.
};

[[nodiscard]] Assumptions check_assumptions(const arma::vec& residuals, const arma::mat& predictors,
                                            const Model& model, unsigned threads = 0);

}  // namespace numerus::stats
