#include "numerus/imaging/bids.hpp"

#include <algorithm>
#include <cmath>
#include <system_error>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/core/error.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::imaging {

namespace fs = std::filesystem;

namespace {

bool is_there(const fs::path& file) {
  std::error_code unreadable;
  return fs::exists(file, unreadable);
}

/// scan.json for scan.nii.gz, or scan.dtseries.json, which older fMRIPrep wrote for CIFTI.
std::optional<fs::path> own_sidecar(fs::path file) {
  if (file.extension() == ".gz") file.replace_extension();
  file.replace_extension(".json");
  if (is_there(file)) return file;
  const fs::path kind = file.stem().extension();
  if (kind != ".dtseries" && kind != ".ptseries" && kind != ".dlabel") return std::nullopt;
  file.replace_extension().replace_extension(".json");
  return is_there(file) ? std::optional(file) : std::nullopt;
}

/// The file's folder, then those above it that belong to its dataset.
std::vector<fs::path> dataset_levels(const fs::path& file, const BidsName& name) {
  std::vector<fs::path> levels{file.parent_path()};
  const std::string subject_folder = "sub-" + name.value("sub");
  // The deepest place for data is ROOT/sub-X/ses-Y/func.
  while (levels.size() < 4) {
    const bool at_subject = levels.back().filename() == subject_folder;
    levels.push_back(levels.back().parent_path());
    if (at_subject) return levels;
  }
  return {file.parent_path()};
}

bool applies_to(const BidsName& sidecar, const BidsName& data) {
  return sidecar.suffix == data.suffix &&
         std::ranges::all_of(sidecar.entities, [&](const auto& entity) {
           return data.value(entity.first) == entity.second;
         });
}

std::optional<fs::path> inherited_sidecar(const fs::path& folder, const BidsName& data) {
  std::vector<fs::path> found;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (!entry.path().native().ends_with(".json")) continue;
    const std::optional<BidsName> name = parse_bids_name(entry.path());
    if (name && name->extension == ".json" && applies_to(*name, data)) found.push_back(entry);
  }
  if (found.empty()) return std::nullopt;
  if (found.size() == 1) return found[0];
  std::ranges::sort(found);
  throw InputError({.file = folder,
                    .cause = fmt::format("both {} and {} apply to {}", found[0].filename().string(),
                                         found[1].filename().string(), data.text()),
                    .remedy = "BIDS allows one sidecar a folder for each scan. Merge them."});
}

nlohmann::json read_object(const fs::path& file) {
  nlohmann::json object;
  try {
    object = nlohmann::json::parse(tables::read_file(file));
  } catch (const nlohmann::json::exception& error) {
    const std::string_view text = error.what();
    throw InputError({.file = file,
                      .cause = fmt::format("not valid JSON ({})", text.substr(text.find("] ") + 2)),
                      .remedy = "Correct the sidecar."});
  }
  if (!object.is_object()) throw InputError({.file = file, .cause = "not a JSON object"});
  return object;
}

/// The step between the onsets of VolumeTiming, which BIDS allows in place of RepetitionTime.
double even_step(const std::vector<double>& onsets, const fs::path& file) {
  const double step = (onsets.back() - onsets.front()) / static_cast<double>(onsets.size() - 1);
  const auto is_uneven = [&](double a, double b) {
    return !(std::abs(b - a - step) < 0.01 * step);
  };
  if (std::ranges::adjacent_find(onsets, is_uneven) == onsets.end()) return step;
  throw InputError({.file = file,
                    .place = "key 'VolumeTiming'",
                    .cause = "the volumes are not evenly spaced in time, which denoising needs"});
}

}  // namespace

std::string BidsName::value(std::string_view key) const {
  const auto found = std::ranges::find(entities, key, &decltype(entities)::value_type::first);
  return found == entities.end() ? "" : found->second;
}

std::string BidsName::space(std::string_view key) const {
  const std::string name = value(key);
  return name.empty() || value("cohort").empty() ? name : name + "+" + value("cohort");
}

BidsName& BidsName::set(const std::string& key, const std::string& value) {
  const auto found = std::ranges::find(entities, key, &decltype(entities)::value_type::first);
  if (found == entities.end()) {
    entities.emplace_back(key, value);
  } else {
    found->second = value;
  }
  return *this;
}

