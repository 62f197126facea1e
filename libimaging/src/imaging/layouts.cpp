// The file names of fMRIPrep and of the HCP pipelines.

#include "imaging/layouts.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>
#include <system_error>

#include <fmt/format.h>

#include "numerus/core/lists.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::imaging {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view cifti_extension = ".dtseries.nii";

bool is_scan_extension(std::string_view extension) {
  return extension == ".nii.gz" || extension == ".nii" || extension == cifti_extension;
}

/// A link to nothing counts, as DataLad leaves one for content not yet fetched: reading it fails,
/// where overlooking a mask would change the result.
fs::path first_present(const fs::path& folder, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    std::error_code absent;
    if (fs::exists(fs::symlink_status(folder / name, absent))) return folder / name;
  }
  return {};
}

fs::path first_image(const fs::path& folder, const std::vector<std::string>& stems) {
  std::vector<std::string> names;
  for (const std::string& stem : stems) {
    names.push_back(stem + ".nii.gz");
    names.push_back(stem + ".nii");
  }
  return first_present(folder, names);
}

bool strip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// BIDS labels have no separators.
std::string letters_and_digits(std::string_view text) {
  std::string kept(text);
  std::erase_if(kept, [](unsigned char c) { return std::isalnum(c) == 0; });
  return kept;
}

/// Before version 1.2 a scan was sub-01_task-rest_bold_space-X_preproc.nii.gz.
std::optional<BidsName> early_fmriprep_scan_name(std::string text) {
  const std::size_t bold = text.find("_bold_space-");
  if (bold == std::string::npos) return std::nullopt;
  std::optional<BidsName> name = parse_bids_name(text.erase(bold, 5));
  if (!name || name->suffix != "preproc") return std::nullopt;
  const std::string variant = name->value("variant");
  name = name->without({"variant"}).set("desc", variant.empty() ? "preproc" : variant);
  name->suffix = "bold";
  return name;
}

/// Adds ses, task and dir for a run such as rfMRI_REST1_LR, tfMRI_WM_RL or rfMRI_REST2_7T_AP.
bool add_hcp_run_entities(std::string_view run, BidsName& name) {
  const bool rest = strip_prefix(run, "rfMRI_");
  if (!rest && !strip_prefix(run, "tfMRI_")) return false;
  const std::size_t last = run.rfind('_');
  if (last == std::string_view::npos) return false;
  const std::string direction(run.substr(last + 1));
  // Folders with no direction hold several runs joined, or a task's statistics.
  if (direction != "LR" && direction != "RL" && direction != "AP" && direction != "PA")
    return false;
  std::string label(run.substr(0, last));
  // So do those that name several, such as tfMRI_WM_GAMBLING_RL_LR.
  if (label.find('_') < label.size() - (label.ends_with("_7T") ? 3 : 0)) return false;
  label = letters_and_digits(label);
  // Where the folder names no visit, REST1 and REST2 were scanned on different days.
  const bool in_visit = !name.value("ses").empty();
  // A day's run may come in parts, as REST1a and REST1b.
  const bool is_part = label.size() == 6 && label.starts_with("REST") &&
                       std::islower(static_cast<unsigned char>(label[5])) != 0;
  if (rest && !in_visit) name.set("ses", label.substr(0, is_part ? 5 : label.size()));
  name.set("task", rest ? "rest" : label).set("dir", direction);
  const std::string number = label.substr(label.starts_with("REST") ? 4 : 0);
  if (rest && in_visit && !number.empty()) name.set("run", number);
  if (rest && !in_visit && is_part) name.set("run", std::to_string(label[5] - 'a' + 1));
  return true;
}

}  // namespace

std::optional<BidsName> fmriprep_scan_name(const fs::path& file) {
  std::optional<BidsName> name = parse_bids_name(file);
  if (!name) name = early_fmriprep_scan_name(file.filename());
  if (!name || name->suffix != "bold" || !is_scan_extension(name->extension)) return std::nullopt;
  if (name->value("sub").empty() || name->value("task").empty()) return std::nullopt;
  if (name->value("desc").empty()) {
    if (name->extension != cifti_extension) return std::nullopt;  // A raw scan.
    name->set("desc", "preproc");
  }
  return name;
}

std::optional<BidsName> hcp_scan_name(const fs::path& file) {
  const std::string run = file.parent_path().filename();
  const fs::path results = file.parent_path().parent_path();
  const std::string text = file.filename();
  std::string_view rest = text;
  if (results.filename() != "Results" || !strip_prefix(rest, run)) return std::nullopt;

  BidsName name{.suffix = "bold"};
  const fs::path folder = results.parent_path().parent_path();
  name.set("sub", subject_label(CohortLayout::hcp, folder).value_or(""));
  const std::string visit = tables::split_visit(folder.filename()).session;
  if (!visit.empty()) name.set("ses", letters_and_digits(visit));
  if (name.value("sub").empty() || !add_hcp_run_entities(run, name)) return std::nullopt;
  const bool surface = strip_prefix(rest, "_Atlas");
  name.set("space", surface ? "fsLR" : "MNI152NLin6Asym");
  if (surface) name.set("reg", strip_prefix(rest, "_MSMAll") ? "MSMAll" : "MSMSulc");

  const std::string_view tail = rest.substr(0, rest.find('.'));
  name.extension = rest.substr(tail.size());
  if (!is_scan_extension(name.extension)) return std::nullopt;
  if (tail.empty()) return name.set("desc", "preproc");
  if (!tail.starts_with("_hp")) return std::nullopt;
  if (tail.ends_with("_clean")) return name.set("desc", "clean");
  if (tail.ends_with("_tclean")) return name.set("desc", "tclean");
  return std::nullopt;
}

