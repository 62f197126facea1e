#pragma once

// The cells of one file. Workbooks and arrays are turned into TSV text, so that every format meets
// the same rules for titles, headers and empty rows.

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "numerus/tables/table.hpp"
#include "tables/buffer.hpp"
#include "tables/cells.hpp"

namespace numerus::tables {

/// The line ends that follow the text of a sheet. They stop every scan.
inline constexpr std::size_t text_padding = 128;

/// Rows that one thread split. A row's record holds where it starts in `text`, then where each cell
/// starts in the row, and one past the end of the last. Those bounds take a byte each unless rows
/// are long, since touching fresh memory takes longer than splitting.
struct Block {
  static constexpr std::size_t start_size = sizeof(std::uint32_t);

  const char* text = nullptr;
  char* records = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  bool long_rows = false;

  [[nodiscard]] std::size_t bound_size() const { return long_rows ? sizeof(std::uint32_t) : 1; }
  [[nodiscard]] std::size_t record_size() const {
    return start_size + (columns + 1) * bound_size();
  }
  [[nodiscard]] char* record(std::size_t row) const { return records + row * record_size(); }

  [[nodiscard]] const char* start(std::size_t row) const { return text + word(record(row)); }

  [[nodiscard]] RawCell raw(std::size_t row, std::size_t column, DecimalMark mark = {}) const {
    const char* const bounds = record(row) + start_size + column * bound_size();
    const auto bound = [&](std::size_t k) -> std::uint32_t {
      return long_rows ? word(bounds + k * bound_size()) : static_cast<unsigned char>(bounds[k]);
    };
    return {start(row) + bound(0), bound(1) - bound(0) - 1, mark};
  }
  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const {
    return raw(row, column).text();
  }

  static std::uint32_t word(const char* bytes) {
    std::uint32_t value = 0;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }
};

/// Runs of spaces and tabs separate the cells.
inline constexpr char any_space = ' ';
/// Each line is one cell.
inline constexpr char no_separator = '\n';

struct Dialect {
  char separator = no_separator;
  std::size_t columns = 0;
  std::vector<DecimalMark> marks;
  std::vector<std::string> header;   ///< One per column, possibly empty; none without a header row.
  std::size_t names_at = 0;          ///< Where the header starts.
  std::size_t body = 0;              ///< Where the first row of data starts.
  std::size_t title_lines = 0;       ///< Those above the header that were not blank or comments.
  std::size_t description_rows = 0;  ///< Those below it that hold no data.
};

/// A lent table has no text: its layer has its columns.
enum class Origin { text, workbook, array, loan };

struct Sheet {
  std::string file;
  Origin origin = Origin::text;
  bool takes_options = false;  ///< Whether an error may advise one of TableOptions.
  std::string note;            ///< Which sheet of a workbook was taken, if there was a choice.
  Dialect dialect;
  std::vector<Block> blocks;
  std::size_t rows = 0;
  std::shared_ptr<char> storage;
  std::string_view text;  ///< Within `storage`, and followed there by `text_padding`.
  std::vector<Buffer<char>> records;

  /// Counted from 1: the line of a text file, or else the row.
  [[nodiscard]] std::size_t line(const char* position) const;
  [[nodiscard]] std::string place(const char* position) const;
};

/// Finds the separator, header and decimal mark from the first rows.
[[nodiscard]] Dialect find_dialect(const Sheet& sheet, const std::vector<std::size_t>& header_rows);

/// Reads any source that read_table() takes.
[[nodiscard]] std::unique_ptr<Sheet> read_sheet(const std::string& source_name,
                                                const TableOptions& options);

[[nodiscard]] std::unique_ptr<Sheet> text_sheet(const std::string& name, std::string text);

/// Appends a cell as TSV text that reads back the same. `alone` is for a file with one column.
void append_cell(std::string& text, std::string_view cell, bool alone = false);

}  // namespace numerus::tables
