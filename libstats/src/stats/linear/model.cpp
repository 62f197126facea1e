#include "numerus/stats/model.hpp"

#include <algorithm>
#include <utility>

#include "stats/checks.hpp"
#include "stats/linear/cells.hpp"

namespace numerus::stats {

Model main_effects(std::vector<Variable> variables) {
  Model model{.variables = std::move(variables)};
  for (arma::uword j = 0; j < model.variables.size(); ++j) model.terms.push_back({j});
  return model;
}

Model full_factorial(std::vector<Variable> variables) {
  if (variables.size() > 10) refuse("a full factorial model can cross at most 10 variables");
  Model model{.variables = std::move(variables)};
  for (unsigned members = 1; members < 1U << model.variables.size(); ++members) {
    Term& term = model.terms.emplace_back();
    for (arma::uword j = 0; j < model.variables.size(); ++j) {
      if ((members >> j & 1U) != 0) term.push_back(j);
    }
  }
  std::ranges::stable_sort(model.terms, {}, &Term::size);
  return model;
}

std::string term_name(const Model& model, const Term& term) {
  std::string name;
  for (const arma::uword j : term) name += (name.empty() ? "" : ":") + model.variables.at(j).name;
  return name;
}

void drop_unused_levels(arma::mat& predictors, std::vector<Variable>& variables) {
  check_predictors(predictors, variables);
  for (arma::uword j = 0; j < variables.size(); ++j) {
    std::vector<std::string>& levels = variables[j].levels;
    if (levels.empty()) continue;
    std::vector<char> used(levels.size());
    for (const double code : column_of(predictors, j)) used[level_of(code)] = 1;
    if (std::ranges::count(used, 0) == 0) continue;
    std::vector<double> renumbered(levels.size());
    std::vector<std::string> kept;
    for (std::size_t level = 0; level < levels.size(); ++level) {
      renumbered[level] = static_cast<double>(kept.size());
      if (used[level] != 0) kept.push_back(std::move(levels[level]));
    }
    levels = std::move(kept);
    predictors.col(j).transform([&](double code) { return renumbered[level_of(code)]; });
  }
}

}  // namespace numerus::stats
