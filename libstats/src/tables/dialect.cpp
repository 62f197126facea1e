#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include <fmt/format.h>

#include "numerus/core/error.hpp"
#include "tables/rows.hpp"
#include "tables/sheet.hpp"

namespace numerus::tables {
namespace {

struct Row {
  const char* start = nullptr;
  const char* next = nullptr;
  std::vector<std::string_view> raw;
  std::vector<std::string_view> cells;
};
using Rows = std::span<const Row>;

std::optional<double> any_number(std::string_view cell) {
  const std::optional<double> value = parse_cell(cell, DecimalMark::point);
  return value ? value : parse_cell(cell, DecimalMark::comma);
}

bool is_word(std::string_view cell) { return !any_number(cell); }
bool is_number(std::string_view cell) { return !std::isnan(any_number(cell).value_or(NAN)); }
bool is_filled(std::string_view cell) { return !cell.empty(); }
bool is_digits(std::string_view cell) {
  return !cell.empty() && std::ranges::all_of(cell, is_digit);
}
bool has_words(const Row& row) { return std::ranges::any_of(row.cells, is_word); }
bool has_numbers(const Row& row) { return std::ranges::any_of(row.cells, is_number); }

/// The cells up to the last one that is not empty.
std::size_t extent(const Row& row) {
  return row.cells.rend() - std::find_if(row.cells.rbegin(), row.cells.rend(), is_filled);
}

Row split(const char* start, const char* end, char separator) {
  std::vector<const char*> bounds;
  Row row = {.start = start};
  row.next = split_row(start, end, separator, [&](const char* bound) { bounds.push_back(bound); });
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    row.raw.emplace_back(bounds[i - 1], bounds[i] - 1);
    row.cells.push_back(cell_text(row.raw.back()));
  }
  return row;
}

/// The first rows that are neither empty nor comments.
std::vector<Row> sample(std::string_view text, char separator) {
  const char* const end = text.data() + text.size();
  std::vector<Row> rows;
  for (const char* start = text.data(); start < end && rows.size() < 200;) {
    if (rows.size() >= 8 && start - rows[0].start > (16 << 10)) break;
    Row row = split(start, end, separator);
    if (row.next == nullptr) break;
    start = row.next;
    const bool comment = row.start[0] == '#' && row.start[1] == ' ';
    if (extent(row) > 0 && !comment) rows.push_back(std::move(row));
  }
  return rows;
}

struct Width {
  std::size_t cells = 0;
  std::size_t rows = 0;
};

/// The number of cells that most rows have; of two as common, the larger.
Width usual_width(Rows rows) {
  std::map<std::size_t, std::size_t> counts;
  for (const Row& row : rows) ++counts[row.cells.size()];
  Width usual;
  for (const auto& [cells, count] : counts) {
    if (count >= usual.rows) usual = {cells, count};
  }
  return usual;
}

/// Whether the commas are decimal marks, in a single column or between spaces.
bool commas_are_decimal(Rows words) {
  const auto has_comma = [](std::string_view cell) { return cell.find(',') != cell.npos; };
  for (const Row& row : words) {
    for (const std::string_view cell : row.cells) {
      if (has_comma(cell) && (cell.ends_with(',') || !parse_grouped(cell, ','))) return false;
    }
  }
  return !words.empty() &&
         (usual_width(words).cells > 1 || std::ranges::none_of(words[0].cells, has_comma));
}

char find_separator(std::string_view text) {
  char best = no_separator;
  Width best_width;
  // On a tie the earlier wins, since a comma may be a decimal mark and the others may not.
  for (const char separator : {'\t', ';', ',', '|'}) {
    if (text.substr(0, 64 << 10).find(separator) == text.npos) continue;
    const std::vector<Row> rows = sample(text, separator);
    const Width width = usual_width(rows);
    if (width.cells > 1 && width.rows > best_width.rows) {
      best = separator;
      best_width = width;
    }
  }
  const std::vector<Row> words = sample(text, any_space);
  const Width width = usual_width(words);
  if (best == ',' && commas_are_decimal(words)) best = no_separator;
  // Columns may be aligned with both tabs and spaces.
  if (best == '\t' && width.cells > best_width.cells &&
      (std::ranges::none_of(words, has_words) ||
       (width.rows == words.size() && width.rows > best_width.rows))) {
    return any_space;
  }
  if (best != no_separator) return best;
  return width.cells > 1 && 2 * width.rows >= words.size() ? any_space : no_separator;
}

/// Whether the row fills every column but that of the row names.
bool is_complete(const Row& row, std::size_t columns) {
  return row.cells.size() >= columns &&
         std::all_of(row.cells.begin() + 1, row.cells.begin() + columns, is_filled);
}

/// Whether the first of `rows` stands above the table.
bool is_title(Rows rows, std::size_t columns, char separator) {
  const Row& row = rows[0];
  if (rows.size() < 2 || !has_words(row)) return false;
  if (row.cells.size() + 1 < columns) return true;
  // Above a single column, only a gap tells a title from a header.
  if (columns == 1)
    return row.next != rows[1].start && has_words(rows[1]) && has_numbers(rows.back());
  if (separator == any_space && row.cells.size() > columns) return true;
  if (is_complete(row, columns)) return false;
  const std::size_t filled = std::ranges::count_if(row.cells, is_filled);
  if (filled == 1 && columns > 2) return true;
  // Otherwise it may be a header with gaps, unless a better one follows.
  const auto full =
      std::ranges::find_if(rows, [&](const Row& each) { return is_complete(each, columns); });
  return full != rows.end() && !has_numbers(*full) && std::any_of(full, rows.end(), has_numbers);
}

/// Whether a row of numbers holds labels, as of an atlas or from pandas: distinct whole numbers,
/// above columns of fractions.
bool is_numbered_header(Rows rows, std::size_t columns) {
  const Row& row = rows[0];
  const std::size_t first = row.cells[0].empty() ? 1 : 0;
  if (row.cells.size() < columns || columns == first) return false;
  const std::set<std::string_view> labels(row.cells.begin() + first, row.cells.begin() + columns);
  if (labels.size() < columns - first || !std::ranges::all_of(labels, is_digits)) return false;
  if (first == 1) return rows.size() > 1 && is_filled(rows[1].cells[0]);
  if (columns < 3 || rows.size() < 4) return false;

  std::size_t fractional = 0;
  for (std::size_t column = 0; column < columns; ++column) {
    std::set<double> values;
    for (const Row& below : rows.subspan(1)) {
      if (column < below.cells.size() && is_number(below.cells[column])) {
        values.insert(*any_number(below.cells[column]));
      }
    }
    const bool whole = std::ranges::all_of(values, [](double x) { return x == std::trunc(x); });
    if (whole && values.size() > 1) return false;
    fractional += !whole;
  }
  return 2 * fractional >= columns;
}

bool is_header(Rows rows, std::size_t columns) {
  const std::vector<std::string_view>& cells = rows[0].cells;
  const auto words = std::ranges::count_if(cells, is_word);
  if (words == 0) return is_numbered_header(rows, columns);
  // One word among fractions is a bad cell, and taking it for a header would lose a row.
  return is_word(cells[0]) ||
         std::ranges::all_of(
             cells, [](std::string_view cell) { return !is_number(cell) || is_digits(cell); }) ||
         words > std::ranges::count_if(cells, is_number);
}

/// Whether the first two rows have numbers, and have them in the same places.
bool starts_with_data(Rows rows) {
  return rows.size() > 1 && has_numbers(rows[0]) &&
         std::ranges::equal(rows[0].cells, rows[1].cells, {}, is_word, is_word);
}

/// The text with each run of digits as one, so that P01 and P12 are alike.
std::string shape_of(std::string_view cell) {
  std::string shape(cell);
  std::ranges::replace_if(shape, is_digit, '0');
  shape.erase(
      std::ranges::unique(shape, [](char a, char b) { return a == '0' && b == '0'; }).begin(),
      shape.end());
  return shape;
}

enum class RowKind { data, unclear, description };

/// A row with any cell like those below it is data. It describes the columns if several cells are
/// words above numbers or phrases above much shorter cells. Words above a few other words are
/// unclear.
RowKind kind_of_first(Rows rows) {
  if (rows.size() < 4) return RowKind::data;
  const Row& row = rows[0];
  std::set<std::string_view> misfits;
  std::size_t strangers = 0;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const std::string_view cell = row.cells[column];
    if (!is_word(cell) && !is_number(cell)) continue;
    const std::string shape = shape_of(cell);
    std::set<std::string_view> levels;
    std::size_t longest = 0, numbers = 0, words = 0;
    for (const Row& below : rows.subspan(1)) {
      const std::string_view other = column < below.cells.size() ? below.cells[column] : "";
      if (shape_of(other) == shape || (is_number(cell) && is_number(other))) return RowKind::data;
      levels.insert(other);
      longest = std::max(longest, other.size());
      numbers += is_number(other) ? 1 : 0;
      words += is_word(other) ? 1 : 0;
    }
    if (is_number(cell) && words == 0) return RowKind::data;
    if (numbers > 9 * words ||
        (cell.find(' ') != cell.npos && longest > 0 && cell.size() > 2 * longest)) {
      misfits.insert(cell);
    } else if (words >= 4 * levels.size()) {
      ++strangers;
    }
  }
  if (misfits.size() >= 2) return RowKind::description;
  return misfits.size() + strangers >= 2 ? RowKind::unclear : RowKind::data;
}