BidsName BidsName::without(const std::vector<std::string_view>& keys) const {
  BidsName rest = *this;
  std::erase_if(rest.entities,
                [&](const auto& entity) { return std::ranges::count(keys, entity.first) > 0; });
  return rest;
}

std::string BidsName::stem() const {
  std::string joined;
  for (const auto& [key, label] : entities) {
    joined += fmt::format("{}{}-{}", joined.empty() ? "" : "_", key, label);
  }
  return joined;
}

std::string BidsName::text() const {
  return stem() + (entities.empty() ? "" : "_") + suffix + extension;
}

std::optional<BidsName> parse_bids_name(const fs::path& file) {
  const std::string text = file.filename();
  BidsName name;
  std::string_view rest = text;
  for (auto end = rest.find('_'); end != std::string_view::npos; end = rest.find('_')) {
    const std::string_view entity = rest.substr(0, end);
    const std::size_t dash = entity.find('-');
    if (dash == 0 || dash == std::string_view::npos || dash + 1 == end) return std::nullopt;
    name.entities.emplace_back(entity.substr(0, dash), entity.substr(dash + 1));
    rest.remove_prefix(end + 1);
  }
  name.suffix = rest.substr(0, rest.find('.'));
  name.extension = rest.substr(name.suffix.size());
  if (name.suffix.empty() || name.suffix.find('-') != std::string::npos) return std::nullopt;
  return name;
}

std::vector<fs::path> find_sidecars(const fs::path& data_file) {
  // Links stay unresolved: DataLad keeps the data itself outside the tree.
  const fs::path file = fs::absolute(data_file).lexically_normal();
  const std::optional<BidsName> name = parse_bids_name(file);
  std::vector<fs::path> found;
  const std::optional<fs::path> own = own_sidecar(file);
  if (own) found.push_back(*own);
  if (!name || name->value("sub").empty()) return found;

  for (const fs::path& folder : dataset_levels(file, *name)) {
    // fMRIPrep puts the sidecar of a native-space copy beside each template-space one's own.
    if (own && folder == file.parent_path()) continue;
    if (const auto sidecar = inherited_sidecar(folder, *name)) found.push_back(*sidecar);
  }
  std::ranges::reverse(found);
  return found;
}

Sidecar::Sidecar(const fs::path& data_file) : files_(find_sidecars(data_file)) {
  for (const fs::path& file : files_) {
    const nlohmann::json object = read_object(file);
    for (const auto& [key, value] : object.items()) {
      // No reader takes nested values, and dumping a very deep one would overflow the stack.
      const bool nested =
          value.is_structured() && std::ranges::any_of(value, &nlohmann::json::is_structured);
      entries_[key] = {.json = nested ? "{}" : value.dump(), .file = file};
    }
  }
  const std::vector<double> onsets = numbers("VolumeTiming").value_or(std::vector<double>());
  if (onsets.size() < 2 || number("RepetitionTime")) return;
  const fs::path file = source("VolumeTiming");
  entries_["RepetitionTime"] = {.json = fmt::format("{}", even_step(onsets, file)), .file = file};
}

fs::path Sidecar::source(const std::string& key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? fs::path() : found->second.file;
}

template <class Value>
std::optional<Value> Sidecar::get(const std::string& key, std::string_view kind) const {
  const auto found = entries_.find(key);
  if (found == entries_.end() || found->second.json == "null") return std::nullopt;
  try {
    return nlohmann::json::parse(found->second.json).get<Value>();
  } catch (const nlohmann::json::type_error&) {
    throw InputError({.file = found->second.file,
                      .place = fmt::format("key '{}'", key),
                      .cause = fmt::format("{:.40} is not {}", found->second.json, kind),
                      .remedy = "Correct the sidecar."});
  }
}

std::optional<double> Sidecar::number(const std::string& key) const {
  return get<double>(key, "a number");
}

std::optional<std::vector<double>> Sidecar::numbers(const std::string& key) const {
  return get<std::vector<double>>(key, "a list of numbers");
}

std::vector<std::string> Sidecar::texts(const std::string& key) const {
  const auto found = entries_.find(key);
  if (found != entries_.end() && found->second.json.starts_with('"'))
    return {text(key).value_or("")};
  return get<std::vector<std::string>>(key, "text or a list of it")
      .value_or(std::vector<std::string>());
}

std::optional<std::string> Sidecar::text(const std::string& key) const {
  return get<std::string>(key, "text");
}

}  // namespace numerus::imaging
