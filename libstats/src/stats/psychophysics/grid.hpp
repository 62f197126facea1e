#pragma once

#include <functional>

#include <armadillo>

// Both psychometric functions depend only on log stimulus minus log parameter. So one table of
// log probabilities, shifted by the stimulus, gives a trial's likelihood at every candidate.

namespace numerus::stats::psychophysics {

/// Evenly spaced points.
struct Grid {
  double first = 0;
  double grain = 1;
  arma::uword size = 0;

  [[nodiscard]] double at(double index) const { return first + index * grain; }
  [[nodiscard]] double index_of(double value) const { return (value - first) / grain; }
};

struct LogProbabilities {
  double wrong = 0;
  double right = 0;
};

class ResponseTable {
 public:
  /// `model` takes stimulus minus candidate. The two grids have one grain.
  ResponseTable(const Grid& stimuli, const Grid& candidates,
                const std::function<LogProbabilities(double)>& model);

  /// Adds a response to stimulus `step` to the log likelihood of each candidate.
  void add(arma::uword step, bool correct, arma::vec& log_likelihood) const;
  /// Adds all of `counts`: stimuli x (wrong, right).
  void add(const arma::mat& counts, arma::vec& log_likelihood) const;

 private:
  [[nodiscard]] const double* log_p(arma::uword step, bool correct) const;

  arma::uword steps_;
  arma::mat table_;  ///< Falling offsets x (wrong, right), so that candidates are contiguous.
};

/// A distribution over the points of a grid.
class GridPosterior {
 public:
  /// `log_density` need not be normalized.
  GridPosterior(const Grid& grid, const arma::vec& log_density);

  [[nodiscard]] const arma::vec& mass() const { return mass_; }
  [[nodiscard]] double mean() const;
  [[nodiscard]] double sd() const;
  /// Interpolates the running sum between points, as Psychtoolbox does.
  [[nodiscard]] double quantile(double order) const;
  /// Spreads each point's mass over its cell. quantile() is half a grain lower, which would cost
  /// a narrow interval its coverage.
  [[nodiscard]] double cell_quantile(double order) const;

 private:
  Grid grid_;
  arma::vec mass_;
};

}  // namespace numerus::stats::psychophysics
