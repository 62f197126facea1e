#pragma once

#include <armadillo>

#include "stats/cpm/models.hpp"

namespace numerus::stats {

/// Held-out predictions of lines on the confounds, as subjects x (1 + strength models): first on
/// the confounds alone, then with each model's strengths beside them.
arma::mat predict_with_confounds(const arma::mat& confounds, const arma::vec& scores,
                                 const Folds& folds, const Selection& selection,
                                 StrengthModels& models, unsigned threads);

}  // namespace numerus::stats
