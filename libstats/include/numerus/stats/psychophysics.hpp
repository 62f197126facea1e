#pragma once

#include <string_view>
#include <vector>

#include <armadillo>

// What QUEST (quest.hpp) and the Weber fits (weber.hpp) share.

namespace numerus::stats {

/// Why a run of trials has no estimate.
enum class FitFlag {
  none,
  no_trials,
  perfect,        ///< No errors, or only as many as lapses explain: the limit was never reached.
  chance,         ///< A likelihood ratio test at 95% cannot tell the answers from guesses.
  grid_end,       ///< The estimate lies at an end of the range that was searched.
  not_converged,  ///< QUEST's posterior is still too wide.
};

/// The enumerator's name, such as "grid_end".
[[nodiscard]] std::string_view flag_name(FitFlag flag);

/// For each fit of a cohort, the positions of its trials, counted from 0.
using TrialGroups = std::vector<arma::uvec>;

/// The points of a psychometric plot.
struct TrialBin {
  double stimulus = 0;  ///< Mean over the bin.
  arma::uword trials = 0;
  double accuracy = 0;
  double low = 0;  ///< Wilson's 95% interval of the accuracy.
  double high = 0;
};

/// One bin per distinct stimulus, in rising order. With more than `max_bins` of them, neighbors
/// are pooled into bins of about equal counts.
///
/// Throws InputError if the lengths differ, a stimulus is NaN, or a response is not 0 or 1.
[[nodiscard]] std::vector<TrialBin> bin_trials(const arma::vec& stimulus, const arma::vec& correct,
                                               arma::uword max_bins = 12);

}  // namespace numerus::stats
