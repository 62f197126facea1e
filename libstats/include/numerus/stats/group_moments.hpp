#pragma once

#include <armadillo>

namespace numerus::stats {

/// The mean and SD of many responses in each of several groups, gathered a batch at a time.
class GroupMoments {
 public:
  GroupMoments(arma::uword groups, arma::uword responses);

  /// Adds a batch of responses x observations, with each observation's group, from 0. The result is
  /// the same however the observations are split into batches or among threads.
  ///
  /// Throws InputError, and adds nothing, if a shape or group is wrong.
  void add(const arma::fmat& batch, const arma::uvec& groups, unsigned threads = 0);

  [[nodiscard]] const arma::uvec& counts() const { return counts_; }
  /// Responses x groups; NaN for an empty group.
  [[nodiscard]] arma::mat means() const;
  /// With n - 1 in the denominator; NaN for a group of under two.
  [[nodiscard]] arma::mat sds() const;
  /// The share of each response's variance that lies between groups; NaN for a constant one.
  [[nodiscard]] arma::vec eta_squared() const;

 private:
  arma::uvec counts_;
  arma::mat means_;
  arma::mat squares_;  ///< Sums about the means.
};

}  // namespace numerus::stats
