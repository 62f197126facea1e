#include "common/memory.hpp"

#include <cmath>
#include <string>

#include "numerus/tables/text.hpp"

namespace numerus::app {

std::optional<std::size_t> parse_memory_size(std::string_view text) {
  std::string size = tables::lower_case(text);
  if (size.ends_with('b')) size.resize(size.size() - (size.ends_with("ib") ? 2 : 1));
  const std::size_t unit = size.empty() ? size.npos : std::string_view("kmgt").find(size.back());
  if (unit == std::string::npos) return std::nullopt;
  size.pop_back();
  const double bytes = tables::parse_number(size).value_or(0) * std::pow(1024.0, unit + 1);
  if (!(bytes >= 1 && bytes < 1e18)) return std::nullopt;
  return static_cast<std::size_t>(bytes);
}

}  // namespace numerus::app
