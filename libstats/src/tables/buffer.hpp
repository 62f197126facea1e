#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace numerus::tables {

/// Asks for 2 MB pages under fresh memory. Filling small pages takes longer than parsing them.
inline void prefer_huge_pages(void* memory, std::size_t size) {
  constexpr std::size_t page = 4096;
  if (size < (4 << 20) || std::align(page, page, memory, size) == nullptr) return;
  ::madvise(memory, size / page * page, MADV_HUGEPAGE);
}

/// An array of plain values that, unlike a vector, is not cleared and grows without copying.
template <typename Value>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) {
    resize(size);
    prefer_huge_pages(data(), size * sizeof(Value));
  }

  void resize(std::size_t size) {
    Value* const old = values_.release();
    void* const moved = std::realloc(old, size * sizeof(Value) + 1);
    values_.reset(moved == nullptr ? old : static_cast<Value*>(moved));
    if (moved == nullptr) throw std::bad_alloc();
    size_ = size;
  }

  [[nodiscard]] Value* data() const { return values_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  Value& operator[](std::size_t index) const { return data()[index]; }

 private:
  struct Free {
    void operator()(Value* values) const { std::free(values); }
  };

  std::unique_ptr<Value, Free> values_;
  std::size_t size_ = 0;
};

}  // namespace numerus::tables
