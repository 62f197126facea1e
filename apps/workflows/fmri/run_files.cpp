#include "workflows/fmri/run_files.hpp"

#include <algorithm>

namespace numerus::app {

imaging::RunFiles run_files(const imaging::CohortRun& run) {
  imaging::RunFiles files{.scan = run.bold,
                          .mask = run.mask,
                          .confounds = run.confounds,
                          .motion = run.motion,
                          .relative_rms = run.relative_rms,
                          .white_matter = {.signal = run.white_matter},
                          .csf = {.signal = run.csf},
                          .sidecar_tr_seconds = imaging::Sidecar(run.bold).number("RepetitionTime"),
                          .space = run.name.space()};
  if (!run.tissue_labels.empty()) {
    // FreeSurfer's labels: wmparc splits the cerebral white matter by the cortex above it.
    files.white_matter.mask = run.tissue_labels;
    files.white_matter.labels = {{2, 2}, {41, 41}, {251, 255}, {3000, 4035}, {5001, 5002}};
    files.csf.mask = run.tissue_labels;
    files.csf.labels = {{4, 4}, {43, 43}};
  }
  return files;
}

std::vector<std::filesystem::path> run_inputs(const imaging::CohortRun& run) {
  std::vector<std::filesystem::path> inputs = run.files();
  for (const std::filesystem::path& file : {run.bold, run.confounds}) {
    if (!file.empty()) std::ranges::copy(imaging::find_sidecars(file), std::back_inserter(inputs));
  }
  return inputs;
}

}  // namespace numerus::app
