#pragma once

// A table is a view of sheets: stacking, filtering and joining copy no cell.

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "numerus/tables/loan.hpp"
#include "numerus/tables/table.hpp"
#include "tables/sheet.hpp"

namespace numerus::tables {

/// No such column in a file, or no such row in a joined table.
inline constexpr std::uint32_t absent = UINT32_MAX;

/// The rows that one task converts.
inline constexpr std::size_t range_size = 1 << 15;

struct RowAddress {
  std::uint32_t part;
  std::uint32_t row;
};

struct Part {
  Block block;
  const DecimalMark* marks = nullptr;
  std::size_t sheet = 0;
  std::size_t first_row = 0;  ///< Among all rows of the layer.
};

/// What arithmetic gives outside its domain. Unlike other NaN it is no missing value, so using it
/// is an error.
inline const double undefined_result = std::nan("1");

/// The values of a derived or lent column. Their text is written only if it is asked for.
class Computed {
 public:
  Computed(arma::vec numbers, std::vector<std::string> words);
  /// `codes` become missing values.
  Computed(std::shared_ptr<const LentData> lent, std::size_t column, std::vector<double> codes)
      : lent_(std::move(lent)), column_(column), codes_(std::move(codes)), rows_(lent_->rows) {}

  [[nodiscard]] const LentValues& values() const;
  [[nodiscard]] const Part& cells() const;
  [[nodiscard]] bool is_lent() const { return lent_ != nullptr; }

 private:
  std::shared_ptr<const LentData> lent_;
  std::size_t column_ = 0;
  std::vector<double> codes_;
  std::size_t rows_;
  mutable std::mutex mutex_;
  mutable std::atomic<bool> loaded_ = false;
  mutable arma::vec owned_;
  mutable LentValues values_;
  mutable std::once_flag written_;
  mutable std::string text_;
  mutable std::vector<std::uint32_t> records_;
  mutable Part part_;
};

/// The stacked files, one joined table, or one derived column.
struct Layer {
  std::vector<std::shared_ptr<const Sheet>> sheets;
  std::vector<Part> parts;
  std::size_t row_count = 0;
  std::shared_ptr<const Buffer<RowAddress>> selected;     ///< Null for all rows, in their order.
  std::vector<std::shared_ptr<const Computed>> computed;  ///< By position, in place of any text.

  void select(std::shared_ptr<const Buffer<RowAddress>> rows) {
    row_count = rows->size();
    selected = std::move(rows);
  }

  [[nodiscard]] RowAddress address(std::size_t row) const {
    if (selected) return (*selected)[row];
    const auto part = std::ranges::upper_bound(parts, row, {}, &Part::first_row) - 1;
    return {static_cast<std::uint32_t>(part - parts.begin()),
            static_cast<std::uint32_t>(row - part->first_row)};
  }
};

struct Column {
  std::size_t layer = 0;
  std::vector<std::uint32_t> positions;   ///< One per sheet of the layer.
  std::vector<std::size_t> sources;       ///< The columns that it was derived from.
  std::vector<std::string> first_levels;  ///< See TableOptions::order. As level_key() has them.
};

/// The user's own codes for a missing value.
struct MissingCodes {
  explicit MissingCodes(const std::vector<std::string>& codes = {});

  [[nodiscard]] bool has_text(std::string_view text) const;
  [[nodiscard]] bool has_number(double value) const;

  std::vector<std::string> texts;
  std::vector<double> numbers;
  bool vouched = false;           ///< For every value that looks like a code.
  std::vector<std::string> real;  ///< For these alone.
};

/// Shared by a table and all that are selected from it.
class Notes {
 public:
  void add(std::string note);
  [[nodiscard]] std::vector<std::string> all() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> notes_;
};

struct Cell {
  std::string_view text;
  DecimalMark mark = DecimalMark::unknown;
};

using RangeTask = std::function<void(std::size_t begin, std::size_t end)>;

struct TableData {
  std::vector<std::string> names;
  /// The columns of each name. Searching `names` for each would be quadratic in a table of edges.
  std::shared_ptr<const std::unordered_multimap<std::string, std::size_t>> by_name;
  std::vector<Column> columns;
  std::vector<Layer> layers;
  std::vector<std::string> files;
  MissingCodes missing;
  std::string id;  ///< As in TableOptions.
  /// Columns that others were derived from, and that may hold a code for a missing value.
  std::vector<std::pair<std::string, Column>> suspects;
  /// Columns that read_tables() has converted for its expressions, once for each mention.
  std::shared_ptr<std::multimap<std::size_t, arma::vec>> converted;
  std::shared_ptr<Notes> notes = std::make_shared<Notes>();
  unsigned threads = 0;

