#include "numerus/stats/estimates.hpp"

#include <algorithm>
#include <cmath>

#include "stats/checks.hpp"
#include "stats/linear/cells.hpp"
#include "stats/linear/hypothesis.hpp"

namespace numerus::stats {
namespace {

/// What turns the coefficients into those of factors that are coded to sum to zero.
arma::mat to_sum_coding(const Design& design) {
  const Model& model = design.model();
  const Design summed(model, Coding::sum);
  // The cells of each term, with its own covariates at 1, tell all columns apart.
  std::vector<arma::vec> treatment_rows, sum_rows;
  for (const Design::Block& block : design.blocks()) {
    std::vector<arma::uword> levels(model.variables.size());
    arma::vec values(model.variables.size());
    for (const arma::uword j : block.covariates) values[j] = 1;
    const Crossing crossing(model.variables, block.factors);
    for (std::size_t cell = 0; cell < crossing.count(); ++cell) {
      crossing.set_levels(cell, levels);
      treatment_rows.push_back(design.row(levels, values));
      sum_rows.push_back(summed.row(levels, values));
    }
  }
  const auto stacked = [&](const std::vector<arma::vec>& rows) {
    arma::mat matrix(rows.size(), design.columns());
    for (std::size_t k = 0; k < rows.size(); ++k) matrix.row(k) = rows[k].t();
    return matrix;
  };
  return arma::solve(stacked(sum_rows), stacked(treatment_rows));
}

/// Of F, from those of its independent directions (Fai and Cornelius 1996).
double pooled_df(const Estimates& estimates, const arma::mat& hypothesis) {
  if (estimates.covariance_slopes.empty()) return estimates.df;
  const arma::mat spread = hypothesis * estimates.root;
  arma::vec variances;
  arma::mat directions;
  arma::eig_sym(variances, directions, arma::symmatu(spread * spread.t()));
  arma::vec df(directions.n_cols);
  for (arma::uword k = 0; k < df.n_elem; ++k)
    df[k] = estimates.df_of(hypothesis.t() * directions.col(k));
  if (arma::range(df) < 1e-6 * df[0]) return df[0];
  if (df.min() <= 2) return 2;
  const double expected = arma::accu(df / (df - 2));
  return 2 * expected / (expected - df.n_elem);
}

}  // namespace

double Estimates::df_of(const arma::vec& weights) const {
  if (covariance_slopes.empty()) return df;
  const double variance = squared_norm(root.t() * weights);
  double inverse = 1 / df;
  for (const arma::mat& slope : covariance_slopes)
    inverse += std::pow(arma::dot(weights, slope * weights) / variance, 2);
  return 1 / inverse;
}

std::vector<WaldTest> test_coefficients(const Estimates& estimates, double confidence) {
  const Design design(estimates.model, Coding::treatment);
  std::vector<WaldTest> tests;
  for (arma::uword j = 0; j < design.columns(); ++j) {
    arma::vec unit(design.columns());
    unit[j] = 1;
    WaldTest test = {design.column_name(j), estimates.values[j], arma::norm(estimates.root.row(j))};
    test.df = estimates.df_of(unit);
    test.interval = around(test.estimate, critical_t(interval_tail(confidence), test.df) * test.se);
    test.t = test.estimate / test.se;
    test.p = two_sided_t_p(test.t, test.df);
    tests.push_back(std::move(test));
  }
  return tests;
}

std::vector<TermTest> test_terms(const Estimates& estimates, SumOfSquares type) {
  const Design design(estimates.model, Coding::treatment);
  const std::vector<Design::Block>& blocks = design.blocks();
  arma::mat summed;
  std::vector<TermTest> tests;
  for (std::size_t b = estimates.model.intercept ? 1 : 0; b < blocks.size(); ++b) {
    const Design::Block& block = blocks[b];
    const arma::span own(block.first, block.first + block.count - 1);
    const bool is_contained = std::any_of(blocks.begin() + b + 1, blocks.end(), [&](auto& later) {
      return std::ranges::includes(later.term, block.term);
    });
    arma::mat hypothesis(block.count, design.columns());
    if (type == SumOfSquares::type3 && is_contained) {
      if (summed.is_empty()) summed = to_sum_coding(design);
      hypothesis = arma::solve(summed(own, own), summed.rows(own));
    } else if (type == SumOfSquares::type1 || is_contained) {
      // Rows that start with 1, as in lmerTest, whose degrees of freedom depend on their scale.
      hypothesis = hypothesis_basis(design, estimates.r, b, type).t() * estimates.r;
      arma::mat turn, triangle;
      arma::qr(turn, triangle, hypothesis.cols(own));
      hypothesis = (turn.t() * hypothesis).eval().each_col() / triangle.diag();
    } else {
      hypothesis.cols(own).eye();
    }
    arma::mat unused, spread;
    arma::qr_econ(unused, spread, (hypothesis * estimates.root).t());
    arma::vec scores;
    const bool is_testable =
        arma::solve(scores, arma::trimatl(spread.t()), hypothesis * estimates.values,
                    arma::solve_opts::fast + arma::solve_opts::no_approx);
    TermTest test = {term_name(estimates.model, block.term),
                     is_testable ? squared_norm(scores) / block.count : undefined,
                     1.0 * block.count, pooled_df(estimates, hypothesis)};
    test.p = f_tail(test.f, test.df, test.error_df);
    tests.push_back(std::move(test));
  }
  return tests;
}

}  // namespace numerus::stats
