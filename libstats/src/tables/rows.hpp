#pragma once

// Splits text into rows and cells. The text must be followed by a line end.

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "tables/sheet.hpp"

namespace numerus::tables {

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// The start of the line after the one that holds `position`.
inline const char* next_line(const char* position) {
  while (!is_line_end(*position)) ++position;
  return position + (position[0] == '\r' && position[1] == '\n' ? 2 : 1);
}

/// The end of the quoted text that starts at `position`; null if it never closes.
inline const char* past_quotes(const char* position, const char* end) {
  while (*position == '"') {
    const void* const closing = std::memchr(position + 1, '"', end - position - 1);
    if (closing == nullptr) return nullptr;
    position = static_cast<const char*>(closing) + 1;
  }
  return position;
}

/// Calls `bound` with the start of each cell of the row, and last with one past the row's line end.
/// Returns the start of the next row, or null if a quote never closes.
template <typename Bound>
const char* split_row(const char* position, const char* end, char separator, const Bound& bound) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  if (separator == any_space) {
    while (is_blank(*position)) ++position;
    do {
      bound(position);
      position = past_quotes(position, end);
      if (position == nullptr) return nullptr;
      while (!is_blank(*position) && !is_line_end(*position)) ++position;
      while (is_blank(*position)) ++position;
    } while (!is_line_end(*position));
  } else {
    for (;; ++position) {
      bound(position);
      while (*position == ' ') ++position;
      position = past_quotes(position, end);
      if (position == nullptr) return nullptr;
      while (*position != separator && !is_line_end(*position)) ++position;
      if (is_line_end(*position)) break;
    }
  }
  bound(position + 1);
  return next_line(position);
}

/// As split_row(), 64 bytes at a time. Returns null, perhaps after some calls of `bound`, for a row
/// that needs split_row(): one with a quote, at the end of the text, or on a processor without
/// SSE2.
template <typename Bound>
const char* split_plain_row([[maybe_unused]] const char* position, [[maybe_unused]] const char* end,
                            [[maybe_unused]] char separator, [[maybe_unused]] const Bound& bound) {
#ifdef __SSE2__
  if (separator == any_space) return nullptr;
  for (bound(position); end - position >= 64; position += 64) {
    std::uint64_t separators = 0;
    std::uint64_t stops = 0;
    for (int at = 0; at < 64; at += 16) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(position + at));
      const auto equal = [&](char c) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)); };
      const auto bits = [&](__m128i found) {
        return std::uint64_t(_mm_movemask_epi8(found)) << at;
      };
      separators |= bits(equal(separator));
      stops |= bits(equal('\n') | equal('\r') | equal('"'));
    }
    for (separators &= (stops - 1) & ~stops; separators != 0; separators &= separators - 1) {
      bound(position + std::countr_zero(separators) + 1);
    }
    if (stops == 0) continue;
    position += std::countr_zero(stops);
    if (*position == '"') break;
    bound(position + 1);
    return next_line(position);
  }
#endif
  return nullptr;
}

/// Makes each pair of quotes inside a quoted cell one, padding the cell with spaces.
inline void undouble_quotes(char* begin, char* end) {
  const std::string_view cell = trim({begin, end});
  if (cell.size() < 4 || cell.front() != '"' || cell.back() != '"') return;
  char* written = begin + (cell.data() - begin) + 1;
  for (std::size_t i = 1; i < cell.size(); ++i) {
    const bool pair = cell[i] == '"' && i + 2 < cell.size() && cell[i + 1] == '"';
    *written++ = cell[i];
    i += pair;
  }
  std::memset(written, ' ', end - written);
}

}  // namespace numerus::tables
