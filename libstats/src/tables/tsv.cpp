#include "numerus/tables/tsv.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"
#include "tables/cells.hpp"
#include "tables/sheet.hpp"

namespace numerus::tables {
namespace {

using Digits = std::array<char, 32>;

std::string_view print(double value, Digits& digits) {
  if (std::isnan(value)) return "n/a";
  if (std::isinf(value)) return value > 0 ? "Inf" : "-Inf";
  // Without this, 100000 would be written as 1e+05.
  const bool whole = value == std::trunc(value) && std::abs(value) < 1e15;
  char* const last = digits.data() + digits.size();
  return {digits.data(),
          whole ? std::to_chars(digits.data(), last, value, std::chars_format::fixed).ptr
                : std::to_chars(digits.data(), last, value).ptr};
}

}  // namespace

std::string number_text(double value) {
  Digits digits;
  return std::string(print(value, digits));
}

void append_cell(std::string& text, std::string_view cell, bool alone) {
  const std::string_view special = alone ? "\t\r\n\" ,;|" : "\t\r\n\"";
  const bool quoted = cell.find_first_of(special) != std::string_view::npos ||
                      cell.starts_with('#') || trim(cell).size() != cell.size();
  if (quoted) text += '"';
  if (is_formula(cell) && !parse_number(cell)) text += '\'';
  for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
  if (quoted) text += '"';
}

TsvWriter::TsvWriter(const std::vector<std::string>& names) : columns_(names.size()) {
  if (names.empty()) throw std::logic_error("a TSV file needs a column");
  for (const std::string& name : names) add(name);
}

TsvWriter& TsvWriter::add(std::string_view text) {
  if (!is_utf8(text)) return add(valid_text(text));
  append_cell(text_, text.empty() ? "n/a" : text, columns_ == 1);
  return add_raw("");
}

TsvWriter& TsvWriter::add(double number) {
  Digits digits;
  return add_raw(print(number, digits));
}

TsvWriter& TsvWriter::add_raw(std::string_view cell) {
  text_ += cell;
  if (++cells_ == columns_) cells_ = 0;
  text_ += cells_ == 0 ? '\n' : '\t';
  return *this;
}

const std::string& TsvWriter::text() const {
  if (cells_ != 0) throw std::logic_error("the last row of a TSV file is unfinished");
  return text_;
}

void TsvWriter::save(const std::filesystem::path& file) const { write_file(file, text()); }

std::string tsv_text(const std::vector<std::string>& names, const arma::mat& values) {
  if (names.size() != values.n_cols) throw std::logic_error("a TSV file needs a name per column");
  TsvWriter tsv(names);
  for (arma::uword i = 0; i < values.n_rows; ++i) {
    for (arma::uword j = 0; j < values.n_cols; ++j) tsv.add(values.at(i, j));
  }
  return tsv.text();
}

}  // namespace numerus::tables
