#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "numerus/probes/selectivity.hpp"
#include "workflows/networks/study_options.hpp"

namespace numerus::units {

struct AnalyzeOptions {
  networks::StudyOptions study;
  /// One for each layer, which is named after its file.
  std::vector<std::filesystem::path> activations;
  std::string cues;
  double alpha = probes::default_alpha;
};

/// Puts saved responses through the tests of the study.
void analyze(const AnalyzeOptions& options, const app::Invocation& invocation);

}  // namespace numerus::units
