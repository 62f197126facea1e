#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "numerus/core/lists.hpp"

namespace numerus {

/// "19,701".
[[nodiscard]] std::string grouped(std::size_t count);
/// "1 subject", "1,040 subjects". The plural is the noun with an s unless given.
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun,
                                  std::string_view plural = "");

}  // namespace numerus

namespace numerus::tables {

/// The number that all of `text` spells, with a decimal point, in any locale. Inf and NaN count.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

/// With a replacement character for each byte that is not UTF-8, and `for_markup` for each
/// character that XML forbids beyond ASCII.
[[nodiscard]] std::string valid_text(std::string_view text, bool for_markup = false);

/// With A to Z lowered.
[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] bool equal_ignoring_case(std::string_view a, std::string_view b);

/// Orders runs of digits by value, so sub-2 comes before sub-10.
[[nodiscard]] bool natural_less(std::string_view a, std::string_view b);

/// The one of `names` that `name` most likely misspells, if any is close.
[[nodiscard]] std::optional<std::string> nearest_name(std::string_view name,
                                                      const std::vector<std::string>& names);

/// "a, b, c and 4 more", for messages.
[[nodiscard]] std::string list_some(const std::vector<std::string>& items, std::size_t limit = 5);

}  // namespace numerus::tables
