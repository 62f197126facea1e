// The exact tests of ranks, against a count over every arrangement.

#include "numerus/stats/rank_tests.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include "support/samples.hpp"

namespace numerus::stats {
namespace {

arma::vec plain_ranks(const arma::vec& values) {
  arma::vec ranks = values;
  return ranks.transform([&](double value) {
    return arma::accu(values < value) + (arma::accu(values == value) + 1) / 2.0;
  });
}

/// The share of the orders of `values` whose statistic is at least that of the given order.
double share_at_least(const arma::vec& values, const auto& statistic) {
  auto order = arma::regspace<arma::uvec>(0, values.n_elem - 1);
  const double observed = statistic(values);
  double count = 0;
  double all = 0;
  for (bool has_more = true; has_more; has_more = std::ranges::next_permutation(order).found) {
    count += statistic(arma::vec(values(order))) >= observed - 1e-9 ? 1 : 0;
    ++all;
  }
  return count / all;
}

double concordance(const arma::vec& x, const arma::vec& y) {
  double sum = 0;
  for (arma::uword i = 0; i < x.n_elem; ++i)
    sum += arma::dot(arma::sign(x - x[i]), arma::sign(y - y[i]));
  return sum;
}

TEST(RankTests, AreExactWithTies) {
  for (int draw = 0; draw < 6; ++draw) {
    RandomStream random(default_seed, "ties", draw);
    const arma::mat tied = arma::round(1.5 * test::normal_values(random, 7, 2));
    const arma::vec x = tied.col(0);
    const arma::vec y = tied.col(1);
    EXPECT_NEAR(
        mann_whitney(x.head(3), x.tail(4), Alternative::greater).p,
        share_at_least(plain_ranks(x), [](const arma::vec& r) { return arma::accu(r.head(3)); }),
        1e-12);
    EXPECT_NEAR(kruskal_wallis({x.head(2), x.subvec(2, 3), x.tail(3)}).p,
                share_at_least(plain_ranks(x),
                               [](const arma::vec& r) {
                                 return std::pow(r[0] + r[1], 2) / 2 +
                                        std::pow(r[2] + r[3], 2) / 2 +
                                        std::pow(arma::accu(r.tail(3)), 2) / 3;
                               }),
                1e-12);
    EXPECT_NEAR(kendall(x, y, Alternative::greater).p,
                share_at_least(y, [&](const arma::vec& v) { return concordance(x, v); }), 1e-12);

    const arma::vec differences = arma::nonzeros(x - y);
    const arma::vec ranks = plain_ranks(arma::abs(differences));
    double count = 0;
    for (unsigned signs = 0; signs < 1U << ranks.n_elem; ++signs) {
      double sum = 0;
      for (unsigned i = 0; i < ranks.n_elem; ++i) sum += (signs >> i & 1U) * ranks[i];
      count += sum >= arma::accu(ranks % (differences > 0)) ? 1 : 0;
    }
    EXPECT_NEAR(signed_ranks(x, y, Alternative::greater).p, count / (1U << ranks.n_elem), 1e-12);
  }
}

TEST(RankTests, FriedmanIsExactWithTies) {
  const arma::mat measures = {{1, 2, 3}, {1, 1, 2}, {2, 1, 3}, {1, 3, 3}, {1, 2, 4}};
  std::vector<arma::vec> sums = {arma::zeros(3)};
  measures.each_row([&](const arma::rowvec& row) {
    const arma::vec ranks = plain_ranks(row.t());
    std::vector<arma::vec> longer;
    arma::uvec order = {0, 1, 2};
    for (int k = 0; k < 6; ++k, std::ranges::next_permutation(order)) {
      for (const arma::vec& sum : sums) longer.emplace_back(sum + ranks(order));
    }
    sums = longer;
  });
  const auto count = std::ranges::count_if(
      sums, [&](auto& sum) { return arma::dot(sum, sum) >= arma::dot(sums[0], sums[0]); });
  EXPECT_NEAR(friedman(measures).p, 1.0 * count / sums.size(), 1e-12);
}

TEST(RankTests, KendallsTauEqualsTheCountOfPairs) {
  RandomStream random(default_seed, "pairs", 0);
  for (const double fineness : {1.0, 1e9}) {
    const arma::vec x = arma::round(fineness * test::normal_values(random, 700));
    const arma::vec y = arma::round(x / 3 + fineness * test::normal_values(random, 700));
    EXPECT_NEAR(kendall(x, y).effect_size,
                concordance(x, y) / std::sqrt(concordance(x, x) * concordance(y, y)), 1e-12);
  }
}

}  // namespace
}  // namespace numerus::stats
