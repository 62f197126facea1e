#include "numerus/cohort/options.hpp"

#include <cmath>
#include <optional>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/core/error.hpp"
#include "numerus/store/provenance.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::cohort {
namespace {

using imaging::MotionMeasure;

imaging::Band parse_band(const std::string& text) {
  if (tables::equal_ignoring_case(text, "none")) return imaging::Band{};
  const std::size_t comma = text.find(',');
  const auto low = tables::parse_number(text.substr(0, comma));
  const auto high = tables::parse_number(comma == std::string::npos ? "" : text.substr(comma + 1));
  if (!low || !high) {
    throw UsageError(
        fmt::format("[[band]] takes LOW,HIGH in Hz, such as 0.01,0.08 or 0.01,inf, or "
                    "else none, but not '{}'.",
                    text));
  }
  return imaging::Band{*low, *high};
}

imaging::MotionLimit parse_limit(std::string_view option, const std::string& text) {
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

/// Any declared option that is not one of format 1 and has left its default. So a new option is a
/// part of the cache key with no further step, and leaves earlier results current.
template <class Options>
Json later_options(const Options& options, const std::set<std::string>& of_format_1) {
  std::vector<ResolvedOption> later = resolve_options(options);
  std::erase_if(later,
                [&](auto& option) { return !option.given || of_format_1.contains(option.key); });
  return options_json(later);
}

void add_atlas_options(OptionSet& set, FmriOptions& options) {
  imaging::AtlasOptions& atlas = options.atlas_options;
  set.heading("Atlas");
  set.option("atlas", options.atlas, "A label volume, a CIFTI dlabel, or a known atlas's name",
             "ATLAS")
      .or_name();
  set.option("atlas_space", atlas.space, "The atlas's template space, such as MNI152NLin6Asym",
             "SPACE");
  set.file("atlas_transform", atlas.transforms,
           "An ITK transform (.h5, .mat, .txt, .nii.gz) from the atlas's space to the scan's")
      .repeated();
  set.file("atlas_names", atlas.names_file, "A table of labels and their names");
  set.option("atlas_map", atlas.map, "Which map of a dlabel, by name or position", "MAP");
  set.option("nodes", atlas.nodes, "The labels to keep, such as 1-99,134-235, or a file of them",
             "LIST");
  set.option("min_coverage", options.connectome.min_coverage,
             "A node with signal in a smaller share of its voxels is n/a")
      .range(0, 1);
}

void add_denoising_options(OptionSet& set, FmriOptions& options) {
  imaging::ConnectomeOptions& run = options.connectome;
  auto names = collect<std::string>(
      imaging::strategies(), [&](const imaging::Strategy& strategy) { return strategy.name; });
  set.heading("Denoising");
  set.option("strategy", run.strategy, "A named set of regressors, band and smoothing")
      .one_of(names);
  set.column("confounds", run.confounds, "Regressors by column name, or all; adds to a strategy");
  set.option("band", options.band, "The frequencies to keep in Hz, or none", "LOW,HIGH")
      .default_text("the strategy's, or none");
  set.option("smooth", run.fwhm_mm, "The FWHM of Gaussian smoothing within the brain", "MM")
      .range(0, 30)
      .default_text("the strategy's, or 0");
  set.option("drop_volumes", run.drop_volumes, "First volumes to drop")
      .default_text("with a strategy, those marked not steady");
  set.option("tr", run.tr_seconds, "The repetition time", "SECONDS")
      .above(0)
      .default_text("the sidecar's, or the header's");
  set.flag("force_tr", run.force_tr, "Use [[tr]] even if the sidecar or header disagrees")
      .needs("tr");
  set.choice(
      "connectivity", run.connectivity,
      {{"pearson", imaging::Connectivity::pearson}, {"partial", imaging::Connectivity::partial}},
      "Pearson's r, or partial correlation with Ledoit-Wolf shrinkage");
}

void add_motion_options(OptionSet& set, FmriOptions& options) {
  set.heading("Motion");
  set.option("fd_threshold", options.fd_threshold,
             "Censor frames above this Power FD, or with rms: this relative RMS", "[rms:]MM");
  set.option("max_motion", options.max_motion,
             "Exclude a run above this mean Power FD, or with rms: mean relative RMS", "[rms:]MM");
  set.option("min_minutes", options.connectome.min_minutes,
             "Exclude a run with less time left after censoring")
      .at_least(0);
}

}  // namespace

imaging::ConnectomeOptions FmriOptions::resolve() const {
  resolve_options(*this);
  imaging::ConnectomeOptions options = connectome;
  if (!band.empty()) options.band = parse_band(band);
  if (!fd_threshold.empty()) options.censor_above = parse_limit("[[fd_threshold]]", fd_threshold);
  if (!max_motion.empty()) options.max_mean_motion = parse_limit("[[max_motion]]", max_motion);
  try {
    imaging::check_options(options);
  } catch (const InputError& error) {
    const Problem& problem = error.problem();
    throw UsageError(problem.cause + "." + (problem.remedy.empty() ? "" : "\n") + problem.remedy);
  }
  return options;
}

void declare(OptionSet& set, FmriOptions& options) {
  add_atlas_options(set, options);
  add_denoising_options(set, options);
  add_motion_options(set, options);
  set.heading("Options");
}

Json FmriOptions::settings() const {
  const imaging::ConnectomeOptions options = resolve();
  // Folders of format 1 know these options by these names, and in this order.
  Json json = {
      {"strategy", options.strategy},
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
  json.update(later_options(
      *this, {"atlas", "atlas_space", "atlas_transform", "atlas_names", "atlas_map", "nodes",
              "min_coverage", "strategy", "confounds", "band", "smooth", "drop_volumes", "tr",
              "force_tr", "connectivity", "fd_threshold", "max_motion", "min_minutes"}));
  return json;
}

void declare(OptionSet& set, PreprocessOptions& options) {
  set.file("template", options.template_image, "The T1 template, whose grid the results get")
      .or_name()
      .default_text("mni152")
      .needs("template_mask");
  set.file("template_mask", options.template_mask, "Its brain mask")
      .or_name()
      .default_text("mni152-mask")
      .needs("template");
  set.option("template_space", options.template_space, "Its space, if its name does not say",
             "SPACE");
  set.flag("no_slice_timing", options.no_slice_timing,
           "Leave the slices' times as they are, even if the sidecar gives them");
  set.flag("save_bold", options.save_bold, "Also write each run in the template's space");
}

std::string PreprocessOptions::settings() const {
  const Json later = later_options(
      *this, {"template", "template_mask", "template_space", "no_slice_timing", "save_bold"});
  return (no_slice_timing ? " no slice timing" : "") + (later.empty() ? "" : later.dump());
}

}  // namespace numerus::cohort
