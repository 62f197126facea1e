#pragma once

#include <string>
#include <vector>

#include <armadillo>

namespace numerus::stats {

/// What one column of a predictor matrix holds. With levels it is a factor, and the column holds
/// positions in `levels`, from 0. Without, it is a covariate.
struct Variable {
  std::string name;
  std::vector<std::string> levels = {};

  [[nodiscard]] bool is_factor() const { return !levels.empty(); }
};

/// Positions in Model::variables, in rising order: one for a main effect, more for an interaction.
using Term = std::vector<arma::uword>;

/// A linear model. Its predictors are a matrix of observations x `variables`.
struct Model {
  std::vector<Variable> variables;
  std::vector<Term> terms;  ///< An interaction comes after the terms that it contains.
  bool intercept = true;
  std::string response = "the response";  ///< For messages.
};

/// What each term is tested after. The three agree in a balanced design.
enum class SumOfSquares {
  type1 = 1,  ///< The terms before it.
  type2 = 2,  ///< All terms that do not contain it.
  type3 = 3,  ///< All other terms, with factors coded to sum to zero.
};

/// The most coefficients that a model may have.
inline constexpr arma::uword coefficient_limit = 2000;

/// y ~ a + b + ...
[[nodiscard]] Model main_effects(std::vector<Variable> variables);
/// y ~ a * b * ...
[[nodiscard]] Model full_factorial(std::vector<Variable> variables);

/// Such as "group:age".
[[nodiscard]] std::string term_name(const Model& model, const Term& term);

/// Removes the levels that no row has from each factor, and renumbers its column of `predictors`.
void drop_unused_levels(arma::mat& predictors, std::vector<Variable>& variables);

}  // namespace numerus::stats
