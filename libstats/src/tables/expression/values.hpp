#pragma once

// What an expression computes with: whole columns at a time.

#include <cmath>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tables/table_data.hpp"

namespace numerus::tables {

/// One value for each row, or one for all. A condition is 1 or 0, and NaN is missing.
struct Values {
  arma::vec numbers;
  std::vector<std::string> words;     ///< If there are any, `numbers` are positions among them.
  std::optional<std::size_t> column;  ///< Set in place of both while it is a column as it stands.
};

class Calculator {
 public:
  /// `filters` keeps the rule of conditions that a missing cell differs from every value.
  Calculator(const Table& table, std::string_view text, bool filters)
      : table_(table), text_(text), filters_(filters) {}

  [[noreturn]] void fail(std::string cause, std::string remedy = {}) const;

  [[nodiscard]] Values column(std::size_t position);
  [[nodiscard]] arma::vec numbers(Values values);
  /// `operation` is an arithmetic, comparing or logical operator.
  [[nodiscard]] Values combine(std::string_view operation, Values left, Values right);
  [[nodiscard]] Values call(std::string_view function, std::vector<Values> arguments);

  /// Whether any cell of the column spells `value`.
  [[nodiscard]] bool holds(std::size_t column, std::string_view value) const;
  /// Where a column spells one of `values`. Throws InputError for one that seems to be a slip, and
  /// with `must_occur` for any word that no row has.
  [[nodiscard]] Values among(std::size_t column, const std::vector<std::string_view>& values,
                             bool must_occur);

  std::set<std::size_t> columns_used;
  /// Those that were used as numbers, though they hold what looks like a code for a missing one.
  std::set<std::size_t> suspect_columns;

 private:
  template <class Function>
  Values each(Values left, Values right, const Function& function);
  [[nodiscard]] bool is_text(const Values& values) const;
  [[nodiscard]] Values words(Values values, std::vector<std::string>& known) const;
  [[nodiscard]] Values choose(Values condition, Values yes, Values no);
  [[nodiscard]] Values summarize(double (*statistic)(const arma::vec&),
                                 std::vector<Values> arguments);
  [[nodiscard]] bool mark_equal(std::size_t column, std::string_view value, arma::vec& equal) const;
  void refuse_slip(std::size_t column, std::string_view value, bool must_occur) const;

  const Table& table_;
  std::string_view text_;
  bool filters_;
};

}  // namespace numerus::tables
