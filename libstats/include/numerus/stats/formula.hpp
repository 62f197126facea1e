#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <armadillo>

#include "numerus/stats/model.hpp"

namespace numerus::stats {

/// A column as a formula uses it.
struct FormulaVariable {
  enum class Kind { unstated, factor, number };
  /// What is done to the rows that the model uses.
  enum class Transform { none, center, scale };

  std::string name;    ///< Such as "log(rt)". That of factor(x) or num(x) is x.
  std::string column;  ///< Or, if `is_expression`, one for tables::Table::derive().
  Kind kind = Kind::unstated;
  Transform transform = Transform::none;
  bool is_expression = false;
};

/// Such as (1 + x | school:class).
struct FormulaRandomTerm {
  std::vector<Term> terms;
  bool intercept = true;
  std::vector<std::string> group;  ///< Columns, which are crossed.
};

struct Formula {
  FormulaVariable response;
  std::vector<FormulaVariable> variables;
  std::vector<Term> terms;  ///< Main effects first, as in R.
  bool intercept = true;
  std::vector<FormulaRandomTerm> random;
  std::optional<FormulaVariable> failures;  ///< From cbind(successes, failures).
  std::optional<FormulaVariable> offset;
};

/// Reads R's notation: `y ~ a * b + x`, with + - : * / ^ and parentheses, 0 or -1 for no intercept,
/// and backticks around odd names. A dot stands for all of `columns` but the response. A variable
/// may be wrapped in factor, num, center or scale, and any other call, such as log(x + 1) or I(a /
/// b), is an expression. Random terms, cbind() and offset() are read as in lme4.
///
/// Throws an InputError that says where the text goes wrong.
[[nodiscard]] Formula parse_formula(std::string_view text,
                                    const std::vector<std::string>& columns = {});

/// Applies a variable's transform in place.
void apply_transform(const FormulaVariable& variable, arma::vec& values);

/// An analysis of variance takes a column of at most this many distinct whole numbers as a factor.
inline constexpr std::size_t factor_level_limit = 10;

/// Whether that rule makes these values a factor. NaN is ignored.
[[nodiscard]] bool looks_like_factor(const arma::vec& values);

}  // namespace numerus::stats
