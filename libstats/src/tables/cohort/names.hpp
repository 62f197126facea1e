#pragma once

#include <filesystem>
#include <string>

namespace numerus::tables {

inline std::string name_of(const std::string& file) {
  return std::filesystem::path(file).filename().string();
}

inline bool is_conn_results(const std::string& file) {
  return name_of(file).starts_with("resultsROI_Subject");
}

}  // namespace numerus::tables
