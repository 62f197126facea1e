#include "neuromarker/task/session.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <ctime>
#include <fstream>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "numerus/stimuli/cues.hpp"
#include "numerus/store/options.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/table.hpp"
#include "numerus/tables/text.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::neuromarker {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view trial_file_ending = "_dots.tsv";
/// Version 1 lacks the columns early_presses and keys. A session goes on in the version that it
/// began in.
constexpr int trial_file_version = 2;

void check_participant(const std::string& id) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_'; };
  if (id.empty() || id.size() > 64 || id[0] == '-' || !std::ranges::all_of(id, is_plain)) {
    throw UsageError(fmt::format(
        "[[participant_label]]: '{}' cannot name a file. Use up to 64 letters, digits, - "
        "and _, as in "
        "sub-01",
        id));
  }
  for (const char* missing : {"NA", "NaN", "None", "null"}) {
    if (!tables::equal_ignoring_case(id, missing)) continue;
    throw UsageError(fmt::format("[[participant_label]]: tables read '{}' as a missing value", id));
  }
}

std::string settings_hash(const TaskSettings& settings) {
  return tables::hash_bytes(fmt::format("{} {} {} {}", settings.seed, settings.all_trials(),
                                        settings.keys[0], settings.keys[1]));
}

/// `text` with the row of one more trial, which `design` has already been told of.
std::string with_row(const std::string& text, const TaskDesign& design, const DotTrial& trial,
                     const DotAnswer& answer, std::string_view time, std::string_view early_presses,
                     int version) {
  std::vector<std::pair<std::string, std::string>> cells;
  const auto add = [&](const std::string& name, const auto& value) {
    cells.emplace_back(name, fmt::format("{}", value));
  };
  const TaskSettings& settings = design.settings();
  add("participant_id", settings.participant);
  add("trial", trial.number);
  add("practice", trial.practice);
  add("n_blue", trial.blue.size());
  add("n_yellow", trial.yellow.size());
  add("response", answer.blue ? "blue" : "yellow");
  add("correct", answer.blue == trial.more_blue() ? 1 : 0);
  add("rt_ms", fixed(answer.rt_ms, 1));
  add("display_ms", fixed(answer.display_ms, 1));
  const stats::QuestEstimate quest = design.estimate();
  add("quest_threshold", trial.practice ? "" : fixed(std::pow(10, quest.mean), 4));
  add("quest_sd", trial.practice ? "" : fixed(quest.sd, 4));
  add("equated", trial.equated == stimuli::Equated::dot_size ? "dot-size" : "total-area");
  for (const auto& [color, dots] : {std::pair("blue", &trial.blue), {"yellow", &trial.yellow}}) {
    const stimuli::Cues cues = stimuli::measure_cues(*dots);
    add(fmt::format("area_{}", color), std::lround(cues.total_area));
    add(fmt::format("perimeter_{}", color), std::lround(cues.total_perimeter));
    add(fmt::format("hull_{}", color), std::lround(cues.hull_area));
  }
  add("showing", trial.showing);
  if (version > 1) add("early_presses", early_presses);
  add("time", time);
  add("planned_trials", settings.all_trials());
  add("planned_display_ms", settings.display_ms);
  add("planned_fixation_ms", settings.fixation_ms);
  if (version > 1) add("keys", settings.keys[0] + "/" + settings.keys[1]);
  add("seed", settings.seed);
  add("format_version", version);

  auto names = collect<std::string>(cells, [&](const auto& cell) { return cell.first; });
  tables::TsvWriter tsv(names);
  const std::size_t header = tsv.text().size();
  for (const auto& cell : cells) tsv.add(cell.second);
  return text + tsv.text().substr(text.empty() ? 0 : header);
}

}  // namespace

TaskSession::TaskSession(const TaskSettings& settings, const fs::path& folder, bool resume)
    : design_(settings),
      file_(folder / (settings.participant + std::string(trial_file_ending))),
      lock_file_(folder / ("." + settings.participant + ".lock")),
      state_file_(folder / ("." + settings.participant + ".state")),
      version_(trial_file_version) {
  check_participant(settings.participant);
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw InputError({.file = folder, .cause = "cannot be a folder: " + error.message()});
  if (!lock_.emplace(lock_file_, /*wait=*/false).held()) {
    throw InputError({.file = file_,
                      .cause = "this participant is being tested already",
                      .remedy = "Finish that session, or stop it with Ctrl-C."});
  }
  try {
    // A session that stopped in its first trial has no answers to replay.
    if (!resume || fs::exists(file_) || !fs::exists(state_file_))
      resume ? replay() : refuse_earlier_file();
    load_state();
  } catch (...) {
    fs::remove(lock_file_, error);
    throw;
  }
}

TaskSession::~TaskSession() {
  std::error_code ignored;
  if (design_.finished() || (saved_.empty() && showings_ == 0)) fs::remove(state_file_, ignored);
  fs::remove(lock_file_, ignored);
}