  [[nodiscard]] std::size_t rows() const { return layers[0].row_count; }
  [[nodiscard]] Column add_layer(arma::vec numbers, std::vector<std::string> words);
  /// Replaces a column, or adds one after the last.
  void set_column(std::size_t position, const std::string& name, Column column);
  /// Call once `names` is whole.
  void index_names();

  /// Calls `task(begin, end)` for ranges that cover the rows, in parallel.
  void for_ranges(const RangeTask& task) const { for_ranges(rows(), task); }
  void for_ranges(std::size_t count, const RangeTask& task) const;
};

/// Quick access to the cells of one column.
class ColumnView {
 public:
  /// `numbers_only` promises to ask for no text if has_numbers(), and `values_only` for none if
  /// there are any values().
  enum Need { text, numbers_only, values_only };
  ColumnView(const TableData& data, std::size_t column, Need need = text)
      : positions_(data.columns.at(column).positions.data()),
        layer_(&data.layers[data.columns[column].layer]),
        parts_(layer_->parts.data()) {
    if (layer_->computed.empty()) return;
    static constexpr std::uint32_t only_position = 0;
    computed_ = layer_->computed[*std::exchange(positions_, &only_position)].get();
    values_ = &computed_->values();
    if (need == text || (need == numbers_only && !has_numbers())) parts_ = &computed_->cells();
  }

  /// Null for a column of a file.
  [[nodiscard]] const LentValues* values() const { return values_; }
  [[nodiscard]] bool has_numbers() const { return values_ != nullptr && values_->words.empty(); }
  [[nodiscard]] bool is_factor() const { return values_ != nullptr && values_->is_factor; }
  [[nodiscard]] bool has_derived_numbers() const { return has_numbers() && !computed_->is_lent(); }
  [[nodiscard]] double number(std::size_t row) const {
    if (!layer_->selected) return values_->numbers[row];
    const RowAddress address = (*layer_->selected)[row];
    return address.part == absent ? NAN : values_->numbers[address.row];
  }

  void copy_numbers(std::size_t first, std::span<double> numbers) const {
    if (!layer_->selected) std::copy_n(values_->numbers + first, numbers.size(), numbers.data());
    for (std::size_t k = 0; layer_->selected && k < numbers.size(); ++k)
      numbers[k] = number(first + k);
  }

  Cell operator[](std::size_t row) const {
    const RawCell cell = raw(layer_->address(row));
    return {cell.text(), cell.mark};
  }

  /// Calls `visit(row, raw_cell)` for each row of a range.
  template <typename Visit>
  void for_each(std::size_t begin, std::size_t end, const Visit& visit) const {
    for (std::size_t row = begin; row < end;) {
      const RowAddress address = layer_->address(row);
      if (layer_->selected || position_in(address) == absent) {
        visit(row++, raw(address));
        continue;
      }
      const Part part = parts_[address.part];
      const std::uint32_t position = positions_[part.sheet];
      const DecimalMark mark = part.marks[position];
      for (const std::size_t stop = std::min(end, part.first_row + part.block.rows); row < stop;
           ++row) {
        visit(row, part.block.raw(row - part.first_row, position, mark));
      }
    }
  }

 private:
  [[nodiscard]] std::uint32_t position_in(RowAddress address) const {
    return address.part == absent ? absent : positions_[parts_[address.part].sheet];
  }

  [[nodiscard]] RawCell raw(RowAddress address) const {
    static constexpr std::array<char, text_padding> nothing{};
    const std::uint32_t position = position_in(address);
    if (position == absent) return {nothing.data(), 0, DecimalMark::unknown};
    const Part& part = parts_[address.part];
    return part.block.raw(address.row, position, part.marks[position]);
  }

  const std::uint32_t* positions_;
  const Layer* layer_;
  const Part* parts_;
  const Computed* computed_ = nullptr;
  const LentValues* values_ = nullptr;
};

[[nodiscard]] bool is_missing_cell(const Cell& cell, const MissingCodes& missing);

/// "a.csv", or "a.csv and 4 more", for errors about a whole table.
[[nodiscard]] std::string table_name(const Table& table);

/// Throws InputError if a value looks like a code for a missing one.
void refuse_stray_code(const Table& table, const ColumnTarget& target);
/// The same for a level, given the position of each row's.
void refuse_coded_level(const Table& table, const ColumnTarget& target,
                        const std::vector<std::string>& levels);

/// Throws InputError unless the text, which a user will see, is UTF-8.
void require_utf8(const Table& table, std::string_view text);

/// `table` with the columns of `other`, matched on the column `id`, and on a column of sessions if
/// both have it.
[[nodiscard]] Table join_tables(const Table& table, const Table& other, const std::string& id);

}  // namespace numerus::tables
