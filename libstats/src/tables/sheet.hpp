#pragma once

// The cells of one file. Workbooks and arrays are turned into TSV text, so that every format meets
// the same rules for titles, headers and empty rows.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tables/buffer.hpp"
#include "tables/cells.hpp"

namespace numerus::tables {

/// The text of a cell is `cell_text` of what lies between its bound and the next, less one byte.
inline std::string_view cell_between(const char* text, const std::uint32_t* bounds) {
  return cell_text({text + bounds[0], bounds[1] - bounds[0] - 1});
}

/// Rows that one thread split.
struct Block {
  const char* text = nullptr;
  const std::uint32_t* bounds = nullptr;  ///< For each row, one per column and one for its end.
  std::size_t rows = 0;
};

/// Runs of spaces and tabs separate the cells.
inline constexpr char any_space = ' ';
/// Each line is one cell.
inline constexpr char no_separator = '\n';

struct Dialect {
  char separator = no_separator;
  std::size_t columns = 0;
  std::vector<DecimalMark> marks;
  std::vector<std::string> header;  ///< One per column, possibly empty; none without a header row.
  std::size_t body = 0;             ///< Where the first row of data starts.
  std::size_t title_lines = 0;      ///< Those above the header that were not blank or comments.
};

enum class Origin { text, workbook, array };

struct Sheet {
  std::string file;
  Origin origin = Origin::text;
  std::string note;  ///< Which sheet of a workbook was taken, if there was a choice.
  Dialect dialect;
  std::vector<Block> blocks;
  std::size_t rows = 0;
  std::shared_ptr<char> storage;
  std::string_view text;  ///< Within `storage`, and followed there by a line end.
  std::vector<Buffer<std::uint32_t>> bounds;

  /// Counted from 1: the line of a text file, or else the row.
  [[nodiscard]] std::size_t line(const char* position) const;
  [[nodiscard]] std::string place(const char* position) const;
};

/// Finds the separator, header and decimal mark from the first rows.
[[nodiscard]] Dialect find_dialect(const Sheet& sheet);

/// Reads any source that read_table() takes.
[[nodiscard]] std::unique_ptr<Sheet> read_sheet(const std::string& source_name,
                                                const std::string& sheet_name, unsigned threads);

/// Appends a cell as TSV text that reads back the same. `alone` is for a file with one column.
void append_cell(std::string& text, std::string_view cell, bool alone = false);

}  // namespace numerus::tables
