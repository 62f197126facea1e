#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "workflows/fmri/preprocess/target.hpp"

namespace numerus::app {

/// The options of `numerus fmri preprocess`.
struct OneScanOptions {
  std::filesystem::path bold;
  std::filesystem::path t1;
  PreprocessOptions preprocess;
  std::size_t drop_volumes = 0;
  std::optional<double> tr_seconds;
  bool force_tr = false;
  std::filesystem::path out;
  unsigned threads = 0;
  bool json = false;
};

/// Fills the output folder, and returns what to print.
[[nodiscard]] std::string preprocess_scan(const OneScanOptions& options,
                                          const Invocation& invocation);

}  // namespace numerus::app