void add_fmriprep_files(CohortRun& run) {
  const fs::path folder = run.bold.parent_path();
  const BidsName acquisition = run.name.without({"space", "cohort", "res", "den", "desc"});
  if (run.name.extension != cifti_extension) {
    // The echoes of a run share one mask.
    run.mask = first_image(folder, {run.name.without({"desc"}).stem() + "_desc-brain_mask",
                                    run.name.without({"desc", "echo"}).stem() + "_desc-brain_mask",
                                    fmt::format("{}_bold_space-{}_brainmask", acquisition.stem(),
                                                run.name.value("space"))});
  }
  // All echoes and parts of a run share one table.
  std::vector<std::string> stems{acquisition.stem(), acquisition.without({"echo", "part"}).stem()};
  if (stems[0] == stems[1]) stems.pop_back();
  std::vector<std::string> names;
  for (const std::string& stem : stems) {
    names.push_back(stem + "_desc-confounds_timeseries.tsv");
    names.push_back(stem + "_desc-confounds_regressors.tsv");
    names.push_back(stem + "_bold_confounds.tsv");
  }
  run.confounds = first_present(folder, names);
  if (run.confounds.empty()) run.names_tried = names;
}

void add_hcp_files(CohortRun& run) {
  const fs::path folder = run.bold.parent_path();
  const std::string label = folder.filename();
  // Movement_Regressors_dt.txt is detrended, so it cannot stand in for the measured motion.
  run.motion = first_present(folder, {"Movement_Regressors.txt"});
  if (run.motion.empty()) run.names_tried = {"Movement_Regressors.txt"};
  run.relative_rms = first_present(folder, {"Movement_RelativeRMS.txt"});
  // These are means of the volume before cleaning, and would put its noise back.
  if (run.name.value("desc") == "preproc") {
    run.white_matter = first_present(folder, {label + "_WM.txt"});
    run.csf = first_present(folder, {label + "_CSF.txt"});
  }
  if (run.name.extension == cifti_extension) return;
  run.mask = first_image(folder, {"brainmask_fs.2", "brainmask_fs.2.0", "brainmask_fs.1.60"});
  run.tissue_labels =
      first_image(folder.parent_path().parent_path() / "ROIs", {"wmparc.2", "wmparc.1.60"});
}

std::optional<std::string> subject_label(CohortLayout layout, const fs::path& folder) {
  const std::string name = folder.filename();
  std::string_view label = name;
  const bool prefixed = strip_prefix(label, "sub-");
  std::error_code unreadable;
  if (layout == CohortLayout::hcp) {
    if (name.starts_with('.') || !fs::is_directory(folder / "MNINonLinear", unreadable)) return {};
    return letters_and_digits(tables::split_visit(std::string(label)).person);
  }
  if (!prefixed || label.empty() || !fs::is_directory(folder, unreadable)) return std::nullopt;
  return std::string(label);
}

std::vector<fs::path> scan_folders(CohortLayout layout, const fs::path& subject_folder) {
  std::vector<fs::path> folders;
  const bool hcp = layout == CohortLayout::hcp;
  const fs::path parent = hcp ? subject_folder / "MNINonLinear/Results" : subject_folder;
  if (!fs::is_directory(parent)) return folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
    const std::string name = entry.path().filename();
    if (hcp || name == "func") folders.push_back(entry);
    if (!hcp && name.starts_with("ses-")) folders.push_back(entry.path() / "func");
  }
  std::erase_if(folders, [](const fs::path& folder) { return !fs::is_directory(folder); });
  return folders;
}

std::vector<fs::path> CohortRun::anatomy_files() const {
  std::vector<fs::path> all{t1, lesion_mask};
  append(all, t1_repeats);
  std::erase(all, fs::path());
  return all;
}

std::vector<fs::path> CohortRun::files() const {
  std::vector<fs::path> all{bold,         mask, confounds,     motion, relative_rms,
                            white_matter, csf,  tissue_labels, sbref};
  for (const std::vector<fs::path>& more : {anatomy_files(), other_echoes, field_map})
    append(all, more);
  std::erase(all, fs::path());
  return all;
}

CohortRun find_run_files(const fs::path& bold) {
  CohortRun run{.bold = fs::absolute(bold).lexically_normal()};
  if (const std::optional<BidsName> name = fmriprep_scan_name(run.bold)) {
    run.name = *name;
    add_fmriprep_files(run);
  } else if (const std::optional<BidsName> hcp_name = hcp_scan_name(run.bold)) {
    run.name = *hcp_name;
    add_hcp_files(run);
  }
  run.bold = bold;
  return run;
}

}  // namespace numerus::imaging
