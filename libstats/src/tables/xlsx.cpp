// Picks the sheet of a workbook that holds the table, and writes it as TSV text.

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "numerus/core/error.hpp"
#include "numerus/tables/text.hpp"
#include "tables/sheet.hpp"
#include "tables/source.hpp"
#include "tables/workbook.hpp"

namespace numerus::tables {
namespace {

constexpr std::size_t max_cells = 100'000'000;

/// Whether some column has two numbers, which a sheet of notes lacks.
bool holds_data(const std::vector<FilledCell>& cells) {
  std::set<std::size_t> columns;
  return std::ranges::any_of(cells, [&](const FilledCell& cell) {
    return parse_number(cell.text) && !columns.insert(cell.address.column).second;
  });
}

[[noreturn]] void ask_for_sheet(const Source& source, const Workbook& workbook,
                                const std::string& cause) {
  auto names = collect<std::string>(
      workbook.sheets, [&](const Workbook::Entry& sheet) { return quote(sheet.name); });
  throw InputError(
      {.file = source.name,
       .cause = cause,
       .remedy = fmt::format("Pick one of {}, with [[sheet NAME]] or as file.xlsx:NAME.",
                             list_some(names, 20))});
}

std::vector<FilledCell> named_sheet(const Source& source, const std::string& wanted) {
  const Workbook workbook = open_workbook(source);
  for (const Workbook::Entry& sheet : workbook.sheets) {
    if (equal_ignoring_case(sheet.name, wanted)) return workbook.cells(sheet);
  }
  for (std::size_t i = 0; i < workbook.sheets.size(); ++i) {
    if (wanted == std::to_string(i + 1)) return workbook.cells(workbook.sheets[i]);
  }
  ask_for_sheet(source, workbook, "there is no sheet " + quote(wanted));
}

std::vector<FilledCell> only_sheet(const Source& source, std::string& note) {
  const Workbook workbook = open_workbook(source);
  std::vector<FilledCell> chosen;
  std::string name;
  std::size_t filled = 0;
  std::size_t with_data = 0;
  for (const Workbook::Entry& sheet : workbook.sheets) {
    std::vector<FilledCell> cells =
        sheet.hidden ? std::vector<FilledCell>() : workbook.cells(sheet);
    if (cells.empty()) continue;
    const bool data = holds_data(cells);
    with_data += data;
    if (++filled > 1 && !data) continue;
    chosen = std::move(cells);
    name = sheet.name;
  }
  if (filled <= 1) return chosen;
  if (with_data != 1) ask_for_sheet(source, workbook, "several sheets could be the table");
  note = fmt::format("{}: read the sheet {}, the only one with a column of numbers.", source.name,
                     quote(name));
  return chosen;
}

}  // namespace

std::string xlsx_text(const Source& source, const std::string& sheet, std::string& note) {
  std::vector<FilledCell> cells =
      sheet.empty() ? only_sheet(source, note) : named_sheet(source, sheet);
  if (cells.empty()) throw InputError({.file = source.name, .cause = "the sheet is empty"});
  const auto column_of = [](const FilledCell& cell) { return cell.address.column; };
  const std::size_t left = std::ranges::min_element(cells, {}, column_of)->address.column;
  const std::size_t right = std::ranges::max_element(cells, {}, column_of)->address.column;
  if ((right - left + 1) * cells.back().address.row > max_cells) {
    throw InputError({.file = source.name,
                      .cause = "the sheet spans more than the limit of 100 million cells",
                      .remedy = "Delete any stray cells far from the table."});
  }

  std::string text;
  Address at = {1, left};
  for (FilledCell& cell : cells) {
    if (cell.address.row > at.row) {
      text.append(right - at.column, '\t').append(cell.address.row - at.row, '\n');
      at.column = left;
    }
    text.append(cell.address.column - at.column, '\t');
    at = cell.address;
    // Lines must stay in step with rows, which messages name.
    std::ranges::replace_if(cell.text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    append_cell(text, trim(cell.text));
  }
  return text.append(right - at.column, '\t');
}

}  // namespace numerus::tables
