// The state folder, .numerus, holds:
//   lock
//   manifest.json  what Numerus wrote in the folder
//   new/           this run's files/ and manifest.json, while they are written
//   ready/         new/, renamed once it is whole. That rename is the commit
// After it only renames remain, and if a kill cuts those short, the next run completes them.

#include "numerus/store/output_folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/core/error.hpp"
#include "numerus/store/interrupt.hpp"
#include "numerus/store/json.hpp"
#include "numerus/tables/files.hpp"

namespace numerus {
namespace {

namespace fs = std::filesystem;

constexpr int manifest_version = 1;
/// Nobody edits larger results by hand, and hashing them would be slow.
constexpr std::uintmax_t largest_hashed_bytes = 64 << 20;
constexpr const char* choose_another = "Choose another output folder.";

struct Manifest {
  std::string command;
  std::vector<fs::path> files;
  std::map<std::string, std::string> hashes;
};

bool is_present(const fs::path& file) { return fs::exists(fs::symlink_status(file)); }

Manifest read_manifest(const fs::path& file) {
  if (!is_present(file)) return {};
  const auto refuse = [&](const char* cause) {
    return InputError({.file = file, .cause = cause, .remedy = choose_another});
  };
  try {
    const Json json = Json::parse(tables::read_file(file));
    if (whole_number(json.at("format_version")) > manifest_version) {
      throw refuse("a newer Numerus wrote this folder");
    }
    Manifest manifest{.command = json.at("command").get<std::string>(),
                      .hashes = json.value("hashes", decltype(Manifest::hashes)())};
    for (const Json& name : json.at("files")) manifest.files.emplace_back(name.get<std::string>());
    if (std::ranges::all_of(manifest.files, stays_inside)) return manifest;
    throw refuse("the list of earlier results names a file outside the folder");
  } catch (const Json::exception&) {
    throw refuse("the list of earlier results is damaged");
  }
}

/// Moves a result that the user has edited to a name of its own, such as scores.edited-1.tsv.
bool keep_if_edited(const fs::path& file, const std::string& written_hash,
                    const OutputOptions& options) {
  if (written_hash.empty() || !fs::is_regular_file(file) || tables::hash_file(file) == written_hash)
    return false;
  for (int number = 1;; ++number) {
    const fs::path kept = file.parent_path() / fmt::format("{}.edited-{}{}", file.stem().string(),
                                                           number, file.extension().string());
    if (is_present(kept)) continue;
    fs::rename(file, kept);
    if (options.tell)
      options.tell(fmt::format("{} was edited, so it is kept as {}.", file.string(),
                               kept.filename().string()));
    return true;
  }
}

/// With summary.json last: it is the last to come and the first to go, so it marks a whole run.
std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(names, {},
                    [](const fs::path& name) { return std::pair(name == "summary.json", name); });
  return names;
}

}  // namespace

bool stays_inside(const fs::path& name) {
  return name.is_relative() && name.has_filename() && std::ranges::count(name, "..") == 0;
}

OutputFolder::OutputFolder(fs::path folder, OutputOptions options)
    : folder_(std::move(folder)),
      options_(std::move(options)),
      state_(folder_ / (options_.part.empty() ? ".numerus" : ".numerus-" + options_.part)) {
  try {
    lock();
    finish_commit();
    const Manifest manifest = read_manifest(state_ / "manifest.json");
    earlier_ = {manifest.files.begin(), manifest.files.end()};
    if (manifest.command != options_.command &&
        std::ranges::any_of(earlier_, [&](auto& name) { return is_present(folder_ / name); })) {
      throw InputError({.file = folder_,
                        .cause = fmt::format("it holds the results of '{}'", manifest.command),
                        .remedy = choose_another});
    }
    for (const fs::path& name : options_.names) check_free(name);
    fs::remove_all(state_ / "new");
    fs::create_directories(state_ / "new/files");
  } catch (const fs::filesystem_error& error) {
    release();
    throw InputError({.file = folder_,
                      .cause = "cannot write results here: " + error.code().message(),
                      .remedy = choose_another});
  } catch (...) {
    release();
    throw;
  }
}

OutputFolder::~OutputFolder() { release(); }

void OutputFolder::lock() {
  for (fs::path path = state_; !path.empty() && !is_present(path); path = path.parent_path()) {
    created_.push_back(path);
  }
  fs::create_directories(state_);
  if (lock_.emplace(state_ / "lock", options_.wait).held()) return;
  throw InputError({.file = folder_,
                    .cause = "another run is writing to this folder",
                    .remedy = "Wait for it to end, or choose another output folder."});
}

