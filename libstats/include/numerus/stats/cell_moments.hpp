#pragma once

#include <armadillo>

#include "numerus/stats/anova.hpp"

namespace numerus::stats {

/// All that a two-way ANOVA needs to know of many responses, such as the units of a network,
/// gathered a batch at a time. It takes 8 (cells + 1) bytes a response, however many observations.
class CellMoments {
 public:
  CellMoments(arma::uword first_levels, arma::uword second_levels, arma::uword responses);

  /// Adds a batch of responses x observations, with each observation's two levels, from 0. The
  /// result is the same however the observations are split into batches or among threads.
  ///
  /// Throws InputError, and adds nothing, if a shape or level is wrong.
  void add(const arma::fmat& batch, const arma::uvec& first, const arma::uvec& second,
           unsigned threads = 0);
  void add(const arma::mat& batch, const arma::uvec& first, const arma::uvec& second,
           unsigned threads = 0);

  /// First levels x second levels.
  [[nodiscard]] const arma::umat& counts() const { return counts_; }
  /// Responses x cells. The cell of levels (i, j) is i + j * first_levels.
  [[nodiscard]] const arma::mat& means() const { return means_; }
  /// For each response, the sum of squares about its cell means.
  [[nodiscard]] const arma::vec& residual_ss() const { return residual_ss_; }

 private:
  template <class Value>
  void add_batch(const arma::Mat<Value>& batch, const arma::uvec& first, const arma::uvec& second,
                 unsigned threads);

  arma::umat counts_;
  arma::mat means_;
  arma::vec residual_ss_;
};

struct TwoWayOptions {
  SumOfSquares type = SumOfSquares::type2;
  /// Without them `p` is left empty, which saves most of the time. Compare F with critical_f().
  bool p_values = true;
  /// Zero uses every core. The result is the same for any count.
  unsigned threads = 0;
};

/// One effect, with an entry for each response. F and p are NaN for a response that is constant or
/// not finite, so `p < alpha` is false for it.
struct TwoWayEffect {
  arma::vec ss;
  arma::vec f;
  arma::vec p;
  double df = 0;
};

struct TwoWayResult {
  TwoWayEffect first;
  TwoWayEffect second;
  TwoWayEffect interaction;
  double error_df = 0;
};

/// Throws InputError if a cell is empty, or none has two observations.
[[nodiscard]] TwoWayResult two_way_anova(const CellMoments& moments,
                                         const TwoWayOptions& options = {});

}  // namespace numerus::stats
