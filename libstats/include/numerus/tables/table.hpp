#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <armadillo>

#include "numerus/core/error.hpp"

namespace numerus::tables {

/// A column as groups, such as conditions or subject IDs.
struct Categories {
  static constexpr std::uint32_t missing = UINT32_MAX;
  /// In natural order: numbers by value, and sub-2 before sub-10. 007 keeps its zeros.
  std::vector<std::string> levels;
  std::vector<std::uint32_t> codes;  ///< One per row: an index into `levels`, or `missing`.
};

/// A column, and room for a value from each of its rows.
struct ColumnTarget {
  std::size_t column;
  double* values;
};

struct TableData;

/// Named columns of cells, from read_table(). Cells stay text until a column is asked for, so keep
/// what numbers() and categories() return. Copies share their cells. Rows and columns count from 0.
class Table {
 public:
  explicit Table(std::shared_ptr<const TableData> data);

  [[nodiscard]] std::size_t row_count() const;
  [[nodiscard]] std::size_t column_count() const;
  /// A column with no name is called by its position, from "1".
  [[nodiscard]] const std::vector<std::string>& names() const;
  [[nodiscard]] const std::string& name(std::size_t column) const;
  /// Whether the first column holds the row names that R and pandas write.
  [[nodiscard]] bool has_row_names() const;

  /// The column of this name, or else the one that differs only in case, spaces or underscores.
  ///
  /// Throws InputError if several fit.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  /// As find(), but throws an InputError that suggests the nearest name, or names a stacked file
  /// that lacks the column. An empty name picks the only column of a table that has one.
  [[nodiscard]] std::size_t column(std::string_view name) const;

  /// The cell without its quotes and outer spaces. The view lasts as long as the table.
  [[nodiscard]] std::string_view text(std::size_t row, std::size_t column) const;
  [[nodiscard]] bool is_missing(std::size_t row, std::size_t column) const;

  /// Whether every cell is a number or missing.
  [[nodiscard]] bool is_numeric(std::size_t column) const;
  /// Whether TableOptions::order names the column, which makes it a factor.
  [[nodiscard]] bool has_order(std::size_t column) const;
  /// NaN where missing. TRUE and FALSE are 1 and 0.
  ///
  /// Throws an InputError that quotes the first cell that is not a finite number.
  [[nodiscard]] arma::vec numbers(std::size_t column) const;
  /// As numbers(), for anything measured on people: also throws if a code such as -9999, or any
  /// repeated value, lies far outside all others, unless the missing values include "none".
  [[nodiscard]] arma::vec scores(std::size_t column) const;
  /// As scores(), for several columns in one pass over the text.
  void write_scores(const std::vector<ColumnTarget>& targets) const;
  /// Male and male are one level, as are 1 and 1.0, and two Unicode spellings of one word. Throws
  /// InputError for short levels that differ only in case, since Aa and aa may be different things.
  [[nodiscard]] Categories categories(std::size_t column) const;
  /// As categories(), but throws as scores() does for a code among the levels, unless they are IDs.
  [[nodiscard]] Categories groups(std::size_t column) const;
  /// As groups(), with the codes as a model takes them: NaN where missing. Returns the levels.
  [[nodiscard]] std::vector<std::string> write_levels(const ColumnTarget& target) const;

  /// The rows that meet a condition, such as `age >= 18 and site in (A, B)`.
  /// docs/reference/expressions.md has the language. Throws InputError if none does.
  [[nodiscard]] Table where(std::string_view condition) const;
  /// The table with a column that an expression computes, in place of any of that name.
  [[nodiscard]] Table derive(const std::string& name, std::string_view expression) const;
  /// The columns that a derived one was computed from.
  [[nodiscard]] const std::vector<std::size_t>& sources(std::size_t column) const;
  /// These rows, in this order.
  [[nodiscard]] Table select_rows(const std::vector<std::size_t>& rows) const;

  /// Where a row stood among all rows that were read, before any was filtered or selected.
  [[nodiscard]] std::size_t original_row(std::size_t row) const;
  [[nodiscard]] std::size_t original_row_count() const;
  /// The levels of a column of the files among all rows that were read, filtered or not.
  [[nodiscard]] std::vector<std::string> original_levels(std::size_t column) const;

  /// The file that a row came from, and its line there, counted from 1. Finding the line reads the
  /// file's text up to it, so it is meant for messages.
  [[nodiscard]] const std::string& file(std::size_t row) const;
  [[nodiscard]] std::size_t line(std::size_t row) const;
  /// An error that names the file, line and column of a cell.
  [[nodiscard]] InputError error(std::size_t row, std::size_t column, std::string cause,
                                 std::string remedy = {}) const;

  /// Every file that was read, joined ones included; "-" for standard input.
  [[nodiscard]] const std::vector<std::string>& files() const;
  /// Adds a note that names each stacked file all of whose rows are `left_out`.
  void note_lost_files(const std::vector<bool>& left_out) const;
  void add_note(std::string note) const;
  /// Sentences for the user on what was skipped or assumed. Ask after converting the columns.
  [[nodiscard]] std::vector<std::string> notes() const;

  [[nodiscard]] const TableData& data() const { return *data_; }

 private:
  std::shared_ptr<const TableData> data_;
};

struct TableOptions {
  /// The sheet of a workbook, by name or position from 1. Needed when several hold numbers.
  std::string sheet;
  /// Conditions that a row must all meet, tested after joining and deriving. See Table::where().
  std::vector<std::string> where;
  /// Tables with one row per ID, whose columns are added to the rows with that ID.
  std::vector<std::string> join;
  /// The column that `join` matches on. BIDS calls it participant_id.
  std::string id = "participant_id";
  /// Codes that mean missing, besides empty, n/a, NA, NaN and null. "none" adds no code, and
  /// vouches for values such as 999.
  std::vector<std::string> missing_values;
  /// Zero uses every core.
  unsigned threads = 0;
  /// Columns to compute after joining, each as 'NAME = EXPRESSION'.
  std::vector<std::string> derive;
  /// The line of the names, from 1, and any later ones that describe the columns. Empty finds them.
  std::vector<std::size_t> header_rows;
  /// Of text files, as iconv names it. Empty is UTF-8.
  std::string encoding;
  /// False where the user cannot set these options, so that no error advises one.
  bool chosen_by_user = true;
  /// Values that look like codes for a missing one, and are real.
  std::vector<std::string> real_values;
  /// Each as 'COLUMN=A,B'. The column is then a factor, and the levels that are named come first.
  std::vector<std::string> order;
};

/// Reads CSV, TSV or whitespace text (gzipped or not), xlsx, npy or `file.mat[:variable[.field]]`.
/// "-" is standard input. Several sources are stacked by column name.
///
/// Throws InputError if a file cannot be read, is ambiguous, or no row is left.
[[nodiscard]] Table read_tables(const std::vector<std::string>& sources,
                                const TableOptions& options = {});
[[nodiscard]] Table read_table(const std::string& source, const TableOptions& options = {});

/// From delimited text that is in memory. Messages call it `name`.
[[nodiscard]] Table table_from_text(const std::string& name, std::string text);

}  // namespace numerus::tables
