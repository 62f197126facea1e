#pragma once

// What the text of one cell means.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fast_float/fast_float.h>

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

/// Up to 15 characters such as -12.5. The digits and the power of ten are both exact as doubles, so
/// one division rounds correctly. The sign takes no branch, since it cannot be predicted.
inline bool parse_short(std::string_view text, char mark, double& value) {
  static constexpr std::array powers = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                        1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  if (text.empty() || text.size() >= powers.size() || !is_digit(text.back())) return false;
  const bool negative = text[0] == '-';
  const char* next = text.data() + negative;
  const char* const end = text.data() + text.size();
  std::int64_t digits = 0;
  const auto read_digits = [&] {
    for (; next < end && is_digit(*next); ++next) digits = 10 * digits + (*next - '0');
  };
  read_digits();
  next += next < end && *next == mark;
  const double power = powers[end - next];
  read_digits();
  if (next != end) return false;
  value = static_cast<double>(digits) / power * (1 - 2 * static_cast<int>(negative));
  return true;
}

/// The form that nearly every number has.
inline bool parse_plain(std::string_view text, char mark, double& value) {
  if (parse_short(text, mark, value)) return true;
  const char* start = text.data();
  const char* end = start + text.size();
  const fast_float::parse_options options(fast_float::general, mark);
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

/// The text in single quotes, shortened and on one line, for a message.
[[nodiscard]] std::string quote(std::string_view text);

/// Why parse_cell() refused the text.
[[nodiscard]] std::string not_a_number(std::string_view text);

/// "1 row" or "3 rows".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

}  // namespace numerus::tables
