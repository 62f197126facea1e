#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include <armadillo>

#include "numerus/core/error.hpp"
#include "numerus/stats/distributions.hpp"
#include "numerus/stats/inference.hpp"

namespace numerus::stats {

[[noreturn]] inline void refuse(std::string cause, std::string remedy = {}) {
  throw InputError({.cause = std::move(cause), .remedy = std::move(remedy)});
}

inline std::string in_quotes(const std::string& name) { return "'" + name + "'"; }

inline void check_finite(const arma::mat& values, const std::string& what) {
  if (!values.is_finite()) refuse(what + " has a value that is missing or not finite");
}

inline void check_count(std::size_t count, std::size_t least, const std::string& what) {
  if (count >= least) return;
  refuse(what + " needs at least " + std::to_string(least) + " observations, but has " +
         std::to_string(count));
}

/// The chance that an interval leaves on each side.
inline double interval_tail(double confidence) {
  if (!(confidence > 0 && confidence < 1)) {
    refuse("a confidence level must lie between 0 and 1, such as 0.95");
  }
  return (1 - confidence) / 2;
}

inline double two_sided_t_p(double t, double df) { return 2 * t_tail(std::abs(t), df); }

/// From the chances of a result at most and at least as large as the one found.
inline double sided_p(double at_most, double at_least, Alternative alternative) {
  if (alternative != Alternative::two_sided)
    return std::min(1.0, alternative == Alternative::less ? at_most : at_least);
  return std::min(1.0, 2 * std::min(at_most, at_least));
}

inline Interval around(double estimate, double margin) {
  return {estimate - margin, estimate + margin};
}

}  // namespace numerus::stats
