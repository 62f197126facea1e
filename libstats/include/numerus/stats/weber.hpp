#pragma once

#include <array>
#include <limits>
#include <vector>

#include <armadillo>

#include "numerus/stats/psychometric.hpp"
#include "numerus/stats/psychophysics.hpp"
#include "numerus/stats/quest.hpp"

namespace numerus::stats {

/// The 11 ratios of Zhang et al. (2021), hardest first.
inline constexpr std::array<std::array<int, 2>, 11> neuromarker_ratios = {{{12, 11},
                                                                           {11, 10},
                                                                           {10, 9},
                                                                           {9, 8},
                                                                           {8, 7},
                                                                           {7, 6},
                                                                           {6, 5},
                                                                           {10, 8},
                                                                           {8, 6},
                                                                           {9, 6},
                                                                           {12, 6}}};

/// The standard model of comparing two numbers (Pica et al. 2004):
/// (1 - lapse) Phi(|n1 - n2| / (w sqrt(n1^2 + n2^2))) + lapse / 2.
[[nodiscard]] double weber_p_correct(double n1, double n2, double w, double lapse = 0);

/// The larger number over the smaller.
[[nodiscard]] double number_ratio(double n1, double n2);

enum class WeberMethod {
  ml,     ///< Maximum likelihood, with a likelihood ratio interval.
  bayes,  ///< Posterior mean under a 1/w prior (Piantadosi 2016), with a credible interval.
  quest,  ///< 10 to the power of QUEST's mean over log10(ratio - 1): a threshold, not the model's
          ///< w.
};

/// QUEST's defaults, with a prior centered on 0.25, the mean threshold in Zhang et al. (2021).
[[nodiscard]] QuestOptions weber_quest_options();

struct WeberOptions {
  WeberMethod method = WeberMethod::ml;
  /// Share of trials that are answered blindly. For `quest`, set `quest.delta` instead.
  double lapse = 0;
  double confidence = 0.95;
  /// The 1/w prior needs ends. These hold adults, young children and patients.
  double prior_low = 0.01;
  double prior_high = 3;
  /// For `quest`; its own `confidence` is not used.
  QuestOptions quest = weber_quest_options();
  /// Zero uses every core. The result is the same for any count.
  unsigned threads = 0;
  // For `ml`, where n1 and n2 are the two sides:
  // P(n1 is chosen) = lapse / 2 + (1 - lapse) Phi(((n1 - n2) / sqrt(n1^2 + n2^2) + bias) / w).
  bool fit_lapse = false;
  bool fit_bias = false;
};

/// `w`, `low` and `high` are NaN when flagged. An interval that the trials leave open has a `low`
/// of 0 or an infinite `high`.
struct WeberFit {
  double w = std::numeric_limits<double>::quiet_NaN();
  double low = std::numeric_limits<double>::quiet_NaN();
  double high = std::numeric_limits<double>::quiet_NaN();
  arma::uword trials = 0;  ///< Those that were fitted.
  arma::uword correct = 0;
  arma::uword equal_pairs = 0;  ///< Trials left out because n1 = n2 has no right answer.
  FitFlag flag = FitFlag::none;
  // Only where either is fitted.
  CurveParameter lapse, bias;
  double log_likelihood = undefined;
};

/// Fits one observer. Each trial has the two numbers shown, in any order, and `correct`, 0 or 1.
///
/// Throws InputError if the lengths differ, a number is negative or not finite, a response is not
/// 0 or 1, or an option is out of range.
[[nodiscard]] WeberFit fit_weber(const arma::vec& n1, const arma::vec& n2, const arma::vec& correct,
                                 const WeberOptions& options = {});

/// Fits each group of trials.
[[nodiscard]] std::vector<WeberFit> fit_weber(const arma::vec& n1, const arma::vec& n2,
                                              const arma::vec& correct, const TrialGroups& groups,
                                              const WeberOptions& options = {});

}  // namespace numerus::stats
