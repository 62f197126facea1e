#pragma once

#include <armadillo>

#include "numerus/stats/cpm.hpp"
#include "stats/cpm/confounds.hpp"

namespace numerus::stats {

struct Predictions {
  arma::mat held_out;      ///< Subjects x models.
  arma::vec baseline;      ///< Per subject: the mean score of the training set.
  arma::uvec empty_folds;  ///< Per model.
};

CpmStatistic statistic_for(const arma::vec& scores, const CpmOptions& options);

/// Measures predictions against scores.
class Scorer {
 public:
  /// `from_baseline` takes each training mean off the predictions before they are tested.
  Scorer(arma::uword subjects, const arma::mat& confounds, CpmStatistic tested,
         bool from_baseline = false);

  [[nodiscard]] std::size_t confound_terms() const { return basis_.rank(); }

  /// The tested statistic of each model.
  [[nodiscard]] arma::rowvec test(const Predictions& predictions, const arma::vec& scores) const;
  /// Every figure of one model. `predicted` and `baselines` are subjects x repeats.
  [[nodiscard]] CpmFit describe(const arma::mat& predicted, const arma::mat& baselines,
                                const arma::vec& scores) const;
  /// Shuffled classes are equally variable, but where the rarer class is the more variable one, its
  /// mean is less sure than a shuffle shows. This widens a model's null statistics by the ratio of
  /// Welch's standard error to the pooled one, if that is over 1. `kernel` is that of the whole
  /// model.
  [[nodiscard]] arma::vec widen_for_spread(const arma::vec& null, const CpmFit& fit,
                                           const arma::mat& baselines, const arma::vec& scores,
                                           const WholeKernel* kernel = nullptr) const;
  /// Adds `share` of the models' agreement to the result, and sets its residuals if it has none.
  void compare(const Predictions& predictions, const arma::vec& scores, double share,
               CpmResult& result) const;

 private:
  /// Less the mean and the fit of the widened confounds.
  [[nodiscard]] arma::vec residuals(const arma::vec& values) const;
  [[nodiscard]] arma::vec as_tested(const arma::vec& predicted, const arma::vec& baseline) const;

  TrainingSet everyone_;
  ConfoundBasis basis_;
  CpmStatistic tested_;
  bool from_baseline_;
};

/// (1 + null values that reach `observed`) / (1 + null values); NaN without any.
double permutation_p(double observed, const arma::vec& null);

}  // namespace numerus::stats