bool is_description(Rows rows) { return kind_of_first(rows) == RowKind::description; }

std::size_t distinct_cells(const Row& row) {
  return std::set(row.cells.begin(), row.cells.end()).size();
}

/// How many rows stand between the first of `rows` and the data. E-Prime's export starts with the
/// columns' types, and its names come last, so `rows` then moves on to them.
std::size_t count_descriptions(Rows& rows) {
  constexpr std::size_t most = 6;
  for (std::size_t last = std::min(most, rows.size() - 1); last > 0; --last) {
    // Qualtrics ends its header with a row of these.
    if (rows[last].cells[0].starts_with('{') &&
        rows[last].cells[0].find("ImportId") != std::string_view::npos)
      return last;
    if (!is_description(rows.subspan(last))) continue;
    const std::size_t columns = rows[0].cells.size();
    if (2 * distinct_cells(rows[0]) <= columns + 1 &&
        distinct_cells(rows[last]) >= extent(rows[last]) && !has_numbers(rows[0])) {
      rows = rows.subspan(last);
      return 0;
    }
    if (std::ranges::all_of(rows.subspan(1, last - 1), [&](const Row& above) {
          std::vector<Row> rest(rows.begin() + last, rows.end());
          rest[0] = above;
          return is_description(rest);
        }))
      return last;
  }
  return 0;
}

