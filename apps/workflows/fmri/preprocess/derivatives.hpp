#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "numerus/imaging/bids.hpp"
#include "numerus/preprocess/run.hpp"
#include "workflows/fmri/preprocess/target.hpp"

// The files of preprocessing, under fMRIPrep's names.
namespace numerus::app {

/// Gives the path for the file whose name ends so, after the entities of its subject or run.
using Place = std::function<std::filesystem::path(const std::string& ending)>;

struct AnatomyEndings {
  explicit AnatomyEndings(const std::string& space);

  std::string t1 = "desc-preproc_T1w.nii.gz";
  std::string brain = "desc-brain_mask.nii.gz";
  std::string tissues = "dseg.nii.gz";
  std::string in_template, jacobian, to_template, from_template;
};

void write_anatomy(const preprocess::AnatomyFit& fit, const AnatomyEndings& endings,
                   const Place& place, unsigned threads);
/// Runs start from these files and never from memory, so that resuming changes no result.
[[nodiscard]] preprocess::Anatomy read_anatomy(const AnatomyEndings& endings, const Place& place);

struct RunDerivatives {
  std::filesystem::path mask;
  std::filesystem::path confounds;
};

RunDerivatives write_run(const preprocess::RunFit& fit, const std::string& space,
                         const Place& place);
/// The whole field of view in the template's space, with a sidecar.
void write_bold(const preprocess::RunFit& fit, const std::string& space, const Place& place,
                unsigned threads);

}  // namespace numerus::app
