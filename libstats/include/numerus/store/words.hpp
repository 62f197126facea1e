#pragma once

// Wording for people. Files for programs hold every digit instead. NaN reads "n/a" throughout.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "numerus/tables/text.hpp"

namespace numerus {

/// With a set number of decimals, and never "-0.00".
[[nodiscard]] std::string fixed(double value, int decimals);
/// About `digits` significant digits, with an exponent only for extreme sizes: 0.2521, 9036.
[[nodiscard]] std::string number(double value, int digits = 4);
/// 0.5934 as "59.3%".
[[nodiscard]] std::string percent(double share, int decimals = 1);
/// "a, b and c".
[[nodiscard]] std::string listed(const std::vector<std::string>& items);
/// For a table cell: "0.284", "0.0004", "< 0.0001".
[[nodiscard]] std::string p_value(double p);
/// For a sentence: "p = 0.284", "p < 0.0001".
[[nodiscard]] std::string p_clause(double p);
/// "40 s", "3 min 20 s", "2 h 5 min".
[[nodiscard]] std::string duration_text(double seconds);
/// The number of characters in UTF-8 text.
[[nodiscard]] std::size_t text_length(std::string_view text);
/// Text made safe for HTML and SVG, between tags or in a quoted attribute.
[[nodiscard]] std::string escaped(std::string_view text);

/// Cells that are already worded, for stdout or a report.
struct TextTable {
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;

  /// Whether the column holds only numbers, which are set flush right.
  [[nodiscard]] bool is_numeric(std::size_t column) const;
  /// Aligned columns, with a newline after each row.
  [[nodiscard]] std::string text() const;
};

[[nodiscard]] std::string joined(const std::vector<std::string>& items, const char* separator);

}  // namespace numerus
