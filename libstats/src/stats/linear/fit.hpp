#pragma once

#include <armadillo>

#include "stats/linear/design.hpp"

namespace numerus::stats {

/// Least squares for several responses Y on one design X = QR, without X or Q.
struct Fit {
  Design design;
  arma::mat r;        ///< Coefficients x coefficients, upper triangular.
  arma::mat effects;  ///< Q'Y: coefficients x responses.
  arma::mat error;    ///< Responses x responses: error' error is the residuals' cross-product.
  arma::uword n = 0;

  [[nodiscard]] double error_df() const { return static_cast<double>(n - design.columns()); }
  /// R^-1 `right`, so that solve(effects) gives the coefficients.
  [[nodiscard]] arma::mat solve(const arma::mat& right) const;
};

/// `responses` is observations x responses. A model with no variables takes empty `predictors`.
///
/// Throws InputError for an empty cell, a constant or collinear column, or too few rows.
[[nodiscard]] Fit fit_model(const arma::mat& responses, const arma::mat& predictors, Design design,
                            unsigned threads);

/// The sum of squares of all entries.
[[nodiscard]] double squared_norm(const arma::mat& values);

/// Throws InputError if all of `responses` are one value.
void check_varies(const arma::mat& responses, const Model& model);

}  // namespace numerus::stats
