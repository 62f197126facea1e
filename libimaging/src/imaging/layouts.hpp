#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "numerus/imaging/cohort.hpp"

namespace numerus::imaging {

/// The entities of a preprocessed scan, told by its path; nothing for any other file.
std::optional<BidsName> fmriprep_scan_name(const std::filesystem::path& file);
std::optional<BidsName> hcp_scan_name(const std::filesystem::path& file);

/// Fills in the files beside a run that has its `name` and `bold`.
void add_fmriprep_files(CohortRun& run);
void add_hcp_files(CohortRun& run);

/// The label that a folder has as a subject of the layout, if it is one.
std::optional<std::string> subject_label(CohortLayout layout, const std::filesystem::path& folder);

/// The folders of a subject that may hold scans. Throws if the subject's folder cannot be read.
std::vector<std::filesystem::path> scan_folders(CohortLayout layout,
                                                const std::filesystem::path& subject_folder);

}  // namespace numerus::imaging
