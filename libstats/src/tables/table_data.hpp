#pragma once

// A table is a view of sheets: stacking, filtering and joining copy no cell.

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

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
  std::size_t stride = 0;
  std::size_t first_row = 0;  ///< Among all rows of the layer.
};

/// The stacked files, or one joined table.
struct Layer {
  std::vector<std::shared_ptr<const Sheet>> sheets;
  std::vector<Part> parts;
  std::shared_ptr<const Buffer<RowAddress>> rows;
};

struct Column {
  std::size_t layer = 0;
  std::vector<std::uint32_t> positions;  ///< One per sheet of the layer.
};

/// The user's own codes for a missing value.
struct MissingCodes {
  explicit MissingCodes(const std::vector<std::string>& codes = {});

  [[nodiscard]] bool has_text(std::string_view text) const;
  [[nodiscard]] bool has_number(double value) const;

  std::vector<std::string> texts;
  std::vector<double> numbers;
  bool vouched = false;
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

struct TableData {
  std::vector<std::string> names;
  std::vector<Column> columns;
  std::vector<Layer> layers;
  std::vector<std::string> files;
  MissingCodes missing;
  std::shared_ptr<Notes> notes = std::make_shared<Notes>();
  unsigned threads = 0;

  [[nodiscard]] std::size_t rows() const { return layers[0].rows->size(); }

  /// Calls `task(begin, end)` for ranges that cover the rows, in parallel.
  void for_ranges(const std::function<void(std::size_t begin, std::size_t end)>& task) const;
};

/// Quick access to the cells of one column.
class ColumnView {
 public:
  ColumnView(const TableData& data, std::size_t column)
      : positions_(data.columns.at(column).positions.data()),
        layer_(&data.layers[data.columns[column].layer]),
        rows_(layer_->rows->data()) {}

  Cell operator[](std::size_t row) const {
    const RowAddress address = rows_[row];
    if (address.part == absent) return {};
    const Part& part = layer_->parts[address.part];

    const std::uint32_t position = positions_[part.sheet];
    if (position == absent) return {};
    const std::uint32_t* const bounds = part.block.bounds + address.row * part.stride + position;
    return {cell_between(part.block.text, bounds), part.marks[position]};
  }

 private:
  const std::uint32_t* positions_;
  const Layer* layer_;
  const RowAddress* rows_;
};

/// NaN if the cell is missing; nothing if it is no number.
inline std::optional<double> cell_number(const Cell& cell, const MissingCodes& missing) {
  const std::optional<double> value = parse_cell(cell.text, cell.mark);
  if (missing.texts.empty()) return value;
  return (value ? missing.has_number(*value) : missing.has_text(cell.text)) ? NAN : value;
}

[[nodiscard]] bool is_missing_cell(const Cell& cell, const MissingCodes& missing);

/// "a.csv", or "a.csv and 4 more", for errors about a whole table.
[[nodiscard]] std::string table_name(const Table& table);

/// The rows that meet a condition of TableOptions::where.
[[nodiscard]] Table filter_rows(const Table& table, const std::string& text);

/// `table` with the columns of `other`, matched on the column `id`.
[[nodiscard]] Table join_tables(const Table& table, const Table& other, const std::string& id);

}  // namespace numerus::tables
