#include "stats/linear/cells.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "stats/checks.hpp"

namespace numerus::stats {
namespace {

/// Splits each cell by one more factor. `numbers` maps a cell and level to 1 + the new cell, or 0.
template <class Map>
void split_cells(Cells& cells, std::span<const double> codes, std::size_t levels, Map numbers) {
  cells.first_row.clear();
  cells.sizes.clear();
  for (std::size_t row = 0; row < codes.size(); ++row) {
    std::uint32_t& number = numbers[cells.of_row[row] * levels + level_of(codes[row])];
    if (number == 0) {
      cells.first_row.push_back(row);
      cells.sizes.push_back(0);
      number = static_cast<std::uint32_t>(cells.count());
    }
    cells.of_row[row] = number - 1;
    ++cells.sizes[number - 1];
  }
}

Term positions_below(std::size_t count) {
  Term all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace

void check_predictors(const arma::mat& predictors, const std::vector<Variable>& variables) {
  if (predictors.n_cols != variables.size()) {
    refuse("the model has " + std::to_string(variables.size()) + " variables but the data have " +
           std::to_string(predictors.n_cols) + " columns");
  }
  if (predictors.n_rows > UINT32_MAX - 1) refuse("a model can have at most 4 billion rows");
  for (arma::uword j = 0; j < predictors.n_cols; ++j) {
    const auto levels = static_cast<double>(variables[j].levels.size());
    const auto is_valid = [&](double value) {
      if (levels == 0) return std::isfinite(value);
      return value >= 0 && value < levels && value == level_of(value);
    };
    if (std::ranges::all_of(column_of(predictors, j), is_valid)) continue;
    refuse(in_quotes(variables[j].name) + " has a value that is missing or " +
           (levels == 0 ? "not finite" : "not the position of one of its levels"));
  }
}

Cells find_cells(const arma::mat& predictors, const std::vector<Variable>& variables,
                 const Term& factors) {
  Cells cells{std::vector<std::uint32_t>(predictors.n_rows), {0}, {predictors.n_rows}};
  for (const arma::uword j : factors) {
    const std::size_t levels = variables[j].levels.size();
    const std::size_t possible = cells.count() * levels;
    if (possible <= 8 * predictors.n_rows) {
      split_cells(cells, column_of(predictors, j), levels, std::vector<std::uint32_t>(possible));
    } else {
      split_cells(cells, column_of(predictors, j), levels,
                  std::unordered_map<std::size_t, std::uint32_t>());
    }
  }
  return cells;
}

Crossing::Crossing(const std::vector<Variable>& variables, Term factors)
    : variables_(&variables), factors_(std::move(factors)) {
  for (const arma::uword j : factors_) {
    count_ = std::min<std::size_t>(count_ * variables[j].levels.size(), UINT32_MAX);
  }
}

Crossing::Crossing(const std::vector<Variable>& variables)
    : Crossing(variables, positions_below(variables.size())) {}

void Crossing::set_levels(std::size_t combination, std::span<arma::uword> levels) const {
  for (const arma::uword j : std::views::reverse(factors_)) {
    const std::size_t count = (*variables_)[j].levels.size();
    levels[j] = combination % count;
    combination /= count;
  }
}

std::string Crossing::describe(std::size_t combination) const {
  std::vector<arma::uword> levels(variables_->size());
  set_levels(combination, levels);
  std::string text;
  for (const arma::uword j : factors_) {
    const Variable& factor = (*variables_)[j];
    text += (text.empty() ? "" : ", ") + factor.name + " = " + factor.levels[levels[j]];
  }
  return text;
}

}  // namespace numerus::stats
