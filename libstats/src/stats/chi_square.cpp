#include "numerus/stats/chi_square.hpp"

#include <algorithm>
#include <cmath>

#include "stats/checks.hpp"

namespace numerus::stats {
namespace {

double checked_total(const arma::mat& counts) {
  if (!std::ranges::all_of(counts, [](double n) { return n >= 0 && n == std::floor(n); })) {
    refuse("counts must be whole numbers, 0 or more", "Give counts, not shares or percentages.");
  }
  const double total = arma::accu(counts);
  if (total == 0) refuse("every count is 0");
  if (total > 1e12) refuse("the counts add up to more than the limit of 10^12");
  return total;
}

double pearson_sum(const arma::mat& counts, const arma::mat& expected, bool corrected) {
  double sum = 0;
  for (arma::uword i = 0; i < counts.n_elem; ++i) {
    const double gap = std::max(std::abs(counts[i] - expected[i]) - (corrected ? 0.5 : 0), 0.0);
    sum += gap * gap / expected[i];
  }
  return sum;
}

/// The chance, given the margins, of a table that is no more likely than this one.
double fisher_exact(const arma::mat& counts) {
  const double row = counts(0, 0) + counts(0, 1);
  const double column = counts(0, 0) + counts(1, 0);
  const double total = arma::accu(counts);
  const double mode = std::floor((row + 1) / (total + 2) * (column + 1));
  // Visits each first cell with its chance relative to the mode's, until those vanish.
  const auto for_each_table = [&](const auto& visit) {
    visit(mode, 1.0);
    const auto step_up = [&](double a) {
      return (row - a) * (column - a) / ((a + 1) * (total - row - column + a + 1));
    };
    double weight = 1;
    for (double a = mode; a < std::min(row, column) && weight > 1e-300;) {
      weight *= step_up(a);
      visit(++a, weight);
    }
    weight = 1;
    for (double a = mode; a > std::max(0.0, row + column - total) && weight > 1e-300;) {
      weight /= step_up(--a);
      visit(a, weight);
    }
  };
  double observed = 0;
  double all = 0;
  for_each_table([&](double a, double weight) {
    all += weight;
    if (a == counts(0, 0)) observed = weight;
  });
  double extreme = 0;
  for_each_table([&](double, double weight) {
    if (weight <= observed * (1 + 1e-7)) extreme += weight;
  });
  return extreme / all;
}

}  // namespace

ChiSquareResult chi_square_fit(const arma::vec& counts, const arma::vec& expected) {
  if (counts.n_elem < 2) refuse("a chi-square test needs two or more categories");
  ChiSquareResult result{.df = counts.n_elem - 1.0, .n = checked_total(counts)};
  arma::vec shares = expected;
  if (shares.is_empty()) shares.ones(counts.n_elem);
  if (shares.n_elem != counts.n_elem) {
    refuse("there are " + std::to_string(counts.n_elem) + " categories but " +
           std::to_string(shares.n_elem) + " expected shares");
  }
  if (!shares.is_finite() || shares.min() <= 0) refuse("every expected share must be positive");
  shares /= arma::accu(shares);
  result.expected = result.n * shares;
  result.residuals = (counts - result.expected) / arma::sqrt(result.expected % (1 - shares));
  result.statistic = pearson_sum(counts, result.expected, false);
  result.p = chi_square_tail(result.statistic, result.df);
  result.effect_size = std::sqrt(result.statistic / result.n);
  return result;
}

ChiSquareResult chi_square_independence(const arma::mat& counts, const ChiSquareOptions& options) {
  if (counts.n_rows < 2 || counts.n_cols < 2) {
    refuse("a test of independence needs two or more categories on each side");
  }
  ChiSquareResult result{.df = (counts.n_rows - 1.0) * (counts.n_cols - 1.0),
                         .n = checked_total(counts)};
  const arma::vec rows = arma::sum(counts, 1) / result.n;
  const arma::rowvec columns = arma::sum(counts, 0) / result.n;
  if (rows.min() == 0 || columns.min() == 0) {
    refuse("a row or column of the table has no counts", "Leave that category out.");
  }
  result.expected.set_size(arma::size(counts));
  result.residuals.set_size(arma::size(counts));
  for (arma::uword j = 0; j < counts.n_cols; ++j) {
    for (arma::uword i = 0; i < counts.n_rows; ++i) {
      const double expected = result.expected(i, j) = result.n * rows[i] * columns[j];
      result.residuals(i, j) =
          (counts(i, j) - expected) / std::sqrt(expected * (1 - rows[i]) * (1 - columns[j]));
    }
  }
  result.corrected = options.continuity_correction && result.df == 1;
  result.statistic = pearson_sum(counts, result.expected, result.corrected);
  result.p = chi_square_tail(result.statistic, result.df);
  result.effect_size = std::sqrt(pearson_sum(counts, result.expected, false) / result.n /
                                 (std::min(counts.n_rows, counts.n_cols) - 1.0));
  if (result.df == 1) result.p_exact = fisher_exact(counts);
  return result;
}

ChiSquareResult chi_square_symmetry(const arma::mat& counts, const ChiSquareOptions& options) {
  if (!counts.is_square() || counts.n_rows < 2)
    refuse("a paired test needs the same two or more categories on each side");
  ChiSquareResult result{
      .n = checked_total(counts), .effect_size = undefined, .expected = (counts + counts.t()) / 2};
  result.residuals = (counts - counts.t()) / arma::sqrt(counts + counts.t());
  result.corrected = options.continuity_correction && counts.n_rows == 2;
  // A pair of categories with no changes tells nothing.
  const arma::uvec changed = arma::find(arma::mat(result.expected - arma::diagmat(counts)));
  if (changed.is_empty()) refuse("no pair differs, so there is nothing to test");
  result.statistic = pearson_sum(counts(changed), result.expected(changed), result.corrected);
  result.df = changed.n_elem / 2.0;
  result.p = chi_square_tail(result.statistic, result.df);
  if (counts.n_rows > 2) return result;
  result.p_exact = binomial_test(counts(0, 1), counts(0, 1) + counts(1, 0)).p;
  result.effect_size = counts(0, 1) / counts(1, 0);
  return result;
}

BinomialTest binomial_test(double count, double trials, double chance, Alternative alternative,
                           double confidence) {
  checked_total(arma::vec{count, trials - count});
  if (!(chance > 0 && chance < 1)) refuse("a chance must lie between 0 and 1");
  const double tail = interval_tail(confidence) * (alternative == Alternative::two_sided ? 1 : 2);
  const auto lower_limit = [&](double hits) {
    const double others = trials - hits + 1;
    return hits == 0 ? 0 : hits / (hits + others * critical_f(tail, 2 * others, 2 * hits));
  };
  BinomialTest test = {
      .interval = {alternative == Alternative::less ? 0 : lower_limit(count),
                   alternative == Alternative::greater ? 1 : 1 - lower_limit(trials - count)}};
  // From here on, the count is seen from the side on which it is large.
  if (alternative == Alternative::two_sided ? count < trials * chance
                                            : alternative == Alternative::less) {
    count = trials - count;
    chance = 1 - chance;
  }
  test.p = binomial_tail(count, trials, chance);
  if (alternative != Alternative::two_sided) return test;
  const auto log_chance = [&](double k) {
    return k * std::log(chance / (1 - chance)) - log_factorial(k) - log_factorial(trials - k);
  };
  double unlikely = -1;
  for (double likely = std::floor(trials * chance) + 1; likely - unlikely > 1;) {
    const double middle = std::floor((likely + unlikely) / 2);
    (log_chance(middle) <= log_chance(count) + 1e-7 ? unlikely : likely) = middle;
  }
  test.p = std::min(1.0, test.p + binomial_tail(trials - unlikely, trials, 1 - chance));
  return test;
}

}  // namespace numerus::stats
