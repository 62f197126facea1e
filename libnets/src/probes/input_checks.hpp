#pragma once

#include <string>

#include <armadillo>

#include "numerus/core/error.hpp"

namespace numerus::probes {

/// `what` is a plural, such as "answers".
inline void expect_count(const std::string& what, arma::uword given, arma::uword wanted) {
  if (given == wanted) return;
  throw InputError({.cause = "there are " + std::to_string(given) + " " + what + ", but " +
                             std::to_string(wanted) + " are needed"});
}

inline void expect_finite(const std::string& what, const arma::mat& values) {
  if (!values.is_finite()) throw InputError({.cause = "the " + what + " must all be finite"});
}

inline void expect_below(const std::string& what, const arma::uvec& values, arma::uword limit) {
  if (arma::all(values < limit)) return;
  throw InputError(
      {.cause = "the " + what + " count from 0, and must be below " + std::to_string(limit)});
}

}  // namespace numerus::probes
