#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <memory>
#include <mutex>
#include <numeric>

#include <fmt/format.h>
#include <matio.h>

#include "numerus/core/error.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"
#include "numerus/tables/tsv.hpp"
#include "tables/buffer.hpp"
#include "tables/cells.hpp"
#include "tables/source.hpp"

namespace numerus::tables {
namespace {

/// matio reports some damage only to its log, which it would otherwise print.
thread_local bool matio_complained = false;

// NOLINTNEXTLINE(readability-non-const-parameter): matio sets the signature.
void note_complaint(int level, char* /*message*/) {
  if (level <= MATIO_LOG_LEVEL_CRITICAL) matio_complained = true;
}

/// Debian's HDF5 serves one thread at a time.
std::recursive_mutex hdf5_mutex;

using Variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;
using Items = std::vector<matvar_t*>;

std::vector<std::size_t> shape_of(const matvar_t& item) {
  return {item.dims, item.dims + item.rank};
}
std::size_t size_of(const matvar_t& item) {
  return std::accumulate(item.dims, item.dims + item.rank, std::size_t{1}, std::multiplies());
}

bool is_numeric(const matvar_t* item) {
  return item != nullptr && item->class_type >= MAT_C_DOUBLE && item->class_type <= MAT_C_UINT64 &&
         item->isComplex == 0;
}

bool is_object(const matvar_t& item) {
  return item.class_type == MAT_C_OPAQUE || item.class_type == MAT_C_OBJECT ||
         item.class_type == MAT_C_EMPTY;
}

bool is_vector(const matvar_t& item) {
  return std::count_if(item.dims, item.dims + item.rank,
                       [](std::size_t size) { return size > 1; }) <= 1;
}

template <typename Value>
void widen(const void* stored, std::size_t count, const Consumer& consume) {
  std::vector<double> values;
  const auto* const first = static_cast<const Value*>(stored);
  for (std::size_t done = 0; done < count; done += values.size()) {
    values.assign(first + done, first + std::min(count, done + (1 << 15)));
    consume(values);
  }
}

/// In the order of matio's classes, from MAT_C_DOUBLE.
constexpr std::array widen_class = {widen<double>,       widen<float>,         widen<std::int8_t>,
                                    widen<std::uint8_t>, widen<std::int16_t>,  widen<std::uint16_t>,
                                    widen<std::int32_t>, widen<std::uint32_t>, widen<std::int64_t>,
                                    widen<std::uint64_t>};

/// An open file, and the variable or field that the source names. Data is read only when asked for.
class MatFile {
 public:
  explicit MatFile(const Source& source) : source_(source) {
    [[maybe_unused]] static const int logging = Mat_LogInitFunc("numerus", note_complaint);
    if (check_file()) lock_ = std::unique_lock(hdf5_mutex);
    matio_complained = false;
    file_.reset(Mat_Open(source.file.c_str(), MAT_ACC_RDONLY));
    if (!file_) fail_damaged();
    std::string_view path = source_.part;
    choose_variable(take_name(path));
    while (!path.empty()) choose_field(take_name(path));
    if (items_.size() == 1 && items_[0]->class_type == MAT_C_CELL) {
      shape_ = shape_of(*items_[0]);
      items_ = cells_of(*items_[0]);
    }
  }

  [[nodiscard]] StoredArray array(const std::shared_ptr<MatFile>& self) const {
    for (const matvar_t* item : items_) {
      if (!is_numeric(item)) refuse(item);
      if (shape_of(*item) != shape_of(*items_[0])) {
        fail(fmt::format("its arrays have different sizes, {} and {}",
                         shape_text(shape_of(*items_[0])), shape_text(shape_of(*item))));
      }
    }
    if (items_.empty()) fail("the array is empty");
    StoredArray array = {.shape = shape_of(*items_[0])};
    if (items_.size() > 1 && array.size() == 1) {
      array.shape = shape_;
    } else if (items_.size() > 1) {
      array.shape.push_back(items_.size());
    }
    check_shape(source_, array.shape);
    array.read = [self](const Consumer& consume) {
      for (matvar_t* item : self->items_) self->stream(*item, consume);
    };
    return array;
  }

  [[nodiscard]] std::vector<NamedColumn> columns() const {
    if (items_.empty() || items_[0] == nullptr) return {};
    matvar_t& first = *items_[0];
    if (items_.size() == 1 && first.class_type == MAT_C_STRUCT) return field_columns(first);
    if (items_.size() == 1 && is_numeric(&first)) return {};
    const std::vector<std::string> cells = items_.size() == 1 ? texts(first) : scalar_texts(items_);
    const std::size_t rows = items_.size() == 1 || shape_[0] == 1 ? cells.size() : shape_[0];
    if (cells.empty()) refuse(&first);
    std::vector<NamedColumn> columns;
    for (auto start = cells.begin(); start != cells.end(); start += rows) {
      columns.push_back({std::to_string(columns.size() + 1), {start, start + rows}});
    }
    return columns;
  }