/// Only its owner may read the file, since it has the page's secret address. If it cannot be
/// written, a resumed session starts in a new tab.
void TaskSession::save_state() const {
  const int descriptor = open(state_file_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (descriptor < 0) return;
  dprintf(descriptor, "%s %zu %zu %zu %d %s\n", settings_hash(design_.settings()).c_str(),
          design_.answered(), showings_, early_presses_, shown_ ? 1 : 0, address_.c_str());
  fdatasync(descriptor);
  close(descriptor);
}

void TaskSession::load_state() {
  std::ifstream text(state_file_);
  std::size_t answered = 0, showings = 0, early_presses = 0;
  bool awaits_answer = false;
  std::string settings;
  if (!(text >> settings >> answered >> showings >> early_presses >> awaits_answer)) {
    // The next trial may well have been shown.
    showings_ = design_.answered() > 0 ? 1 : 0;
    return;
  }
  text >> address_;
  if (answered != design_.answered()) return;
  showings_ = showings;
  early_presses_ = early_presses;  // A tab that stayed open may hold the answer, which counts only
                                   // for the display that it saw.
  if (awaits_answer && settings == settings_hash(design_.settings()))
    shown_ = design_.next_trial(showings_);
}

void TaskSession::set_address(std::string address) {
  address_ = std::move(address);
  save_state();
}

/// 01 and sub-01 are one person to every command that reads these files, so they are here too.
void TaskSession::refuse_earlier_file() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(file_.parent_path())) {
    const std::string name = entry.path().filename();
    if (!name.ends_with(trial_file_ending)) continue;
    const std::string id = name.substr(0, name.size() - trial_file_ending.size());
    if (!tables::match_ids({design_.settings().participant}, {id})[0]) continue;
    throw InputError(
        {.file = entry.path(),
         .cause = "this participant has trials already, which are never replaced",
         .remedy = fmt::format(
             "To finish an interrupted session, pass [[participant_label {}]] [[resume]]. "
             "For a retest, choose another [[out]].",
             id)});
  }
}

/// Gives the earlier answers again. That they yield the very same file proves the settings equal.
void TaskSession::replay() {
  if (!fs::exists(file_)) {
    throw InputError(
        {.file = file_,
         .cause = "there is no such session to resume",
         .remedy = "Check [[participant_label]] and [[out]], or begin without [[resume]]."});
  }
  const tables::Table rows = tables::read_table(file_);
  const arma::vec showings = rows.numbers(rows.column("showing"));
  const arma::vec rt_ms = rows.numbers(rows.column("rt_ms"));
  const arma::vec display_ms = rows.numbers(rows.column("display_ms"));
  version_ = rows.find("early_presses") ? trial_file_version : 1;
  for (std::size_t row = 0; row < rows.row_count() && !design_.finished(); ++row) {
    if (!(showings[row] >= 1 && showings[row] < 1e9)) break;
    const DotTrial trial = design_.next_trial(static_cast<std::size_t>(showings[row]));
    const DotAnswer answer = {rows.text(row, rows.column("response")) == "blue", rt_ms[row],
                              display_ms[row]};
    design_.answer(answer.blue == trial.more_blue());
    saved_ = with_row(saved_, design_, trial, answer, rows.text(row, rows.column("time")),
                      rows.text(row, rows.find("early_presses").value_or(0)), version_);
  }
  if (saved_ != tables::read_file(file_)) {
    throw InputError({.file = file_,
                      .cause = "this session began with other settings, or its file was edited",
                      .remedy = "Repeat the options that it began with. The file has them in "
                                "its columns practice, equated, planned_*, keys and seed."});
  }
  if (design_.finished()) {
    throw InputError({.file = file_,
                      .cause = "this session is complete",
                      .remedy = "For a retest, choose another [[out]]."});
  }
}

const DotTrial& TaskSession::show() {
  shown_ = design_.next_trial(++showings_);
  save_state();
  return *shown_;
}

std::optional<bool> TaskSession::record(const DotAnswer& answer) {
  if (answer.rt_ms < fastest_answer_ms) {
    ++early_presses_;
    shown_.reset();
    save_state();
    return std::nullopt;
  }
  if (fs::exists(file_) && tables::read_file(file_) != saved_) {
    throw InputError({.file = file_,
                      .cause = "another program has written this file, so it is not replaced",
                      .remedy = "Move it away. All of this session's trials are then saved anew."});
  }
  const bool correct = answer.blue == shown_.value().more_blue();
  TaskDesign after = design_;
  after.answer(correct);
  const std::string time = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
  std::string text =
      with_row(saved_, after, *shown_, answer, time, std::to_string(early_presses_), version_);
  // Replacing the whole file, unlike appending to it, cannot leave half a row after a crash.
  tables::write_file(file_, text);
  saved_ = std::move(text);
  design_ = std::move(after);
  shown_.reset();
  showings_ = early_presses_ = 0;
  return correct;
}

}  // namespace numerus::neuromarker
