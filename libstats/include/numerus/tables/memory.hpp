#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace numerus::tables {

/// Asks for 2 MB pages under fresh memory. Faulting in small ones can outlast filling them.
inline void prefer_huge_pages(void* memory, std::size_t size) {
  constexpr std::size_t page = 4096;
  if (size < (3 << 20) || std::align(page, page, memory, size) == nullptr) return;
  ::madvise(memory, size / page * page, MADV_HUGEPAGE);
}

}  // namespace numerus::tables
