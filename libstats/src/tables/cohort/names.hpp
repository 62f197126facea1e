#pragma once

#include <filesystem>
#include <string>

namespace numerus::tables {

inline std::string name_of(const std::string& file) {
  return std::filesystem::path(file).filename().string();
}

}  // namespace numerus::tables
