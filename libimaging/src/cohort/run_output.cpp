#include "numerus/cohort/run_output.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/core/version.hpp"
#include "numerus/tables/text.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::cohort {
namespace {

std::string band_phrase(const imaging::Band& band) {
  if (std::isfinite(band.high_hz)) {
    return band.low_hz > 0
               ? fmt::format("frequencies outside {:g}–{:g} Hz", band.low_hz, band.high_hz)
               : fmt::format("frequencies above {:g} Hz", band.high_hz);
  }
  return band.low_hz > 0 ? fmt::format("frequencies below {:g} Hz", band.low_hz) : "";
}

std::string regressor_phrase(const imaging::RunSettings& settings,
                             const imaging::ConnectomeOptions& options) {
  if (settings.regressors.empty()) return "";
  const std::string count = counted(settings.regressors.size(), "regressor");
  if (options.strategy.empty() || imaging::find_strategy(options.strategy).description.empty()) {
    return fmt::format("{} ({})", count, tables::list_some(settings.regressors, 12));
  }
  std::string phrase = imaging::find_strategy(options.strategy).description;
  if (std::ranges::any_of(settings.regressors,
                          [](const auto& name) { return name.starts_with("cosine"); })) {
    phrase += "; slow cosines";
  }
  if (!options.confounds.empty()) {
    phrase += "; " + (options.confounds[0] == "all" ? "every column of the confounds table"
                                                    : tables::list_some(options.confounds, 12));
  }
  return fmt::format("{} ({})", count, phrase);
}

std::string extraction_sentences(const imaging::RunSettings& settings, const imaging::Atlas& atlas,
                                 const imaging::ConnectomeOptions& options) {
  std::string text;
  if (settings.dropped_volumes > 0) {
    text += settings.dropped_volumes == 1
                ? "The first volume was dropped. "
                : fmt::format("The first {} volumes were dropped. ", settings.dropped_volumes);
  }
  if (settings.fwhm_mm > 0) {
    text += fmt::format(
        "Volumes were smoothed over the usable voxels with a Gaussian of {:g} mm FWHM. ",
        settings.fwhm_mm);
  }
  return text + fmt::format(
                    "The signal was averaged within {} of the atlas {}{}{}; a node with signal in "
                    "under {:g}% of its extent was left undefined. ",
                    counted(atlas.nodes.size(), "node"), atlas.header.file.filename().string(),
                    atlas.space.empty() ? "" : fmt::format(" ({})", atlas.space),
                    atlas.atlas_from_scan.steps.empty() ? ""
                    : atlas.carried_by_templates
                        ? fmt::format(", carried into {} by nearest neighbor through Numerus's "
                                      "nonlinear registration of the two templates",
                                      atlas.carried_to)
                        : ", carried into the scan's space by nearest neighbor",
                    100 * options.min_coverage);
}

std::string motion_sentences(const imaging::ConnectomeOptions& options) {
  std::string text;
  if (const auto& limit = options.censor_above) {
    text += fmt::format(
        "Frames with a {} above {:g} mm were left out of the fit and the correlations. ",
        imaging::measure_name(limit->measure), limit->mm);
  }
  if (const auto& limit = options.max_mean_motion) {
    text += fmt::format("A run was excluded if its mean {} exceeded {:g} mm. ",
                        imaging::measure_name(limit->measure), limit->mm);
  }
  if (options.min_minutes > 0) {
    text += fmt::format("A run needed {:g} minutes of kept frames. ", options.min_minutes);
  }
  return text;
}

}  // namespace

std::string node_matrix_tsv(const imaging::Atlas& atlas, const arma::mat& values) {
  auto labels = collect<std::string>(
      atlas.nodes, [&](const imaging::Node& node) { return std::to_string(node.label); });
  return tables::tsv_text(labels, values);
}

Json run_json(const imaging::RunResult& result) {
  const imaging::RunSettings& settings = result.settings;
  const imaging::RunQuality& quality = result.quality;
  return {{"nodes", quality.coverage.n_elem},
          {"undefined_nodes", quality.undefined_nodes},
          {"volumes", settings.volumes},
          {"dropped_volumes", settings.dropped_volumes},
          {"censored_frames", quality.dvars.n_elem - quality.kept_frames.n_elem},
          {"kept_frames", quality.kept_frames.n_elem},
          {"minutes", quality.minutes},
          {"degrees_of_freedom", quality.degrees_of_freedom},
          {"tr_seconds", settings.tr_seconds},
          {"tr_source", settings.tr_source},
          {"band_hz", {settings.band.low_hz, settings.band.high_hz}},
          {"fwhm_mm", settings.fwhm_mm},
          {"regressors", settings.regressors},
          {"mean_fd", quality.mean_fd},
          {"mean_relative_rms", quality.mean_relative_rms},
          {"mean_dvars", quality.mean_dvars},
          {"exclusion", result.exclusion.empty() ? Json() : Json(result.exclusion)},
          {"notes", result.notes}};
}

