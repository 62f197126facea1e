#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "tables/table_data.hpp"

namespace numerus::tables {

inline std::uint32_t hash_of(std::string_view text) {
  return static_cast<std::uint32_t>(XXH3_64bits(text.data(), text.size()));
}

/// Numbers distinct things in the order met. A flat table, since a million IDs must be quick.
class Numbering {
 public:
  explicit Numbering(std::size_t expected) : slots_(std::bit_ceil(2 * expected + 2)) {}

  /// `is_it(number)` tells apart things with one hash. A new thing gets the count before the call.
  template <typename IsIt>
  std::uint32_t number(std::uint32_t hash, const IsIt& is_it) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t index = hash & mask;
    for (; slots_[index].number != absent; index = (index + 1) & mask) {
      const Slot& slot = slots_[index];
      if (slot.hash == hash && is_it(slot.number)) return slot.number;
    }
    slots_[index] = {hash, count_++};
    if (2 * std::size_t{count_} > slots_.size()) grow();
    return count_ - 1;
  }

  void prefetch(std::uint32_t hash) const {
    __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = absent;
  };

  void grow() {
    std::vector<Slot> larger(4 * slots_.size());
    const std::size_t mask = larger.size() - 1;
    for (const Slot& slot : slots_) {
      if (slot.number == absent) continue;
      std::size_t index = slot.hash & mask;
      while (larger[index].number != absent) index = (index + 1) & mask;
      larger[index] = slot;
    }
    slots_ = std::move(larger);
  }

  std::vector<Slot> slots_;
  std::uint32_t count_ = 0;
};

}  // namespace numerus::tables
