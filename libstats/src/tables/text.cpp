#include "numerus/tables/text.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "tables/cells.hpp"

namespace numerus {

std::string grouped(std::size_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

std::string counted(std::size_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return fmt::format("{} {}", grouped(count), plural.empty() ? std::string(noun) + "s" : plural);
}

}  // namespace numerus

namespace numerus::tables {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// Takes the leading digits off `text` and returns them without their leading zeros.
std::string_view take_digits(std::string_view& text) {
  std::size_t end = 0;
  while (end < text.size() && is_digit(text[end])) ++end;
  std::string_view digits = text.substr(0, end);
  text.remove_prefix(end);
  while (digits.starts_with('0')) digits.remove_prefix(1);
  return digits;
}

/// Insertions, deletions, replacements and swaps of neighbors.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(last);
    last.swap(row);
  }
  return last.back();
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  if (!parse_plain(text, '.', value)) return std::nullopt;
  return value;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), lower);
  return lowered;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

bool natural_less(std::string_view a, std::string_view b) {
  // IDs share long prefixes, which can be skipped up to the digits in which they differ.
  std::size_t shared = std::ranges::mismatch(a, b).in1 - a.begin();
  while (shared > 0 && is_digit(a[shared - 1])) --shared;
  std::string_view x = a.substr(shared);
  std::string_view y = b.substr(shared);
  while (!x.empty() && !y.empty()) {
    if (is_digit(x[0]) && is_digit(y[0])) {
      const std::string_view m = take_digits(x);
      const std::string_view n = take_digits(y);
      if (m != n) return m.size() != n.size() ? m.size() < n.size() : m < n;
      continue;
    }
    const auto c = static_cast<unsigned char>(lower(x[0]));
    const auto d = static_cast<unsigned char>(lower(y[0]));
    if (c != d) return c < d;
    x.remove_prefix(1);
    y.remove_prefix(1);
  }
  return x.empty() && y.empty() ? a < b : x.empty();
}

std::optional<std::string> nearest_name(std::string_view name,
                                        const std::vector<std::string>& names) {
  constexpr std::size_t longest = 100;  // The distance takes quadratic time.
  const std::string wanted = lower_case(name.substr(0, longest));
  std::optional<std::string> nearest;
  std::size_t least = SIZE_MAX;
  for (const std::string& candidate : names) {
    const std::string known = lower_case(std::string_view(candidate).substr(0, longest));
    const std::size_t distance = edit_distance(wanted, known);
    const bool close = 3 * distance <= std::max(wanted.size(), known.size()) ||
                       (wanted.size() >= 3 && known.find(wanted) != std::string::npos);
    if (close && distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string list_some(const std::vector<std::string>& items, std::size_t limit) {
  std::string list;
  for (std::size_t i = 0; i < std::min(items.size(), limit); ++i) {
    if (i > 0) list += i + 1 == items.size() ? " and " : ", ";
    list += items[i];
  }
  if (items.size() > limit) list += " and " + std::to_string(items.size() - limit) + " more";
  return list;
}

}  // namespace numerus::tables
