#include "stats/psychophysics/trials.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "numerus/core/error.hpp"
#include "numerus/stats/distributions.hpp"

namespace numerus::stats {
namespace psychophysics {

void require(bool holds, const char* cause) {
  if (!holds) throw InputError({.cause = cause});
}

void check_trials(const arma::vec& stimulus, const arma::vec& correct) {
  if (stimulus.n_elem != correct.n_elem) {
    throw InputError({.cause = "there are " + std::to_string(stimulus.n_elem) + " stimuli but " +
                               std::to_string(correct.n_elem) + " responses"});
  }
  for (arma::uword i = 0; i < correct.n_elem; ++i) {
    const bool binary = correct[i] == 0 || correct[i] == 1;
    if (binary && !std::isnan(stimulus[i])) continue;
    throw InputError({.place = "trial " + std::to_string(i + 1),
                      .cause = binary ? "the stimulus is NaN" : "the response is not 0 or 1"});
  }
}

void check_groups(const TrialGroups& groups, arma::uword trials) {
  for (const arma::uvec& group : groups) {
    require(group.empty() || group.max() < trials, "a group names a trial that does not exist");
  }
}

double likelihood_drop(double confidence) {
  const double z = critical_z((1 - confidence) / 2);
  return z * z / 2;
}

bool beats_guessing(double peak_log_likelihood, arma::uword trials, arma::uword correct,
                    double guess_rate) {
  static const double drop = likelihood_drop(0.95);
  const double guessing = (correct == 0 ? 0 : correct * std::log(guess_rate)) +
                          (trials - correct) * std::log1p(-guess_rate);
  return peak_log_likelihood - guessing > drop;
}

}  // namespace psychophysics

namespace {

TrialBin make_bin(double stimulus_sum, arma::uword trials, double correct) {
  static const double z = critical_z(0.025);
  const double accuracy = correct / trials;
  const double center = (correct + z * z / 2) / (trials + z * z);
  const double half = z * std::sqrt(correct * (1 - accuracy) + z * z / 4) / (trials + z * z);
  return {.stimulus = stimulus_sum / trials,
          .trials = trials,
          .accuracy = accuracy,
          .low = center - half,
          .high = center + half};
}

}  // namespace

std::string_view flag_name(FitFlag flag) {
  switch (flag) {
    case FitFlag::no_trials:
      return "no_trials";
    case FitFlag::perfect:
      return "perfect";
    case FitFlag::chance:
      return "chance";
    case FitFlag::grid_end:
      return "grid_end";
    case FitFlag::not_converged:
      return "not_converged";
    case FitFlag::none:
      break;
  }
  return "none";
}

std::vector<TrialBin> bin_trials(const arma::vec& stimulus, const arma::vec& correct,
                                 arma::uword max_bins) {
  psychophysics::check_trials(stimulus, correct);
  psychophysics::require(max_bins > 0, "there must be at least one bin");
  const arma::uword count = stimulus.n_elem;
  std::vector<std::pair<double, double>> sorted(count);
  for (arma::uword i = 0; i < count; ++i) sorted[i] = {stimulus[i], correct[i]};
  std::sort(sorted.begin(), sorted.end());
  const auto ends_level = [&](arma::uword i) {
    return i + 1 == count || sorted[i + 1].first != sorted[i].first;
  };
  arma::uword levels = 0;
  for (arma::uword i = 0; i < count; ++i) levels += ends_level(i);
  const arma::uword fewest = levels <= max_bins ? 1 : (count + max_bins - 1) / max_bins;

  std::vector<TrialBin> bins;
  arma::uword start = 0;
  double stimulus_sum = 0;
  double right = 0;
  for (arma::uword i = 0; i < count; ++i) {
    stimulus_sum += sorted[i].first;
    right += sorted[i].second;
    if (i + 1 < count && (i + 1 - start < fewest || !ends_level(i))) continue;
    bins.push_back(make_bin(stimulus_sum, i + 1 - start, right));
    start = i + 1;
    stimulus_sum = right = 0;
  }
  return bins;
}

}  // namespace numerus::stats
