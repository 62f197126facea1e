#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "numerus/tables/table.hpp"
#include "numerus/tables/text.hpp"
#include "tables/table_data.hpp"

namespace numerus::tables {
namespace {

/// Numbers distinct texts in the order met. A flat table, since a million IDs must be quick.
class Numbering {
 public:
  explicit Numbering(std::size_t expected) : slots_(std::bit_ceil(2 * expected + 2)) {
    texts_.reserve(expected);
  }

  /// Equals the count before the call if the text is new.
  std::uint32_t number(std::string_view text) {
    const auto hash = static_cast<std::uint32_t>(XXH3_64bits(text.data(), text.size()));
    const std::size_t mask = slots_.size() - 1;
    std::size_t index = hash & mask;
    for (; slots_[index].number != absent; index = (index + 1) & mask) {
      const Slot& slot = slots_[index];
      if (slot.hash == hash && texts_[slot.number] == text) return slot.number;
    }
    slots_[index] = {hash, static_cast<std::uint32_t>(texts_.size())};
    texts_.push_back(text);
    if (2 * texts_.size() > slots_.size()) grow();
    return texts_.size() - 1;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = absent;
  };

  void grow() {
    std::vector<Slot> larger(4 * slots_.size());
    const std::size_t mask = larger.size() - 1;
    for (const Slot& slot : slots_) {
      if (slot.number == absent) continue;
      std::size_t index = slot.hash & mask;
      while (larger[index].number != absent) index = (index + 1) & mask;
      larger[index] = slot;
    }
    slots_ = std::move(larger);
  }

  std::vector<Slot> slots_;
  std::vector<std::string_view> texts_;
};

/// A spelling, as one range of rows first has it.
struct Spelling {
  std::size_t row;
  Cell cell;
};

struct Level {
  std::string_view text;
  double value;  ///< NaN for a word.
};

/// A number without zeros at the end of its fraction, since pandas writes 1 as 1.0 in a column with
/// gaps. 1.10 stays apart from 1.1: both may be IDs.
std::string_view without_zero_fraction(std::string_view text) {
  const std::size_t mark = text.find_last_not_of('0');
  const bool zeros = mark != text.npos && mark > 0 && mark + 1 < text.size() &&
                     (text[mark] == '.' || text[mark] == ',');
  if (!zeros) return text;
  const std::string_view whole = text.substr(0, mark);
  return whole.find_first_not_of("-0123456789") == whole.npos ? whole : text;
}

bool comes_before(const Level& a, const Level& b) {
  if (std::isnan(a.value) != std::isnan(b.value)) return std::isnan(b.value);
  if (!std::isnan(a.value) && a.value != b.value) return a.value < b.value;
  return natural_less(a.text, b.text);
}

/// Gives each spelling its level.
class LevelFinder {
 public:
  LevelFinder(const Table& table, std::size_t column, std::size_t spellings, std::size_t bytes)
      : table_(table), column_(column), numbering_(spellings) {
    levels.reserve(spellings);
    keys_.reserve(bytes);  // The numbering keeps views of it.
  }

  std::uint32_t level_of(const Spelling& spelling) {
    const Cell& cell = spelling.cell;
    if (is_missing_cell(cell, table_.data().missing)) return Categories::missing;
    const std::string_view text = without_zero_fraction(trim(cell.text));
    const std::size_t start = keys_.size();
    keys_ += lower_case(text);
    const std::uint32_t number = numbering_.number(std::string_view(keys_).substr(start));
    if (number == levels.size()) {
      double value = NAN;
      const char mark = cell.mark == DecimalMark::comma ? ',' : '.';
      levels.push_back({text, parse_plain(text, mark, value) ? value : NAN});
    } else if (levels[number].text != text) {
      merge(levels[number].text, text, spelling.row);
    }
    return number;
  }

  std::vector<Level> levels;

 private:
  void merge(std::string_view known, std::string_view other, std::size_t row) {
    if (other.size() <= 2) {
      throw table_.error(
          row, column_,
          fmt::format("{} and {} differ only in letter case", quote(known), quote(other)),
          "Spell them alike if they are the same, and rename one if not.");
    }
    if (++merged_ > 3) return;
    table_.data().notes->add(fmt::format("In column {}, {} was read as {}.",
                                         quote(table_.name(column_)), quote(other), quote(known)));
  }

  const Table& table_;
  std::size_t column_;

  std::string keys_;
  Numbering numbering_;
  std::size_t merged_ = 0;
};

}  // namespace

Categories Table::categories(std::size_t column) const {
  const ColumnView cells(*data_, column);
  Categories result;
  result.codes.resize(row_count());

  // Each range numbers its own spellings, and those few are then given their levels.
  std::vector<std::vector<Spelling>> ranges(row_count() / range_size + 1);
  data_->for_ranges([&](std::size_t begin, std::size_t end) {
    std::vector<Spelling>& spellings = ranges[begin / range_size];
    Numbering numbering(16);
    for (std::size_t row = begin; row < end; ++row) {
      const Cell cell = cells[row];
      result.codes[row] = numbering.number(cell.text);
      if (result.codes[row] == spellings.size()) spellings.push_back({row, cell});
    }
  });

  std::size_t count = 0;
  std::size_t bytes = 0;
  for (const auto& spellings : ranges) {
    count += spellings.size();
    for (const Spelling& spelling : spellings) bytes += spelling.cell.text.size();
  }
  LevelFinder finder(*this, column, count, bytes);
  std::vector<std::vector<std::uint32_t>> levels_of(ranges.size());
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    for (const Spelling& spelling : ranges[i]) levels_of[i].push_back(finder.level_of(spelling));
  }

  std::vector<std::uint32_t> order(finder.levels.size());
  std::iota(order.begin(), order.end(), 0);
  const auto level = [&](std::uint32_t i) -> const Level& { return finder.levels[i]; };
  if (!std::ranges::is_sorted(order, comes_before, level))
    std::ranges::sort(order, comes_before, level);
  std::vector<std::uint32_t> rank(order.size());
  result.levels.reserve(order.size());
  for (const std::uint32_t i : order) {
    rank[i] = result.levels.size();
    result.levels.emplace_back(finder.levels[i].text);
  }
  data_->for_ranges([&](std::size_t begin, std::size_t end) {
    const std::vector<std::uint32_t>& level_of = levels_of[begin / range_size];
    for (std::size_t row = begin; row < end; ++row) {
      const std::uint32_t found = level_of[result.codes[row]];
      result.codes[row] = found == Categories::missing ? found : rank[found];
    }
  });
  return result;
}

}  // namespace numerus::tables
