// Finds what file.mat:variable.field names, and reads it as numbers or as columns.

#include <algorithm>

#include <fmt/format.h>

#include "numerus/core/error.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"
#include "numerus/tables/tsv.hpp"
#include "tables/cells.hpp"
#include "tables/mat/item.hpp"

namespace numerus::tables {
namespace {

using Texts = std::vector<std::string>;

[[noreturn]] void fail(const Source& source, const std::string& cause,
                       const std::string& remedy = {}) {
  throw InputError({.file = source.name, .cause = cause, .remedy = remedy});
}

[[noreturn]] void refuse(const Source& source, const MatItem& item) {
  if (item.kind == MatKind::object) {
    fail(source, "this is a MATLAB table, string or other object, which only MATLAB can read",
         "Save a table with writetable(T, 'table.csv'), and strings with cellstr().");
  }
  if (item.kind == MatKind::sparse) fail(source, "the matrix is sparse", "Save full() of it.");
  if (!item.fields.empty()) {
    fail(source, "this is a struct, with the fields " + list_some(item.fields, 20),
         "Name one, as in file.mat:variable.field.");
  }
  fail(source,
       item.array.size() == 0 ? "the array is empty" : "it is not an array of real numbers");
}

std::vector<MatItem> read_variables(const Source& source) {
  ByteReader reader(source.file);
  std::string header(128, '\0');
  const bool whole = reader.read(header.data(), header.size()) == header.size();
  const bool big_endian = header.ends_with("MI");
  if (!whole || reader.compressed() || (!big_endian && !header.ends_with("IM"))) {
    fail(source, "this is not a MAT file of version 5 to 7.3",
         "In MATLAB or Octave, save it with -v7.");
  }
  return header[big_endian ? 124 : 125] == 2 ? v73_variables(source)
                                             : v5_variables(source, big_endian);
}

MatItem choose_variable(const Source& source, const std::string& name) {
  const std::vector<MatItem> variables = read_variables(source);
  if (variables.empty()) fail(source, "the file holds no variable");
  Texts listed;
  for (const MatItem& each : variables) {
    if (each.name == name || (name.empty() && variables.size() == 1)) return each;
    const bool sized = each.array.size() > 0;
    listed.push_back(sized ? fmt::format("{} ({})", each.name, shape_text(each.array.shape))
                           : each.name);
  }
  fail(source,
       fmt::format("{}the file holds {}",
                   name.empty() ? "" : fmt::format("there is no variable {}; ", quote(name)),
                   list_some(listed, 20)),
       fmt::format("Name one, as in {}:{}.", source.file, variables[0].name));
}

/// The field of one struct, or cells that hold the field of each of several.
MatItem field_of(const MatItem& parent, const std::vector<MatItem>& children, std::size_t field) {
  std::vector<MatItem> values;
  for (std::size_t i = field; i < children.size(); i += parent.fields.size())
    values.push_back(children[i]);
  if (values.size() == 1) return values[0];
  return {.kind = MatKind::cells, .array = {.shape = parent.array.shape}, .children = [values] {
            return values;
          }};
}

MatItem choose_item(const Source& source) {
  std::string_view path = source.part;
  const auto take_name = [&] {
    std::string name(path.substr(0, path.find('.')));
    path.remove_prefix(std::min(path.size(), name.size() + 1));
    return name;
  };
  MatItem item = choose_variable(source, take_name());
  const std::function<void()> verify = item.verify;
  while (!path.empty()) {
    if (item.kind == MatKind::object) refuse(source, item);
    const std::string name = take_name();
    const auto field = std::ranges::find(item.fields, name);
    if (field == item.fields.end()) {
      fail(source, "there is no field " + quote(name),
           item.fields.empty() ? "Only a single struct has fields."
                               : fmt::format("The fields are {}.", list_some(item.fields, 20)));
    }
    item = field_of(item, item.children(), field - item.fields.begin());
  }
  if (item.array.size() == 0) refuse(source, item);
  item.verify = verify;
  return item;
}

/// The rows of a char array.
Texts strings_of(const MatItem& item) {
  Texts rows(item.array.shape[0]);
  std::size_t count = 0;
  item.array.read([&](std::span<const double> units) {
    for (const double& unit : units) {
      const auto byte = static_cast<unsigned char>(item.utf8_bytes ? unit : 0);
      if ((byte & 0xc0) != 0x80 || count == 0) ++count;
      rows[(count - 1) % rows.size()] +=
          item.utf8_bytes ? std::string(1, static_cast<char>(byte)) : utf8({&unit, 1});
    }
  });
  for (std::string& row : rows) row = std::string(trim(row));
  return rows;
}

/// In MATLAB's order. None unless the item is numbers, strings, or cells of one such each.
Texts texts_of(const MatItem& item) {
  Texts texts;
  if (item.array.size() == 0) return texts;
  require_memory(item.array.size() * sizeof(std::string), "a MAT variable as text");
  if (item.kind == MatKind::characters) return strings_of(item);
  if (item.kind == MatKind::numbers) {
    item.array.read([&](std::span<const double> values) {
      for (const double value : values) texts.push_back(number_text(value));
    });
  }
  if (item.kind != MatKind::cells) return texts;
  for (const MatItem& cell : item.children()) {
    const bool string = cell.kind == MatKind::characters && cell.array.shape[0] <= 1;
    if (!string && (cell.kind != MatKind::numbers || cell.array.size() > 1)) return {};
    texts.push_back(cell.array.size() == 0 ? "" : texts_of(cell)[0]);
  }
  return texts;
}

bool is_column(const MatItem& item) {
  return item.kind == MatKind::characters ||
         std::ranges::max(item.array.shape) == item.array.size();
}

/// The fields that are vectors as long as the longest.
std::vector<NamedColumn> field_columns(const Source& source, const MatItem& item) {
  const std::vector<MatItem> children = item.children();
  std::vector<NamedColumn> columns;
  std::size_t rows = 0;
  for (std::size_t f = 0; f < item.fields.size(); ++f) {
    const MatItem field = field_of(item, children, f);
    if (!is_column(field)) continue;
    columns.push_back({item.fields[f], texts_of(field)});
    rows = std::max(rows, columns.back().cells.size());
  }
  if (rows == 0) refuse(source, item);
  std::erase_if(columns, [&](const NamedColumn& column) { return column.cells.size() != rows; });
  return columns;
}

std::vector<NamedColumn> cell_columns(const Source& source, const MatItem& item) {
  const Texts texts = texts_of(item);
  if (texts.empty()) refuse(source, item);
  const std::size_t rows = is_column(item) ? texts.size() : item.array.shape[0];
  std::vector<NamedColumn> columns;
  for (auto start = texts.begin(); start != texts.end(); start += rows) {
    columns.push_back({std::to_string(columns.size() + 1), {start, start + rows}});
  }
  return columns;
}

}  // namespace

void refuse_damaged_mat(const Source& source) {
  fail(source, "the MAT file is truncated or damaged", "Copy or save the file again.");
}

StoredArray open_mat(const Source& source) {
  const MatItem item = choose_item(source);
  const std::vector<MatItem> parts =
      item.kind == MatKind::cells ? item.children() : std::vector{item};
  for (const MatItem& part : parts) {
    if (part.kind != MatKind::numbers || part.array.size() == 0) refuse(source, part);
    if (part.array.shape == parts[0].array.shape) continue;
    fail(source, fmt::format("its arrays differ in size: {} and {}",
                             shape_text(parts[0].array.shape), shape_text(part.array.shape)));
  }
  StoredArray array = {.shape =
                           parts[0].array.size() == 1 ? item.array.shape : parts[0].array.shape};
  if (parts.size() > 1 && parts[0].array.size() > 1) array.shape.push_back(parts.size());
  array.read = [parts, verify = item.verify](const Consumer& consume) {
    for (const MatItem& part : parts) part.array.read(consume);
    verify();
  };
  return array;
}

std::vector<NamedColumn> mat_columns(const Source& source) {
  const MatItem item = choose_item(source);
  if (item.kind == MatKind::numbers) return {};
  std::vector<NamedColumn> columns =
      item.kind == MatKind::structure ? field_columns(source, item) : cell_columns(source, item);
  item.verify();
  return columns;
}

}  // namespace numerus::tables
