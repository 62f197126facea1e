#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

#include "numerus/tables/memory.hpp"

namespace numerus::tables {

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
