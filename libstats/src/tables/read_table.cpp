#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <regex>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "numerus/core/threads.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/table.hpp"
#include "numerus/tables/text.hpp"
#include "tables/table_data.hpp"

namespace numerus::tables {
namespace {

/// Whether the last cell of a column is the sum or mean of those above it, as a spreadsheet rounds.
bool sums_up(const Sheet& sheet, std::size_t column) {
  double sum = 0;
  double count = 0;
  double last = NAN;
  for (const Block& block : sheet.blocks) {
    for (std::size_t row = 0; row < block.rows; ++row) {
      if (!std::isnan(last)) {
        sum += last;
        ++count;
      }
      last = parse_cell(block.cell(row, column), sheet.dialect.marks[column]).value_or(NAN);
    }
  }
  const auto near = [&](double value) { return std::abs(value - last) <= 0.005 * std::abs(last); };
  return count >= 2 && (near(sum) || near(sum / count));
}

/// The label of the last row, if that row totals the others.
std::optional<std::string_view> totals_label(const Sheet& sheet) {
  static constexpr std::array labels = {"total", "totals", "grand total", "sum", "mean", "average"};
  const std::size_t columns = sheet.dialect.columns;
  if (sheet.rows < 3 || sheet.origin == Origin::loan) return std::nullopt;
  const Block& block = sheet.blocks.back();
  for (std::size_t column = 0; column < columns; ++column) {
    const std::string_view label = block.cell(block.rows - 1, column);
    if (std::ranges::none_of(labels, [&](auto each) { return equal_ignoring_case(label, each); })) {
      continue;
    }
    for (const Block& above : sheet.blocks) {
      for (std::size_t row = 0; row + (&above == &block) < above.rows; ++row) {
        if (above.cell(row, column) == label) return std::nullopt;
      }
    }
    for (std::size_t other = 0; other < columns; ++other) {
      if (sums_up(sheet, other)) return label;
    }
    break;
  }
  return std::nullopt;
}

void tidy(Sheet& sheet, Notes& notes) {
  if (!sheet.note.empty()) notes.add(sheet.note);
  if (sheet.dialect.title_lines > 0) {
    notes.add(fmt::format("{}: skipped {} above the table.", sheet.file,
                          counted(sheet.dialect.title_lines, "line")));
  }
  if (sheet.dialect.description_rows > 0) {
    notes.add(fmt::format("{}: skipped {} of descriptions below the header.", sheet.file,
                          counted(sheet.dialect.description_rows, "row")));
  }
  if (const std::optional<std::string_view> label = totals_label(sheet)) {
    notes.add(fmt::format("{}: left out the last row, {}, which sums up the others.", sheet.file,
                          quote(*label)));
    --sheet.blocks.back().rows;
    --sheet.rows;
  }
  if (sheet.rows == 0) notes.add(sheet.file + " has no rows.");
}

/// The columns of the stack, by their names in lower case.
using ColumnIndex = std::multimap<std::string, std::size_t>;

/// The column that this sheet has not filled yet, preferring the same letter case.
std::optional<std::size_t> open_column(const TableData& data, const ColumnIndex& index,
                                       const std::string& name, std::size_t sheet) {
  std::optional<std::size_t> found;
  const auto [first, last] = index.equal_range(lower_case(name));
  for (auto entry = first; entry != last; ++entry) {
    if (data.columns[entry->second].positions[sheet] != absent) continue;
    if (data.names[entry->second] == name) return entry->second;
    if (!found) found = entry->second;
  }
  return found;
}

void add_columns(TableData& data) {
  const auto& sheets = data.layers[0].sheets;
  ColumnIndex index;
  for (std::size_t s = 0; s < sheets.size(); ++s) {
    const Dialect& dialect = sheets[s]->dialect;
    for (std::size_t position = 0; position < dialect.columns; ++position) {
      std::string name = dialect.header.empty() ? "" : dialect.header[position];
      if (name.empty()) name = std::to_string(position + 1);
      std::optional<std::size_t> column;
      if (s > 0) column = open_column(data, index, name, s);
      if (!column) {
        column = data.names.size();
        if (sheets.size() > 1) index.emplace(lower_case(name), *column);
        data.names.push_back(name);
        data.columns.push_back({.positions = std::vector(sheets.size(), absent)});
      }
      data.columns[*column].positions[s] = position;
    }
  }
}

void add_rows(Layer& layer) {
  for (std::size_t s = 0; s < layer.sheets.size(); ++s) {
    for (const Block& block : layer.sheets[s]->blocks) {
      layer.parts.push_back({block, layer.sheets[s]->dialect.marks.data(), s, layer.row_count});
      layer.row_count += block.rows;
    }
  }
}

void refuse_repeats(const std::vector<std::string>& sources) {
  std::map<std::filesystem::path, std::string> seen;
  for (const std::string& source : sources) {
    std::error_code error;
    const std::filesystem::path path = std::filesystem::weakly_canonical(source, error);
    if (!error && !seen.emplace(path, source).second) {
      throw InputError(
          {.file = source, .cause = "the file is given twice, so its rows would count twice"});
    }
  }
}

/// Two of the files, of which the second is named after the first, as "anna (1).csv" is.
std::optional<std::array<std::string, 2>> named_as_copy(const std::vector<std::string>& files) {
  std::map<std::string, std::string> by_stem;
  for (const std::string& file : files) by_stem.emplace(file.substr(0, file.rfind('.')), file);
  for (const std::string& file : files) {
    for (std::size_t end = 0; (end = file.find_first_of(" (_-.", end + 1)) != file.npos;) {
      const auto original = by_stem.find(file.substr(0, end));
      if (original != by_stem.end() && original->second != file) return {{original->second, file}};
    }
  }
  return std::nullopt;
}

/// A backup is caught by the same *.csv as its original. Equal files without IDs may be of two
/// people.
void refuse_copies(const TableData& data, bool has_ids) {
  constexpr std::size_t fewest_rows = 20;  // Short tables are often equal by chance.
  std::map<std::string_view, std::vector<std::string>> files_of_text;
  for (const auto& sheet : data.layers[0].sheets) {
    if (sheet->rows >= fewest_rows) files_of_text[sheet->text].push_back(sheet->file);
  }
  for (const auto& [text, files] : files_of_text) {
    if (files.size() == 1) continue;
    if (const auto pair = has_ids ? std::array{files[0], files[1]} : named_as_copy(files)) {
      throw InputError({.file = pair->back(),
                        .cause = fmt::format("it is the same as {}, so its rows would count twice",
                                             pair->front()),
                        .remedy = "Leave out the copy. If these are two recordings, add a column "
                                  "that tells them apart."});
    }
    data.notes->add(fmt::format("{} have the very same rows.", list_some(files)));
  }
}

/// BIDS has a table of sessions for each subject, whom only its name tells.
void add_subjects_of_files(TableData& data, std::size_t column) {
  arma::vec sheets(data.rows());
  std::vector<std::string> subjects;
  for (const std::string& file : data.files) {
    const std::string name = std::filesystem::path(file).filename();
    if (!bids_entity(name, "sub")) return;
    subjects.push_back("sub-" + *bids_entity(name, "sub"));
  }
  for (const Part& part : data.layers[0].parts)
    std::fill_n(sheets.begin() + part.first_row, part.block.rows, part.sheet);
  data.set_column(column, "participant_id", data.add_layer(std::move(sheets), std::move(subjects)));
}

Table stack_sheets(std::vector<std::unique_ptr<Sheet>> sheets,
                   const std::vector<std::string>& sources, const TableOptions& options) {
  auto data = std::make_shared<TableData>();
  data->missing = MissingCodes(options.missing_values);
  data->missing.real = options.real_values;
  data->threads = options.threads;
  data->id = options.id;
  Layer& layer = data->layers.emplace_back();
  for (std::size_t i = 0; i < sources.size(); ++i) {
    tidy(*sheets[i], *data->notes);
    layer.sheets.push_back(std::move(sheets[i]));
    data->files.push_back(source_file(sources[i]).string());
  }
  add_columns(*data);
  data->index_names();
  add_rows(layer);
  if (layer.sheets[0]->origin == Origin::loan) {
    const auto lent = find_loan(sources[0]);
    for (std::size_t column = 0; column < lent->columns.size(); ++column)
      layer.computed.push_back(std::make_shared<Computed>(lent, column, data->missing.numbers));
  }
  Table table(data);
  if (sources.size() > 1) {
    const bool has_ids = find_id_column(table, false).has_value();
    refuse_copies(*data, has_ids);
    if (!has_ids)
      add_subjects_of_files(*data, table.find("participant_id").value_or(table.column_count()));
  }
  if (table.row_count() == 0) {
    throw InputError({.file = table_name(table), .cause = "the table has a header but no rows"});
  }
  return table;
}

/// Its columns are used where they lie. Several lent tables are stacked as text.
std::unique_ptr<Sheet> lent_sheet(const std::string& name, const LentData& lent) {
  auto sheet = std::make_unique<Sheet>();
  sheet->file = name;
  sheet->origin = Origin::loan;
  sheet->dialect.columns = lent.columns.size();
  for (const LentColumn& column : lent.columns) sheet->dialect.header.push_back(column.name);
  sheet->blocks = {{.rows = sheet->rows = lent.rows}};
  return sheet;
}

Table stack(const std::vector<std::string>& sources, const TableOptions& options) {
  if (sources.empty()) throw InputError({.cause = "no table was given"});
  if (sources.size() > 1) refuse_repeats(sources);
  std::vector<std::unique_ptr<Sheet>> sheets(sources.size());
  if (const auto lent = find_loan(sources[0]);
      sources.size() == 1 && lent && !lent->columns.empty()) {
    sheets[0] = lent_sheet(sources[0], *lent);
    sheets[0]->takes_options = options.chosen_by_user;
  } else if (sources.size() == 1) {
    sheets[0] = read_sheet(sources[0], options);
  } else {
    TableOptions each = options;
    each.threads = 1;
    parallel_for(sources.size(), options.threads,
                 [&](std::size_t i, unsigned) { sheets[i] = read_sheet(sources[i], each); });
  }
  return stack_sheets(std::move(sheets), sources, options);
}

/// One pass over the text for all the columns that some expressions seem to name takes half as
/// long as a pass for each.
Table with_converted(const Table& table, const std::string& expressions) {
  const Table first_row = table.select_rows({0});
  auto data = std::make_shared<TableData>(table.data());
  data->converted = std::make_shared<std::multimap<std::size_t, arma::vec>>();
  std::vector<ColumnTarget> targets;
  static const std::regex operand(R"([A-Za-z_][\w.]*(?![\w.]| *[=!(]))");
  for (std::sregex_iterator each(expressions.begin(), expressions.end(), operand), end; each != end;
       ++each) {
    const auto named = data->by_name->find(each->str());
    if (named == data->by_name->end() || !first_row.is_numeric(named->second)) continue;
    arma::vec& values =
        data->converted->emplace(named->second, arma::vec(table.row_count(), arma::fill::none))
            ->second;
    targets.push_back({named->second, values.memptr()});
  }
  try {
    table.write_scores(targets);
  } catch (const InputError&) {
    return table;  // The expression that needs the column will say what is wrong.
  }
  return Table(std::move(data));
}

/// Checks each level against all rows, so that a filter may remove one.
std::pair<std::size_t, std::vector<std::string>> read_order(const Table& table,
                                                            std::string_view text) {
  const std::size_t sign = text.find('=');
  if (sign == text.npos)
    throw InputError({.cause = quote(text) + " is no order of levels",
                      .remedy = "Write 'COLUMN=FIRST,SECOND'."});
  const std::size_t column = table.column(trim(text.substr(0, sign)));
  const std::vector<std::string> levels = table.categories(column).levels;
  std::vector<std::string> keys;
  for (const auto part : std::views::split(text.substr(sign + 1), ',')) {
    const std::string_view name = trim({part.begin(), part.end()});
    const auto level = std::ranges::find_if(levels, [&](const std::string& each) {
      return level_key(each) == level_key(name) ||
             (parse_number(name) && parse_number(name) == parse_number(each));
    });
    if (level == levels.end()) {
      throw InputError(
          {.cause = fmt::format("{} has no level {}", quote(table.name(column)), quote(name)),
           .remedy = fmt::format("Its levels are {}.", list_some(levels, 20))});
    }
    keys.push_back(level_key(*level));
  }
  return {column, keys};
}

/// A code must not have gone into a derived column, in the rows that are left.
void refuse_suspect_sources(const Table& table) {
  for (const auto& [name, column] : table.data().suspects) {
    auto data = std::make_shared<TableData>(table.data());
    data->set_column(data->names.size(), name, column);
    static_cast<void>(Table(data).scores(table.column_count()));
  }
}

}  // namespace

Table read_tables(const std::vector<std::string>& sources, const TableOptions& options) {
  Table table = stack(sources, options);
  for (const std::string& source : options.join) {
    table = join_tables(table,
                        stack({source}, {.id = options.id,
                                         .missing_values = options.missing_values,
                                         .threads = options.threads,
                                         .encoding = options.encoding}),
                        options.id);
  }
  if (!options.derive.empty() && table.row_count() > range_size) {
    table = with_converted(table, fmt::format("{},{}", fmt::join(options.derive, ","),
                                              options.where.empty() ? "" : options.where[0]));
  }
  for (const std::string& definition : options.derive) {
    const std::size_t sign = definition.find('=');
    std::string_view name = trim(std::string_view(definition).substr(0, sign));
    if (name.size() > 2 && name.front() == '`' && name.back() == '`')
      name = name.substr(1, name.size() - 2);
    if (sign == std::string::npos || name.empty() ||
        std::string_view("<>!").find(name.back()) != name.npos) {
      throw InputError({.cause = quote(definition) + " does not name a column to derive",
                        .remedy = "Write 'NAME = EXPRESSION'."});
    }
    table = table.derive(std::string(name), std::string_view(definition).substr(sign + 1));
  }
  const auto orders = collect<std::pair<std::size_t, std::vector<std::string>>>(
      options.order, [&](const std::string& text) { return read_order(table, text); });
  for (const std::string& condition : options.where) table = table.where(condition);
  for (const auto& [column, levels] : orders) {
    auto data = std::make_shared<TableData>(table.data());
    data->columns[column].first_levels = levels;
    table = Table(std::move(data));
  }
  if (table.data().converted) table.data().converted->clear();
  refuse_suspect_sources(table);
  return table;
}

Table read_table(const std::string& source, const TableOptions& options) {
  return read_tables({source}, options);
}

Table table_from_text(const std::string& name, std::string text) {
  std::vector<std::unique_ptr<Sheet>> sheets;
  sheets.push_back(text_sheet(name, std::move(text)));
  return stack_sheets(std::move(sheets), {name}, {});
}

}  // namespace numerus::tables
