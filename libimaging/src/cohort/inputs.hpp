// The files and the atlas that a run is made from.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "numerus/cohort/options.hpp"
#include "numerus/cohort/resources.hpp"
#include "numerus/imaging/atlas.hpp"
#include "numerus/imaging/cohort.hpp"

namespace numerus::cohort {

/// What run_connectome needs of a run that a layout found, with its sidecar's TR and its space.
[[nodiscard]] imaging::RunFiles run_files(const imaging::CohortRun& run);

/// Every file that can change the run's result, sidecars included.
[[nodiscard]] std::vector<std::filesystem::path> run_inputs(const imaging::CohortRun& run);

/// The atlas of the options, for scans in `space`, which may be unknown. A known atlas comes as
/// TemplateFlow's copy in that space. Any other in another standard space is carried over by a
/// registration of the two templates, which is kept in the cache.
///
/// `own_template` stands for that of `space`. Throws InputError if a template is not here.
[[nodiscard]] imaging::Atlas atlas_in_space(const FmriOptions& options, const std::string& space,
                                            unsigned threads,
                                            std::optional<TemplateFiles> own_template = {});

}  // namespace numerus::cohort
