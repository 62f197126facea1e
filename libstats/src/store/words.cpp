#include "numerus/store/words.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "numerus/tables/text.hpp"

namespace numerus {
namespace {

constexpr double smallest_p_shown = 1e-4;

bool looks_numeric(std::string_view cell) {
  return cell == "n/a" || cell == "inf" || cell == "-inf" ||
         cell.find_first_not_of("0123456789.,+-e%<>[] ") == std::string_view::npos;
}

}  // namespace

std::string fixed(double value, int decimals) {
  if (std::isnan(value)) return "n/a";
  std::string text = fmt::format("{:.{}f}", value, decimals);
  if (text[0] == '-' && text.find_first_not_of("-0.") == std::string::npos) text.erase(0, 1);
  return text;
}

std::string number(double value, int digits) {
  const double size = std::abs(value);
  if (size == 0 || !std::isfinite(size)) return fixed(value, 0);
  if (size < 1e-4 || size >= 1e12) return fmt::format("{:.{}e}", value, digits - 1);
  // The nudge counts 0.99996 as the 1.000 that it rounds to.
  const double rounded = size / (1 - 0.5 * std::pow(10.0, -digits));
  return fixed(value, std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(rounded)))));
}

std::string percent(double share, int decimals) {
  return fixed(100 * share, decimals) + (std::isnan(share) ? "" : "%");
}

std::string listed(const std::vector<std::string>& items) {
  return tables::list_some(items, items.size());
}

std::string p_value(double p) {
  if (p < smallest_p_shown) return "< " + fixed(smallest_p_shown, 4);
  // Rounding must not hide which side of 0.05 a p is on.
  int decimals = p < 0.01 ? 4 : 3;
  while (decimals < 6 && p != 0.05 && fixed(p, decimals) == fixed(0.05, decimals)) ++decimals;
  return fixed(p, decimals);
}

std::string p_clause(double p) { return (p < smallest_p_shown ? "p " : "p = ") + p_value(p); }

std::string duration_text(double seconds) {
  const long long whole = std::llround(std::ceil(seconds));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

std::size_t text_length(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : tables::valid_text(text, true)) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      safe += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      // XML has no way to write most control characters.
      safe += static_cast<unsigned char>(letter) < ' ' && letter != '\n' ? ' ' : letter;
    }
  }
  return safe;
}

bool TextTable::is_numeric(std::size_t column) const {
  return std::ranges::all_of(
      rows, [&](const auto& row) { return column >= row.size() || looks_numeric(row[column]); });
}

std::string TextTable::text() const {
  std::vector<std::size_t> widths;
  const auto measure = [&](const std::vector<std::string>& row) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t j = 0; j < row.size(); ++j) {
      widths[j] = std::max(widths[j], text_length(row[j]));
    }
  };
  measure(header);
  std::ranges::for_each(rows, measure);
  std::vector<bool> flush_right(widths.size());
  for (std::size_t j = 0; j < widths.size(); ++j) flush_right[j] = is_numeric(j);

  std::string text;
  const auto write = [&](const std::vector<std::string>& row) {
    std::string line;
    for (std::size_t j = 0; j < row.size(); ++j) {
      const std::string padding(widths[j] - text_length(row[j]), ' ');
      line += (flush_right[j] ? padding + row[j] : row[j] + padding) + "  ";
    }
    // A label's tab or newline would break the columns, and its escape code steer the terminal.
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
    text += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  };
  if (!header.empty()) write(header);
  std::ranges::for_each(rows, write);
  return tables::valid_text(text);
}

std::string joined(const std::vector<std::string>& items, const char* separator) {
  return fmt::format("{}", fmt::join(items, separator));
}

}  // namespace numerus
