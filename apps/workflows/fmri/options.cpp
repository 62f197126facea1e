#include "workflows/fmri/options.hpp"

#include <cmath>
#include <optional>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/core/error.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::app {
namespace {

using imaging::MotionMeasure;

std::optional<imaging::Band> parse_band(const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (tables::equal_ignoring_case(text, "none")) return imaging::Band{};
  const std::size_t comma = text.find(',');
  const auto low = tables::parse_number(text.substr(0, comma));
  const auto high = tables::parse_number(comma == std::string::npos ? "" : text.substr(comma + 1));
  if (!low || !high) {
    throw UsageError(
        fmt::format("--band takes LOW,HIGH in Hz, such as 0.01,0.08 or 0.01,inf, or "
                    "else none, but not '{}'.",
                    text));
  }
  return imaging::Band{*low, *high};
}

std::optional<imaging::MotionLimit> parse_limit(std::string_view option, const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::size_t colon = text.find(':');
  const bool is_named = colon != std::string::npos;
  const std::string measure = is_named ? tables::lower_case(text.substr(0, colon)) : "fd";
  const auto mm = tables::parse_number(is_named ? text.substr(colon + 1) : text);
  if (!mm || (measure != "fd" && measure != "rms")) {
    throw UsageError(
        fmt::format("{} takes millimeters of Power FD, as in 0.5 or fd:0.5, or of "
                    "relative RMS, as in rms:0.15, but not '{}'.",
                    option, text));
  }
  return imaging::MotionLimit{
      *mm, measure == "fd" ? MotionMeasure::power_fd : MotionMeasure::relative_rms};
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json limit_json(const std::optional<imaging::MotionLimit>& limit) {
  if (!limit) return {};
  return {{"measure", imaging::measure_name(limit->measure)}, {"mm", limit->mm}};
}

void add_atlas_options(Command& command, FmriOptions& options) {
  imaging::AtlasOptions& atlas = options.atlas_options;
  command.heading("Atlas");
  command
      .option("--atlas", options.atlas, "A label volume, a CIFTI dlabel, or a known atlas's name")
      .value_name("ATLAS");
  command
      .option("--atlas-space", atlas.space, "The atlas's template space, such as MNI152NLin6Asym")
      .value_name("SPACE");
  command
      .option("--atlas-transform", atlas.transforms,
              "An ITK transform (.h5, .mat, .txt, .nii.gz) from the atlas's space to the scan's")
      .value_name("FILE")
      .repeated();
  command.option("--atlas-names", atlas.names_file, "A table of labels and their names")
      .value_name("FILE");
  command.option("--atlas-map", atlas.map, "Which map of a dlabel, by name or position")
      .value_name("MAP");
  command
      .option("--nodes", atlas.nodes, "The labels to keep, such as 1-99,134-235, or a file of them")
      .value_name("LIST");
  command
      .option("--min-coverage", options.connectome.min_coverage,
              "A node with signal in a smaller share of its voxels is n/a")
      .range(0, 1);
}

void add_denoising_options(Command& command, FmriOptions& options) {
  imaging::ConnectomeOptions& run = options.connectome;
  std::vector<std::string> names;
  for (const imaging::Strategy& strategy : imaging::strategies()) names.push_back(strategy.name);
  command.heading("Denoising");
  command.option("--strategy", run.strategy, "A named set of regressors, band and smoothing")
      .one_of(names);
  command
      .option("--confounds", run.confounds, "Regressors by column name, or all; adds to a strategy")
      .value_name("COLUMN")
      .commas();
  command.option("--band", options.band, "The frequencies to keep in Hz, or none")
      .value_name("LOW,HIGH")
      .default_text("the strategy's, or none");
  command.option("--smooth", run.fwhm_mm, "The FWHM of Gaussian smoothing within the brain")
      .value_name("MM")
      .range(0, 30)
      .default_text("the strategy's, or 0");
  command.option("--drop-volumes", run.drop_volumes, "First volumes to drop")
      .default_text("with a strategy, those marked not steady");
  command.option("--tr", run.tr_seconds, "The repetition time")
      .value_name("SECONDS")
      .above(0)
      .default_text("the sidecar's, or the header's");
  command.flag("--force-tr", run.force_tr, "Use --tr even if the sidecar or header disagrees")
      .needs("--tr");
  command.choice(
      "--connectivity", run.connectivity,
      {{"pearson", imaging::Connectivity::pearson}, {"partial", imaging::Connectivity::partial}},
      "Pearson's r, or partial correlation with Ledoit-Wolf shrinkage");
}

void add_motion_options(Command& command, FmriOptions& options) {
  command.heading("Motion");
  command
      .option("--fd-threshold", options.fd_threshold,
              "Censor frames above this Power FD, or with rms: this relative RMS")
      .value_name("[rms:]MM");
  command
      .option("--max-motion", options.max_motion,
              "Exclude a run above this mean Power FD, or with rms: mean relative RMS")
      .value_name("[rms:]MM");
  command
      .option("--min-minutes", options.connectome.min_minutes,
              "Exclude a run with less time left after censoring")
      .at_least(0);
}

}  // namespace

imaging::ConnectomeOptions FmriOptions::resolve() const {
  imaging::ConnectomeOptions options = connectome;
  options.band = parse_band(band);
  options.censor_above = parse_limit("--fd-threshold", fd_threshold);
  options.max_mean_motion = parse_limit("--max-motion", max_motion);
  try {
    imaging::check_options(options);
  } catch (const InputError& error) {
    throw UsageError(error.what());
  }
  return options;
}

void add_fmri_options(Command& command, FmriOptions& options) {
  add_atlas_options(command, options);
  add_denoising_options(command, options);
  add_motion_options(command, options);
  command.heading("Options");
}

Json options_json(const imaging::ConnectomeOptions& options) {
  return {{"strategy", options.strategy},
          {"confounds", options.confounds},
          {"band_hz", options.band ? Json{options.band->low_hz, options.band->high_hz} : Json()},
          {"fwhm_mm", or_null(options.fwhm_mm)},
          {"drop_volumes", or_null(options.drop_volumes)},
          {"tr_seconds", or_null(options.tr_seconds)},
          {"force_tr", options.force_tr},
          {"min_coverage", options.min_coverage},
          {"censor_above", limit_json(options.censor_above)},
          {"max_mean_motion", limit_json(options.max_mean_motion)},
          {"min_minutes", options.min_minutes},
          {"connectivity",
           options.connectivity == imaging::Connectivity::pearson ? "pearson" : "partial"}};
}

}  // namespace numerus::app
