#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include <armadillo>

#include "numerus/core/progress.hpp"
#include "numerus/core/random.hpp"

// What the tests and linear models share.

namespace numerus::stats {

/// The value of a result that does not apply or was not asked for.
inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

inline constexpr double default_confidence = 0.95;

enum class Alternative { two_sided, less, greater };

struct Interval {
  double low = undefined;
  double high = undefined;
};

/// p = (1 + rearrangements at least as extreme as the data) / (1 + `count`).
struct PermutationOptions {
  std::size_t count = 0;  ///< Zero gives no permutation p.
  std::uint64_t seed = default_seed;
  Progress progress = {};
};

enum class Adjustment {
  none,
  holm,        ///< Bounds the chance of any false positive.
  bonferroni,  ///< The same bound, with less power.
  fdr,         ///< Benjamini and Hochberg's bound on the expected share of false positives.
  tukey,       ///< For all pairs of means only: see compare_means().
};

/// p values corrected for being tested together. A NaN stays NaN and does not count as a test.
///
/// Throws InputError for Adjustment::tukey or a p outside [0, 1].
[[nodiscard]] arma::vec adjust_p(const arma::vec& p, Adjustment adjustment);

}  // namespace numerus::stats
