#include "stats/psychophysics/grid.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace numerus::stats::psychophysics {

ResponseTable::ResponseTable(const Grid& stimuli, const Grid& candidates,
                             const std::function<LogProbabilities(double)>& model)
    : steps_(stimuli.size), table_(stimuli.size + candidates.size - 1, 2) {
  // A finite floor keeps sums and differences of impossible responses from becoming NaN.
  constexpr double floor = -1e100;
  const double largest_offset = stimuli.at(steps_ - 1) - candidates.first;
  for (arma::uword k = 0; k < table_.n_rows; ++k) {
    const LogProbabilities log_p = model(largest_offset - k * stimuli.grain);
    table_(k, 0) = std::max(log_p.wrong, floor);
    table_(k, 1) = std::max(log_p.right, floor);
  }
}

const double* ResponseTable::log_p(arma::uword step, bool correct) const {
  return table_.colptr(correct ? 1 : 0) + (steps_ - 1 - step);
}

void ResponseTable::add(arma::uword step, bool correct, arma::vec& log_likelihood) const {
  std::transform(log_likelihood.begin(), log_likelihood.end(), log_p(step, correct),
                 log_likelihood.begin(), std::plus());
}

void ResponseTable::add(const arma::mat& counts, arma::vec& log_likelihood) const {
  // Four terms to a pass, since storing the sums costs more than the arithmetic.
  std::array<double, 4> weight{};
  std::array<const double*, 4> row{};
  row.fill(table_.memptr());
  std::size_t held = 0;
  const auto flush = [&] {
    const auto [a, b, c, d] = weight;
    const auto [p, q, r, s] = row;
    double* sum = log_likelihood.memptr();
    for (arma::uword j = 0; j < log_likelihood.n_elem; ++j) {
      sum[j] += (a * p[j] + b * q[j]) + (c * r[j] + d * s[j]);
    }
    weight = {};
    held = 0;
  };
  for (const bool correct : {false, true}) {
    const double* count = counts.colptr(correct ? 1 : 0);
    for (arma::uword step = 0; step < steps_; ++step) {
      if (count[step] == 0) continue;
      weight[held] = count[step];
      row[held] = log_p(step, correct);
      if (++held == row.size()) flush();
    }
  }
  flush();
}

GridPosterior::GridPosterior(const Grid& grid, const arma::vec& log_density)
    : grid_(grid), mass_(log_density - log_density.max()) {
  // Below e^-50 of the peak, a point changes no sum in double precision.
  for (double& value : mass_) value = value < -50 ? 0 : std::exp(value);
  mass_ *= 1 / arma::accu(mass_);
}

double GridPosterior::mean() const {
  double index = 0;
  for (arma::uword j = 0; j < mass_.n_elem; ++j) index += j * mass_[j];
  return grid_.at(index);
}

double GridPosterior::sd() const {
  const double center = grid_.index_of(mean());
  double variance = 0;
  for (arma::uword j = 0; j < mass_.n_elem; ++j) variance += (j - center) * (j - center) * mass_[j];
  return grid_.grain * std::sqrt(variance);
}

double GridPosterior::quantile(double order) const {
  return std::max(grid_.first, cell_quantile(order) - grid_.grain / 2);
}

double GridPosterior::cell_quantile(double order) const {
  double below = 0;
  for (arma::uword j = 0; j < mass_.n_elem; ++j) {
    if (below + mass_[j] > order) return grid_.at(j - 0.5 + (order - below) / mass_[j]);
    below += mass_[j];
  }
  return grid_.at(mass_.n_elem - 0.5);
}

}  // namespace numerus::stats::psychophysics
