#include "numerus/tables/table.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "numerus/core/spelling.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/tables/text.hpp"
#include "tables/table_data.hpp"

namespace numerus::tables {
namespace {

/// "Participant ID" and participant_id give the same.
std::string letters_and_digits(std::string_view name) {
  std::string key = level_key(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '_'; });
  return key;
}

template <typename Fits>
std::vector<std::size_t> columns_that(const std::vector<std::string>& names, const Fits& fits) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (fits(names[i])) found.push_back(i);
  }
  return found;
}

struct RowStart {
  const Sheet* sheet;
  const char* position;  ///< Null in a lent table.
  std::size_t row;

  [[nodiscard]] std::size_t line() const {
    return position == nullptr ? row + 1 : sheet->line(position);
  }
  [[nodiscard]] std::string place() const {
    return position == nullptr ? fmt::format("row {}", line()) : sheet->place(position);
  }
};

RowStart row_start(const TableData& data, std::size_t row, std::size_t layer_index = 0) {
  if (row >= data.rows()) throw std::out_of_range("no such row");
  const Layer& own = data.layers[layer_index];
  const Layer& layer =
      !own.sheets.empty() && own.address(row).part != absent ? own : data.layers[0];
  const RowAddress address = layer.address(row);
  const Part& part = layer.parts[address.part];
  const Sheet* const sheet = layer.sheets[part.sheet].get();
  return {sheet, sheet->origin == Origin::loan ? nullptr : part.block.start(address.row),
          address.row};
}

/// Points to the line that has a name, if the header was taken from another.
std::string header_remedy(const TableData& data, std::string_view name) {
  const Sheet& sheet = *data.layers[0].sheets[0];
  const std::size_t at = name.size() < 2 ? name.npos : sheet.text.substr(0, 64 << 10).find(name);
  const char* position = sheet.text.data() + (at == name.npos ? 0 : at);
  if (at == name.npos || !sheet.takes_options || sheet.line(position) == 1 ||
      sheet.line(position) > 100)
    return "";
  // A name stands once, and a value of a column many times.
  if (sheet.text.substr(at + 1, 64 << 10).find(name) != name.npos) return "";
  return fmt::format(" If the names are on {}, pass [[header_row {}]].", sheet.place(position),
                     sheet.line(position));
}

Cell cell_at(const TableData& data, std::size_t row, std::size_t column) {
  if (row >= data.rows()) throw std::out_of_range("no such row");
  return ColumnView(data, column)[row];
}

}  // namespace

MissingCodes::MissingCodes(const std::vector<std::string>& codes) {
  for (const std::string& code : codes) {
    if (code == "none") {
      vouched = true;
      continue;
    }
    texts.emplace_back(trim(code));
    if (const std::optional<double> value = parse_number(code)) numbers.push_back(*value);
  }
}

bool MissingCodes::has_text(std::string_view text) const {
  return std::ranges::any_of(texts, [&](auto& code) { return equal_ignoring_case(code, text); });
}

bool MissingCodes::has_number(double value) const {
  return std::ranges::find(numbers, value) != numbers.end();
}

bool is_missing_cell(const Cell& cell, const MissingCodes& missing) {
  if (is_missing_text(trim(cell.text)) || missing.has_text(cell.text)) return true;
  if (missing.numbers.empty()) return false;
  const std::optional<double> value = parse_cell(cell.text, cell.mark);
  return value && missing.has_number(*value);
}

void Notes::add(std::string note) {
  note = spelled(note);
  const std::scoped_lock lock(mutex_);
  if (std::ranges::find(notes_, note) == notes_.end()) notes_.push_back(std::move(note));
}

std::vector<std::string> Notes::all() const {
  const std::scoped_lock lock(mutex_);
  return notes_;
}

void TableData::index_names() {
  auto index = std::make_shared<std::unordered_multimap<std::string, std::size_t>>(names.size());
  for (std::size_t column = 0; column < names.size(); ++column)
    index->emplace(names[column], column);
  by_name = std::move(index);
}

