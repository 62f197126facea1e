#pragma once

#include <algorithm>
#include <cstddef>
#include <new>
#include <span>
#include <vector>

namespace numerus::stats {

/// Arrays that the kernels read are padded with zeros to a multiple of this many values: one bit
/// each in a word, and a whole number of vectors on every target.
inline constexpr std::size_t word_bits = 64;

constexpr std::size_t groups_of(std::size_t size, std::size_t count) {
  return (count + size - 1) / size;
}

constexpr std::size_t padded(std::size_t count) { return groups_of(word_bits, count) * word_bits; }

/// Chosen edges lie scattered in memory, so each is asked for a little before its turn. Past the
/// first lines the processor follows on by itself.
template <class T>
void prefetch(std::span<const T> values) {
  const std::size_t count = std::min(values.size(), 2048 / sizeof(T));
  for (std::size_t i = 0; i < count; i += 64 / sizeof(T)) __builtin_prefetch(&values[i], 0, 2);
}

template <class T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{64};

  CacheLineAllocator() = default;
  template <class Other>
  explicit CacheLineAllocator(const CacheLineAllocator<Other>&) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), alignment));
  }
  void deallocate(T* memory, std::size_t) { ::operator delete(memory, alignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};

template <class T>
using Aligned = std::vector<T, CacheLineAllocator<T>>;

}  // namespace numerus::stats