 private:
  [[noreturn]] void fail(const std::string& cause, const std::string& remedy = {}) const {
    throw InputError({.file = source_.name, .cause = cause, .remedy = remedy});
  }

  [[noreturn]] void fail_damaged() const {
    fail("the MAT file is truncated or damaged", "Copy or save the file again.");
  }

  [[noreturn]] void refuse(const matvar_t* item) const {
    if (item == nullptr) fail("the array is empty");
    if (is_object(*item)) {
      fail("this is a MATLAB table, string or other object, which only MATLAB can read",
           "Save a table with writetable(T, 'table.csv'), and strings with cellstr().");
    }
    if (item->class_type == MAT_C_SPARSE) fail("the matrix is sparse", "Save full() of it.");
    if (item->class_type != MAT_C_STRUCT) fail("it does not hold an array of real numbers");
    fail("this is a struct, with the fields " + list_some(field_names(*item), 20),
         "Name one, as in file.mat:variable.field.");
  }

  /// Whether the file is HDF5. matio would fill in a truncated v5 file with zeros, so this also
  /// walks over the lengths of its variables.
  [[nodiscard]] bool check_file() const {
    ByteReader reader(source_.file);
    std::string header(128, '\0');
    const bool whole = reader.read(header.data(), header.size()) == header.size();
    const bool swapped = header.ends_with("MI");
    if (!whole || (!swapped && !header.ends_with("IM"))) {
      fail("this is not a MAT file of version 5 to 7.3", "In MATLAB or Octave, save it with -v7.");
    }
    if (header[swapped ? 124 : 125] == 2) return true;
    std::array<std::uint32_t, 2> tag = {};
    while (const std::size_t count = reader.read(tag.data(), sizeof(tag))) {
      if (count < sizeof(tag)) fail_damaged();
      reader.skip(swapped ? __builtin_bswap32(tag[1]) : tag[1]);
    }
    return false;
  }

  static std::string take_name(std::string_view& path) {
    std::string name(path.substr(0, path.find('.')));
    path.remove_prefix(std::min(path.size(), name.size() + 1));
    return name;
  }

  static std::vector<std::string> field_names(const matvar_t& item) {
    char* const* const names = Mat_VarGetStructFieldnames(&item);
    if (names == nullptr) return {};
    return {names, names + Mat_VarGetNumberOfFields(const_cast<matvar_t*>(&item))};
  }

  static Items cells_of(matvar_t& item) {
    Items cells(size_of(item));
    for (std::size_t i = 0; i < cells.size(); ++i)
      cells[i] = Mat_VarGetCell(&item, static_cast<int>(i));
    return cells;
  }

  static Items fields_of(matvar_t& item, const std::string& name) {
    Items fields(size_of(item));
    for (std::size_t i = 0; i < fields.size(); ++i) {
      fields[i] = Mat_VarGetStructFieldByName(&item, name.c_str(), i);
    }
    return fields;
  }

  void choose_variable(const std::string& name) {
    std::vector<std::string> listed;
    Variable object(nullptr, Mat_VarFree);
    while (Variable next{Mat_VarReadNextInfo(file_.get()), Mat_VarFree}) {
      const std::string own = next->name == nullptr ? "" : next->name;
      if (!own.empty()) {
        listed.push_back(
            is_object(*next) ? own : fmt::format("{} ({})", own, shape_text(shape_of(*next))));
      }
      if (!own.empty() && (name.empty() || own == name)) {
        variable_ = std::move(next);
        if (own == name) break;
      } else if (own.empty() && is_object(*next)) {
        object = std::move(next);  // matio does not read the name of a table in a v5 file.
      }
    }
    if (!variable_ && object) refuse(object.get());
    if (!variable_ && matio_complained) fail_damaged();
    if (listed.empty()) fail("the file holds no variable");
    if (!variable_ || (name.empty() && listed.size() > 1)) {
      fail(fmt::format("{}the file holds {}",
                       name.empty() ? "" : "there is no variable " + quote(name) + "; ",
                       list_some(listed, 20)),
           fmt::format("Name one, as in {}:{}.", source_.file,
                       listed[0].substr(0, listed[0].find(' '))));
    }
    items_ = {variable_.get()};
  }

  void choose_field(const std::string& name) {
    if (items_.size() != 1 || items_[0]->class_type != MAT_C_STRUCT) {
      if (items_.size() == 1 && is_object(*items_[0])) refuse(items_[0]);
      fail("there is no field " + quote(name) + ", since what precedes it is not a struct");
    }
    matvar_t& parent = *items_[0];
    shape_ = shape_of(parent);
    items_ = fields_of(parent, name);
    if (items_.empty() || items_[0] == nullptr) {
      fail("there is no field " + quote(name),
           "The fields are " + list_some(field_names(parent), 20) + ".");
    }
  }

