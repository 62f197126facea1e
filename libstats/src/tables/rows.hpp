#pragma once

// Splits text into rows and cells. The text must be followed by a line end.

#include <cstring>
#include <string_view>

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
