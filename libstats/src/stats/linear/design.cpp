#include "stats/linear/design.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "numerus/core/memory.hpp"
#include "stats/checks.hpp"
#include "stats/linear/cells.hpp"

namespace numerus::stats {
namespace {

/// The entry of a factor's coding matrix.
double code(Coding coding, bool all_levels, arma::uword levels, arma::uword level,
            arma::uword column) {
  if (coding == Coding::sum && !all_levels) {
    if (level == levels - 1) return -1;
    return level == column ? 1 : 0;
  }
  if (level == Design::averaged) return 1.0 / levels;
  return level == column + (all_levels ? 0 : 1) ? 1 : 0;
}

}  // namespace

Design::Design(Model model, Coding coding) : model_(std::move(model)), coding_(coding) {
  if (model_.intercept) add_block({});
  for (const Term& term : model_.terms) {
    if (term.empty() || std::ranges::adjacent_find(term, std::greater_equal()) != term.end() ||
        term.back() >= model_.variables.size()) {
      refuse("a term must list variables of the model in rising order");
    }
    add_block(term);
  }
  if (columns_ == 0) refuse("the model has no terms");
}

void Design::add_block(const Term& term) {
  Block block{.term = term, .first = columns_};
  for (const arma::uword j : term) {
    const Variable& variable = model_.variables[j];
    (variable.is_factor() ? block.factors : block.covariates).push_back(j);
    if (!variable.is_factor()) continue;
    if (variable.levels.size() == 1) {
      refuse(in_quotes(variable.name) + " is constant: its only level is " +
                 in_quotes(variable.levels[0]),
             "Take it out of the model.");
    }
    Term rest = term;
    std::erase(rest, j);
    // Alone, a factor needs all its levels only if neither an intercept nor a factor came before.
    block.all_levels.push_back(std::ranges::none_of(blocks_, [&](const Block& earlier) {
      return rest.empty() ? earlier.covariates.empty() : std::ranges::includes(earlier.term, rest);
    }));
    block.count =
        std::min(block.count * width(block, block.factors.size() - 1), coefficient_limit + 1);
  }
  columns_ += block.count;
  if (columns_ > coefficient_limit) {
    refuse("with " + in_quotes(term_name(model_, term)) + " the model passes the limit of " +
               std::to_string(coefficient_limit) + " coefficients",
           "Check that no ID or measurement is used as a factor.");
  }
  blocks_.push_back(std::move(block));
}

arma::uword Design::width(const Block& block, std::size_t factor) const {
  return model_.variables[block.factors[factor]].levels.size() - (block.all_levels[factor] ? 0 : 1);
}

const Design::Block& Design::block_of(arma::uword column) const {
  return *(std::ranges::upper_bound(blocks_, column, {}, &Block::first) - 1);
}

std::string Design::column_name(arma::uword column) const {
  const Block& block = block_of(column);
  if (block.term.empty()) return "(Intercept)";
  std::string name;
  arma::uword position = column - block.first;
  std::size_t factor = 0;
  for (const arma::uword j : block.term) {
    const Variable& variable = model_.variables[j];
    name += (name.empty() ? "" : ":") + variable.name;
    if (!variable.is_factor()) continue;
    const arma::uword skipped = coding_ == Coding::treatment && !block.all_levels[factor] ? 1 : 0;
    name += "[" + variable.levels[position % width(block, factor) + skipped] + "]";
    position /= width(block, factor++);
  }
  return name;
}

void Design::fill(const Block& block, std::span<const arma::uword> levels, double scale,
                  std::span<double> row) const {
  const std::span<double> part = row.subspan(block.first, block.count);
  part[0] = scale;
  arma::uword filled = 1;
  for (std::size_t factor = 0; factor < block.factors.size(); ++factor) {
    const arma::uword j = block.factors[factor];
    // Going backward leaves the entries so far in place until their last use.
    for (arma::uword column = width(block, factor); column-- > 0;) {
      const double weight = code(coding_, block.all_levels[factor],
                                 model_.variables[j].levels.size(), levels[j], column);
      for (arma::uword i = 0; i < filled; ++i) part[column * filled + i] = weight * part[i];
    }
    filled *= width(block, factor);
  }
}

arma::vec Design::row(std::span<const arma::uword> levels, const arma::vec& values) const {
  arma::vec result(columns_);
  for (const Block& block : blocks_) {
    double product = 1;
    for (const arma::uword j : block.covariates) product *= values[j];
    fill(block, levels, product, {result.memptr(), columns_});
  }
  return result;
}

void Design::read_levels(const arma::mat& predictors, arma::uword row,
                         std::span<arma::uword> levels) const {
  for (arma::uword j = 0; j < levels.size(); ++j) {
    if (model_.variables[j].is_factor()) levels[j] = level_of(predictors.at(row, j));
  }
}

arma::mat Design::transposed(const arma::mat& predictors) const {
  require_memory(3.0 * sizeof(double) * columns_ * predictors.n_rows, "the design matrix");
  arma::mat rows(columns_, predictors.n_rows, arma::fill::none);
  std::vector<arma::uword> levels(predictors.n_cols);
  for (arma::uword i = 0; i < predictors.n_rows; ++i) {
    read_levels(predictors, i, levels);
    for (const Block& block : blocks_) {
      double product = 1;
      for (const arma::uword j : block.covariates) product *= predictors.at(i, j);
      fill(block, levels, product, {rows.colptr(i), columns_});
    }
  }
  return rows;
}

arma::vec Design::predict(const arma::mat& predictors, const arma::vec& coefficients) const {
  arma::vec result(predictors.n_rows, arma::fill::zeros);
  std::vector<arma::uword> levels(predictors.n_cols);
  std::vector<double> codes(columns_);
  for (const Block& block : blocks_) {
    const Crossing crossing(model_.variables, block.factors);
    std::vector<double> effects(crossing.count());
    for (std::size_t cell = 0; cell < effects.size(); ++cell) {
      crossing.set_levels(cell, levels);
      fill(block, levels, 1, codes);
      for (arma::uword k = block.first; k < block.first + block.count; ++k) {
        effects[cell] += codes[k] * coefficients[k];
      }
    }
    for (arma::uword i = 0; i < result.n_elem; ++i) {
      double value = effects[crossing.of_row(predictors, i)];
      for (const arma::uword j : block.covariates) value *= predictors.at(i, j);
      result[i] += value;
    }
  }
  return result;
}

Term factors_of(const Design& design, bool only_of_slopes) {
  std::set<arma::uword> factors;
  for (const Design::Block& block : design.blocks()) {
    if (only_of_slopes && block.covariates.empty()) continue;
    factors.insert(block.factors.begin(), block.factors.end());
  }
  return {factors.begin(), factors.end()};
}

std::vector<Term> covariate_products(const Design& design) {
  std::vector<Term> products;
  for (const Design::Block& block : design.blocks()) {
    if (block.covariates.empty() || std::ranges::count(products, block.covariates) > 0) continue;
    products.push_back(block.covariates);
  }
  return products;
}

}  // namespace numerus::stats