void OutputFolder::release() noexcept {
  if (!lock_ || !lock_->held()) return;
  std::error_code ignored;
  fs::remove_all(state_ / "new", ignored);
  fs::remove(state_ / "lock", ignored);
  // Only empty folders go, so a run that was committed keeps them.
  for (const fs::path& path : created_) fs::remove(path, ignored);
  lock_.reset();
}

void OutputFolder::check_free(const fs::path& name) const {
  fs::path place = folder_ / name;
  const auto refuse = [&](const char* cause) {
    throw InputError({.file = place,
                      .cause = cause,
                      .remedy = "Move it away, or choose another output folder."});
  };
  if (is_present(place) && (!earlier_.contains(name) || fs::is_directory(place))) {
    refuse("a result would replace this file, which Numerus did not write");
  }
  do {
    place = place.parent_path();
  } while (!is_present(place));
  if (!fs::is_directory(place)) refuse("this file stands where the results need a folder");
  if (access(place.c_str(), W_OK) != 0) refuse("this folder cannot be written");
}

fs::path OutputFolder::file(const fs::path& name) const {
  if (!stays_inside(name)) {
    throw InputError({.file = name, .cause = "a result's name must stay inside the output folder"});
  }
  fs::path place = state_ / "new/files" / name;
  fs::create_directories(place.parent_path());
  return place;
}

void OutputFolder::write(const fs::path& name, std::string_view bytes) const {
  tables::write_file(file(name), bytes);
}

void OutputFolder::protect(const std::vector<fs::path>& inputs) const {
  if (earlier_.empty()) return;
  const fs::path home = fs::canonical(folder_);
  for (const fs::path& input : inputs) {
    std::error_code no_file;
    if (!earlier_.contains(fs::canonical(input, no_file).lexically_relative(home))) continue;
    throw InputError({.file = input,
                      .cause = "this input is an earlier result that the run would replace",
                      .remedy = choose_another});
  }
}

void OutputFolder::commit() {
  const std::vector<fs::path> names = files_under(state_ / "new/files");
  Json files = Json::array();
  std::map<std::string, std::string> hashes;
  for (const fs::path& name : names) {
    check_free(name);
    files.push_back(name.string());
    const fs::path written = state_ / "new/files" / name;
    // These two quote the command line, and so would set apart the manifests of equal results.
    if (name.filename() == "summary.json" || name.filename() == "report.html") continue;
    if (fs::file_size(written) <= largest_hashed_bytes) hashes[name] = tables::hash_file(written);
  }
  const Json manifest = {{"format_version", manifest_version},
                         {"command", options_.command},
                         {"files", files},
                         {"hashes", hashes}};
  tables::write_file(state_ / "new/manifest.json", json_text(manifest));
  stop_if_interrupted();
  fs::rename(state_ / "new", state_ / "ready");
  finish_commit();
  earlier_ = {names.begin(), names.end()};
}

void OutputFolder::finish_commit() const {
  const fs::path ready = state_ / "ready";
  if (!is_present(ready)) return;
  const std::vector<fs::path> names =
      is_present(ready / "files") ? files_under(ready / "files") : std::vector<fs::path>();
  // All earlier files leave before a new one comes, so that two runs never mix. They are moved,
  // because removing a large file is slow.
  std::vector<fs::path> retired;
  if (is_present(ready / "manifest.json")) {
    Manifest earlier = read_manifest(state_ / "manifest.json");
    retired = earlier.files;
    for (size_t k = retired.size(); k-- > 0;) {
      const fs::path place = folder_ / retired[k];
      if (is_present(place) && !fs::is_directory(place) &&
          !keep_if_edited(place, earlier.hashes[retired[k]], options_)) {
        fs::rename(place, ready / std::to_string(k));
      }
    }
    fs::rename(ready / "manifest.json", state_ / "manifest.json");
  }
  for (const fs::path& name : names) {
    fs::create_directories((folder_ / name).parent_path());
    fs::rename(ready / "files" / name, folder_ / name);
  }
  fs::remove_all(ready);
  for (fs::path name : retired) {
    // rmdir() fails on a folder that still holds anything.
    while (name.has_parent_path()) rmdir((folder_ / (name = name.parent_path())).c_str());
  }
}

}  // namespace numerus
