#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/stats/model.hpp"
#include "numerus/stats/repeated.hpp"
#include "numerus/tables/table.hpp"
#include "workflows/stats/findings.hpp"

namespace numerus::app {

/// How a column becomes a variable.
enum class Use {
  number,
  factor,
  response,    ///< See read_responses().
  by_content,  ///< Text is a factor, and numbers are numbers.
  anova_rule,  ///< The same, but a few distinct whole numbers are a factor too.
};

struct ColumnRequest {
  std::string name;
  Use use = Use::number;
  bool may_be_missing = false;  ///< Gives NaN, where otherwise the row is left out.
};

/// Columns of a table as the library takes them, without the rows that lack a value.
struct Columns {
  arma::mat values;  ///< Rows x requests. A factor holds the positions of its levels.
  std::vector<stats::Variable> variables;
  std::vector<std::size_t> left_out;  ///< Rows of the table, in order.
  std::vector<std::string> gaps;      ///< Such as "12 lack FIQ".

  /// One column, or `count` from `first`, without a copy.
  [[nodiscard]] arma::vec column(std::size_t position) const;
  [[nodiscard]] arma::mat columns(std::size_t first, std::size_t count) const;
  [[nodiscard]] std::vector<stats::Variable> variables_at(std::size_t first,
                                                          std::size_t count) const;
  /// The row of the table that a row of `values` came from.
  [[nodiscard]] std::size_t table_row(std::size_t row) const;
  /// Adds `rows_left_out` to the summary, and a note if there were any.
  void report_rows(Findings& findings, std::size_t more_left_out = 0) const;
};

/// Throws InputError if a column is absent or not of its kind, or no row is left.
[[nodiscard]] Columns read_columns(const tables::Table& table,
                                   const std::vector<ColumnRequest>& requests);

[[nodiscard]] std::vector<ColumnRequest> requests_for(const std::vector<std::string>& names,
                                                      Use use, bool may_be_missing = false);
void append(std::vector<ColumnRequest>& requests, const std::vector<ColumnRequest>& more);

/// The columns that hold numbers, apart from the ID and `others`. Notes the ones passed over.
[[nodiscard]] std::vector<std::string> numeric_columns(const tables::Table& table,
                                                       const std::vector<std::size_t>& labels,
                                                       const std::vector<std::string>& others,
                                                       Findings& findings);

/// The values of each of `count` groups, without NaN.
[[nodiscard]] std::vector<arma::vec> split_by(const arma::vec& values, const arma::vec& groups,
                                              std::size_t count);

/// Throws InputError unless the factor has exactly two levels.
void require_two_levels(const stats::Variable& factor);

/// stats::gather_measures(), with a note on what it averaged and left out.
[[nodiscard]] stats::RepeatedData gather_subjects(const arma::mat& responses,
                                                  const arma::mat& columns,
                                                  const stats::RepeatedLayout& layout,
                                                  Findings& findings);

}  // namespace numerus::app
