#include "workflows/fmri/cohort/folder.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "numerus/core/error.hpp"
#include "numerus/core/version.hpp"
#include "numerus/tables/files.hpp"
#include "workflows/fmri/cohort/group_output.hpp"

namespace numerus::app {

namespace fs = std::filesystem;

namespace {

constexpr int format_version = 1;
constexpr const char* version_key = "NumerusFormatVersion";
constexpr const char* description_name = "dataset_description.json";

/// What BIDS has no names for yet.
constexpr const char* beyond_bids =
    "*.html\nlogs\nfigures\n/connectomes.tsv\n/runs.tsv\n/nodes.tsv\n*summary.json\n*.edited-*\n"
    "*_relmat.*\n*_timeseries.*\n*_nodes.tsv\n*_frames.tsv\n*_quality.json\n*_xfm.*\n*_boldref.*\n*"
    "jacobian*\n";

// Each `fields` names a struct's members once, for both writing and reading.

void fields(KeyFigure& figure, const auto& field) {
  field("label", figure.label);
  field("value", figure.value);
  field("detail", figure.detail);
}

void fields(SavedFigure& figure, const auto& field) {
  field("file", figure.file);
  field("caption", figure.caption);
}

void fields(RunSummary& run, const auto& field) {
  field("name", run.name);
  field("exclusion", run.exclusion);
  field("tr_seconds", run.tr_seconds);
  field("volumes", run.volumes);
  field("kept_frames", run.kept_frames);
  field("minutes", run.minutes);
  field("degrees_of_freedom", run.degrees_of_freedom);
  field("mean_fd", run.mean_fd);
  field("max_fd", run.max_fd);
  field("mean_relative_rms", run.mean_relative_rms);
  field("mean_dvars", run.mean_dvars);
  field("mean_coverage", run.mean_coverage);
  field("undefined_nodes", run.undefined_nodes);
  field("scores", run.scores);
  field("methods", run.methods);
  field("notes", run.notes);
  field("key_figures", run.key_figures);
  field("figures", run.figures);
}

void fields(AnatomySummary& anatomy, const auto& field) {
  field("scores", anatomy.scores);
  field("notes", anatomy.notes);
  field("key_figures", anatomy.key_figures);
  field("figures", anatomy.figures);
}

void fields(SetSummary& set, const auto& field) {
  field("settings_hash", set.settings_hash);
  field("options", set.options);
  field("nodes_file", set.nodes_file);
  field("connectome_file", set.connectome_file);
  field("figures", set.figures);
  field("runs", set.runs);
}

template <class T>
constexpr bool is_plain = std::is_constructible_v<Json, T>;

template <class T>
Json encoded(T& value) {
  Json json;
  if constexpr (is_plain<T>) {
    json = value;
  } else if constexpr (std::ranges::range<T>) {
    json = Json::array();
    for (auto& item : value) json.push_back(encoded(item));
  } else {
    fields(value, [&](const char* key, auto& member) { json[key] = encoded(member); });
  }
  return json;
}

template <class T>
void decode(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, double>) {
    value = json.is_null() ? std::numeric_limits<double>::quiet_NaN() : json.get<double>();
  } else if constexpr (is_plain<T>) {
    json.get_to(value);
  } else if constexpr (std::ranges::range<T>) {
    for (const Json& item : json) decode(item, value.emplace_back());
  } else {
    fields(value, [&](const char* key, auto& member) { decode(json.at(key), member); });
  }
}

template <class Summary>
Summary read_summary(const std::vector<fs::path>& files) {
  const auto file = std::ranges::find_if(
      files, [](const fs::path& name) { return name.native().ends_with("_summary.json"); });
  Summary summary;
  if (file == files.end()) return summary;
  try {
    decode(Json::parse(tables::read_file(*file)), summary);
  } catch (const Json::exception&) {
    throw InputError({.file = *file,
                      .cause = "this result is damaged",
                      .remedy = "Remove it and run the participant level again."});
  }
  return summary;
}

}  // namespace

std::string summary_text(const SetSummary& summary) {
  SetSummary copy = summary;
  return json_text(encoded(copy));
}

std::string summary_text(const AnatomySummary& summary) {
  AnatomySummary copy = summary;
  return json_text(encoded(copy));
}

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
  std::vector<std::string> clauses;
  clauses.reserve(summary.runs.size());
  for (const RunSummary& run : summary.runs) clauses.push_back(run.exclusion);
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

}  // namespace numerus::app
