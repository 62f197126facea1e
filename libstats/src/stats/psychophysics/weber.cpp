#include "numerus/stats/weber.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>

#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stats/distributions.hpp"
#include "stats/psychophysics/trials.hpp"
#include "stats/psychophysics/weber_likelihood.hpp"

namespace numerus::stats {

using namespace psychophysics;

namespace {

void check_options(const WeberOptions& options) {
  require(options.lapse >= 0 && options.lapse < 1, "the lapse rate must be from 0 to below 1");
  require(options.lapse == 0 || options.method != WeberMethod::quest,
          "QUEST takes its lapse rate from its own delta");
  require(options.method == WeberMethod::ml || !(options.fit_lapse || options.fit_bias),
          "a lapse rate or a bias is fitted by maximum likelihood alone");
  require(options.confidence > 0 && options.confidence < 1,
          "the confidence level must lie between 0 and 1");
  require(options.prior_low >= 1e-4 && options.prior_low < options.prior_high &&
              options.prior_high <= 100,
          "the ends of the prior must rise, and lie from 0.0001 to 100");
}

void check_numbers(const arma::vec& numbers, const arma::vec& correct) {
  check_trials(numbers, correct);
  for (arma::uword i = 0; i < numbers.n_elem; ++i) {
    if (numbers[i] >= 0 && std::isfinite(numbers[i])) continue;
    throw InputError({.place = "trial " + std::to_string(i + 1),
                      .cause = "a number of items is negative or infinite"});
  }
}

class Fitter {
 public:
  explicit Fitter(const WeberOptions& options)
      : options_(options),
        lapse_(options.method == WeberMethod::quest ? options.quest.delta : options.lapse),
        table_(weber_table(lapse_)),
        drop_(likelihood_drop(options.confidence)) {
    if (options.method != WeberMethod::quest) return;
    options_.quest.confidence = options.confidence;
    quest_.emplace(options_.quest);
  }

  /// The trials have no equal pairs.
  [[nodiscard]] WeberFit fit(const arma::vec& n1, const arma::vec& n2,
                             const arma::vec& correct) const {
    WeberFit result{.trials = correct.n_elem,
                    .correct = static_cast<arma::uword>(arma::accu(correct))};
    arma::vec separations(correct.n_elem);
    std::transform(n1.begin(), n1.end(), n2.begin(), separations.begin(), separation);
    const WeberLikelihood likelihood(table_, separations, correct);
    result.flag = performance_flag(likelihood, result);
    if (result.flag != FitFlag::none) return result;
    switch (options_.method) {
      case WeberMethod::ml:
        maximize(likelihood, result);
        break;
      case WeberMethod::bayes:
        average(likelihood, result);
        break;
      case WeberMethod::quest:
        replay_quest(n1, n2, correct, result);
        break;
    }
    return result;
  }

 private:
  [[nodiscard]] FitFlag performance_flag(const WeberLikelihood& likelihood,
                                         const WeberFit& counts) const {
    if (counts.trials == 0) return FitFlag::no_trials;
    if (counts.correct == counts.trials) return FitFlag::perfect;
    if (!beats_guessing(likelihood.peak(), counts.trials, counts.correct, 0.5)) {
      return FitFlag::chance;
    }
    // As w goes to 0, every error is a lapse. The margin covers the interpolation's error.
    const double flawless = counts.correct * std::log1p(-lapse_ / 2) +
                            (counts.trials - counts.correct) * std::log(lapse_ / 2);
    return likelihood.peak() - flawless < 1e-4 ? FitFlag::perfect : FitFlag::none;
  }

  void maximize(const WeberLikelihood& likelihood, WeberFit& result) const {
    const double x = likelihood.peak_x();
    if (std::min(x - WeberLikelihood::lowest, WeberLikelihood::highest - x) < 1e-3) {
      result.flag = FitFlag::grid_end;
      return;
    }
    result.w = std::pow(10, x);
    result.low = std::pow(10, likelihood.lower_limit(drop_));
    result.high = std::pow(10, likelihood.upper_limit(drop_));
  }

  // A 1/w prior is flat in log w. The grid spans only where there is mass, so it is fine enough
  // for any number of trials.
  void average(const WeberLikelihood& likelihood, WeberFit& result) const {
    constexpr double negligible = 18;
    constexpr arma::uword cells = 200;
    const double from =
        std::max(std::log10(options_.prior_low), likelihood.lower_limit(negligible));
    const double to = std::min(std::log10(options_.prior_high), likelihood.upper_limit(negligible));
    if (likelihood.peak_x() <= from || likelihood.peak_x() >= to) {
      result.flag = FitFlag::grid_end;
      return;
    }
    const double width = (to - from) / cells;
    const Grid grid{from + width / 2, width, cells};
    arma::vec log_density(cells);
    for (arma::uword j = 0; j < cells; ++j) log_density[j] = likelihood.at(grid.at(j));
    const GridPosterior posterior(grid, log_density);

    const double step = std::pow(10, width);
    double w = std::pow(10, grid.first);
    result.w = 0;
    for (const double mass : posterior.mass()) {
      result.w += mass * w;
      w *= step;
    }
    result.low = std::pow(10, posterior.cell_quantile((1 - options_.confidence) / 2));
    result.high = std::pow(10, posterior.cell_quantile((1 + options_.confidence) / 2));
  }