/// The forms of number that some cells have.
struct Forms {
  bool points = false;  ///< Such as 0.5, where the mark can only be a decimal one.
  bool commas = false;
  bool doubtful_points = false;  ///< Such as 1.234.
  bool doubtful_commas = false;

  void add(std::string_view cell) {
    const bool comma = cell.find(',') != cell.npos;
    if (!comma && (points || cell.find('.') == cell.npos)) return;
    const bool with_point = parse_grouped(cell, '.').has_value();
    const bool with_comma = parse_grouped(cell, ',').has_value();
    points |= with_point && !with_comma;
    commas |= with_comma && !with_point;
    (comma ? doubtful_commas : doubtful_points) |= with_point && with_comma;
  }
};

/// A column goes by its own cells, and else by the whole file.
DecimalMark mark_of(const Forms& own, const Forms& all, char separator) {
  if (own.points && own.commas) return DecimalMark::doubtful;
  if (own.points || own.commas) return own.points ? DecimalMark::point : DecimalMark::comma;
  if (own.doubtful_points)
    return all.commas || own.doubtful_commas ? DecimalMark::doubtful : DecimalMark::point;
  if (all.points && all.commas) return DecimalMark::doubtful;
  if (all.commas) return DecimalMark::comma;
  if (separator != ';') return all.points ? DecimalMark::point : DecimalMark::unknown;
  // Spreadsheets use semicolons where the comma is the decimal mark.
  if (all.points) return own.doubtful_commas ? DecimalMark::doubtful : DecimalMark::point;
  return all.doubtful_commas ? DecimalMark::comma : DecimalMark::doubtful;
}

std::vector<DecimalMark> find_marks(Rows rows, std::size_t columns, char separator) {
  Forms all;
  std::vector<Forms> own(columns);
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < std::min(columns, row.cells.size()); ++i) {
      all.add(row.cells[i]);
      own[i].add(row.cells[i]);
    }
  }
  std::vector<DecimalMark> marks(columns);
  std::ranges::transform(own, marks.begin(),
                         [&](const Forms& each) { return mark_of(each, all, separator); });
  return marks;
}

std::vector<std::string> names_of(const Row& row) {
  std::vector<std::string> names;
  for (const std::string_view raw : row.raw) {
    std::string name(raw);
    undouble_quotes(name.data(), name.data() + name.size());
    names.emplace_back(trim(cell_text(name)));
  }
  return names;
}

/// The names in a comment, as NumPy ("# a b") and AFNI ("#1 #2") write them.
std::vector<std::string> commented_names(std::string_view comment, char separator) {
  const std::string line = std::string(trim(comment.substr(1))) + "\n\n";
  std::vector<std::string> names = names_of(split(line.data(), &line.back(), separator));
  for (std::string& name : names) {
    if (name.starts_with('#')) name.erase(0, 1);
  }
  return names;
}

