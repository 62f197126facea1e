// A stage's own folder, OUT/.numerus/stages/NAME, has:
//   record   lists the stage's files, while they belong in OUT
//   held/    those files and their record, while they do not
//   new/     work in progress
//   error, retired, lock
// Every change of state is a rename, and a record counts only if all its files are in place.

#include "numerus/store/stage.hpp"

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include <fmt/format.h>

#include "numerus/core/error.hpp"
#include "numerus/core/version.hpp"
#include "numerus/store/file_lock.hpp"
#include "numerus/store/interrupt.hpp"
#include "numerus/store/output_folder.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/loan.hpp"
#include "numerus/tables/text.hpp"

namespace numerus {

namespace fs = std::filesystem;

namespace {

constexpr int record_format = 1;

struct Record {
  std::string fingerprint;
  std::vector<fs::path> files;
  std::vector<std::uintmax_t> sizes;
};

fs::path stages_folder(const fs::path& out) { return out / ".numerus/stages"; }

/// Numbered, so that no search for results by name finds a file that is held or half made.
fs::path private_name(std::size_t index, const fs::path& file) {
  const bool gzipped = file.extension() == ".gz";
  return fmt::format("{}{}{}", index, gzipped ? file.stem().extension().string() : "",
                     file.extension().string());
}

std::string record_text(const Record& record) {
  std::ostringstream text;
  text << record_format << ' ' << record.fingerprint << ' ' << record.files.size() << '\n';
  for (std::size_t i = 0; i < record.files.size(); ++i) {
    text << record.sizes[i] << ' ' << record.files[i] << '\n';
  }
  return text.str();
}

std::optional<Record> read_record(const fs::path& file) {
  std::ifstream text(file);
  if (!text) return std::nullopt;
  Record record;
  int format = 0;
  std::size_t count = 0;
  text >> format >> record.fingerprint >> count;
  if (format > record_format) {
    throw InputError({.file = file,
                      .cause = "a newer version of Numerus wrote this folder",
                      .remedy = "Use that version, or another output folder."});
  }
  std::uintmax_t size = 0;
  for (fs::path listed; text >> size >> listed && stays_inside(listed);) {
    record.files.push_back(listed);
    record.sizes.push_back(size);
  }
  if (format < 1 || record.files.size() != count) {
    throw InputError({.file = file,
                      .cause = "this list of results is damaged",
                      .remedy = "Remove it and the results that it was for, and run again."});
  }
  return record;
}

/// Whether each file has its size, in the output folder or (`held`) under its private name.
bool is_whole(const Record& record, const fs::path& folder, bool held) {
  for (std::size_t i = 0; i < record.files.size(); ++i) {
    const fs::path name = held ? private_name(i, record.files[i]) : record.files[i];
    std::error_code absent;
    if (fs::file_size(folder / name, absent) != record.sizes[i]) return false;
  }
  return true;
}

void remove_empty_folders(const fs::path& out, const fs::path& file) {
  std::error_code not_empty;
  for (fs::path folder = file.parent_path(); !folder.empty(); folder = folder.parent_path()) {
    if (fs::is_symlink(out / folder) || !fs::remove(out / folder, not_empty)) return;
  }
}

/// Runs `action`, and restates a failure of the file system for the user.
template <class Action>
auto with_plain_errors(const Action& action) {
  try {
    return action();
  } catch (const fs::filesystem_error& error) {
    throw InputError({.file = error.path1(),
                      .cause = fmt::format("cannot be written: {}", error.code().message()),
                      .remedy = "Check the disk's free space and the folder's permissions."});
  }
}

FileLock lock_stage(const fs::path& state) {
  fs::create_directories(state);
  return FileLock(state / "lock");
}

/// Stages share folders, so one must not remove an empty folder that another is about to fill.
FileLock lock_folders(const fs::path& out) { return FileLock(out / ".numerus/folders.lock"); }

}  // namespace

std::string Recipe::fingerprint() const {
  std::string text = fmt::format("{}\n{}\n", version(), options);
  for (const fs::path& input : inputs) {
    if (tables::find_loan(input)) text += tables::hash_file(input);
    std::error_code absent;  // Gives fixed values, and the work itself then names the file.
    text += fmt::format("{} {} {}\n", input.filename().string(), fs::file_size(input, absent),
                        fs::last_write_time(input, absent).time_since_epoch().count());
  }
  return tables::hash_bytes(text);
}

fs::path StageOutput::place(const fs::path& file) {
  if (!stays_inside(file) || std::ranges::count(files_, file) > 0) {
    throw std::logic_error("a stage cannot write " + file.string());
  }
  files_.push_back(file);
  return scratch_ / private_name(files_.size() - 1, file);
}

void StageOutput::write(const fs::path& file, std::string_view bytes) {
  const fs::path scratch_file = place(file);
  try {
    tables::write_file(scratch_file, bytes);
  } catch (const InputError& error) {
    Problem problem = error.problem();
    problem.file = file;
    throw InputError(problem);
  }
}

Stage::Stage(fs::path out, const std::string& name)
    : out_(std::move(out)), state_(stages_folder(out_) / name) {
  if (!stays_inside(name) || fs::path(name).has_parent_path()) {
    throw std::logic_error("a stage cannot be named " + name);
  }
}

bool Stage::is_current(const Recipe& recipe) const {
  const std::optional<Record> record = read_record(state_ / "record");
  return record && record->fingerprint == recipe.fingerprint() && is_whole(*record, out_, false);
}

StageStatus Stage::status() const {
  if (fs::exists(state_ / "error")) {
    return {.state = StageState::failed, .error = tables::read_file(state_ / "error")};
  }
  std::optional<Record> record = read_record(state_ / "record");
  if (!record || !is_whole(*record, out_, false)) return {};
  for (fs::path& file : record->files) file = out_ / file;
  return {.state = StageState::done, .files = record->files};
}

void Stage::hold() const {
  if (const std::optional<Record> record = read_record(state_ / "record")) {
    const FileLock lock = lock_folders(out_);
    fs::create_directories(state_ / "held");
    for (std::size_t i = record->files.size(); i-- > 0;) {
      const fs::path& file = record->files[i];
      const fs::path held = state_ / "held" / private_name(i, file);
      // A file that is still held was never published, so one of its name is not ours.
      if (fs::is_regular_file(out_ / file) && !fs::exists(held)) fs::rename(out_ / file, held);
      remove_empty_folders(out_, file);
    }
    fs::rename(state_ / "record", state_ / "held/record");
  }
  fs::remove(state_ / "error");
  fs::remove(state_ / "retired");
}

void Stage::set_aside() const {
  with_plain_errors([&] {
    const FileLock lock = lock_stage(state_);
    hold();
  });
}

void Stage::set_aside_unless(const Recipe& recipe) const {
  with_plain_errors([&] {
    const FileLock lock = lock_stage(state_);
    if (!is_current(recipe)) hold();
  });
}

void Stage::retire() const {
  with_plain_errors([&] {
    const FileLock lock = lock_stage(state_);
    hold();
    tables::write_file(state_ / "retired", "");
  });
}

void Stage::make(const std::string& fingerprint,
                 const std::function<void(StageOutput&)>& work) const {
  const fs::path scratch = state_ / "new";
  fs::remove_all(scratch);
  fs::create_directory(scratch);
  StageOutput output(scratch);
  work(output);

  Record record{.fingerprint = fingerprint, .files = output.files()};
  for (std::size_t i = 0; i < record.files.size(); ++i) {
    record.sizes.push_back(fs::file_size(scratch / private_name(i, record.files[i])));
  }
  tables::write_file(scratch / "record", record_text(record));
  fs::remove_all(state_ / "held");
  fs::rename(scratch, state_ / "held");
}

void Stage::publish() const {
  const Record record = *read_record(state_ / "held/record");
  const FileLock lock = lock_folders(out_);
  for (const fs::path& file : record.files) {
    if (!fs::exists(fs::symlink_status(out_ / file))) continue;
    throw InputError({.file = out_ / file,
                      .cause = "it is in the way, and this command did not write it",
                      .remedy = "Move it, or choose another output folder."});
  }
  fs::rename(state_ / "held/record", state_ / "record");
  for (std::size_t i = 0; i < record.files.size(); ++i) {
    const fs::path target = out_ / record.files[i];
    fs::create_directories(target.parent_path());
    fs::rename(state_ / "held" / private_name(i, record.files[i]), target);
  }
}

bool Stage::run(const Recipe& recipe, const std::function<void(StageOutput&)>& work) const {
  const FileLock lock = with_plain_errors([&] { return lock_stage(state_); });
  if (is_current(recipe)) return false;
  try {
    return with_plain_errors([&] {
      hold();
      // Taken before the work, so that an input that changes meanwhile is noticed next time.
      const std::string fingerprint = recipe.fingerprint();
      const std::optional<Record> held = read_record(state_ / "held/record");
      const bool reusable =
          held && held->fingerprint == fingerprint && is_whole(*held, state_ / "held", true);
      if (!reusable) make(fingerprint, work);
      publish();
      return !reusable;
    });
  } catch (const std::exception& error) {
    try {
      fs::remove_all(state_ / "new");
      hold();
      if (!interrupted()) tables::write_file(state_ / "error", error.what());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The first error is the cause. On a full disk the stage is left unfinished.
    }
    throw;
  }
}

std::vector<std::string> stage_names(const fs::path& out) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::path& state : fs::directory_iterator(stages_folder(out), absent)) {
    if (!fs::exists(state / "retired")) names.push_back(state.filename());
  }
  std::ranges::sort(names, tables::natural_less);
  return names;
}

}  // namespace numerus