void TableData::for_ranges(std::size_t count, const RangeTask& task) const {
  parallel_for((count + range_size - 1) / range_size, threads, [&](std::size_t i, unsigned) {
    task(i * range_size, std::min(count, (i + 1) * range_size));
  });
}

std::string table_name(const Table& table) {
  auto files = collect<std::string>(table.data().layers[0].sheets,
                                    [&](const auto& sheet) { return sheet->file; });
  return list_some(files, 1);
}

void require_utf8(const Table& table, std::string_view text) {
  if (is_utf8(text)) return;
  const auto& layers = table.data().layers;
  std::string file = table_name(table);
  for (const Layer& layer : layers) {
    for (const auto& sheet : layer.sheets) {
      if (sheet->text.find(text) != text.npos) file = sheet->file;
    }
  }
  throw InputError({.file = file,
                    .cause = quote(text) + " is not text in UTF-8",
                    .remedy = encoding_remedy(layers[0].sheets[0]->takes_options)});
}

Table::Table(std::shared_ptr<const TableData> data) : data_(std::move(data)) {}

std::size_t Table::row_count() const { return data_->rows(); }
std::size_t Table::column_count() const { return data_->names.size(); }
const std::vector<std::string>& Table::names() const { return data_->names; }
const std::string& Table::name(std::size_t column) const {
  require_utf8(*this, names().at(column));
  return names()[column];
}
const std::vector<std::size_t>& Table::sources(std::size_t column) const {
  return data_->columns.at(column).sources;
}
const std::vector<std::string>& Table::files() const { return data_->files; }
void Table::add_note(std::string note) const { data_->notes->add(std::move(note)); }
std::vector<std::string> Table::notes() const { return data_->notes->all(); }

std::optional<std::size_t> Table::find(std::string_view name) const {
  const auto [first, end] = data_->by_name->equal_range(std::string(name));
  std::vector<std::size_t> found;
  for (auto entry = first; entry != end; ++entry) found.push_back(entry->second);
  std::ranges::sort(found);
  if (found.empty()) {
    found = columns_that(names(), [&](auto& each) { return equal_ignoring_case(each, name); });
  }
  if (found.empty()) {
    const std::string key = letters_and_digits(name);
    found = columns_that(names(), [&](auto& each) { return letters_and_digits(each) == key; });
  }
  if (found.empty()) return std::nullopt;
  if (found.size() == 1) return found[0];
  throw InputError({.file = table_name(*this),
                    .cause = fmt::format("{} could be column {} ({}) or column {} ({})",
                                         quote(name), found[0] + 1, quote(names()[found[0]]),
                                         found[1] + 1, quote(names()[found[1]])),
                    .remedy = "Give the columns different names."});
}

std::size_t Table::column(std::string_view name) const {
  const std::optional<std::size_t> found = name.empty() && column_count() == 1 ? 0 : find(name);
  if (!found) {
    const std::optional<std::string> nearest = nearest_name(name, names());
    if (nearest) require_utf8(*this, *nearest);
    if (!std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; })) {
      for (const std::string& each : names()) require_utf8(*this, each);
    }
    throw InputError(
        {.file = table_name(*this),
         .cause = name.empty()
                      ? fmt::format("the table has {} columns, and none was named", column_count())
                      : "there is no column " + quote(name),
         .remedy = nearest
                       ? fmt::format("Did you mean {}?", quote(*nearest))
                       : fmt::format("Its columns are {}.{}", valid_text(list_some(names(), 20)),
                                     header_remedy(*data_, name))});
  }
  const Column& column = data_->columns[*found];
  const auto gap = std::ranges::find(column.positions, absent);
  if (gap == column.positions.end()) return *found;
  throw InputError(
      {.file = data_->layers[column.layer].sheets[gap - column.positions.begin()]->file,
       .cause = fmt::format("there is no column {}, which other files have", quote(name)),
       .remedy = "Rename the column in this file, or leave the file out."});
}

