#include "numerus/stats/psychometric.hpp"

#include <algorithm>
#include <cmath>

#include "numerus/core/threads.hpp"
#include "numerus/stats/distributions.hpp"
#include "stats/psychophysics/curve_likelihood.hpp"
#include "stats/psychophysics/grid.hpp"
#include "stats/psychophysics/trials.hpp"

namespace numerus::stats {

using namespace psychophysics;

namespace {

constexpr Grid coarse_levels = {0, 1.0 / 32, 33};
constexpr Grid coarse_midpoints = {-0.5, 1.0 / 32, 65};
constexpr Grid coarse_log_scales = {-5, 0.6, 10};

class CurveFitter {
 public:
  explicit CurveFitter(const PsychometricOptions& options)
      : options_(options),
        lapses_(options.lapse ? arma::vec{*options.lapse}
                              : options.most_lapses * arma::vec{0.02, 0.6}),
        drop_(likelihood_drop(options.confidence)) {
    for (const double lapse : lapses_) {
      for (arma::uword k = 0; k < coarse_log_scales.size; ++k) {
        tables_.emplace_back(coarse_levels, coarse_midpoints, [&](double offset) {
          const CurvePoint p =
              curve_point(offset * std::exp(-coarse_log_scales.at(k)), lapse, options);
          return LogProbabilities{std::log(p.no), std::log(p.yes)};
        });
      }
    }
  }

  [[nodiscard]] PsychometricFit fit(const arma::vec& levels, const arma::vec& responses) const {
    PsychometricFit found = {.trials = levels.n_elem, .flag = FitFlag::no_trials};
    if (levels.is_empty() || arma::range(levels) == 0) return found;
    // A falling curve is fitted as a rising one of the mirrored levels.
    const bool falls = arma::dot(levels - arma::mean(levels), responses) < 0;
    const double origin = falls ? levels.max() : levels.min();
    const double unit = (falls ? -1 : 1) * arma::range(levels);
    const arma::mat counts = tally((levels - origin) / unit, responses);
    Curve low = {-1, std::log(1e-4), options_.lapse.value_or(0)};
    Curve high = {2, std::log(20), options_.lapse.value_or(options_.most_lapses)};
    if (options_.midpoint) low[0] = high[0] = (*options_.midpoint - origin) / unit;
    const CurveLikelihood likelihood(counts, low, high, options_);

    Curve peak;
    double height = -arma::datum::inf;
    const auto [of_step, steep] = likelihood.best_step();
    // Above a floor of guesses, even a step has a threshold.
    const bool may_step = options_.chance > 0 && !options_.midpoint;
    std::vector<Curve> tries = starts(counts, low, high);
    if (may_step) tries.push_back(steep);
    for (Curve& start : tries) {
      if (const double reached = likelihood.climb(start); reached > height)
        std::tie(height, peak) = std::pair(reached, start);
    }
    const double yes = arma::accu(responses), no = levels.n_elem - yes;
    const double share = std::max(yes / levels.n_elem, options_.chance);
    const double of_flat =
        (yes > 0 ? yes * std::log(share) : 0) + (no > 0 ? no * std::log1p(-share) : 0);
    const bool is_step = height - of_step < 1e-3;
    const bool is_at_end =
        (!options_.midpoint && (peak[0] <= low[0] || peak[0] >= high[0])) || peak[1] >= high[1];
    found.flag = no == 0 && options_.chance > 0                                ? FitFlag::perfect
                 : std::max(height, of_step) - of_flat < likelihood_drop(0.95) ? FitFlag::chance
                 : is_step && !may_step                                        ? FitFlag::perfect
                 : is_at_end                                                   ? FitFlag::grid_end
                                                                               : FitFlag::none;
    if (found.flag != FitFlag::none) return found;

    const auto parameter = [&](arma::uword j, const auto& in_units) {
      const bool is_fixed = low[j] == high[j];
      const bool may_be_step = j == 1 && height - of_step < drop_;
      const double from = is_fixed      ? peak[j]
                          : may_be_step ? -arma::datum::inf
                                        : likelihood.limit(peak, j, -1, drop_);
      const auto [first, last] = std::minmax(
          {in_units(from), in_units(is_fixed ? peak[j] : likelihood.limit(peak, j, 1, drop_))});
      return CurveParameter{in_units(peak[j]), {first, last}};
    };
    found.midpoint = parameter(0, [&](double place) { return origin + unit * place; });
    found.slope = parameter(1, [&](double log_scale) { return std::exp(-log_scale) / unit; });
    found.lapse = parameter(2, [&](double lapse) { return std::clamp(lapse, low[2], high[2]); });
    found.log_likelihood = std::max(height, of_step);
    if (!is_step) return found;
    found.slope.value = undefined;
    // The likelihood has no single peak here, so take the middle of its top.
    found.midpoint.value =
        origin +
        unit * (likelihood.limit(peak, 0, -1, 0.5) + likelihood.limit(peak, 0, 1, 0.5)) / 2;
    if (std::isfinite(found.midpoint.interval.high - found.midpoint.interval.low)) return found;
    return {.trials = levels.n_elem, .flag = FitFlag::perfect};
  }

