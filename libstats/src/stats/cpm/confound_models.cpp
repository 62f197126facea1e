#include "stats/cpm/confound_models.hpp"

namespace numerus::stats {

arma::mat predict_with_confounds(const arma::mat& confounds, const arma::vec& scores,
                                 const Folds& folds, const Selection& selection,
                                 StrengthModels& models, unsigned threads) {
  const arma::mat z = confounds.each_row() - arma::median(confounds);
  const double center = arma::median(scores);
  const arma::vec y = scores - center;
  std::vector<std::vector<StrengthMoments>> with_confound(z.n_cols);
  parallel_for(z.n_cols, threads, [&](std::size_t k, unsigned worker) {
    with_confound[k] = models.sum(z.colptr(k), 0, selection, worker).training;
  });
  const StrengthSums& sums = models.sum(y.memptr(), 0, selection, 0);

  const Columns columns(z, Correlation::pearson, threads);
  arma::mat predicted(y.n_elem, 1 + models.count());
  parallel_for(folds.count(), threads, [&](std::size_t fold, unsigned) {
    const TrainingSet training(folds, fold);
    const arma::uvec rows = training.rows();
    const arma::mat whitening = ConfoundBasis(columns, training).whitening();
    const arma::rowvec z_mean = arma::mean(z.rows(rows));
    const double y_mean = arma::mean(y(rows));
    const arma::vec y_fit = whitening * (z.rows(rows).t() * (y(rows) - y_mean));

    // By Frisch, Waugh and Lovell, the strengths' slopes are those of what the confounds leave.
    arma::mat strength_fit(z.n_cols, 2);
    for (arma::uword k = 0; k < z.n_cols; ++k) {
      const TailSpread spread(with_confound[k][fold], training.size(), z_mean[k]);
      strength_fit.row(k) = arma::rowvec(spread.with_score.data(), 2);
    }
    strength_fit = whitening * strength_fit;
    TailSpread spread(sums.training[fold], training.size(), y_mean);
    spread.between -= arma::dot(strength_fit.col(0), strength_fit.col(1));
    for (arma::uword tail = 0; tail < 2; ++tail) {
      spread.squares[tail] -= arma::dot(strength_fit.col(tail), strength_fit.col(tail));
      spread.with_score[tail] -= arma::dot(strength_fit.col(tail), y_fit);
    }
    for (arma::uword column = 0; column < predicted.n_cols; ++column) {
      const auto slopes = column == 0 ? std::array<double, 2>() : spread.slopes(column - 1);
      const arma::vec weights =
          whitening.t() * (y_fit - strength_fit * arma::vec(slopes.data(), 2));
      for (const std::uint32_t subject : folds.members[fold]) {
        predicted(subject, column) = center + y_mean + arma::dot(z.row(subject) - z_mean, weights) +
                                     spread.rise(slopes, sums, subject);
      }
    }
  });
  return predicted;
}

}  // namespace numerus::stats