bool Table::has_row_names() const {
  const std::vector<std::string>& header = data_->layers[0].sheets[0]->dialect.header;
  return header.size() > 1 && heads_row_names(header[0]);
}

std::string_view Table::text(std::size_t row, std::size_t column) const {
  const std::string_view text = cell_at(*data_, row, column).text;
  require_utf8(*this, text);
  return text;
}

bool Table::is_missing(std::size_t row, std::size_t column) const {
  const ColumnView view(*data_, column, ColumnView::values_only);
  if (row < row_count() && view.has_numbers() && !view.has_derived_numbers())
    return std::isnan(view.number(row));
  return is_missing_cell(cell_at(*data_, row, column), data_->missing);
}

Table Table::select_rows(const std::vector<std::size_t>& rows) const {
  auto selected = std::make_shared<TableData>(*data_);
  selected->converted = nullptr;
  for (Layer& layer : selected->layers) {
    auto addresses = std::make_shared<Buffer<RowAddress>>(rows.size());
    data_->for_ranges(rows.size(), [&](std::size_t begin, std::size_t end) {
      // Rows mostly ascend, so the last one's part usually serves.
      std::uint32_t part = 0;
      for (std::size_t i = begin; i < end; ++i) {
        if (rows[i] >= layer.row_count) throw std::out_of_range("no such row");
        const std::size_t within = rows[i] - layer.parts[part].first_row;
        const bool same = !layer.selected && within < layer.parts[part].block.rows;
        (*addresses)[i] =
            same ? RowAddress{part, static_cast<std::uint32_t>(within)} : layer.address(rows[i]);
        if (!layer.selected) part = (*addresses)[i].part;
      }
    });
    layer.select(std::move(addresses));
  }
  return Table(std::move(selected));
}

std::size_t Table::original_row(std::size_t row) const {
  if (row >= row_count()) throw std::out_of_range("no such row");
  const RowAddress address = data_->layers[0].address(row);
  return data_->layers[0].parts[address.part].first_row + address.row;
}

std::size_t Table::original_row_count() const {
  const Part& last = data_->layers[0].parts.back();
  return last.first_row + last.block.rows;
}

std::vector<std::string> Table::original_levels(std::size_t column) const {
  auto all = std::make_shared<TableData>(*data_);
  // Joined and derived columns exist only for the rows that are left.
  if (all->columns.at(column).layer == 0) {
    all->layers[0].selected = nullptr;
    all->layers[0].row_count = original_row_count();
  }
  return Table(std::move(all)).categories(column).levels;
}

const std::string& Table::file(std::size_t row) const { return row_start(*data_, row).sheet->file; }

void Table::note_lost_files(const std::vector<bool>& left_out) const {
  const Layer& layer = data_->layers[0];
  if (layer.sheets.size() == 1) return;
  std::vector<char> has_rows(layer.sheets.size());
  std::vector<char> keeps_rows(layer.sheets.size());
  for (std::size_t row = 0; row < left_out.size(); ++row)
    (left_out[row] ? has_rows : keeps_rows)[layer.parts[layer.address(row).part].sheet] = 1;
  std::vector<std::string> lost;
  for (std::size_t s = 0; s < has_rows.size(); ++s) {
    if (has_rows[s] > keeps_rows[s]) lost.push_back(layer.sheets[s]->file);
  }
  if (!lost.empty()) data_->notes->add(fmt::format("No row is left of {}.", list_some(lost, 20)));
}

std::size_t Table::line(std::size_t row) const { return row_start(*data_, row).line(); }

InputError Table::error(std::size_t row, std::size_t column, std::string cause,
                        std::string remedy) const {
  const RowStart start = row_start(*data_, row, data_->columns.at(column).layer);
  return InputError({.file = start.sheet->file,
                     .place = start.place() + ", column " + quote(names()[column]),
                     .cause = std::move(cause),
                     .remedy = std::move(remedy)});
}

}  // namespace numerus::tables
