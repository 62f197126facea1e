#include "numerus/probes/tuning.hpp"

#include <algorithm>
#include <numeric>

#include "numerus/stats/correlation.hpp"
#include "numerus/stats/inference.hpp"
#include "probes/input_checks.hpp"

namespace numerus::probes {
namespace {

/// Equal values always share a level, and no level is empty.
arma::uvec assign_levels(const arma::vec& values, arma::uword most_levels) {
  if (values.is_empty() || most_levels == 0) {
    throw InputError({.cause = "a tuning curve needs images and levels"});
  }
  expect_finite("values of the variable", values);
  const bool pooled = arma::vec(arma::unique(values)).n_elem > most_levels;
  const arma::uvec order = arma::sort_index(values);
  arma::uvec levels(values.n_elem, arma::fill::zeros);
  arma::uword level = 0;
  arma::uword quantile = 0;
  for (arma::uword rank = 1; rank < order.n_elem; ++rank) {
    const arma::uword here = pooled ? rank * most_levels / order.n_elem : rank;
    if (values[order[rank]] != values[order[rank - 1]] && here != quantile) {
      ++level;
      quantile = here;
    }
    levels[order[rank]] = level;
  }
  return levels;
}

template <class Measure>
arma::vec measure_curves(const arma::mat& curves, const Measure& measure) {
  arma::vec measures(curves.n_rows, arma::fill::value(stats::undefined));
  for (arma::uword unit = 0; unit < curves.n_rows && curves.n_cols > 1; ++unit) {
    const arma::vec curve = curves.row(unit).t();
    const double range = arma::range(curve);
    if (curve.is_finite() && range > 0) measures[unit] = measure(curve, range);
  }
  return measures;
}

}  // namespace

TuningRecorder::TuningRecorder(const arma::vec& values, arma::uword units,
                               const TuningOptions& options)
    : level_of_image_(assign_levels(values, options.most_levels)),
      levels_(level_of_image_.max() + 1),
      moments_(levels_.n_elem, units),
      threads_(options.threads) {
  for (arma::uword level = 0; level < levels_.n_elem; ++level) {
    const arma::vec members = values(arma::find(level_of_image_ == level));
    levels_[level] = members[0] + arma::mean(members - members[0]);
  }
}

void TuningRecorder::add(const arma::fmat& responses) {
  const arma::uword end = added_ + responses.n_cols;
  if (end > level_of_image_.n_elem) expect_count("images", end, level_of_image_.n_elem);
  if (end == added_) return;
  moments_.add(responses, level_of_image_.subvec(added_, end - 1), threads_);
  added_ = end;
}

TuningCurves TuningRecorder::curves() const {
  expect_count("images", added_, level_of_image_.n_elem);
  return {levels_, moments_.counts(), moments_.means(), moments_.sds(), moments_.eta_squared()};
}

TuningCurves tuning_curves(const arma::fmat& responses, const arma::vec& values,
                           const TuningOptions& options) {
  TuningRecorder recorder(values, responses.n_rows, options);
  recorder.add(responses);
  return recorder.curves();
}

arma::fmat total_activity(const arma::fmat& responses) {
  arma::fmat totals(1, responses.n_cols);
  for (arma::uword i = 0; i < responses.n_cols; ++i) {
    totals[i] =
        static_cast<float>(std::accumulate(responses.begin_col(i), responses.end_col(i), 0.0));
  }
  return totals;
}

arma::vec steepness(const arma::mat& curves) {
  return measure_curves(curves, [](const arma::vec& curve, double range) {
    return arma::abs(arma::diff(curve)).max() / range;
  });
}

arma::vec trend(const arma::mat& curves) {
  return measure_curves(curves, [](const arma::vec& curve, double) {
    return stats::spearman(curve, arma::regspace(1, static_cast<double>(curve.n_elem)));
  });
}

arma::vec peak_height(const arma::mat& curves) {
  return measure_curves(curves, [](const arma::vec& curve, double range) {
    return (curve.max() - std::max(curve.front(), curve.back())) / range;
  });
}

}  // namespace numerus::probes
