#pragma once

// What the text of one cell means.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fast_float/fast_float.h>

#include "numerus/tables/text.hpp"

namespace numerus::tables {

/// What the first rows show about the numbers of a column. It decides what 1,234 and 1.234 mean:
/// `unknown` refuses the first, and `doubtful` both.
enum class DecimalMark : char { unknown, doubtful, point, comma };

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_space(char c) { return static_cast<unsigned char>(c) <= ' '; }

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Whether a spreadsheet would run the text, leading apostrophes aside.
[[nodiscard]] bool is_formula(std::string_view text);

/// The cell as its writer meant it: no outer spaces or quotes, and no guard against formulas.
inline std::string_view cell_text(std::string_view raw) {
  std::string_view text = trim(raw);
  if (text.size() >= 2 && text.front() == '"' && text.back() == '"') {
    text = text.substr(1, text.size() - 2);
  }
  if (text.starts_with('\'') && is_formula(text)) text.remove_prefix(1);
  return text;
}

/// A cell as it stands in the text of a sheet, with any quotes and outer spaces.
struct RawCell {
  const char* start;
  std::uint32_t size;
  DecimalMark mark;

  [[nodiscard]] std::string_view text() const { return cell_text({start, size}); }
};

/// The form that nearly every number has.
inline bool parse_plain(std::string_view text, char mark, double& value) {
  const char* start = text.data();
  const char* end = start + text.size();
  const fast_float::parse_options options(fast_float::chars_format::general, mark);
  const auto [stop, error] = fast_float::from_chars_advanced(start, end, value, options);
  return error == std::errc() && stop == end;
}

/// Reads a number whose decimal mark is `mark`, with or without thousands separators.
[[nodiscard]] std::optional<double> parse_grouped(std::string_view text, char mark);

/// Any other form: grouped, with a typographic sign, TRUE or FALSE. NaN for a missing cell.
[[nodiscard]] std::optional<double> parse_unusual(std::string_view text, DecimalMark mark);

/// NaN for a missing cell; nothing for a word or an ambiguous number.
inline std::optional<double> parse_cell(std::string_view text, DecimalMark mark) {
  double value = 0;
  const char character = mark == DecimalMark::comma ? ',' : '.';
  if (mark != DecimalMark::doubtful && parse_plain(text, character, value)) return value;
  return parse_unusual(text, mark);
}

/// Whether the text is one of the spellings that always mean missing.
[[nodiscard]] bool is_missing_text(std::string_view text);

/// Whether R or pandas give this name, or none, to a column of row names.
[[nodiscard]] bool heads_row_names(std::string_view name);

[[nodiscard]] bool is_utf8(std::string_view text);
[[nodiscard]] std::string encoding_remedy(bool takes_options);

enum class Case { keep, fold };

/// What all spellings of one name or level share: Unicode's NFKC form, without a final period.
[[nodiscard]] std::string level_key(std::string_view text, Case letters = Case::fold);
/// Whether level_key() would give `key`. It is quicker.
[[nodiscard]] bool has_level_key(std::string_view text, std::string_view key, Case letters);
/// Letter case tells apart levels of one or two letters, such as the genotypes Aa and aa.
[[nodiscard]] Case case_rule(std::string_view level);

/// The text in single quotes, shortened and on one line, for a message.
[[nodiscard]] std::string quote(std::string_view text);

/// Why parse_cell() refused the text.
[[nodiscard]] std::string not_a_number(std::string_view text);

}  // namespace numerus::tables
