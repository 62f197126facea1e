#include "workflows/stats/model_data.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "common/command.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::app {

stats::Formula read_formula(const std::string& text, const tables::Table& table,
                            std::optional<std::size_t> id) {
  std::vector<std::string> names = table.names();
  if (id) names.erase(names.begin() + *id);
  // The response may be spelled in another case than its column, and must not be among the rest.
  const auto response = table.find(stats::parse_formula(text, names).response.column);
  if (response) std::erase(names, table.name(*response));
  stats::Formula formula = stats::parse_formula(text, names);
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

void transform_column(const stats::FormulaVariable& variable, const tables::Table& table,
                      Columns& columns, std::size_t position) {
  if (variable.transform == stats::FormulaVariable::Transform::none) return;
  arma::vec values = columns.values.unsafe_col(position);
  stats::apply_transform(variable, values);
  columns.variables[position].name = variable.name;
  const double* bad =
      std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (bad == values.end()) return;
  const std::size_t row = columns.table_row(bad - values.begin());
  const std::size_t column = table.column(variable.column);
  throw table.error(
      row, column,
      fmt::format("{} has no finite value at {}", variable.name, table.text(row, column)),
      "Leave such rows out with --where.");
}

ModelData read_model(const tables::Table& table, const stats::Formula& formula, Use rule) {
  std::vector<ColumnRequest> requests = {{formula.response.column}};
  append(requests, predictor_requests(formula, rule));
  ModelData data{read_columns(table, requests)};
  transform_column(formula.response, table, data.columns, 0);
  for (std::size_t j = 0; j < formula.variables.size(); ++j) {
    transform_column(formula.variables[j], table, data.columns, j + 1);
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
