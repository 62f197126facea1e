#include "workflows/stats/model_data.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "common/command.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::app {

stats::Formula read_formula(const std::string& text, StatsInput& input) {
  const tables::Table& table = input.table();
  const auto derive = [&](stats::FormulaVariable& variable) {
    if (!variable.is_expression) return;
    const std::string name = variable.transform == stats::FormulaVariable::Transform::none
                                 ? variable.name
                                 : variable.column;
    input.derive(name, std::exchange(variable.column, name));
  };
  std::vector<std::string> names = table.names();
  for (const std::size_t label : input.label_columns()) std::erase(names, table.names()[label]);
  // A dot leaves out the response however it is spelled, and all that it is computed from.
  stats::FormulaVariable response = stats::parse_formula(text, names).response;
  derive(response);
  if (const std::optional<std::size_t> column = table.find(response.column)) {
    std::erase(names, table.name(*column));
    for (const std::size_t source : table.sources(*column)) std::erase(names, table.name(source));
  }
  stats::Formula formula = stats::parse_formula(text, names);
  formula.response = response;
  std::ranges::for_each(formula.variables, derive);
  if (formula.response.kind == stats::FormulaVariable::Kind::factor) {
    throw UsageError("The response must be a number, not a factor.");
  }
  return formula;
}

std::vector<ColumnRequest> predictor_requests(const stats::Formula& formula, Use rule) {
  using Kind = stats::FormulaVariable::Kind;
  std::vector<ColumnRequest> requests;
  for (const stats::FormulaVariable& variable : formula.variables) {
    const Use stated = variable.kind == Kind::factor ? Use::factor : Use::number;
    requests.push_back({variable.column, variable.kind == Kind::unstated ? rule : stated});
  }
  return requests;
}

void transform_column(const stats::FormulaVariable& variable, Columns& columns,
                      std::size_t position) {
  if (variable.transform == stats::FormulaVariable::Transform::none) return;
  arma::vec values = columns.values.unsafe_col(position);
  stats::apply_transform(variable, values);
  columns.variables[position].name = variable.name;
}

ModelData read_model(const tables::Table& table, const stats::Formula& formula, Use rule) {
  std::vector<ColumnRequest> requests = {{formula.response.column}};
  append(requests, predictor_requests(formula, rule));
  ModelData data{read_columns(table, requests)};
  transform_column(formula.response, data.columns, 0);
  for (std::size_t j = 0; j < formula.variables.size(); ++j) {
    transform_column(formula.variables[j], data.columns, j + 1);
  }
  data.model = {data.columns.variables_at(1, formula.variables.size()), formula.terms,
                formula.intercept, fmt::format("'{}'", data.response_name())};
  return data;
}

Section variables_section(const std::vector<stats::Variable>& between,
                          const std::vector<stats::Variable>& within) {
  Section section{"variables"};
  const auto add = [&](const stats::Variable& variable, const char* role) {
    section.records.emplace_back()
        .text("name", "Variable", variable.name)
        .text("role", "Used as", role)
        .texts("levels", "", variable.levels)
        .text("", "Levels", variable.is_factor() ? tables::list_some(variable.levels, 10) : "");
  };
  for (const stats::Variable& variable : between)
    add(variable, variable.is_factor() ? "factor" : "covariate");
  for (const stats::Variable& variable : within) add(variable, "within-subject factor");
  return section;
}

}  // namespace numerus::app
