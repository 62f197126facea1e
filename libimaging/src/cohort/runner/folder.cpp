#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cohort/runner/levels.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/version.hpp"
#include "numerus/store/fields.hpp"
#include "numerus/tables/files.hpp"

namespace numerus {
NUMERUS_STORED(KeyFigure, label, value, detail)
}

namespace numerus::cohort {

NUMERUS_STORED(SavedFigure, file, caption)
NUMERUS_STORED(RunSummary, name, exclusion, tr_seconds, volumes, kept_frames, minutes,
               degrees_of_freedom, mean_fd, max_fd, mean_relative_rms, mean_dvars, mean_coverage,
               undefined_nodes, scores, methods, notes, key_figures, figures)
NUMERUS_STORED(AnatomySummary, scores, notes, key_figures, figures)
NUMERUS_STORED(SetSummary, settings_hash, options, nodes_file, connectome_file, figures, runs)

namespace fs = std::filesystem;

namespace {

constexpr int format_version = 1;
constexpr const char* version_key = "NumerusFormatVersion";
constexpr const char* description_name = "dataset_description.json";

/// What BIDS has no names for yet.
constexpr const char* beyond_bids =
    "*.html\nlogs\nfigures\n/connectomes.tsv\n/runs.tsv\n/nodes.tsv\n*summary.json\n*.edited-*\n"
    "*_relmat.*\n*_timeseries.*\n*_nodes.tsv\n*_frames.tsv\n*_quality.json\n*_xfm.*\n*_boldref.*\n*"
    "jacobian*\n*_T2starmap.*\n*_fieldmap.*\n";

// Each `fields` names a struct's members once, for both writing and reading.

template <class Summary>
Summary read_summary(const std::vector<fs::path>& files) {
  const auto file = std::ranges::find_if(
      files, [](const fs::path& name) { return name.native().ends_with("_summary.json"); });
  if (file == files.end()) return {};
  try {
    return decoded<Summary>(Json::parse(tables::read_file(*file)));
  } catch (const Json::exception&) {
    throw InputError({.file = *file,
                      .cause = "this result is damaged",
                      .remedy = "Remove it and run the participant level again."});
  }
}

}  // namespace

std::string summary_text(const SetSummary& summary) { return json_text(encoded(summary)); }

std::string summary_text(const AnatomySummary& summary) { return json_text(encoded(summary)); }

std::map<std::string, std::string> option_texts(const Json& options) {
  std::map<std::string, std::string> texts;
  for (const auto& [key, value] : options.items()) {
    texts[key] = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return texts;
}

std::string SetResult::reason() const {
  if (status.state == StageState::failed) return "failed: " + on_one_line(status.error);
  if (status.state == StageState::unfinished) return "not finished";
  if (kept()) return "";
  auto clauses =
      collect<std::string>(summary.runs, [&](const RunSummary& run) { return run.exclusion; });
  return fmt::format("excluded: {}", fmt::join(clauses, "; "));
}

CohortFolder::CohortFolder(fs::path path) : path_(std::move(path)) {
  const fs::path file = path_ / description_name;
  if (!fs::exists(file)) return;
  const Json description = Json::parse(tables::read_file(file), nullptr, false);
  if (!description.contains(version_key) || !description[version_key].is_number_integer()) {
    throw InputError({.file = path_,
                      .cause = "it holds another dataset",
                      .remedy = "Choose an output folder of its own."});
  }
  if (description[version_key] > format_version) {
    throw InputError({.file = path_,
                      .cause = fmt::format("it has format {}, and this Numerus reads up to {}",
                                           description[version_key].dump(), format_version),
                      .remedy = "Use the newer Numerus that wrote it, or another output folder."});
  }
}

void CohortFolder::create(const fs::path& source) const {
  // This refuses the results of another command, and tables of the user's that ours would replace.
  const GroupOutput check(path_);
  const fs::path file = path_ / description_name;
  const Json generator = {{"Name", "Numerus"}, {"Version", version()}};
  const Json ours = {{"Name", "Connectomes"},
                     {"BIDSVersion", "1.10.0"},
                     {"DatasetType", "derivative"},
                     {"GeneratedBy", Json::array({generator})},
                     {"DatasetLinks", {{"source", fs::proximate(source, path_)}}},
                     {version_key, format_version}};
  // Users add their names and licenses to it.
  Json description = fs::exists(file) ? Json::parse(tables::read_file(file)) : Json::object();
  const std::size_t before = description.size();
  for (const auto& [key, value] : ours.items()) description.emplace(key, Json(value));
  if (description.size() > before) tables::write_file(file, json_text(description));
  if (!fs::exists(path_ / ".bidsignore")) tables::write_file(path_ / ".bidsignore", beyond_bids);
}

Stage CohortFolder::page_stage(const std::string& subject) const {
  return {path_, "page-" + subject};
}

Stage CohortFolder::anatomy_stage(const std::string& subject) const {
  return {path_, "anatomy-" + subject};
}

AnatomySummary CohortFolder::read_anatomy(const std::string& subject) const {
  return read_summary<AnatomySummary>(anatomy_stage(subject).status().files);
}

std::map<std::string, std::vector<imaging::BidsName>> CohortFolder::sets() const {
  std::map<std::string, std::vector<imaging::BidsName>> found;
  for (const std::string& stage : stage_names(path_)) {
    if (!stage.starts_with("sub-")) continue;
    if (const auto name = imaging::parse_bids_name(stage + "_set")) {
      found[name->value("sub")].push_back({.entities = name->entities});
    }
  }
  return found;
}

SetResult CohortFolder::read(const imaging::BidsName& set) const {
  SetResult result{.name = set, .status = set_stage(set).status()};
  result.summary = read_summary<SetSummary>(result.status.files);
  return result;
}

std::string page_name(const std::string& subject) { return "sub-" + subject + ".html"; }

std::string on_one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

}  // namespace numerus::cohort
