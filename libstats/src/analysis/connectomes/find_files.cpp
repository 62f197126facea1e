#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include <fmt/format.h>

#include "analysis/connectomes/edges.hpp"
#include "numerus/analysis/roster.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"
#include "tables/cells.hpp"
#include "tables/source.hpp"

namespace numerus::analysis {

using namespace tables;

namespace {

namespace fs = std::filesystem;

/// The newest layout of `numerus fmri run` that this code knows.
constexpr double newest_cohort_format = 1;

/// The name in lower case, without its extension; empty unless that is an array's.
std::string array_stem(const std::string& file) {
  fs::path name = lower_case(name_of(file));
  if (name.extension() == ".gz") name = name.stem();
  static const std::set<fs::path> extensions = {".csv",  ".tsv", ".txt", ".1d",  ".dat",
                                                ".edge", ".npy", ".mat", ".xlsx"};
  return extensions.contains(name.extension()) ? name.stem().string() : "";
}

bool has_bids_suffix(const std::string& file, bool timeseries) {
  const std::string stem = array_stem(file);
  const std::string suffix = stem.substr(stem.rfind('_') + 1);
  if (!timeseries) return suffix == "relmat" || suffix == "conmat" || suffix == "connectome";
  const std::optional<std::string> kind = bids_entity(stem, "desc");
  return suffix == "timeseries" && kind != "confounds" && kind != "motion";
}

std::vector<std::string> list_folder(const fs::path& folder, bool timeseries) {
  std::vector<std::string> files;
  std::error_code error;
  const auto options = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator entry(folder, options, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = name_of(entry->path());
    // Hidden files include macOS's ._ twins. The depth ends a loop of links.
    const bool skipped = name.starts_with('.') || name.starts_with("~$") || name == "sourcedata";
    if (skipped || entry.depth() >= 8) entry.disable_recursion_pending();
    std::error_code ignored;
    if (!skipped && !array_stem(name).empty() && !entry->is_directory(ignored))
      files.push_back(entry->path());
  }
  if (error) throw InputError({.file = folder, .cause = "cannot be listed: " + error.message()});

  if (std::ranges::any_of(files, is_conn_results))
    std::erase_if(files, std::not_fn(is_conn_results));
  // Derivative folders hold both kinds of file, and much else.
  const auto of_either_kind = [](auto& file) {
    return has_bids_suffix(file, true) || has_bids_suffix(file, false);
  };
  const auto wanted = [&](auto& file) { return has_bids_suffix(file, timeseries); };
  if (std::ranges::any_of(files, wanted) || (fs::exists(folder / "dataset_description.json") &&
                                             std::ranges::any_of(files, of_either_kind))) {
    std::erase_if(files, std::not_fn(wanted));
  }
  if (files.empty()) {
    throw InputError(
        {.file = folder,
         .cause = fmt::format("the folder holds no {}", timeseries ? "time series" : "connectomes"),
         .remedy = "Numerus looks for .csv, .tsv, .txt, .1D, .npy and .mat files."});
  }
  return files;
}

/// XCP-D has called its atlas both atlas and seg, and its statistic both measure and stat.
std::string usual_key(const std::string& key) {
  static const std::map<std::string, std::string> usual = {
      {"seg", "atlas"}, {"measure", "stat"}, {"session", "ses"}};
  return usual.contains(key) ? usual.at(key) : key;
}

/// "none" stands for a file without the entity.
std::string value_in(const std::string& file, const std::string& key) {
  for (const auto& [own, value] : bids_entities(name_of(file))) {
    if (usual_key(own) == key) return value;
  }
  return "none";
}

std::vector<std::string> values_of(const std::vector<std::string>& files, const std::string& key) {
  std::set<std::string> values;
  for (const std::string& file : files) values.insert(value_in(file, key));
  return {values.begin(), values.end()};
}

using Filters = std::map<std::string, std::set<std::string>>;

Filters apply_filters(std::vector<std::string>& files, const std::vector<std::string>& texts) {
  Filters filters;
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) {
      throw InputError({.cause = fmt::format("[[filter {}]] is not KEY=VALUE", quote(text)),
                        .remedy = "Write it as in [[filter task=rest]]."});
    }
    filters[usual_key(text.substr(0, equals))].insert(text.substr(equals + 1));
  }
  for (const auto& filter : filters) {
    const std::string& key = filter.first;
    const std::vector<std::string> values = values_of(files, key);
    for (const std::string& value : filter.second) {
      if (std::ranges::binary_search(values, value)) continue;
      throw InputError(
          {.cause = fmt::format("no file meets [[filter {}={}]]", key, value),
           .remedy = values == std::vector<std::string>{"none"}
                         ? fmt::format("No name has a part {}-VALUE.", key)
                         : fmt::format("For {} the files have {}.", key, list_some(values, 20))});
    }
    std::erase_if(files, [&](auto& file) { return !filter.second.contains(value_in(file, key)); });
  }
  return filters;
}

