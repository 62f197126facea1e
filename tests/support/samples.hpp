#pragma once

#include <string>

#include <armadillo>

#include "numerus/core/random.hpp"
#include "numerus/stats/model.hpp"

namespace numerus::test {

inline arma::mat normal_values(RandomStream& random, arma::uword rows, arma::uword columns = 1) {
  arma::mat values(rows, columns);
  for (double& value : values) value = random.normal();
  return values;
}

/// A factor whose levels are its name and a number: a0, a1, ...
inline stats::Variable factor(const std::string& name, int levels) {
  stats::Variable variable{name};
  for (int level = 0; level < levels; ++level)
    variable.levels.push_back(name + std::to_string(level));
  return variable;
}

/// Predictors for `variables`: every combination of levels once, then levels at random, which
/// unbalances the design. Covariates are normal.
inline arma::mat random_predictors(RandomStream& random, arma::uword rows,
                                   const std::vector<stats::Variable>& variables) {
  arma::mat predictors = normal_values(random, rows, variables.size());
  arma::uword cells = 1;
  for (const stats::Variable& variable : variables)
    cells *= std::max<arma::uword>(variable.levels.size(), 1);
  for (arma::uword i = 0; i < rows; ++i) {
    arma::uword cell = i < cells ? i : random.below(cells);
    for (arma::uword j = 0; j < variables.size(); ++j) {
      if (!variables[j].is_factor()) continue;
      predictors(i, j) = static_cast<double>(cell % variables[j].levels.size());
      cell /= variables[j].levels.size();
    }
  }
  return predictors;
}

}  // namespace numerus::test
