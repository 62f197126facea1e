#include "numerus/cohort/one_run.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cohort/inputs.hpp"
#include "numerus/cohort/run_output.hpp"
#include "numerus/core/error.hpp"
#include "numerus/imaging/bids.hpp"

namespace numerus::cohort {
namespace {

namespace fs = std::filesystem;

/// The files that were named, completed by those found beside the scan.
imaging::RunFiles complete(const imaging::RunFiles& named) {
  imaging::RunFiles files = run_files(imaging::find_run_files(named.scan));
  if (!named.mask.empty()) files.mask = named.mask == "none" ? "" : named.mask;
  if (!named.confounds.empty()) {
    files.confounds = named.confounds == "none" ? "" : named.confounds;
    files.motion = files.relative_rms = files.white_matter.signal = files.csf.signal = "";
  }
  if (!named.motion.empty()) {
    files.motion = named.motion;
    files.motion_format = named.motion_format;
    files.relative_rms.clear();
  }
  if (!named.white_matter.mask.empty()) files.white_matter = named.white_matter;
  if (!named.csf.mask.empty()) files.csf = named.csf;
  if (!named.space.empty()) files.space = named.space;
  return files;
}

/// What each file is for, and the file.
std::vector<std::pair<std::string, fs::path>> inputs_of(const imaging::RunFiles& files,
                                                        const imaging::Atlas& atlas,
                                                        const imaging::AtlasOptions& options) {
  std::vector<std::pair<std::string, fs::path>> inputs;
  const auto add = [&](const char* role, const fs::path& file) {
    if (!file.empty()) inputs.emplace_back(role, file);
  };
  const imaging::ImageHeader scan = imaging::read_header(files.scan);
  add("Scan", scan.file);
  if (scan.data_file != scan.file) add("Scan data", scan.data_file);
  for (const fs::path& file : imaging::find_sidecars(files.scan)) add("Sidecar", file);
  add("Brain mask", files.mask);
  add("Confounds", files.confounds);
  add("Motion", files.motion);
  add("Relative RMS", files.relative_rms);
  add("White matter signal", files.white_matter.signal);
  add("White matter mask", files.white_matter.mask);
  add("CSF signal", files.csf.signal);
  add("CSF mask", files.csf.mask);
  add("Atlas", atlas.header.file);
  add("Node names", atlas.names_file);
  for (const fs::path& file : options.transforms) add("Atlas transform", file);
  std::error_code too_long;
  if (fs::is_regular_file(options.nodes, too_long)) add("Nodes", options.nodes);
  return inputs;
}

imaging::Atlas chosen_atlas(const OneRunOptions& options, const std::string& space) {
  const fs::path& scan = options.files.scan;
  if (options.fmri.atlas.empty() && !scan.string().ends_with(".ptseries.nii")) {
    throw UsageError("[[atlas]] is required. Only a ptseries can do without one.");
  }
  if (options.fmri.atlas.empty()) return imaging::load_atlas(scan, options.fmri.atlas_options);
  return atlas_in_space(options.fmri, space, options.fmri.connectome.threads);
}

/// A table that is named but not used would leave the user thinking that it was regressed out.
void check_regressors_chosen(const OneRunOptions& options) {
  const imaging::ConnectomeOptions& run = options.fmri.connectome;
  const imaging::RunFiles& named = options.files;
  if (!run.strategy.empty() || !run.confounds.empty()) return;
  if ((!named.confounds.empty() && named.confounds != "none") || !named.white_matter.mask.empty() ||
      !named.csf.mask.empty()) {
    throw UsageError(
        "Confounds are given, but no regressors are chosen. Add [[strategy NAME]], [[confounds "
        "A,B]] "
        "or [[confounds all]]; or [[strategy none]] to regress nothing.");
  }
}

/// The same holds for a tissue mask. Which regressors `all` stands for is known only after the run.
void check_masks_were_used(const OneRunOptions& options, const imaging::RunFiles& files,
                           const imaging::RunSettings& settings) {
  const std::string& strategy = options.fmri.connectome.strategy;
  const bool compcor = !strategy.empty() && imaging::find_strategy(strategy).compcor;
  if (compcor && !files.white_matter.mask.empty() && !files.csf.mask.empty()) return;
  const auto check = [&](const fs::path& mask, const char* option, const std::string& signal) {
    const auto is_from_mask = [&](const std::string& name) {
      return name == signal || name == signal + "_power2" ||
             name.starts_with(signal + "_derivative1");
    };
    if (mask.empty() || std::ranges::any_of(settings.regressors, is_from_mask)) return;
    throw UsageError(fmt::format("{} is given, but no regressor comes from it. {}", option,
                                 compcor ? "aCompCor takes both masks or neither."
                                         : fmt::format("Add {} to [[confounds]].", signal)));
  };
  check(options.files.white_matter.mask, "[[wm_mask]]", "white_matter");
  check(options.files.csf.mask, "[[csf_mask]]", "csf");
}

}  // namespace

void declare(OptionSet& set, OneRunOptions& options) {
  using imaging::MotionFormat;
  imaging::RunFiles& files = options.files;
  set.option("BOLD", files.scan, "The run: NIfTI, Analyze, or a CIFTI dtseries or ptseries")
      .required();

  set.heading("The run's files (those of fMRIPrep and HCP are found beside the scan)");
  set.file("mask", files.mask, "The brain mask, or none");
  set.file("confounds_file", files.confounds, "A table with a row for each volume, or none");
  set.file("motion_file", files.motion, "Motion parameters from FSL, SPM, AFNI, HCP or fMRIPrep");
  set.choice("motion_format", files.motion_format,
             {{"auto", MotionFormat::automatic},
              {"fsl", MotionFormat::fsl},
              {"spm", MotionFormat::spm},
              {"afni", MotionFormat::afni},
              {"hcp", MotionFormat::hcp},
              {"fmriprep", MotionFormat::fmriprep}},
             "Which program wrote it, if its name does not say")
      .needs("motion_file");
  set.file("wm_mask", files.white_matter.mask, "Take the white matter signal from here");
  set.file("csf_mask", files.csf.mask, "Take the CSF signal from here");
  set.option("space", files.space, "The scan's template space, if its name does not say", "SPACE");

  declare(set, options.fmri);
}

ScanInputs find_scan_inputs(const OneRunOptions& options) {
  ScanInputs inputs = {.options = options.fmri.resolve()};
  check_regressors_chosen(options);
  inputs.files = complete(options.files);
  inputs.atlas = chosen_atlas(options, inputs.files.space);
  inputs.roles = inputs_of(inputs.files, inputs.atlas, options.fmri.atlas_options);
  return inputs;
}

ScanConnectome make_connectome(const OneRunOptions& options, const ScanInputs& inputs,
                               const Progress& progress) {
  imaging::ConnectomeOptions run_options = inputs.options;
  run_options.progress = progress;
  const imaging::Atlas& atlas = inputs.atlas;
  ScanConnectome found = {{}, imaging::run_connectome(inputs.files, atlas, run_options)};
  imaging::RunResult& run = found.run;
  check_masks_were_used(options, inputs.files, run.settings);
  if (!run.exclusion.empty()) {
    throw InputError({.file = inputs.files.scan.string(),
                      .cause = "the run is excluded: " + run.exclusion,
                      .remedy = "Leave it out, or loosen the limits on motion."});
  }
  if (run.settings.regressors.empty() && run_options.strategy.empty())
    run.notes.push_back(spelled("No confounds were regressed out; [[strategy]] chooses them."));
  found.notes = run.notes;
  found.files = {{"timeseries.tsv", node_matrix_tsv(atlas, run.series)},
                 {"connectome.tsv", node_matrix_tsv(atlas, run.connectome)}};
  found.sections = {nodes_table(atlas, run.quality.coverage), frames_table(run)};
  const auto or_null = [](const std::string& space) {
    return space.empty() ? Json() : Json(space);
  };
  found.summary.values(run_json(run))
      .value("options", options.fmri.settings())
      .value("atlas_space", or_null(atlas.space))
      .value("scan_space", or_null(inputs.files.space));
  for (const auto& [role, file] : inputs.roles)
    found.prose.push_back(key_figure_line({role, file.filename()}));
  found.prose.push_back(key_figure_line(
      {"TR", fmt::format("{:g} s, from the {}", run.settings.tr_seconds, run.settings.tr_source)}));
  for (const KeyFigure& figure : run_key_figures(run))
    found.prose.push_back(key_figure_line(figure));
  return found;
}

}  // namespace numerus::cohort
