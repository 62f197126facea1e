#include "stats/cpm/null_scores.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "numerus/stats/cpm.hpp"
#include "stats/checks.hpp"
#include "stats/cpm/confounds.hpp"

namespace numerus::stats {
namespace {

/// Least squares on an intercept and some terms.
struct TermFit {
  TermFit(const arma::vec& scores, arma::mat columns)
      : terms(std::move(columns)),
        directions(directions_of(terms, scores.n_elem)),
        residuals(left_of(scores)) {}

  [[nodiscard]] arma::vec left_of(const arma::vec& values) const {
    const arma::vec centered = values - arma::mean(values);
    return centered - directions * (directions.t() * centered);
  }
  [[nodiscard]] double squares() const { return arma::dot(residuals, residuals); }
  [[nodiscard]] double freedom() const { return residuals.n_elem - 1.0 - directions.n_cols; }

  arma::mat terms;
  arma::mat directions;
  arma::vec residuals;
};

/// A linear spline. Its knots are evenly spaced in normal scores and reach to the third subject
/// from each end, since it is in the tails that powers of rank fail.
arma::mat spline_terms(const arma::vec& confound) {
  const double subjects = confound.n_elem;
  const double reach = critical_z(std::min(0.4, 2.5 / subjects));
  const auto count =
      static_cast<arma::uword>(std::min(13.0, 2 * std::round(std::cbrt(subjects)) - 1));
  const arma::vec knots =
      arma::quantile(confound, arma::vec(arma::normcdf(arma::linspace(-reach, reach, count))));
  return arma::clamp(arma::repmat(confound, 1, count).eval().each_row() - knots.t(), 0,
                     arma::datum::inf);
}

/// The p of the terms that `better` adds.
double p_of_added(const TermFit& fit, const TermFit& better) {
  const double terms = fit.freedom() - better.freedom();
  if (terms < 1 || better.freedom() < 1 || better.squares() >= fit.squares()) return 1;
  return f_tail((fit.squares() - better.squares()) / terms / (better.squares() / better.freedom()),
                terms, better.freedom());
}

/// The confounds are widened, and get splines too: a curve that the null scores lacked would pass
/// as a finding. Adding them only where a test asks gave 6.4% false positives in place of 5.1%. So
/// a test decides only when the terms grow too many, and the most curved confounds come first.
TermFit fit_confounds(const arma::vec& scores, const arma::mat& confounds) {
  TermFit fit(scores, widened(confounds));
  const auto with_spline = [&](arma::uword k) {
    return TermFit(scores, arma::join_rows(fit.terms, spline_terms(confounds.col(k))));
  };
  std::multimap<double, arma::uword> by_need;
  for (arma::uword k = 0; k < confounds.n_cols; ++k) {
    if (arma::range(confounds.col(k)) == 0 || is_two_class(confounds.col(k))) continue;
    by_need.emplace(p_of_added(fit, with_spline(k)), k);
  }
  for (const auto& [p, k] : by_need) {
    TermFit better = with_spline(k);
    if (better.freedom() >= scores.n_elem * (p < 0.2 ? 0.5 : 0.65)) fit = std::move(better);
  }
  if (arma::norm(fit.residuals) <= 1e-9 * arma::norm(scores - arma::mean(scores))) {
    refuse("the confounds account for all of the score, so nothing is left to predict",
           "Leave out any confound that is the score in another form.");
  }
  return fit;
}

/// Multiplies by a power of the covariance in which groups vary `ratio` times as much as their
/// members.
arma::mat with_group_means_scaled(arma::mat values, const Folds& groups, double ratio,
                                  double power) {
  if (ratio == 0) return values;
  for (const std::vector<std::uint32_t>& members : groups.members) {
    const double share = (std::pow(1 + ratio * members.size(), power) - 1) / members.size();
    for (arma::uword k = 0; k < values.n_cols; ++k) {
      double sum = 0;
      for (const std::uint32_t subject : members) sum += values.at(subject, k);
      for (const std::uint32_t subject : members) values.at(subject, k) += share * sum;
    }
  }
  return values;
}

/// Generalized least squares, at the likeliest such ratio, which it returns. An ordinary fit takes
/// up some of what relatives share, and the null scores then make them less alike than they are:
/// the whole model gave 8.2% false positives.
double refit_for_groups(const arma::vec& scores, const Folds& groups, TermFit& fit) {
  const arma::mat terms = arma::join_rows(arma::ones(scores.n_elem), fit.terms);
  double least = scores.n_elem * std::log(fit.squares());
  double best = 0;
  for (int exponent = -4; exponent <= 6; ++exponent) {
    const double ratio = std::ldexp(1.0, exponent);
    TermFit tried(with_group_means_scaled(scores, groups, ratio, -0.5),
                  with_group_means_scaled(terms, groups, ratio, -0.5));
    double loss = scores.n_elem * std::log(tried.squares());
    for (const auto& members : groups.members) loss += std::log1p(ratio * members.size());
    if (!(loss < least) || tried.freedom() < 2) continue;
    least = loss;
    best = ratio;
    fit = std::move(tried);
  }
  return best;
}

/// Each subject's log odds of the higher class, up to a constant. A normal prior of SD 1 on each
/// standardized coefficient keeps them finite where the confounds separate the classes.
arma::vec log_odds(const arma::vec& scores, const arma::mat& directions) {
  const auto higher = arma::conv_to<arma::vec>::from(scores == scores.max());
  const arma::mat design =
      arma::join_rows(arma::ones(scores.n_elem), directions * std::sqrt(1.0 * scores.n_elem));
  arma::vec prior(design.n_cols, arma::fill::ones);
  prior[0] = 1e-6;
  arma::vec weights(design.n_cols);
  for (int step = 0; step < 200; ++step) {
    const arma::vec p = 1 / (1 + arma::exp(-design * weights));
    const arma::mat information =
        design.t() * (design.each_col() % (p % (1 - p))) + arma::diagmat(prior);
    const arma::vec change = arma::solve(information, design.t() * (higher - p) - prior % weights);
    // Newton's step can overshoot where it is long.
    weights += change / std::max(1.0, arma::norm(change));
    if (arma::norm(change) < 1e-8) break;
  }
  return design * weights;
}

/// Each unit draws its log odds plus logistic noise, and the higher scores go to the higher draws
/// (order sampling, Rosén 1997). With equal odds, every arrangement is as likely.
class Dealer {
 public:
  Dealer(const arma::vec& scores, const arma::vec& odds, const NullDesign& design)
      : units_(is_uniform_within(design.groups, scores) ? design.groups
                                                        : groups_or_singles({}, scores.n_elem)),
        odds_(units_.count()) {
    const bool groups_are_blocks = units_.count() > design.groups.count();
    arma::uvec block_of(units_.count());
    for (std::size_t unit = 0; unit < units_.count(); ++unit) {
      const std::vector<std::uint32_t>& members = units_.members[unit];
      for (const std::uint32_t subject : members) odds_[unit] += odds[subject] / members.size();
      block_of[unit] = groups_are_blocks         ? design.groups.fold_of[members[0]]
                       : design.folds.is_empty() ? 0
                                                 : design.folds[members[0]];
    }
    for (const std::vector<std::uint32_t>& block : Folds(block_of).members) {
      Peers& peers = by_size_[block.size()];
      peers.blocks.push_back(block);
      std::vector<double>& hand = peers.hands.emplace_back();
      for (const std::uint32_t unit : block) hand.push_back(scores[units_.members[unit][0]]);
      std::ranges::sort(hand);
    }
    for (auto& [size, peers] : by_size_) {
      std::ranges::stable_sort(peers.hands, {},
                               [](auto& hand) { return std::reduce(hand.begin(), hand.end()); });
    }
  }

