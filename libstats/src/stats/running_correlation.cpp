#include "numerus/stats/running_correlation.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "numerus/core/error.hpp"

namespace numerus::stats {

RunningCorrelation::RunningCorrelation(arma::uword features)
    : counts_(features, arma::fill::zeros),
      feature_means_(features, arma::fill::zeros),
      score_means_(feature_means_),
      feature_squares_(feature_means_),
      score_squares_(feature_means_),
      products_(feature_means_) {}

void RunningCorrelation::add(const arma::vec& features, double score) {
  if (features.n_elem != counts_.n_elem) {
    throw InputError({.cause = "expected " + std::to_string(counts_.n_elem) + " features, not " +
                               std::to_string(features.n_elem)});
  }
  if (!std::isfinite(score)) return;
  for (arma::uword j = 0; j < features.n_elem; ++j) {
    if (!std::isfinite(features[j])) continue;
    const auto count = static_cast<double>(++counts_[j]);
    const double feature_step = features[j] - feature_means_[j];
    const double score_step = score - score_means_[j];
    feature_means_[j] += feature_step / count;
    score_means_[j] += score_step / count;
    feature_squares_[j] += feature_step * (features[j] - feature_means_[j]);
    score_squares_[j] += score_step * (score - score_means_[j]);
    products_[j] += feature_step * (score - score_means_[j]);
  }
}

arma::vec RunningCorrelation::r() const {
  arma::vec result(counts_.n_elem);
  for (arma::uword j = 0; j < result.n_elem; ++j) {
    const double scale = std::sqrt(feature_squares_[j]) * std::sqrt(score_squares_[j]);
    const bool defined = counts_[j] >= 3 && scale > 0;
    result[j] = defined ? std::clamp(products_[j] / scale, -1.0, 1.0) : arma::datum::nan;
  }
  return result;
}

}  // namespace numerus::stats
