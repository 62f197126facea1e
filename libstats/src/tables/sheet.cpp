#include "tables/sheet.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/tables/files.hpp"
#include "tables/rows.hpp"
#include "tables/source.hpp"

namespace numerus::tables {
namespace {

/// Room for the line ends that stop every scan.
constexpr std::size_t padding = 2;
constexpr std::size_t block_size = 512 << 10;

void set_text(Sheet& sheet, std::shared_ptr<char> storage, std::size_t size) {
  sheet.storage = std::move(storage);
  std::fill_n(sheet.storage.get() + size, padding, '\n');
  sheet.text = {sheet.storage.get(), size};
}

void own_text(Sheet& sheet, std::string text) {
  const std::size_t size = text.size();
  const auto owner = std::make_shared<std::string>(std::move(text.append(padding, '\n')));
  set_text(sheet, {owner, owner->data()}, size);
}

/// A private view of a file, with room behind it. Copying a large file would take longer than
/// splitting it. False where the file cannot be mapped.
bool map_text(Sheet& sheet, const std::string& file, std::size_t size) {
  constexpr int access = PROT_READ | PROT_WRITE;
  void* const start = ::mmap(nullptr, size + padding, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return false;
  std::shared_ptr<char> storage(static_cast<char*>(start),
                                [size](char* text) { ::munmap(text, size + padding); });
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool mapped = ::mmap(start, size, access, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == start;
  ::close(descriptor);
  if (mapped) set_text(sheet, std::move(storage), size);
  return mapped;
}

void read_text(Sheet& sheet, ByteReader& reader) {
  const std::size_t stored = reader.file_size().value_or(1 << 20);
  const auto owner =
      std::make_shared<Buffer<char>>((reader.compressed() ? 4 : 1) * stored + padding + 1);
  Buffer<char>& text = *owner;
  std::size_t size = 0;
  while ((size += reader.read(text.data() + size, text.size() - padding - size)) ==
         text.size() - padding) {
    text.resize(2 * text.size());
  }
  set_text(sheet, {owner, text.data()}, size);
}

void load_text(Sheet& sheet, const std::string& file) {
  ByteReader reader(file);
  const std::size_t size = reader.compressed() || file == "-" ? 0 : reader.file_size().value_or(0);
  if (size < 2 * block_size || !map_text(sheet, file, size)) read_text(sheet, reader);

  if (sheet.text.starts_with("\xef\xbb\xbf")) sheet.text.remove_prefix(3);
  const std::string_view start = sheet.text.substr(0, 512);
  if (std::ranges::count_if(start, [](unsigned char c) { return c < '\t'; }) > 4) {
    throw InputError({.file = sheet.file,
                      .cause = "this is not a text file in UTF-8",
                      .remedy = "Save it as CSV in UTF-8, or as an .xlsx, .npy or .mat file."});
  }
}

/// Splits the rows that start between two positions.
class BlockSplitter {
 public:
  BlockSplitter(const Sheet& sheet, const char* begin, const char* limit)
      : sheet_(&sheet), begin_(begin), limit_(limit), next_(begin) {}

  /// Starts with the memory given, and takes its own if that is too little.
  void run(std::uint32_t* memory, std::size_t capacity) {
    const std::size_t stride = sheet_->dialect.columns + 1;
    const char* const end = sheet_->text.data() + sheet_->text.size();
    bounds_ = memory;
    while (next_ < limit_ && !failed_) {
      if ((rows_ + 1) * stride > capacity) grow(capacity = 2 * (rows_ + 1) * stride, stride);
      std::uint32_t* const row = bounds_ + rows_ * stride;
      const char* const start = next_;
      std::size_t count = 0;
      const auto add = [&](const char* bound) {
        if (count < stride) row[count] = bound - begin_;
        ++count;
      };
      next_ = split_plain_row(start, end, sheet_->dialect.separator, add);
      if (next_ == nullptr) {
        count = 0;
        next_ = split_row(start, end, sheet_->dialect.separator, add);
      }
      const bool usual = count == stride && next_ != nullptr && *start > '#' && row[1] > row[0] + 1;
      if (usual || keep_unusual(start, row, count - 1)) ++rows_;
    }
  }

  [[nodiscard]] const char* begin() const { return begin_; }
  [[nodiscard]] const char* limit() const { return limit_; }
  [[nodiscard]] const char* next() const { return next_; }
  [[nodiscard]] Block block() const { return {begin_, bounds_, rows_}; }
  Buffer<std::uint32_t> take_memory() { return std::move(own_); }

  /// A splitter that started inside a quoted cell fails for no fault of the file, so errors wait
  /// until its start is confirmed.
  void throw_if_failed() const {
    if (failed_ != nullptr) {
      throw InputError({sheet_->file, sheet_->place(failed_), cause_, remedy_});
    }
    if (next_ - begin_ > UINT32_MAX) {
      throw InputError({.file = sheet_->file, .cause = "a row is past the limit of 4 GB"});
    }
  }

 private:
  void grow(std::size_t capacity, std::size_t stride) {
    Buffer<std::uint32_t> larger(capacity);
    std::copy_n(bounds_, rows_ * stride, larger.data());
    own_ = std::move(larger);
    bounds_ = own_.data();
  }

  bool fail(const char* row, std::string cause, std::string remedy) {
    failed_ = row;
    cause_ = std::move(cause);
    remedy_ = std::move(remedy);
    return false;
  }

  [[nodiscard]] bool holds_nothing(const char* begin, const char* end) const {
    const char separator = sheet_->dialect.separator;
    return std::all_of(begin, std::min(end, next_),
                       [&](char c) { return is_space(c) || c == separator || c == '"'; });
  }

  bool keep_unusual(const char* start, const std::uint32_t* row, std::size_t cells) {
    const std::size_t columns = sheet_->dialect.columns;
    if (start[0] == '#' && (is_space(start[1]) || start[1] == '#')) {
      const char separator = sheet_->dialect.separator;
      if (separator == any_space || separator == no_separator || cells != columns) {
        next_ = next_line(start);
        return false;
      }
    }
    if (next_ == nullptr) return fail(start, "a quote is never closed", "Close or remove it.");
    // pandas writes a missing cell of a single column as two quotes.
    if (holds_nothing(start, next_)) return columns == 1 && *start == '"';
    if (cells == columns || (cells > columns && holds_nothing(begin_ + row[columns], next_))) {
      return true;
    }
    const bool last = next_ >= sheet_->text.data() + sheet_->text.size();
    return fail(start,
                fmt::format("the row has {}, but the table has {}", counted(cells, "cell"),
                            counted(columns, "column")),
                cells > columns ? "Put quotes around any cell that holds the separator."
                : last          ? "The file may be truncated. If this line is a note, delete it."
                                : "Write n/a for each missing cell.");
  }

  const Sheet* sheet_;
  const char* begin_;
  const char* limit_;
  const char* next_;
  std::uint32_t* bounds_ = nullptr;
  Buffer<std::uint32_t> own_;
  std::size_t rows_ = 0;
  const char* failed_ = nullptr;
  std::string cause_;
  std::string remedy_;
};

void undouble_block(Sheet& sheet, const Block& block) {
  const std::size_t stride = sheet.dialect.columns + 1;
  const std::string_view text(block.text, block.bounds[block.rows * stride - 1]);
  if (text.find('"') == text.npos || text.find("\"\"") == text.npos) return;
  char* const start = sheet.storage.get() + (block.text - sheet.storage.get());
  for (const auto* row = block.bounds; row < block.bounds + block.rows * stride; row += stride) {
    for (std::size_t i = 1; i < stride; ++i)
      undouble_quotes(start + row[i - 1], start + row[i] - 1);
  }
}

/// How many bounds a block will need, going by the first lines.
std::size_t expected_bounds(const Sheet& sheet) {
  const std::string_view body = sheet.text.substr(sheet.dialect.body);
  const std::string_view start = body.substr(0, 64 << 10);
  const std::size_t lines = std::ranges::count(start, '\n') + 1;
  const std::size_t rows = lines * std::min(body.size(), block_size) / (start.size() + 1);
  return (rows + rows / 8 + 2) * (sheet.dialect.columns + 1);
}

void split_body(Sheet& sheet, unsigned threads) {
  const char* const end = sheet.text.data() + sheet.text.size();
  std::vector<BlockSplitter> splitters;
  for (const char* begin = sheet.text.data() + sheet.dialect.body; begin < end;) {
    const bool last = static_cast<std::size_t>(end - begin) <= block_size;
    const char* const limit = last ? end : std::min(end, next_line(begin + block_size));
    splitters.emplace_back(sheet, std::exchange(begin, limit), limit);
  }
  const std::size_t share = std::min(expected_bounds(sheet), block_size);
  std::uint32_t* const memory = sheet.bounds.emplace_back(share * splitters.size()).data();
  parallel_for(splitters.size(), threads,
               [&](std::size_t i, unsigned) { splitters[i].run(memory + i * share, share); });

  for (std::size_t i = 0; i < splitters.size(); ++i) {
    BlockSplitter& splitter = splitters[i];
    if (i > 0 && splitter.begin() != splitters[i - 1].next()) {
      // A quoted cell with a line break ran over into this block.
      splitter = BlockSplitter(sheet, splitters[i - 1].next(), splitter.limit());
      splitter.run(memory + i * share, share);
    }
    splitter.throw_if_failed();
    if (splitter.block().rows == 0) continue;
    sheet.blocks.push_back(splitter.block());
    sheet.bounds.push_back(splitter.take_memory());
    sheet.rows += splitter.block().rows;
  }
  parallel_for(sheet.blocks.size(), threads,
               [&](std::size_t i, unsigned) { undouble_block(sheet, sheet.blocks[i]); });
}

}  // namespace

std::size_t Sheet::line(const char* position) const {
  std::size_t number = origin == Origin::array ? 0 : 1;
  for (const char* next = text.data(); (next = next_line(next)) <= position;) ++number;
  return number;
}

std::string Sheet::place(const char* position) const {
  return fmt::format("{} {}", origin == Origin::text ? "line" : "row", line(position));
}

std::unique_ptr<Sheet> read_sheet(const std::string& source_name, const std::string& sheet_name,
                                  unsigned threads) {
  const Source source(source_name);
  auto sheet = std::make_unique<Sheet>();
  sheet->file = source.name;
  if (source.format == Format::text) {
    load_text(*sheet, source.file);
  } else if (source.format == Format::xlsx) {
    sheet->origin = Origin::workbook;
    own_text(*sheet,
             xlsx_text(source, source.part.empty() ? sheet_name : source.part, sheet->note));
  } else {
    sheet->origin = Origin::array;
    own_text(*sheet, array_text(source));
  }
  sheet->dialect = find_dialect(*sheet);
  split_body(*sheet, threads);
  return sheet;
}

}  // namespace numerus::tables