  void replay_quest(const arma::vec& n1, const arma::vec& n2, const arma::vec& correct,
                    WeberFit& result) const {
    arma::vec intensity(correct.n_elem);
    std::transform(n1.begin(), n1.end(), n2.begin(), intensity.begin(), [](double a, double b) {
      return to_log10(number_ratio(a, b), IntensityScale::ratio);
    });
    Quest quest = *quest_;
    quest.update(intensity, correct);
    const QuestEstimate estimate = quest.estimate();
    result.flag = estimate.flag;
    if (result.flag != FitFlag::none) return;
    result.w = std::pow(10, estimate.mean);
    result.low = std::pow(10, estimate.low);
    result.high = std::pow(10, estimate.high);
  }

  WeberOptions options_;
  double lapse_;
  ResponseTable table_;
  double drop_;
  std::optional<Quest> quest_;
};

std::vector<WeberFit> fit_with_sides(const arma::vec& n1, const arma::vec& n2,
                                     const arma::vec& correct, TrialGroups groups,
                                     const WeberOptions& options) {
  require(!options.fit_bias || (arma::any(n1 > n2) && arma::any(n1 < n2)),
          "a side bias needs the numbers by their sides, and here the larger is always on one");
  arma::vec levels(n1.n_elem), chose_first(n1.n_elem);
  for (arma::uword i = 0; i < levels.n_elem; ++i) {
    // Without a bias the sides do not matter, so trials are dealt to both, as the fit needs.
    const bool first_is_larger = options.fit_bias ? n1[i] > n2[i] : i % 2 == 0;
    levels[i] = (first_is_larger ? 1 : -1) * separation(n1[i], n2[i]);
    chose_first[i] = first_is_larger ? correct[i] : 1 - correct[i];
  }
  std::vector<WeberFit> fits(groups.size());
  for (std::size_t g = 0; g < groups.size(); ++g) {
    fits[g].equal_pairs = arma::accu(n1(groups[g]) == n2(groups[g]));
    groups[g] = groups[g](arma::find(n1(groups[g]) != n2(groups[g]))).eval();
  }
  PsychometricOptions curve = {
      .shape = CurveShape::normal, .confidence = options.confidence, .threads = options.threads};
  if (!options.fit_lapse) curve.lapse = options.lapse;
  if (!options.fit_bias) curve.midpoint = 0;
  const std::vector<PsychometricFit> curves = fit_psychometric(levels, chose_first, groups, curve);
  for (std::size_t g = 0; g < groups.size(); ++g) {
    const auto& [midpoint, slope, lapse, log_likelihood, trials, flag] = curves[g];
    WeberFit& fit = fits[g];
    fit.trials = trials;
    fit.correct = static_cast<arma::uword>(arma::accu(correct(groups[g])));
    fit.flag =
        slope.value < 0 || (trials > 0 && 2 * fit.correct <= trials) ? FitFlag::chance : flag;
    if (fit.flag != FitFlag::none) continue;
    fit.w = 1 / slope.value;
    fit.low = 1 / slope.interval.high;
    fit.high = 1 / slope.interval.low;
    fit.lapse = lapse;
    fit.bias = {-midpoint.value, {-midpoint.interval.high, -midpoint.interval.low}};
    fit.log_likelihood = log_likelihood;
  }
  return fits;
}

}  // namespace

double weber_p_correct(double n1, double n2, double w, double lapse) {
  return lapse / 2 + (1 - lapse) * normal_cdf(separation(n1, n2) / w);
}

double number_ratio(double n1, double n2) {
  return n1 == n2 ? 1 : std::abs(std::max(n1, n2) / std::min(n1, n2));
}

QuestOptions weber_quest_options() { return {.guess = -0.6}; }

WeberFit fit_weber(const arma::vec& n1, const arma::vec& n2, const arma::vec& correct,
                   const WeberOptions& options) {
  TrialGroups all(1, arma::uvec(correct.n_elem));
  std::iota(all[0].begin(), all[0].end(), 0);
  return fit_weber(n1, n2, correct, all, options).front();
}

std::vector<WeberFit> fit_weber(const arma::vec& n1, const arma::vec& n2, const arma::vec& correct,
                                const TrialGroups& groups, const WeberOptions& options) {
  check_options(options);
  check_numbers(n1, correct);
  check_numbers(n2, correct);
  check_groups(groups, correct.n_elem);
  if (options.fit_lapse || options.fit_bias)
    return fit_with_sides(n1, n2, correct, groups, options);
  const Fitter fitter(options);
  std::vector<WeberFit> fits(groups.size());
  parallel_for(groups.size(), options.threads, [&](std::size_t g, unsigned) {
    arma::uvec rows(groups[g].n_elem);
    const arma::uword* end = std::copy_if(groups[g].begin(), groups[g].end(), rows.begin(),
                                          [&](arma::uword row) { return n1[row] != n2[row]; });
    rows.resize(end - rows.begin());
    fits[g] = fitter.fit(n1.elem(rows), n2.elem(rows), correct.elem(rows));
    fits[g].equal_pairs = groups[g].n_elem - rows.n_elem;
  });
  return fits;
}

}  // namespace numerus::stats
