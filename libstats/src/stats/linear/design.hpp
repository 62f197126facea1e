#pragma once

#include <span>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/stats/model.hpp"

namespace numerus::stats {

enum class Coding {
  treatment,  ///< Each level against the first, which makes coefficients easy to read.
  sum,        ///< Sums to zero, which type III sums of squares need.
};

/// The columns of a model's design matrix, laid out as R does. Least squares never forms it.
class Design {
 public:
  /// The columns of one term: codes of its factors times the product of its covariates.
  struct Block {
    Term term;  ///< Empty for the intercept.
    Term factors;
    Term covariates;
    /// Per factor: a column for every level, since no earlier term holds the rest of this one.
    std::vector<bool> all_levels;
    arma::uword first = 0;
    arma::uword count = 1;
  };

  /// As a level, the mean over all levels.
  static constexpr arma::uword averaged = static_cast<arma::uword>(-1);

  Design(Model model, Coding coding);

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] arma::uword columns() const { return columns_; }
  [[nodiscard]] const Block& block_of(arma::uword column) const;
  /// Such as "group[patient]:age".
  [[nodiscard]] std::string column_name(arma::uword column) const;

  /// Writes a block's part of `row`: `scale` times the codes of `levels`, one per variable.
  void fill(const Block& block, std::span<const arma::uword> levels, double scale,
            std::span<double> row) const;
  /// The row for these levels and covariates, each given per variable.
  [[nodiscard]] arma::vec row(std::span<const arma::uword> levels, const arma::vec& values) const;
  /// The level of each factor in one row of the predictors.
  void read_levels(const arma::mat& predictors, arma::uword row,
                   std::span<arma::uword> levels) const;

  /// The design matrix, transposed, for models that least squares cannot fit.
  [[nodiscard]] arma::mat transposed(const arma::mat& predictors) const;
  /// The design matrix times `coefficients`.
  [[nodiscard]] arma::vec predict(const arma::mat& predictors, const arma::vec& coefficients) const;

 private:
  void add_block(const Term& term);
  [[nodiscard]] arma::uword width(const Block& block, std::size_t factor) const;

  Model model_;
  Coding coding_;
  std::vector<Block> blocks_;
  arma::uword columns_ = 0;
};

/// The model's factors, or only those that interact with a covariate.
[[nodiscard]] Term factors_of(const Design& design, bool only_of_slopes);
/// Each set of one or more covariates that some term multiplies together, as they first appear.
[[nodiscard]] std::vector<Term> covariate_products(const Design& design);

}  // namespace numerus::stats
