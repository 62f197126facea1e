#pragma once

#include <armadillo>

#include "numerus/stats/psychophysics.hpp"

namespace numerus::stats::psychophysics {

/// Throws InputError with `cause` unless `holds`.
void require(bool holds, const char* cause);

/// Refuses unequal lengths, a NaN stimulus, and a response other than 0 or 1.
void check_trials(const arma::vec& stimulus, const arma::vec& correct);
void check_groups(const TrialGroups& groups, arma::uword trials);

/// How far the log likelihood falls from its peak at the ends of an interval (Wilks 1938).
[[nodiscard]] double likelihood_drop(double confidence);

/// Whether a model with this peak fits better than guessing with accuracy `guess_rate`.
[[nodiscard]] bool beats_guessing(double peak_log_likelihood, arma::uword trials,
                                  arma::uword correct, double guess_rate);

}  // namespace numerus::stats::psychophysics
