#include "numerus/analysis/table_input.hpp"

#include <algorithm>
#include <unordered_set>

#include <fmt/format.h>

#include "numerus/tables/files.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::analysis {

Option declare_files(OptionSet& set, TableSource& source) {
  return set.file(
      "TABLE", source.files,
      "CSV, TSV, text, xlsx, npy or MAT files, stacked by column name; - is standard input");
}

Option declare_reading(OptionSet& set, tables::TableOptions& options) {
  set.heading("Tables");
  const Option id = set.column("id", options.id, "The column of subject IDs");
  set.option("where", options.where, "Keep only rows that meet this, such as 'age >= 18'",
             "CONDITION")
      .repeated();
  set.option("derive", options.derive, "Add a column, such as 'ratio = max(n1, n2) / min(n1, n2)'",
             "'NAME = EXPRESSION'")
      .repeated();
  set.file("join", options.join, "Add the columns of a table with one row per ID").repeated();
  set.option("order", options.order,
             "Put these levels first. The first is the reference, as in group=control",
             "'COLUMN=A,B'")
      .repeated();
  set.option("sheet", options.sheet, "The sheet of a workbook, by name or number", "NAME");
  set.option("missing_value", options.missing_values,
             "A code that means missing, such as -9999; none vouches for values like it", "CODE")
      .repeated();
  set.option("real_value", options.real_values, "A value that only looks like such a code", "VALUE")
      .repeated();
  set.option("header_row", options.header_rows,
             "The line of the column names, and any that describe them, such as 4 or 1,2", "N")
      .commas();
  set.option("encoding", options.encoding, "Of text that is not UTF-8, such as windows-1252",
             "NAME");
  set.heading("Options");
  return id;
}

const tables::Table& TableInput::table() {
  if (!has_table()) throw UsageError("Name a table to read, or - for standard input.");
  if (!table_) table_ = tables::read_tables(source_.files, source_.table);
  return *table_;
}

std::optional<std::size_t> TableInput::id_column() {
  return source_.names_id() ? table().column(source_.table.id) : tables::find_id_column(table());
}

std::vector<std::size_t> TableInput::label_columns() {
  std::vector<std::size_t> columns;
  if (table().has_row_names()) columns.push_back(0);
  // Row names that were read and saved again come back as a column.
  for (const std::string name : {"X", "Unnamed: 0"}) {
    for (std::size_t k = 1;
         table().has_row_names() && k < std::min<std::size_t>(3, table().column_count()); ++k) {
      if (table().names()[k] == name && table().text(0, k) == table().text(0, 0))
        columns.push_back(k);
    }
  }
  if (const auto id = id_column(); id && table().column_count() > 1) columns.push_back(*id);
  return columns;
}

void TableSource::protect_from(const std::filesystem::path& output) const {
  for (const auto* sources : {&files, &table.join}) {
    for (const std::string& source : *sources) {
      std::error_code absent;
      if (std::filesystem::equivalent(tables::source_file(source), output, absent)) {
        throw UsageError(fmt::format("{} is an input. Choose another name.", output.string()));
      }
    }
  }
}

void TableInput::check_one_row_each(Result& result, const std::string& remedy) {
  const std::optional<std::size_t> id = id_column();
  if (!id) return;
  // A very long table is only sampled after its first rows.
  const std::size_t step = table().row_count() / 20'000 + 1;
  std::unordered_set<std::string_view> seen;
  for (std::size_t row = 0; row < table().row_count(); row += row < 20'000 ? 1 : step) {
    if (table().is_missing(row, *id) || seen.insert(table().text(row, *id)).second) continue;
    const std::string text =
        fmt::format("{} '{}' has several rows, and each counts as a separate subject. {}",
                    table().name(*id), table().text(row, *id), remedy);
    if (source_.names_id() && source_.table.join.empty()) throw UsageError(text);
    result.notes.push_back(text);
    return;
  }
}

void TableInput::add_notes(Result& result) const {
  for (std::string& note : result.notes) note = spelled(note);
  if (!table_) return;
  const std::vector<std::string> read = table_->notes();
  result.notes.insert(result.notes.begin(), read.begin(), read.end());
}

InputError TableInput::with_file(Problem problem) const {
  if (problem.file.empty() && problem.place.empty() && !source_.files.empty())
    problem.file = tables::list_some(source_.files, 1);
  return InputError(std::move(problem));
}

}  // namespace numerus::analysis
