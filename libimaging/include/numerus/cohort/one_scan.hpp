#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "numerus/cohort/illustrator.hpp"

namespace numerus::cohort {

/// The options of `numerus fmri preprocess`.
struct OneScanOptions {
  std::filesystem::path bold;
  std::filesystem::path t1;
  PreprocessOptions preprocess;
  std::size_t drop_volumes = 0;
  std::optional<double> tr_seconds;
  bool force_tr = false;

  unsigned threads = 0;
  Progress progress;
};

void declare(OptionSet& set, OneScanOptions& options);

struct PreprocessedScan : Result {
  Target target;
  preprocess::AnatomyFit t1;
  preprocess::RunFit run;
  std::vector<KeyFigure> t1_figures, run_figures;
  std::string methods;
  std::vector<std::filesystem::path> inputs;
};

/// Writes the images, transforms and confounds into `out`. Throws FailedFit if a registration is
/// refused.
[[nodiscard]] PreprocessedScan preprocess_scan(
    const OneScanOptions& options, const OutputFolder& out,
    const Illustrator& illustrator = Illustrator::none());

}  // namespace numerus::cohort