  /// Reads a few slices of the last axis at a time.
  void stream(matvar_t& item, const Consumer& consume) const {
    const bool hdf5 = lock_.owns_lock();
    const std::size_t slices = item.dims[item.rank - 1];
    const std::size_t slice = size_of(item) / slices;
    const std::size_t slice_bytes = slice * Mat_SizeOfClass(item.class_type);
    std::size_t step = std::clamp<std::size_t>((64 << 20) / slice_bytes, 1, slices);
    // matio inflates a v5 variable from its start for every read, so those reads must be few.
    if (!hdf5 && item.compression != MAT_COMPRESSION_NONE) step = std::max(step, (slices + 1) / 2);
    if (!hdf5 && size_of(item) > INT_MAX) fail_damaged();

    const Buffer<char> stored(step * slice_bytes);
    std::vector<int> start(item.rank, 0);
    std::vector<int> stride(item.rank, 1);
    std::vector<int> edge(item.dims, item.dims + item.rank);
    matio_complained = false;
    for (std::size_t first = 0; first < slices; first += step) {
      start.back() = static_cast<int>(first);
      edge.back() = static_cast<int>(std::min(step, slices - first));
      const std::size_t count = slice * edge.back();
      const int error =
          hdf5 ? Mat_VarReadData(file_.get(), &item, stored.data(), start.data(), stride.data(),
                                 edge.data())
               : Mat_VarReadDataLinear(file_.get(), &item, stored.data(),
                                       static_cast<int>(first * slice), 1, static_cast<int>(count));
      if (error != 0 || matio_complained) fail_damaged();
      widen_class.at(item.class_type - MAT_C_DOUBLE)(stored.data(), count, consume);
    }
  }

  /// The rows of a char array.
  [[nodiscard]] std::vector<std::string> strings(matvar_t& item) const {
    if (item.data == nullptr && Mat_VarReadDataAll(file_.get(), &item) != 0) fail_damaged();
    const std::size_t rows = item.dims[0];
    const bool wide = item.data_size == 2;
    const std::size_t units = item.nbytes / (wide ? 2 : 1);
    std::vector<std::string> texts(rows);
    for (std::size_t i = 0; i < units; ++i) {
      if (wide) {
        const double code = static_cast<const std::uint16_t*>(item.data)[i];
        texts[i % rows] += utf8({&code, 1});
      } else {
        texts[i % rows] += static_cast<const char*>(item.data)[i];
      }
    }
    for (std::string& text : texts) text = std::string(trim(text));
    return texts;
  }

  /// The cells of a vector of numbers, of strings or of cells; none for anything else.
  [[nodiscard]] std::vector<std::string> texts(matvar_t& item) const {
    if (is_object(item) || size_of(item) == 0) return {};
    if (item.class_type == MAT_C_CHAR) return strings(item);
    if (!is_vector(item)) return {};
    if (item.class_type == MAT_C_CELL) return scalar_texts(cells_of(item));
    std::vector<std::string> cells;
    if (!is_numeric(&item)) return cells;
    stream(item, [&](std::span<const double> values) {
      for (const double value : values) cells.push_back(number_text(value));
    });
    return cells;
  }

  /// One cell per item, where [] is missing; none if an item holds more.
  [[nodiscard]] std::vector<std::string> scalar_texts(const Items& items) const {
    std::vector<std::string> cells;
    for (matvar_t* item : items) {
      const bool empty = item == nullptr || item->rank == 0 || size_of(*item) == 0;
      const std::vector<std::string> own = empty ? std::vector<std::string>{""} : texts(*item);
      if (own.size() != 1) return {};
      cells.push_back(own[0]);
    }
    return cells;
  }

  /// The fields that are as long as the longest one.
  [[nodiscard]] std::vector<NamedColumn> field_columns(matvar_t& item) const {
    std::vector<NamedColumn> columns;
    std::size_t rows = 0;
    for (const std::string& name : field_names(item)) {
      const Items fields = fields_of(item, name);
      const bool single = fields.size() == 1 && fields[0] != nullptr;
      columns.push_back({name, single ? texts(*fields[0]) : scalar_texts(fields)});
      rows = std::max(rows, columns.back().cells.size());
    }
    if (rows == 0) refuse(&item);
    std::erase_if(columns, [&](const NamedColumn& column) { return column.cells.size() != rows; });
    return columns;
  }

  Source source_;
  std::unique_lock<std::recursive_mutex> lock_;
  std::unique_ptr<mat_t, decltype(&Mat_Close)> file_{nullptr, Mat_Close};
  Variable variable_{nullptr, Mat_VarFree};
  Items items_;                     ///< One array, or the elements of a cell or struct array.
  std::vector<std::size_t> shape_;  ///< Of that cell or struct array.
};

}  // namespace

StoredArray open_mat(const Source& source) {
  const auto file = std::make_shared<MatFile>(source);
  return file->array(file);
}

std::vector<NamedColumn> mat_columns(const Source& source) { return MatFile(source).columns(); }

}  // namespace numerus::tables