/// Takes blank lines, comments and Excel's "sep=" line off `text`. Returns the last comment.
std::string_view skip_preamble(std::string_view& text) {
  std::string_view comment;
  while (!text.empty()) {
    const char* start = text.data();
    const std::string_view whole = text.substr(0, next_line(start) - start);
    const std::string_view line = trim(whole);
    if (line.starts_with('#') && !line.starts_with("#N/A")) {
      comment = line;
    } else if (!line.empty() && !line.starts_with("sep=")) {
      break;
    }
    text.remove_prefix(whole.size());
  }
  return comment;
}

/// Sets the header and the number of columns. `rows` are those of the data.
void fit_header(Dialect& dialect, Rows rows) {
  // A separator at the end of each row leaves a column with no name and no values.
  std::size_t used = dialect.header.size();
  while (used > 0 && dialect.header[used - 1].empty()) --used;
  for (const Row& row : rows) used = std::max(used, std::min(extent(row), dialect.columns));
  dialect.columns = used;
  if (dialect.header.empty()) return;
  // R's write.table leaves out the name of its column of row names.
  if (dialect.header.size() + 1 == used) dialect.header.emplace(dialect.header.begin());
  dialect.header.resize(used);
}

}  // namespace

Dialect find_dialect(const Sheet& sheet, const std::vector<std::size_t>& header_rows) {
  std::string_view text = sheet.text;
  const bool told = !header_rows.empty() && sheet.origin != Origin::array;
  for (std::size_t line = 1; told && line < header_rows[0] && !text.empty(); ++line)
    text.remove_prefix(
        std::min<std::size_t>(text.size(), next_line(&text.front()) - &text.front()));
  const std::string_view comment = skip_preamble(text);
  Dialect dialect = {.separator = sheet.origin == Origin::text ? find_separator(text) : '\t'};
  const std::vector<Row> sampled = sample(text, dialect.separator);
  if (sampled.empty()) {
    const bool open_quote =
        split(text.data(), text.data() + text.size(), dialect.separator).next == nullptr;
    throw InputError({.file = sheet.file,
                      .cause = open_quote ? "a quote in the first row is never closed"
                                          : "the file holds no data"});
  }
  Rows rows = sampled;
  dialect.columns = usual_width(rows).cells;
  if (dialect.separator != any_space) {
    std::size_t widest = 0;
    for (const Row& row : rows) widest = std::max(widest, extent(row));
    dialect.columns = std::min(dialect.columns, widest);
  }
  for (; !told && is_title(rows, dialect.columns, dialect.separator); rows = rows.subspan(1)) {
    ++dialect.title_lines;
  }
  if (dialect.title_lines > 0 && has_words(rows[0]) && starts_with_data(rows)) {
    throw InputError(
        {.file = sheet.file,
         .place = sheet.place(sampled[dialect.title_lines - 1].start),
         .cause = fmt::format("the header does not name the {} of the rows below it",
                              counted(dialect.columns, "column")),
         .remedy = "Give each column one name, with the separator that the rows use."});
  }

  const char* body = dialect.title_lines > 0 ? rows[0].start : text.data();
  std::vector<std::string> commented;
  if (!comment.empty()) commented = commented_names(comment, dialect.separator);
  const bool header = told || sheet.origin == Origin::array || is_header(rows, dialect.columns);
  if (commented.size() == dialect.columns && (!header || starts_with_data(rows))) {
    dialect.header = commented;
  } else if (header) {
    Rows found = rows;
    const std::size_t below = sheet.origin == Origin::array ? 0 : count_descriptions(found);
    if (!told) {
      dialect.title_lines += rows.size() - found.size();
      rows = found;
    }
    dialect.description_rows = rows.size() == found.size() ? below : 0;
    while (told && dialect.description_rows + 1 < rows.size() &&
           sheet.line(rows[dialect.description_rows + 1].start) <= header_rows.back())
      ++dialect.description_rows;
    if (!told && sheet.takes_options && sheet.origin != Origin::array && below == 0 &&
        kind_of_first(rows.subspan(1)) == RowKind::unclear) {
      throw InputError(
          {.file = sheet.file,
           .place = sheet.place(rows[1].start),
           .cause = "no cell of this row is like those below it, so it may describe the columns",
           .remedy = fmt::format(
               "Pass [[header_row {0},{1}]] if it does, or [[header_row {0}]] if it is data.",
               sheet.line(rows[0].start), sheet.line(rows[1].start))});
    }
    dialect.header = names_of(rows[0]);
    dialect.names_at = rows[0].start - sheet.text.data();
    body = rows[dialect.description_rows].next;
    rows = rows.subspan(dialect.description_rows + 1);
  }
  fit_header(dialect, rows);
  dialect.body = std::min<std::size_t>(body - sheet.text.data(), sheet.text.size());
  dialect.marks = find_marks(rows, dialect.columns, dialect.separator);
  return dialect;
}

}  // namespace numerus::tables
