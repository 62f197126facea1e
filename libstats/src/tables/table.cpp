#include "numerus/tables/table.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include <fmt/format.h>

#include "numerus/core/threads.hpp"
#include "numerus/tables/text.hpp"
#include "tables/table_data.hpp"

namespace numerus::tables {
namespace {

/// "Participant ID" and participant_id give the same.
std::string letters_and_digits(std::string_view name) {
  std::string key = lower_case(name);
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
  const char* position;
};

RowStart row_start(const TableData& data, std::size_t row, std::size_t layer_index = 0) {
  if (row >= data.rows()) throw std::out_of_range("no such row");
  const bool joined = (*data.layers[layer_index].rows)[row].part != absent;
  const Layer& layer = data.layers[joined ? layer_index : 0];
  const RowAddress address = (*layer.rows)[row];
  const Part& part = layer.parts[address.part];
  return {layer.sheets[part.sheet].get(),
          part.block.text + part.block.bounds[address.row * part.stride]};
}

Cell cell_at(const TableData& data, std::size_t row, std::size_t column) {
  if (row >= data.rows()) throw std::out_of_range("no such row");
  return ColumnView(data, column)[row];
}

/// Whether the value is 99, 999, 9999 and so on, of either sign, or one of their usual companions.
bool looks_like_a_code(double value) {
  const double size = std::abs(value);
  if (!(size >= 99 && size < 1e7)) return value == -9;
  if (static_cast<int>(size) != size) return false;
  static constexpr std::array codes = {99,        999, 9'999, 99'999, 999'999,
                                       9'999'999, 777, 888,   7'777,  8'888};
  return std::ranges::find(codes, static_cast<int>(size)) != codes.end();
}

/// The first row with a code that is over twice the others' range away from them all.
std::optional<std::size_t> find_stray_code(const arma::vec& values) {
  if (std::ranges::none_of(values, looks_like_a_code)) return std::nullopt;
  double low = INFINITY;
  double high = -INFINITY;
  for (const double value : values) {
    if (looks_like_a_code(value) || std::isnan(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (low > high) return std::nullopt;
  for (std::size_t row = 0; row < values.n_elem; ++row) {
    const double value = values[row];
    if (!looks_like_a_code(value)) continue;
    const double gap = std::max(low - value, value - high);
    // The second test spares an IQ of 99 beside 110 and 112.
    const bool far = gap > 2 * (high - low) && 2 * gap > std::abs(value);
    if (far || (value <= -99 && low >= 0)) return row;
  }
  return std::nullopt;
}

InputError bad_number(const Table& table, std::size_t row, std::size_t column) {
  const std::string_view cell = table.text(row, column);
  const bool infinite = std::isinf(parse_number(cell).value_or(0));
  if (!infinite && parse_grouped(cell, ',')) {
    return table.error(row, column, not_a_number(cell),
                       "Save the numbers with decimal points, and no thousands separators.");
  }
  const bool under_header = table.original_row(row) == 0;
  return table.error(
      row, column, infinite ? quote(cell) + " is not finite" : not_a_number(cell),
      fmt::format("If it marks a missing value, pass --missing-value {}.{}", quote(cell),
                  under_header ? " If the row holds units or a second header, delete it." : ""));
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
  const std::scoped_lock lock(mutex_);
  if (std::ranges::find(notes_, note) == notes_.end()) notes_.push_back(std::move(note));
}

std::vector<std::string> Notes::all() const {
  const std::scoped_lock lock(mutex_);
  return notes_;
}

void TableData::for_ranges(const std::function<void(std::size_t, std::size_t)>& task) const {
  parallel_for((rows() + range_size - 1) / range_size, threads, [&](std::size_t i, unsigned) {
    task(i * range_size, std::min(rows(), (i + 1) * range_size));
  });
}

std::string table_name(const Table& table) {
  std::vector<std::string> files;
  for (const auto& sheet : table.data().layers[0].sheets) files.push_back(sheet->file);
  return list_some(files, 1);
}

Table::Table(std::shared_ptr<const TableData> data) : data_(std::move(data)) {}

std::size_t Table::row_count() const { return data_->rows(); }
std::size_t Table::column_count() const { return data_->names.size(); }
const std::vector<std::string>& Table::names() const { return data_->names; }
const std::vector<std::string>& Table::files() const { return data_->files; }
std::vector<std::string> Table::notes() const { return data_->notes->all(); }

std::optional<std::size_t> Table::find(std::string_view name) const {
  std::vector<std::size_t> found = columns_that(names(), [&](auto& each) { return each == name; });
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
    throw InputError(
        {.file = table_name(*this),
         .cause = name.empty()
                      ? fmt::format("the table has {} columns, and none was named", column_count())
                      : "there is no column " + quote(name),
         .remedy = nearest ? fmt::format("Did you mean {}?", quote(*nearest))
                           : fmt::format("Its columns are {}.", list_some(names(), 20))});
  }
  const Column& column = data_->columns[*found];
  const auto gap = std::ranges::find(column.positions, absent);
  if (gap == column.positions.end()) return *found;
  throw InputError(
      {.file = data_->layers[column.layer].sheets[gap - column.positions.begin()]->file,
       .cause = fmt::format("there is no column {}, which other files have", quote(name)),
       .remedy = "Rename the column in this file, or leave the file out."});
}

std::string_view Table::text(std::size_t row, std::size_t column) const {
  return cell_at(*data_, row, column).text;
}

bool Table::is_missing(std::size_t row, std::size_t column) const {
  return is_missing_cell(cell_at(*data_, row, column), data_->missing);
}

bool Table::is_numeric(std::size_t column) const {
  const ColumnView cells(*data_, column);
  std::atomic<bool> numeric = true;
  data_->for_ranges([&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end && numeric; ++row) {
      if (!cell_number(cells[row], data_->missing)) numeric = false;
    }
  });
  return numeric;
}

arma::vec Table::numbers(std::size_t column) const {
  const ColumnView cells(*data_, column);
  arma::vec values(row_count(), arma::fill::none);
  prefer_huge_pages(values.memptr(), values.n_elem * sizeof(double));
  data_->for_ranges([&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::optional<double> value = cell_number(cells[row], data_->missing);
      if (!value || std::isinf(*value)) throw bad_number(*this, row, column);
      values[row] = *value;
    }
  });
  return values;
}

arma::vec Table::scores(std::size_t column) const {
  arma::vec values = numbers(column);
  if (data_->missing.vouched) return values;
  if (const std::optional<std::size_t> row = find_stray_code(values)) {
    throw error(*row, column,
                fmt::format("{} lies far outside the other values, and looks like a code for a "
                            "missing one",
                            values[*row]),
                fmt::format("Pass --missing-value {} if it is, or --missing-value none if it is a "
                            "real value.",
                            values[*row]));
  }
  return values;
}

Table Table::select_rows(const std::vector<std::size_t>& rows) const {
  auto selected = std::make_shared<TableData>(*data_);
  for (Layer& layer : selected->layers) {
    auto addresses = std::make_shared<Buffer<RowAddress>>(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] >= layer.rows->size()) throw std::out_of_range("no such row");
      (*addresses)[i] = (*layer.rows)[rows[i]];
    }
    layer.rows = std::move(addresses);
  }
  return Table(std::move(selected));
}

std::size_t Table::original_row(std::size_t row) const {
  if (row >= row_count()) throw std::out_of_range("no such row");
  const RowAddress address = (*data_->layers[0].rows)[row];
  return data_->layers[0].parts[address.part].first_row + address.row;
}

std::size_t Table::original_row_count() const {
  const Part& last = data_->layers[0].parts.back();
  return last.first_row + last.block.rows;
}

const std::string& Table::file(std::size_t row) const { return row_start(*data_, row).sheet->file; }

std::size_t Table::line(std::size_t row) const {
  const auto [sheet, position] = row_start(*data_, row);
  return sheet->line(position);
}

InputError Table::error(std::size_t row, std::size_t column, std::string cause,
                        std::string remedy) const {
  const auto [sheet, position] = row_start(*data_, row, data_->columns.at(column).layer);
  return InputError({.file = sheet->file,
                     .place = sheet->place(position) + ", column " + quote(name(column)),
                     .cause = std::move(cause),
                     .remedy = std::move(remedy)});
}

}  // namespace numerus::tables
