#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "tables/table_data.hpp"

namespace numerus::tables {

/// The numbers of short cells that were met lately. Most columns of groups never get past it.
class RecentCells {
 public:
  /// `absent` if the cell is not among them; the caller then sets it.
  std::uint32_t& number(const RawCell& cell) {
    if (cell.size > 16) return unkept_ = absent;
    // The text is padded, so two whole words can be read and then cut to the cell.
    static constexpr std::array<std::uint64_t, 4> ones_then_zeros = {UINT64_MAX, UINT64_MAX, 0, 0};
    std::array<std::uint64_t, 2> words{};
    std::array<std::uint64_t, 2> kept{};
    std::memcpy(words.data(), cell.start, 16);
    std::memcpy(kept.data(), reinterpret_cast<const char*>(&ones_then_zeros) + 16 - cell.size, 16);
    const std::uint64_t head = words[0] & kept[0];
    const std::uint64_t tail = words[1] & kept[1];
    Entry& entry = entries_[(head + 31 * tail) * 0x9e3779b97f4a7c15 >> 54];
    if (entry.head != head || entry.tail != tail || entry.size != cell.size) {
      entry = {head, tail, cell.size, absent};
    }
    return entry.number;
  }

 private:
  struct Entry {
    std::uint64_t head = 0;
    std::uint64_t tail = 0;
    std::uint32_t size = 0;
    std::uint32_t number = absent;
  };

  std::array<Entry, 1024> entries_;
  std::uint32_t unkept_ = absent;
};

}  // namespace numerus::tables
