#pragma once

#include <string>
#include <vector>

#include <armadillo>

#include "numerus/stats/inference.hpp"
#include "numerus/stats/model.hpp"

namespace numerus::stats {

/// The coefficients of any fitted model, with each level against the first, and how sure they are.
struct Estimates {
  Model model;
  arma::vec predictor_means;
  arma::vec values;
  arma::mat root;  ///< Their covariance is root x root'.
  /// The triangular factor of the design, which defines the hypotheses of types I and II.
  arma::mat r;
  double df = arma::datum::inf;  ///< Of the residual variance. Infinite gives z tests.
  /// How the covariance changes with each further estimated variance, per SD of that estimate and
  /// over the root of 2. Satterthwaite's degrees of freedom follow from them.
  std::vector<arma::mat> covariance_slopes;

  /// Of a weighted sum of the coefficients.
  [[nodiscard]] double df_of(const arma::vec& weights) const;
};

struct WaldTest {
  std::string name;
  double estimate = 0;
  double se = 0;
  Interval interval;
  double t = 0;  ///< z, where `df` is infinite.
  double df = 0;
  double p = 1;
};

[[nodiscard]] std::vector<WaldTest> test_coefficients(const Estimates& estimates,
                                                      double confidence = default_confidence);

struct TermTest {
  std::string name;
  double f = 0;  ///< Where `error_df` is infinite, f x df is a chi-square.
  double df = 0;
  double error_df = 0;
  double p = 1;
};

/// Wald's test of each term, as in lmerTest and car.
[[nodiscard]] std::vector<TermTest> test_terms(const Estimates& estimates,
                                               SumOfSquares type = SumOfSquares::type2);

}  // namespace numerus::stats
