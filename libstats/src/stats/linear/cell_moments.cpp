#include "numerus/stats/cell_moments.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "numerus/core/threads.hpp"
#include "stats/checks.hpp"
#include "stats/linear/hypothesis.hpp"
#include "stats/linear/welford.hpp"

namespace numerus::stats {
namespace {

// Responses per task. Adding streams through memory, and wants long runs; testing goes over all of
// a response's means, and wants them in the cache.
constexpr arma::uword adding_chunk = 8192;
constexpr arma::uword testing_chunk = 1024;

arma::uword chunks_of(arma::uword responses, arma::uword chunk) {
  return (responses + chunk - 1) / chunk;
}

/// For each effect, cells x df: the effect's sum of squares is that of the cell means times it.
std::array<arma::mat, 3> effect_weights(const arma::umat& counts, SumOfSquares type) {
  const Design design(full_factorial({{"first", std::vector<std::string>(counts.n_rows)},
                                      {"second", std::vector<std::string>(counts.n_cols)}}),
                      Coding::sum);
  arma::mat weighted(counts.n_elem, design.columns());
  for (arma::uword cell = 0; cell < counts.n_elem; ++cell) {
    const std::array levels = {cell % counts.n_rows, cell / counts.n_rows};
    if (counts[cell] == 0) {
      refuse("the design has an empty cell: no observation has levels " +
             std::to_string(levels[0]) + " and " + std::to_string(levels[1]));
    }
    weighted.row(cell) = std::sqrt(counts[cell]) * design.row(levels, {}).t();
  }
  std::array<arma::mat, 3> weights;
  parallel_for(1, 1, [&](std::size_t, unsigned) {
    arma::mat q;
    arma::mat r;
    arma::qr_econ(q, r, weighted);
    for (arma::uword cell = 0; cell < q.n_rows; ++cell) q.row(cell) *= std::sqrt(counts[cell]);
    for (std::size_t e = 0; e < 3; ++e) weights[e] = q * hypothesis_basis(design, r, e + 1, type);
  });
  return weights;
}

/// Each effect's sum of squares, from `means` (responses x cells) where every cell has `count`
/// observations. The types then agree, and margins take the place of a product.
std::array<arma::vec, 3> balanced_sums(const arma::mat& means, arma::uword first_levels,
                                       double count) {
  const arma::uword second_levels = means.n_cols / first_levels;
  arma::mat first(means.n_rows, first_levels);
  arma::mat second(means.n_rows, second_levels);
  for (arma::uword cell = 0; cell < means.n_cols; ++cell) {
    first.col(cell % first_levels) += means.col(cell);
    second.col(cell / first_levels) += means.col(cell);
  }
  first /= second_levels;
  second /= first_levels;
  const arma::vec grand = arma::mean(second, 1);
  first.each_col() -= grand;
  arma::vec interaction(means.n_rows);
  for (arma::uword cell = 0; cell < means.n_cols; ++cell) {
    interaction += arma::square(means.col(cell) - first.col(cell % first_levels) -
                                second.col(cell / first_levels));
  }
  second.each_col() -= grand;
  return {arma::sum(arma::square(first), 1) * (count * second_levels),
          arma::sum(arma::square(second), 1) * (count * first_levels), interaction * count};
}

}  // namespace

CellMoments::CellMoments(arma::uword first_levels, arma::uword second_levels,
                         arma::uword responses) {
  if (first_levels < 2 || second_levels < 2) refuse("each factor needs two or more levels");
  if (first_levels > coefficient_limit / second_levels) {
    refuse("the design passes the limit of " + std::to_string(coefficient_limit) + " cells");
  }
  counts_.zeros(first_levels, second_levels);
  means_.zeros(responses, counts_.n_elem);
  residual_ss_.zeros(responses);
}

template <class Value>
void CellMoments::add_batch(const arma::Mat<Value>& batch, const arma::uvec& first,
                            const arma::uvec& second, unsigned threads) {
  if (batch.n_rows != means_.n_rows || first.n_elem != batch.n_cols ||
      second.n_elem != batch.n_cols) {
    refuse("a batch must have " + std::to_string(means_.n_rows) +
           " rows, and a level of each factor for each of its columns");
  }
  if (batch.n_cols == 0) return;
  if (first.max() >= counts_.n_rows || second.max() >= counts_.n_cols) {
    refuse("a level is past the last of its factor");
  }
  const arma::uvec cells = first + second * counts_.n_rows;
  std::vector<double> shares(cells.n_elem);
  for (arma::uword i = 0; i < cells.n_elem; ++i) shares[i] = 1.0 / ++counts_[cells[i]];
  parallel_for(chunks_of(batch.n_rows, adding_chunk), threads, [&](std::size_t index, unsigned) {
    const arma::uword start = index * adding_chunk;
    for (arma::uword i = 0; i < cells.n_elem; ++i) {
      welford_update(batch.colptr(i) + start, shares[i],
                     std::min(adding_chunk, batch.n_rows - start), means_.colptr(cells[i]) + start,
                     residual_ss_.memptr() + start);
    }
  });
}

void CellMoments::add(const arma::fmat& batch, const arma::uvec& first, const arma::uvec& second,
                      unsigned threads) {
  add_batch(batch, first, second, threads);
}

void CellMoments::add(const arma::mat& batch, const arma::uvec& first, const arma::uvec& second,
                      unsigned threads) {
  add_batch(batch, first, second, threads);
}

TwoWayResult two_way_anova(const CellMoments& moments, const TwoWayOptions& options) {
  const arma::umat& counts = moments.counts();
  const bool balanced = counts.min() == counts.max() && counts[0] > 0;
  std::array<arma::mat, 3> weights;
  if (!balanced) weights = effect_weights(counts, options.type);
  const arma::uword cells = counts.n_elem;
  const arma::uword observations = arma::accu(counts);
  check_count(observations, cells + 1, "a design of " + std::to_string(cells) + " cells");
  const arma::uword responses = moments.means().n_rows;
  TwoWayResult result{.error_df = static_cast<double>(observations - cells)};
  const std::array effects = {&result.first, &result.second, &result.interaction};
  const double first_df = counts.n_rows - 1.0;
  const double second_df = counts.n_cols - 1.0;
  const std::array df = {first_df, second_df, first_df * second_df};
  for (std::size_t e = 0; e < effects.size(); ++e) {
    *effects[e] = {arma::vec(responses), arma::vec(responses),
                   arma::vec(options.p_values ? responses : 0), df[e]};
  }
  parallel_for(
      chunks_of(responses, testing_chunk), options.threads, [&](std::size_t index, unsigned) {
        const arma::uword start = index * testing_chunk;
        arma::mat means =
            moments.means().rows(start, std::min(start + testing_chunk, responses) - 1);
        means.each_col() -= arma::vec(means.col(0));
        const arma::vec spread = arma::sum(arma::square(means), 1) * (1.0 * observations / cells);
        std::array<arma::vec, 3> sums;
        if (balanced) sums = balanced_sums(means, counts.n_rows, counts[0]);
        for (std::size_t e = 0; e < effects.size(); ++e) {
          TwoWayEffect& effect = *effects[e];
          if (!balanced) sums[e] = arma::sum(arma::square(means * weights[e]), 1);
          const arma::vec& ss = sums[e];
          for (arma::uword k = 0, unit = start; k < ss.n_elem; ++k, ++unit) {
            // With no error at all, the rounding of an absent effect would be infinitely
            // significant.
            effect.ss[unit] = ss[k] < 1e-26 * spread[k] ? 0 : ss[k];
            effect.f[unit] =
                effect.ss[unit] / effect.df / (moments.residual_ss()[unit] / result.error_df);
            if (!options.p_values) continue;
            effect.p[unit] = f_tail(effect.f[unit], effect.df, result.error_df);
          }
        }
      });
  return result;
}

}  // namespace numerus::stats
