#include "tables/cells.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <memory>

#include <fmt/format.h>
#include <utf8proc.h>

#include "numerus/tables/text.hpp"

namespace numerus::tables {
namespace {

using namespace std::string_view_literals;

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::size_t leading_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

bool remove_group_separator(std::string_view& text, char mark) {
  const std::array separators = {mark == '.' ? ","sv : "."sv, "\u00a0"sv, "\u202f"sv, "'"sv};
  return std::ranges::any_of(separators, [&](auto each) { return remove_prefix(text, each); });
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

std::string_view without_period(std::string_view text) {
  text = trim(text);
  return text.size() > 1 && text.back() == '.' ? text.substr(0, text.size() - 1) : text;
}

}  // namespace

bool is_formula(std::string_view text) {
  while (text.starts_with('\'')) text.remove_prefix(1);
  return !text.empty() && "=+-@\t\r"sv.find(text[0]) != std::string_view::npos;
}

std::optional<double> parse_grouped(std::string_view text, char mark) {
  text = trim(text);
  const bool negative = remove_prefix(text, "-") || remove_prefix(text, "\u2212");
  if (!negative) remove_prefix(text, "+");
  if (text.starts_with('-')) return std::nullopt;

  std::string plain(text.substr(0, leading_digits(text)));
  text.remove_prefix(plain.size());
  if (!plain.empty() && plain.size() <= 3 && plain[0] != '0') {
    while (remove_group_separator(text, mark)) {
      if (leading_digits(text) != 3) return std::nullopt;
      plain += text.substr(0, 3);
      text.remove_prefix(3);
    }
  }
  plain += text;
  double value = 0;
  if (!parse_plain(plain, mark, value)) return std::nullopt;
  return negative ? -value : value;
}

std::optional<double> parse_unusual(std::string_view text, DecimalMark mark) {
  text = trim(text);
  // Among numbers, None and Na can mean nothing else.
  if (is_missing_text(text) || equal_ignoring_case(text, "none") || text == "Na") return NAN;
  if (equal_ignoring_case(text, "true")) return 1;
  if (equal_ignoring_case(text, "false")) return 0;

  const std::optional<double> with_point = parse_grouped(text, '.');
  if (mark == DecimalMark::point) return with_point;
  const std::optional<double> with_comma = parse_grouped(text, ',');
  if (!with_comma) return with_point;
  if (!with_point || mark == DecimalMark::comma || with_point == with_comma) return with_comma;
  return std::nullopt;
}

bool is_missing_text(std::string_view text) {
  // Not None or Na, which are levels of real factors.
  static constexpr std::array codes = {""sv,     "."sv,   "n/a"sv,  "#n/a"sv,
                                       "<na>"sv, "nan"sv, "null"sv, "#null!"sv};
  if (text.size() > 6) return false;
  return text == "NA" || text == "na" ||
         std::ranges::any_of(codes, [&](auto code) { return equal_ignoring_case(text, code); });
}

bool heads_row_names(std::string_view name) {
  return name.empty() || name == "Unnamed: 0" || name == "...1";
}

bool is_utf8(std::string_view text) { return is_ascii(text) || valid_text(text, false) == text; }

std::string valid_text(std::string_view text, bool for_markup) {
  std::string valid;
  while (!text.empty()) {
    utf8proc_int32_t point = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       text.size(), &point);
    valid += size < 0 || (for_markup && (point == 0xfffe || point == 0xffff))
                 ? "\ufffd"sv
                 : text.substr(0, size);
    text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
  }
  return valid;
}

std::string encoding_remedy(bool takes_options) {
  return takes_options
             ? "Name its encoding, as in [[encoding windows-1252]] or [[encoding utf-16]], "
               "or save it in UTF-8."
             : "Save it in UTF-8.";
}

std::string level_key(std::string_view text, Case letters) {
  text = without_period(text);
  if (!is_ascii(text)) {
    const int options = UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE |
                        (letters == Case::fold ? UTF8PROC_CASEFOLD : 0);
    utf8proc_uint8_t* mapped = nullptr;
    const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                   text.size(), &mapped, static_cast<utf8proc_option_t>(options));
    const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(mapped, std::free);
    if (size >= 0)
      return std::string(
          trim({reinterpret_cast<const char*>(mapped), static_cast<std::size_t>(size)}));
  }
  return letters == Case::fold ? lower_case(text) : std::string(text);
}

bool has_level_key(std::string_view text, std::string_view key, Case letters) {
  if (!is_ascii(text)) return level_key(text, letters) == key;
  text = without_period(text);
  return letters == Case::fold ? equal_ignoring_case(text, key) : text == key;
}

Case case_rule(std::string_view level) {
  const auto starts_letter = [](unsigned char c) { return (c & 0xc0) != 0x80; };
  return std::ranges::count_if(level_key(level), starts_letter) > 2 ? Case::fold : Case::keep;
}

std::string quote(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80) --length;
  std::string shown = valid_text(text.substr(0, length));
  std::ranges::replace_if(shown, is_space, ' ');
  return "'" + shown + (length < text.size() ? "...'" : "'");
}

std::string not_a_number(std::string_view text) {
  const std::optional<double> with_point = parse_grouped(text, '.');
  const std::optional<double> with_comma = parse_grouped(text, ',');
  if (with_point && with_comma) {
    return fmt::format("{} could be {} or {}", quote(text), *with_point, *with_comma);
  }
  if (with_comma) return quote(text) + " has a decimal comma, but other cells have decimal points";
  return quote(text) + " is not a number";
}

}  // namespace numerus::tables
