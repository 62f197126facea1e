#pragma once

#include <string>
#include <vector>

#include <armadillo>

#include "numerus/stats/formula.hpp"
#include "workflows/stats/columns.hpp"
#include "workflows/stats/commands.hpp"

namespace numerus::app {

/// The formula, with a dot standing for every column but the labels of rows. The input's table
/// gains a column for each expression.
[[nodiscard]] stats::Formula read_formula(const std::string& text, StatsInput& input);

/// A request for each variable on the right. `rule` settles those whose kind is not stated.
[[nodiscard]] std::vector<ColumnRequest> predictor_requests(const stats::Formula& formula,
                                                            Use rule);

/// Centers or scales one column in place, and names it for that.
void transform_column(const stats::FormulaVariable& variable, Columns& columns,
                      std::size_t position);

/// A response, in the first of `columns`, and the model of it by the others.
struct ModelData {
  Columns columns;
  stats::Model model;

  [[nodiscard]] const std::string& response_name() const { return columns.variables[0].name; }
  [[nodiscard]] arma::vec response() const { return columns.column(0); }
  [[nodiscard]] arma::mat predictors() const { return columns.columns(1, model.variables.size()); }
};

[[nodiscard]] ModelData read_model(const tables::Table& table, const stats::Formula& formula,
                                   Use rule);

/// Says of each variable whether it was a factor or a covariate.
[[nodiscard]] Section variables_section(const std::vector<stats::Variable>& between,
                                        const std::vector<stats::Variable>& within = {});

}  // namespace numerus::app