/// Subjects may have been scanned differently, but must have been processed alike.
void check_mixtures(CohortFiles& cohort, const Filters& filters) {
  // Outside BIDS a part such as id-07 may be anything, so only the keys that BIDS has count there.
  static const std::set<std::string> known = {"desc", "atlas", "space", "stat", "task"};
  std::vector<std::string> named;
  std::set<std::string> keys;
  for (const std::string& file : cohort.files) {
    const auto entities = bids_entities(name_of(file));
    for (const auto& entity : entities) {
      if (!entities.contains("sub") && !known.contains(usual_key(entity.first))) continue;
      keys.insert(usual_key(entity.first));
      if (named.empty() || named.back() != file) named.push_back(file);
    }
  }
  for (const std::string& key : keys) {
    const EntityRole role = key == "task" ? EntityRole::processing : role_of(key);
    if (role == EntityRole::identity || role == EntityRole::repeat) continue;
    const std::vector<std::string> values = values_of(named, key);
    if (values.size() <= 1) continue;
    const std::string difference =
        fmt::format("files differ in {}: {}", key, list_some(values, 20));
    if (role == EntityRole::processing && !filters.contains(key)) {
      throw InputError(
          {.cause = "the " + difference,
           .remedy = fmt::format("Pick one, as in [[filter {}={}]].", key, values[0])});
    }
    cohort.notes.push_back(
        fmt::format("The {}. If that sets subjects apart, it is a confound.", difference));
  }
}

/// The text of a top-level value in JSON that Numerus wrote; empty if there is none.
std::string written_value(const fs::path& file, const std::string& key) {
  if (!fs::is_regular_file(file)) return "";
  const std::string json = read_file(file);
  const std::size_t colon = json.find(':', json.find(fmt::format("\"{}\"", key)));
  if (colon == std::string::npos) return "";
  return std::string(
      cell_text(json.substr(colon + 1, json.find_first_of(",}", colon) - colon - 1)));
}

void refuse_mixed_settings(const std::vector<std::string>& files) {
  std::map<std::string, std::string> examples;
  for (const std::string& file : files) {
    const std::string hash =
        written_value(fs::path(file).replace_extension(".json"), "SettingsHash");
    if (!hash.empty()) examples.emplace(hash, file);
    if (examples.size() < 2) continue;
    const auto& other = examples.begin()->first == hash ? *examples.rbegin() : *examples.begin();
    throw InputError({.file = file,
                      .cause = "it was made with other settings than " + other.second,
                      .remedy = "Run numerus fmri run again on the whole cohort."});
  }
}

/// Adds what the group step of `numerus fmri run` wrote, if the folder is its output.
void add_group_tables(const fs::path& folder, CohortFiles& cohort) {
  const fs::path description = folder / "dataset_description.json";
  const std::string version = written_value(description, "NumerusFormatVersion");
  if (version.empty()) return;
  if (!(parse_number(version).value_or(NAN) <= newest_cohort_format)) {
    throw InputError(
        {.file = description,
         .cause = fmt::format("format {} is newer than this Numerus reads", quote(version)),
         .remedy = "Update Numerus."});
  }
  if (fs::exists(folder / "nodes.tsv")) cohort.nodes_table = folder / "nodes.tsv";
  if (!fs::exists(folder / "participants.tsv")) return;
  cohort.participants_table = folder / "participants.tsv";
  const Table table = read_table(cohort.participants_table, {.chosen_by_user = false});
  const std::size_t id = table.column("participant_id");
  const std::size_t reason = table.column("reason");
  const arma::vec kept = table.numbers(table.column("kept"));
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    if (kept[row] != 0) continue;
    std::string_view why = table.text(row, reason);
    if (why.starts_with("excluded: ")) why.remove_prefix(why.find(' ') + 1);
    cohort.excluded.push_back(
        {std::string(table.text(row, id)), fmt::format("excluded by numerus fmri run: {}", why)});
  }
}

}  // namespace

CohortFiles find_cohort_files(const std::vector<std::string>& paths, bool timeseries,
                              const std::vector<std::string>& filters) {
  CohortFiles cohort;
  if (const auto first = find_loan(paths.at(0));
      first && std::ranges::all_of(paths, [](auto& path) { return find_loan(path) != nullptr; })) {
    if (!filters.empty()) throw InputError({.cause = "[[filter]] applies to the names of files"});
    cohort.files = paths;
    cohort.is_stack = true;
    cohort.is_list = first->key || timeseries;
    return cohort;
  }
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      add_group_tables(path, cohort);
      std::ranges::move(list_folder(path, timeseries), std::back_inserter(cohort.files));
      continue;
    }
    // FOLDER:NAME takes that variable from each MAT file.
    const std::size_t colon = path.rfind(':');
    if (colon != std::string::npos && fs::is_directory(path.substr(0, colon), ignored) &&
        !fs::exists(path, ignored)) {
      for (const std::string& file : list_folder(path.substr(0, colon), timeseries)) {
        if (Source(file).is_mat()) cohort.files.push_back(file + path.substr(colon));
      }
      if (!cohort.files.empty()) continue;
    }
    if (path != "-" && !source_exists(path)) {
      throw InputError({.file = source_file(path), .cause = "there is no such file or folder"});
    }
    cohort.files.push_back(path);
    cohort.is_stack = paths.size() == 1 && !timeseries && !is_conn_results(path);
  }
  std::ranges::sort(cohort.files, natural_less);
  if (std::ranges::any_of(cohort.files, is_conn_results))
    cohort.notes.emplace_back(
        "CONN numbers subjects in the order of its project. Check in matches.tsv that your IDs are "
        "those numbers.");
  check_mixtures(cohort, apply_filters(cohort.files, filters));
  refuse_mixed_settings(cohort.files);
  return cohort;
}

}  // namespace numerus::analysis
