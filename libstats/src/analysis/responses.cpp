#include "numerus/analysis/columns.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "numerus/tables/text.hpp"

namespace numerus::analysis {
namespace {

std::optional<bool> response_word(std::string_view text) {
  constexpr std::array right = {"correct", "right", "yes", "true"};
  constexpr std::array wrong = {"incorrect", "wrong", "error", "no", "false"};
  const auto same = [&](const char* word) { return tables::equal_ignoring_case(text, word); };
  if (std::ranges::any_of(right, same)) return true;
  if (std::ranges::any_of(wrong, same)) return false;
  return std::nullopt;
}

}  // namespace

arma::vec read_responses(const tables::Table& table, std::size_t column) {
  const bool numeric = table.is_numeric(column);
  arma::vec correct = numeric ? table.numbers(column) : arma::vec(table.row_count());
  for (std::size_t row = 0; row < correct.n_elem; ++row) {
    double& value = correct[row];
    if (!numeric && (table.is_missing(row, column) || table.text(row, column) == "None")) {
      value = arma::datum::nan;
    } else if (!numeric) {
      const std::optional<bool> word = response_word(table.text(row, column));
      value = word ? *word : tables::parse_number(table.text(row, column)).value_or(-1);
    }
    if (value == 0 || value == 1 || std::isnan(value)) continue;
    throw table.error(
        row, column,
        fmt::format("'{}' does not say whether the answer was correct", table.text(row, column)),
        "Use 1 and 0, true and false, yes and no, or correct and incorrect. If it marks a trial "
        "with no answer, name it with [[missing_value]].");
  }
  return correct;
}

arma::vec read_choices(const tables::Table& table, std::size_t column) {
  if (table.is_numeric(column)) {
    arma::vec values = table.numbers(column);
    if (std::ranges::none_of(values,
                             [](double value) { return std::abs(value * (value - 1)) > 0; }))
      return values;
  }
  arma::vec codes(table.row_count());
  std::vector<std::string> levels = table.write_levels({column, codes.memptr()});
  const bool has_known_words =
      !table.has_order(column) && std::ranges::all_of(levels, [](auto& level) {
        return response_word(level) || level == "None" || level == "0" || level == "1";
      });
  if (has_known_words) {
    std::erase_if(levels, [](auto& level) { return !response_word(level).value_or(level == "1"); });
    if (!levels.empty())
      table.add_note(
          fmt::format("In {}, {} counts as 1.", table.name(column), tables::list_some(levels)));
    return read_responses(table, column);
  }
  if (levels.size() != 2) {
    throw InputError({.cause = fmt::format("'{}' must have two values, and has {}",
                                           table.name(column), tables::list_some(levels)),
                      .remedy = "Make such a column with [[derive]]. For a model of counts, "
                                "write cbind(successes, failures)."});
  }
  table.add_note(fmt::format("In {}, {} counts as 1 and {} as 0. [[order]] can swap them.",
                             table.name(column), levels[1], levels[0]));
  return codes;
}

}  // namespace numerus::analysis
