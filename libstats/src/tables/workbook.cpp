#include "tables/workbook.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <ctime>
#include <filesystem>
#include <map>
#include <memory>

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <zip.h>
#include <pugixml.hpp>

#include "numerus/core/error.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/limits.hpp"
#include "numerus/tables/text.hpp"
#include "tables/cells.hpp"

namespace numerus::tables {
namespace {

using Node = pugi::xml_node;

constexpr std::size_t max_part_bytes = 1U << 30;
constexpr std::size_t max_rows = 1'048'576;  // Excel's own limits.
constexpr std::size_t max_columns = 16'384;

/// Some writers give every element a namespace prefix.
template <typename Named>
bool is_named(const Named& item, std::string_view name) {
  const std::string_view own = item.name();
  return own.substr(own.find(':') + 1) == name;
}

Node child(Node parent, std::string_view name) {
  return parent.find_child([&](Node node) { return is_named(node, name); });
}

/// Plain or formatted text, without its phonetic guides.
std::string rich_text(Node item) {
  std::string text;
  for (const Node part : item) {
    if (is_named(part, "t")) text += part.child_value();
    if (is_named(part, "r")) text += child(part, "t").child_value();
  }
  return text;
}

Address parse_address(std::string_view text) {
  Address address;
  for (; !text.empty() && text[0] >= 'A' && text[0] <= 'Z'; text.remove_prefix(1)) {
    address.column = std::min(max_columns + 1, 26 * address.column + (text[0] - 'A' + 1));
  }
  std::from_chars(text.data(), text.data() + text.size(), address.row);
  return address;
}

/// How a cell shows its number, where that changes what the number is.
struct Style {
  bool date = false;
  std::size_t digits = 0;  ///< The format 000 shows the ID 7 as 007.
};

Style style_of(unsigned id, std::string_view code) {
  if (code.empty()) return {.date = (id >= 14 && id <= 17) || id == 22};
  if (code.find_first_not_of('0') == code.npos)
    return {.digits = std::min<std::size_t>(code.size(), 30)};
  char closing = '\0';
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (closing != '\0') {
      if (code[i] == closing) closing = '\0';
    } else if (code[i] == '"' || code[i] == '[') {
      closing = code[i] == '[' ? ']' : '"';
    } else if (code[i] == '\\') {
      ++i;
    } else if (std::string_view("yYdD").find(code[i]) != code.npos) {
      return {.date = true};
    }
  }
  return {};
}

std::string date_text(double serial, bool from_1904) {
  using namespace std::chrono;
  const sys_days epoch = from_1904 ? 1904y / 1 / 1 : 1899y / 12 / 30;
  const sys_seconds moment = epoch + seconds(std::llround(serial * 86'400));
  const std::tm time = fmt::gmtime(static_cast<std::time_t>(moment.time_since_epoch().count()));
  return moment == floor<days>(moment) ? fmt::format("{:%Y-%m-%d}", time)
                                       : fmt::format("{:%Y-%m-%d %H:%M:%S}", time);
}

class WorkbookReader {
 public:
  explicit WorkbookReader(const Source& source) : name_(source.name) {
    // Unlike libzip, this names the cause if there is no such file.
    file_bytes_ = ByteReader(source.file).file_size().value_or(0);
    archive_.reset(zip_open(source.file.c_str(), ZIP_RDONLY, nullptr));
    if (!archive_) fail_damaged();
    std::string workbook;
    for (const Relation& relation : relations("")) {
      if (relation.type.ends_with("/officeDocument")) workbook = relation.part;
    }
    std::map<std::string, std::string> worksheets;
    for (const Relation& relation : relations(workbook)) {
      if (relation.type.ends_with("/worksheet")) worksheets[relation.id] = relation.part;
      if (relation.type.ends_with("/sharedStrings")) read_strings(relation.part);
      if (relation.type.ends_with("/styles")) read_styles(relation.part);
    }
    const pugi::xml_document document = load(workbook);
    from_1904_ = child(document.document_element(), "workbookPr").attribute("date1904").as_bool();
    for (const Node sheet : child(document.document_element(), "sheets")) {
      const auto id = sheet.find_attribute([](auto each) { return is_named(each, "id"); });
      if (!worksheets.contains(id.value())) continue;
      const std::string_view state = sheet.attribute("state").as_string("visible");
      sheets.push_back(
          {sheet.attribute("name").value(), worksheets[id.value()], state != "visible"});
    }
  }

  [[nodiscard]] std::vector<FilledCell> cells(const Workbook::Entry& sheet) const {
    const pugi::xml_document document = load(sheet.part);
    std::vector<FilledCell> cells;
    std::size_t text_bytes = 0;
    Address address;
    for (const Node row : child(document.document_element(), "sheetData")) {
      address = {row.attribute("r").as_ullong(address.row + 1), 0};
      for (const Node cell : row) {
        const pugi::xml_attribute reference = cell.attribute("r");
        address.column = reference ? parse_address(reference.value()).column : address.column + 1;
        if (address.row - 1 >= max_rows || address.column - 1 >= max_columns) fail_damaged();
        std::string text = text_of(cell);
        if (text.empty()) continue;
        if (!cells.empty() && address <= cells.back().address) fail_damaged();
        add_cell(cells, {address, std::move(text)}, text_bytes);
      }
    }
    fill_merged(child(document.document_element(), "mergeCells"), cells, text_bytes);
    return cells;
  }

  std::vector<Workbook::Entry> sheets;

 private:
  struct Relation {
    std::string id;
    std::string type;
    std::string part;
  };

  [[noreturn]] void fail_damaged() const {
    throw InputError({.file = name_,
                      .cause = "the workbook is truncated, damaged, password-protected or not xlsx",
                      .remedy = "Save it again as .xlsx or as CSV."});
  }

  void check_size(std::size_t bytes) const {
    if (bytes <= max_part_bytes) return;
    throw InputError(
        {.file = name_, .cause = "a sheet is past the limit of 1 GB", .remedy = "Save it as CSV."});
  }

  /// One long string may stand in any number of cells, so the XML's size does not bound theirs.
  void add_cell(std::vector<FilledCell>& cells, FilledCell cell, std::size_t& text_bytes) const {
    check_size(text_bytes += cell.text.size());
    cells.push_back(std::move(cell));
  }

  [[nodiscard]] pugi::xml_document load(const std::string& part) const {
    zip_stat_t status;
    if (zip_stat(archive_.get(), part.c_str(), ZIP_FL_NOCASE, &status) != 0) fail_damaged();
    if (status.size > best_deflate_ratio * file_bytes_) fail_damaged();
    check_size(status.size);
    // The XML, and pugixml's copy of it.
    require_memory(2.0 * status.size, "its XML", name_);
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen_index(archive_.get(), status.index, 0), zip_fclose);
    std::string xml(status.size + 1, '\0');
    // Reading on to the end has libzip verify the checksum.
    if (!file || zip_fread(file.get(), xml.data(), xml.size()) != std::ssize(xml) - 1 ||
        zip_fread(file.get(), &xml.back(), 1) != 0) {
      fail_damaged();
    }
    // In the tree an element, which has two tags at most, takes 64 bytes, and an attribute 40.
    require_memory(
        status.size + 32.0 * std::ranges::count(xml, '<') + 40.0 * std::ranges::count(xml, '='),
        "the tree of its XML", name_);
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(
        xml.data(), status.size,
        pugi::parse_default | pugi::parse_ws_pcdata_single | pugi::parse_embed_pcdata);
    if (parsed.status == pugi::status_out_of_memory) throw std::bad_alloc();
    if (!parsed) fail_damaged();
    return document;
  }

  /// The parts that a part refers to. Their paths may be relative to it, or absolute.
  [[nodiscard]] std::vector<Relation> relations(const std::filesystem::path& part) const {
    const std::filesystem::path folder = part.parent_path();
    const pugi::xml_document document =
        load(folder / "_rels" / (part.filename().string() + ".rels"));
    std::vector<Relation> found;
    for (const Node node : document.document_element()) {
      const std::filesystem::path target = folder / node.attribute("Target").value();
      found.push_back({node.attribute("Id").value(), node.attribute("Type").value(),
                       target.lexically_normal().relative_path()});
    }
    return found;
  }

  void read_strings(const std::string& part) {
    const pugi::xml_document document = load(part);
    for (const Node item : document.document_element()) strings_.push_back(rich_text(item));
  }

  void read_styles(const std::string& part) {
    const pugi::xml_document document = load(part);
    std::map<unsigned, std::string> codes;
    for (const Node format : child(document.document_element(), "numFmts")) {
      codes[format.attribute("numFmtId").as_uint()] = format.attribute("formatCode").value();
    }
    for (const Node format : child(document.document_element(), "cellXfs")) {
      const unsigned id = format.attribute("numFmtId").as_uint();
      styles_.push_back(style_of(id, codes[id]));
    }
  }

  [[nodiscard]] std::string text_of(Node cell) const {
    const std::string_view type = cell.attribute("t").value();
    if (type == "inlineStr") return rich_text(child(cell, "is"));
    std::string value = child(cell, "v").child_value();
    if (value.empty()) {
      // Libraries write formulas without working them out.
      return type != "str" && child(cell, "f") ? "formula with no saved result" : "";
    }
    if (type == "b") return value == "0" ? "FALSE" : "TRUE";
    if (type == "s") {
      const std::size_t index = child(cell, "v").text().as_ullong();
      if (index >= strings_.size()) fail_damaged();
      return strings_[index];
    }
    const std::size_t index = cell.attribute("s").as_uint();
    if ((!type.empty() && type != "n") || index >= styles_.size()) return value;
    if (styles_[index].date) {
      const double serial = parse_number(value).value_or(NAN);
      if (serial >= 0 && serial < 3e6) return date_text(serial, from_1904_);
    }
    if (value.size() < styles_[index].digits && std::ranges::all_of(value, is_digit)) {
      value.insert(0, styles_[index].digits - value.size(), '0');
    }
    return value;
  }

  /// A label that is merged down over several rows belongs to each of them.
  void fill_merged(Node merges, std::vector<FilledCell>& cells, std::size_t text_bytes) const {
    std::vector<FilledCell> copies;
    const auto find = [&](const Address& address) {
      const auto found = std::ranges::lower_bound(cells, address, {}, &FilledCell::address);
      return found != cells.end() && found->address == address ? &*found : nullptr;
    };
    for (const Node merge : merges) {
      const std::string_view range = merge.attribute("ref").value();
      const Address first = parse_address(range);
      const Address last = parse_address(range.substr(range.find(':') + 1));
      const FilledCell* const label = find(first);
      if (label == nullptr || last.column != first.column) continue;
      for (Address next = first; ++next.row <= std::min(last.row, cells.back().address.row);) {
        if (find(next) == nullptr) add_cell(copies, {next, label->text}, text_bytes);
      }
      if (copies.size() > 10 * max_rows) fail_damaged();
    }
    if (copies.empty()) return;
    append(cells, copies);
    std::ranges::sort(cells, {}, &FilledCell::address);
  }

  std::string name_;
  std::uint64_t file_bytes_ = 0;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
  std::vector<std::string> strings_;
  std::vector<Style> styles_;
  bool from_1904_ = false;
};

}  // namespace

Workbook open_workbook(const Source& source) {
  const auto reader = std::make_shared<const WorkbookReader>(source);
  return {reader->sheets, [reader](const Workbook::Entry& sheet) { return reader->cells(sheet); }};
}

}  // namespace numerus::tables