 private:
  static arma::mat tally(const arma::vec& levels, const arma::vec& responses) {
    const arma::vec distinct = arma::unique(levels);
    arma::mat counts(3, distinct.n_elem);
    counts.row(0) = distinct.t();
    for (arma::uword i = 0; i < levels.n_elem; ++i)
      ++counts.at(responses[i] == 0 ? 1 : 2,
                  std::ranges::lower_bound(distinct, levels[i]) - distinct.begin());
    return counts;
  }

  /// The best point of the grid for each lapse rate: a steep curve with lapses and a shallow one
  /// without can both be peaks.
  [[nodiscard]] std::vector<Curve> starts(const arma::mat& counts, const Curve& low,
                                          const Curve& high) const {
    arma::mat binned(coarse_levels.size, 2);
    for (arma::uword k = 0; k < counts.n_cols; ++k)
      binned.row(std::lround(coarse_levels.index_of(counts(0, k)))) += counts.col(k).tail(2).t();
    const auto index_of = [](double place) {
      return std::lround(
          std::clamp(coarse_midpoints.index_of(place), 0.0, coarse_midpoints.size - 1.0));
    };
    const arma::span allowed(index_of(low[0]), index_of(high[0]));
    std::vector<Curve> found;
    auto table = tables_.begin();
    for (const double lapse : lapses_) {
      arma::mat heights(coarse_midpoints.size, coarse_log_scales.size);
      heights.each_col([&](arma::vec& column) { (table++)->add(binned, column); });
      const arma::mat open = heights.rows(allowed);
      const arma::uvec best = arma::ind2sub(arma::size(open), open.index_max());
      const Curve start = {std::clamp(coarse_midpoints.at(allowed.a + best[0]), low[0], high[0]),
                           coarse_log_scales.at(best[1]), lapse};
      found.push_back(start);
    }
    return found;
  }

  const PsychometricOptions& options_;
  arma::vec lapses_;
  double drop_;
  std::vector<ResponseTable> tables_;
};

}  // namespace

double psychometric_p(double level, double midpoint, double slope, double lapse,
                      const PsychometricOptions& options) {
  return curve_point(slope * (level - midpoint), lapse, options).yes;
}

double quartile_spread(CurveShape shape) {
  if (shape == CurveShape::gumbel) return std::log(std::log(0.25) / std::log(0.75)) / 2;
  return shape == CurveShape::normal ? critical_z(0.25) : std::log(3);
}

std::vector<PsychometricFit> fit_psychometric(const arma::vec& levels, const arma::vec& responses,
                                              const TrialGroups& groups,
                                              const PsychometricOptions& options) {
  const auto is_share = [](double value) { return value >= 0 && value < 1; };
  require(is_share(options.chance) && is_share(options.lapse.value_or(0)) &&
              is_share(options.most_lapses),
          "the chance level and the lapse rate must be from 0 to below 1");
  require(options.confidence > 0 && options.confidence < 1,
          "the confidence level must lie between 0 and 1");
  check_trials(levels, responses);
  require(levels.is_finite(), "a level is not finite");
  check_groups(groups, responses.n_elem);
  const CurveFitter fitter(options);
  std::vector<PsychometricFit> fits(groups.size());
  parallel_for(groups.size(), options.threads, [&](std::size_t g, unsigned) {
    fits[g] = fitter.fit(levels(groups[g]), responses(groups[g]));
  });
  return fits;
}

}  // namespace numerus::stats