std::string run_methods(const imaging::RunSettings& settings, const imaging::Atlas& atlas,
                        const imaging::ConnectomeOptions& options) {
  std::vector<std::string> removed = {"the mean", "the linear trend", band_phrase(settings.band),
                                      regressor_phrase(settings, options)};
  std::erase(removed, "");
  return fmt::format(
      "Connectomes were computed with Numerus {} at a TR of {:g} s. {}One projection removed {} "
      "from each node's series. {}Edges are Fisher's z of {}.",
      version(), settings.tr_seconds, extraction_sentences(settings, atlas, options),
      tables::list_some(removed), motion_sentences(options),
      options.connectivity == imaging::Connectivity::pearson
          ? "Pearson's r"
          : "partial correlations, from the correlation matrix with Ledoit-Wolf shrinkage");
}

std::vector<KeyFigure> run_key_figures(const imaging::RunResult& result) {
  const imaging::RunQuality& quality = result.quality;
  const std::size_t nodes = quality.coverage.n_elem;
  std::vector<KeyFigure> figures = {
      {"Nodes with signal", grouped(nodes - quality.undefined_nodes), "of " + grouped(nodes)},
      {"Frames kept", grouped(quality.kept_frames.n_elem),
       fmt::format("of {}; {} min", grouped(result.settings.volumes), fixed(quality.minutes, 1))},
      {"Degrees of freedom", grouped(quality.degrees_of_freedom),
       "after " + counted(result.settings.regressors.size(), "regressor")}};
  const std::string rms = fixed(quality.mean_relative_rms, 3) + " mm";
  const bool has_rms = std::isfinite(quality.mean_relative_rms);
  if (std::isfinite(quality.mean_fd)) {
    figures.push_back({"Mean Power FD", fixed(quality.mean_fd, 3) + " mm",
                       has_rms ? "(relative RMS " + rms + ")" : ""});
  } else if (has_rms) {
    figures.push_back({"Mean relative RMS", rms});
  }
  figures.push_back({"Mean DVARS", number(quality.mean_dvars)});
  return figures;
}

RunSummary summarize_run(const imaging::RunResult& result, std::string name) {
  const imaging::RunQuality& quality = result.quality;
  const arma::vec fd = quality.power_fd(arma::find_finite(quality.power_fd));
  return {
      .name = std::move(name),
      .exclusion = result.exclusion,
      .tr_seconds = result.settings.tr_seconds,
      .volumes = result.settings.volumes,
      .kept_frames = quality.kept_frames.n_elem,
      .minutes = quality.minutes,
      .degrees_of_freedom = quality.degrees_of_freedom,
      .mean_fd = quality.mean_fd,
      .max_fd = fd.empty() ? arma::datum::nan : fd.max(),
      .mean_relative_rms = quality.mean_relative_rms,
      .mean_dvars = quality.mean_dvars,
      .mean_coverage = quality.coverage.empty() ? arma::datum::nan : arma::mean(quality.coverage),
      .undefined_nodes = quality.undefined_nodes,
      .notes = result.notes,
      .key_figures = run_key_figures(result)};
}

Section nodes_table(const imaging::Atlas& atlas, const arma::vec& coverage) {
  std::vector<std::string> columns = {"label", "name", "x", "y", "z"};
  if (!coverage.empty()) columns.emplace_back("coverage");
  const bool has_networks = imaging::has_networks(atlas);
  if (has_networks) columns.emplace_back("network");
  Section table = Section::saved_as("nodes.tsv", columns);
  for (std::size_t i = 0; i < atlas.nodes.size(); ++i) {
    const imaging::Node& node = atlas.nodes[i];
    table.row(node.label, node.name, node.centroid[0], node.centroid[1], node.centroid[2]);
    if (!coverage.empty()) table.row(coverage[i]);
    if (has_networks) table.row(node.network);
  }
  return table;
}

Section frames_table(const imaging::RunResult& result) {
  const imaging::RunQuality& quality = result.quality;
  Section table = Section::saved_as("frames.tsv",
                                    {"volume", "framewise_displacement", "rmsd", "dvars", "kept"});
  for (arma::uword frame = 0; frame < quality.dvars.n_elem; ++frame) {
    const auto at = [&](const arma::vec& trace) {
      return trace.empty() ? arma::datum::nan : trace[frame];
    };
    table.row(result.settings.dropped_volumes + frame + 1, at(quality.power_fd),
              at(quality.relative_rms), at(quality.dvars),
              std::ranges::binary_search(quality.kept_frames, frame) ? 1 : 0);
  }
  return table;
}

std::string key_figure_line(const KeyFigure& figure) {
  return fmt::format("{:<20}{}{}{}", figure.label, figure.value, figure.detail.empty() ? "" : " ",
                     figure.detail);
}

}  // namespace numerus::cohort
