#include "workflows/fmri/one_run.hpp"

#include <algorithm>
#include <future>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/output_folder.hpp"
#include "common/plot.hpp"
#include "common/progress.hpp"
#include "common/provenance.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/imaging/bids.hpp"
#include "workflows/fmri/atlas_choice.hpp"
#include "workflows/fmri/run_files.hpp"
#include "workflows/fmri/run_output.hpp"

namespace numerus::app {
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
    throw UsageError("--atlas is required. Only a ptseries can do without one.");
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
        "Confounds are given, but no regressors are chosen. Add --strategy NAME, --confounds A,B "
        "or --confounds all; or --strategy none to regress nothing.");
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
                                         : fmt::format("Add {} to --confounds.", signal)));
  };
  check(options.files.white_matter.mask, "--wm-mask", "white_matter");
  check(options.files.csf.mask, "--csf-mask", "csf");
}

Report run_report(const imaging::RunResult& result, const imaging::Atlas& atlas,
                  const imaging::ConnectomeOptions& options, const TextTable& inputs) {
  Report report("Connectome", fs::path(inputs.rows[0][1]).filename().string());
  report.key_figures(run_key_figures(result));
  if (!result.notes.empty()) report.bullets(result.notes);

  const arma::vec edges = result.connectome(arma::trimatu_ind(arma::size(result.connectome), 1));
  report.section("Connectivity")
      .figure("connectome", connectome_svg(result.connectome),
              "The connectome, with nodes in the order of their labels.")
      .figure("edges",
              Plot({.label = "Fisher z"}, {.label = "Edges"}, {470, 410})
                  .histogram(edges)
                  .vertical_mark(0)
                  .svg(),
              "All edges. Motion and breathing shift them to the right.");
  report.section("Quality");
  for (RunFigure& figure : run_figures(result, options)) {
    report.figure(figure.name, std::move(figure.svg), figure.caption);
  }

  TextTable nodes{.header = {"Label", "Name", "Coverage (%)"}};
  for (const arma::uword node : arma::stable_sort_index(result.quality.coverage).eval()) {
    if (result.quality.coverage[node] >= 0.9) break;
    nodes.rows.push_back({std::to_string(atlas.nodes[node].label), atlas.nodes[node].name,
                          fixed(100 * result.quality.coverage[node], 1)});
  }
  if (!nodes.rows.empty()) report.table(nodes, "Nodes with signal in under 90% of their extent.");
  report.section("Inputs").table(inputs).methods(run_methods(result.settings, atlas, options));
  return report;
}

std::string summary_text(const imaging::RunResult& result, const TextTable& inputs,
                         const fs::path& out) {
  std::string text;
  for (const auto& row : inputs.rows) {
    text += fmt::format("{:<20}{}\n", row[0], fs::path(row[1]).filename().string());
  }
  text += fmt::format("{:<20}{:g} s, from the {}\n", "TR", result.settings.tr_seconds,
                      result.settings.tr_source);
  for (const KeyFigure& figure : run_key_figures(result)) {
    text += fmt::format("{:<20}{}{}{}\n", figure.label, figure.value,
                        figure.detail.empty() ? "" : " ", figure.detail);
  }
  for (const std::string& note : result.notes) text += fmt::format("Note: {}\n", note);
  return text + fmt::format("Report: {}\n", (out / "report.html").string());
}

}  // namespace

std::string write_connectome(const OneRunOptions& options, const Invocation& invocation) {
  imaging::ConnectomeOptions run_options = options.fmri.resolve();
  check_regressors_chosen(options);
  const imaging::RunFiles files = complete(options.files);
  const imaging::Atlas atlas = chosen_atlas(options, files.space);

  TextTable input_table{.header = {"Input", "File"}};
  std::vector<fs::path> inputs;
  for (const auto& [role, file] : inputs_of(files, atlas, options.fmri.atlas_options)) {
    input_table.rows.push_back({role, file.string()});
    if (std::ranges::count(inputs, file) == 0) inputs.push_back(file);
  }
  OutputFolder out(options.out, {.command = invocation.command,
                                 .names = {"timeseries.tsv", "connectome.tsv", "nodes.tsv",
                                           "frames.tsv", "summary.json", "report.html"}});
  out.protect(inputs);

  // Inflating keeps one core busy, so the inputs are hashed meanwhile.
  std::future<Json> origin =
      std::async(thread_count(run_options.threads) > 1 ? std::launch::async : std::launch::deferred,
                 [&] { return provenance(invocation, inputs, 1); });
  ProgressLine progress("Reading the scan");
  run_options.progress = progress.callback();
  imaging::RunResult result = imaging::run_connectome(files, atlas, run_options);
  progress.erase();
  check_masks_were_used(options, files, result.settings);
  if (!result.exclusion.empty()) {
    throw InputError({.file = files.scan.string(),
                      .cause = "the run is excluded: " + result.exclusion,
                      .remedy = "Leave it out, or loosen the limits on motion."});
  }
  if (result.settings.regressors.empty() && run_options.strategy.empty()) {
    result.notes.emplace_back("No confounds were regressed out; --strategy chooses them.");
  }

  out.write("timeseries.tsv", node_matrix_tsv(atlas, result.series));
  out.write("connectome.tsv", node_matrix_tsv(atlas, result.connectome));
  out.write("nodes.tsv", nodes_tsv(atlas, result.quality.coverage));
  out.write("frames.tsv", frames_tsv(result));
  run_report(result, atlas, run_options, input_table).command(invocation).write(out);
  Json summary = run_json(result);
  summary["options"] = options_json(run_options);
  summary["atlas_space"] = atlas.space.empty() ? Json() : Json(atlas.space);
  summary["scan_space"] = files.space.empty() ? Json() : Json(files.space);
  summary["provenance"] = origin.get();
  out.write("summary.json", json_text(summary));
  out.commit();
  return options.json ? json_text(summary) : summary_text(result, input_table, options.out);
}

}  // namespace numerus::app