  void operator()(RandomStream& random, std::span<double> scores) const {
    arma::vec draws = odds_;
    for (double& draw : draws) {
      const double share = random.uniform();
      draw += std::log(share / (1 - share));
    }
    std::vector<std::pair<double, std::uint32_t>> blocks;
    std::vector<std::uint32_t> units;
    for (const auto& [size, peers] : by_size_) {
      blocks.clear();
      for (const std::vector<std::uint32_t>& block : peers.blocks) {
        blocks.emplace_back(0, blocks.size());
        for (const std::uint32_t unit : block) blocks.back().first += draws[unit];
      }
      std::ranges::sort(blocks);
      for (std::size_t place = 0; place < blocks.size(); ++place) {
        units = peers.blocks[blocks[place].second];
        std::ranges::sort(units, {}, [&](std::uint32_t unit) { return draws[unit]; });
        for (std::size_t k = 0; k < size; ++k) {
          for (const std::uint32_t subject : units_.members[units[k]])
            scores[subject] = peers.hands[place][k];
        }
      }
    }
  }

 private:
  /// The blocks of one size, and their scores from the lowest hand to the highest.
  struct Peers {
    std::vector<std::vector<std::uint32_t>> blocks;
    std::vector<std::vector<double>> hands;
  };

  Folds units_;  ///< Subjects, or whole groups where each has one score.
  arma::vec odds_;
  std::map<std::size_t, Peers> by_size_;
};

}  // namespace

bool is_uniform_within(const Folds& groups, const arma::vec& scores) {
  return std::ranges::all_of(groups.members, [&](const auto& group) {
    return std::ranges::all_of(group,
                               [&](auto subject) { return scores[subject] == scores[group[0]]; });
  });
}

arma::mat curved_terms(const arma::vec& scores, const arma::mat& confounds) {
  return fit_confounds(scores, confounds).terms;
}

NullScores flipped_residuals(const arma::vec& scores, const NullDesign& design) {
  TermFit fit = fit_confounds(scores, design.confounds);
  if (const Folds folds(design.folds); folds.count() > 0) {
    arma::mat indicators(scores.n_elem, folds.count());
    for (arma::uword k = 0; k < scores.n_elem; ++k) indicators(k, folds.fold_of[k]) = 1;
    fit = TermFit(scores, arma::join_rows(fit.terms, indicators));
  }
  const bool has_relatives = design.groups.largest > 1 && !design.confounds.is_empty();
  const double ratio = has_relatives ? refit_for_groups(scores, design.groups, fit) : 0;
  // The fit takes most from the subjects who weigh most in it, so their residuals are scaled back.
  const arma::vec leverage = 1.0 / scores.n_elem + arma::sum(arma::square(fit.directions), 1);
  const arma::vec errors = fit.residuals / arma::sqrt(arma::clamp(1 - leverage, 1e-8, 1));
  // Subjects who share a score, confounds and a sign must still tie, whatever the rounding.
  const double step = std::ldexp(1.0, std::ilogb(arma::stddev(fit.residuals)) - 36);
  return [fit, errors, step, ratio, groups = design.groups](RandomStream& random,
                                                            std::span<double> values) {
    arma::vec flipped = errors;
    for (const std::vector<std::uint32_t>& group : groups.members) {
      if (random.below(2) == 0) continue;
      for (const std::uint32_t subject : group) flipped[subject] *= -1;
    }
    const bool unchanged = arma::all(flipped == errors);
    flipped = fit.left_of(flipped);
    const double length = arma::norm(flipped);
    // With few groups, no sign may change, or the signs may leave no residuals. Both count as a
    // tie.
    if (unchanged || length < 1e-6 * arma::norm(errors)) return;
    const arma::vec change = with_group_means_scaled(
        flipped * (arma::norm(fit.residuals) / length) - fit.residuals, groups, ratio, 0.5);
    const double first = values[0];
    for (std::size_t k = 0; k < values.size(); ++k) {
      values[k] = step * std::round((values[k] - first + change[k]) / step) + first;
    }
  };
}

NullScores dealt_scores(const arma::vec& scores, const NullDesign& design) {
  if (design.confounds.is_empty()) return Dealer(scores, arma::zeros(scores.n_elem), design);
  return Dealer(scores, log_odds(scores, fit_confounds(scores, design.confounds).directions),
                design);
}

}  // namespace numerus::stats
