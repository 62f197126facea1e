#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/stats/model.hpp"

namespace numerus::stats {

inline std::span<const double> column_of(const arma::mat& matrix, arma::uword column) {
  return {matrix.memptr() + column * matrix.n_rows, matrix.n_rows};
}

inline std::uint32_t level_of(double code) { return static_cast<std::uint32_t>(code); }

/// Throws InputError unless there is a column for each variable, finite or holding its levels.
void check_predictors(const arma::mat& predictors, const std::vector<Variable>& variables);

/// The combinations of levels that occur, numbered as they first appear.
struct Cells {
  std::vector<std::uint32_t> of_row;
  std::vector<arma::uword> first_row;
  std::vector<arma::uword> sizes;

  [[nodiscard]] std::size_t count() const { return sizes.size(); }
};

/// `factors` are positions in `variables`. With none, all rows are one cell.
[[nodiscard]] Cells find_cells(const arma::mat& predictors, const std::vector<Variable>& variables,
                               const Term& factors);

/// Every combination of the levels of some factors, with the last factor changing fastest.
class Crossing {
 public:
  Crossing(const std::vector<Variable>& variables, Term factors);
  /// Of all the variables.
  explicit Crossing(const std::vector<Variable>& variables);

  /// Stops growing at 2^32, which is past every limit.
  [[nodiscard]] std::size_t count() const { return count_; }
  /// The combination in a row of a matrix whose columns from `first_column` on are the variables.
  [[nodiscard]] std::size_t of_row(const arma::mat& codes, arma::uword row,
                                   arma::uword first_column = 0) const {
    std::size_t combination = 0;
    for (const arma::uword j : factors_) {
      combination =
          combination * (*variables_)[j].levels.size() + level_of(codes.at(row, first_column + j));
    }
    return combination;
  }
  /// Sets the entries of the crossed factors in `levels`, which has one for each variable.
  void set_levels(std::size_t combination, std::span<arma::uword> levels) const;
  /// Such as "group = control, sex = F".
  [[nodiscard]] std::string describe(std::size_t combination) const;

 private:
  const std::vector<Variable>* variables_;
  Term factors_;
  std::size_t count_ = 1;
};

}  // namespace numerus::stats
