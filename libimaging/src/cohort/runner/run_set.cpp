#include "cohort/runner/run_set.hpp"

#include <algorithm>
#include <fstream>
#include <regex>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cohort/inputs.hpp"
#include "numerus/cohort/run_output.hpp"
#include "numerus/core/error.hpp"
#include "numerus/store/interrupt.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::cohort {

namespace fs = std::filesystem;

namespace {

/// Writes the files of a run, or of a set, under BIDS derivative names.
class NamedOutput {
 public:
  NamedOutput(StageOutput& output, const imaging::BidsName& name, const std::string& atlas_label)
      : output_(output),
        subject_("sub-" + name.value("sub")),
        session_(name.value("ses").empty() ? "" : "ses-" + name.value("ses")),
        stem_(name.without({"desc"}).set("atlas", atlas_label).stem()) {}

  /// Inside the output folder.
  [[nodiscard]] fs::path path(std::string_view ending) const {
    return subject_ / session_ / "func" / fmt::format("{}_{}", stem_, ending);
  }

  void write(std::string_view ending, std::string_view bytes) const {
    output_.write(path(ending), bytes);
  }

  [[nodiscard]] SavedFigure save(const RunFigure& figure) const {
    std::string label = figure.name;
    std::erase(label, '_');
    const fs::path file = subject_ / "figures" / fmt::format("{}_desc-{}_bold.svg", stem_, label);
    output_.write(file, figure.svg);
    return {.file = file, .caption = figure.caption};
  }

 private:
  StageOutput& output_;
  fs::path subject_;
  std::string session_;
  std::string stem_;
};

[[noreturn]] void refuse_run(const imaging::CohortRun& run, Problem problem) {
  if (problem.file.empty()) problem.file = run.bold;
  // A cohort finds each run's files by itself, and has no options to name them.
  for (const char* option : {"[[confounds_file", "[[wm_mask", "[[motion_format"}) {
    if (problem.remedy.find(option) != std::string::npos)
      problem.remedy =
          "With [[strategy]], choose denoising that needs only the files beside the scan.";
  }
  if (!run.names_tried.empty()) {
    problem.remedy +=
        fmt::format("{}Beside the scan there is no {}.", problem.remedy.empty() ? "" : " ",
                    fmt::join(run.names_tried, " or "));
  }
  throw InputError(problem);
}

[[noreturn]] void refuse_to_lose(const SetResult& finished, const CohortFolder& folder,
                                 const char* change) {
  throw InputError(
      {.file = folder.path(),
       .cause = fmt::format("{} was made {}, and its scans are not there to make it again",
                            finished.name.stem(), change),
       .remedy = fmt::format("Get the scans back, or choose another output folder. To give up that "
                             "result, remove sub-{} from this one.",
                             finished.name.value("sub"))});
}

}  // namespace

std::string run_name(const imaging::CohortRun& run) {
  return run.name.without({"space", "cohort", "res", "den", "reg", "desc"}).stem();
}

bool is_dropped(const fs::path& file) {
  std::error_code absent;
  const std::uintmax_t bytes = fs::file_size(file, absent);
  if (absent) return fs::is_symlink(file, absent);
  // git-annex leaves a link to nothing, or in an unlocked file a pointer, as Git LFS does.
  std::string start;
  if (bytes < 1024) std::getline(std::ifstream(file), start);
  return start.starts_with("/annex/objects/") || start.starts_with("version https://git-lfs");
}

ConnectomeMaker::ConnectomeMaker(const imaging::Cohort& cohort, const imaging::Atlas& atlas,
                                 std::string atlas_label, const std::string& atlas_hash,
                                 const FmriOptions& options, const RawScans* raw,
                                 const Illustrator& illustrator)
    : cohort_(cohort),
      atlas_(atlas),
      atlas_label_(std::move(atlas_label)),
      options_(options.resolve()),
      settings_(options.settings()),
      raw_(raw),
      illustrator_(illustrator) {
  // The TR is a fact of each scan, so sites that were run with their own still go together.
  Json shared = settings_;
  shared["tr_seconds"] = nullptr;
  shared["force_tr"] = false;
  settings_hash_ = tables::hash_bytes(atlas_hash + cohort.variant.stem() + json_text(shared) +
                                      (raw != nullptr ? raw->settings() : ""));
  recipe_options_ = settings_hash_ + atlas_label_ + json_text(settings_);
  if (raw != nullptr && raw->saves_bold()) recipe_options_ += "save bold";
}

Recipe ConnectomeMaker::recipe(const imaging::RunSet& set) const {
  Recipe recipe{.options = recipe_options_ + set.problem};
  try {
    for (const imaging::CohortRun& run : set.runs) {
      append(recipe.inputs, run_inputs(run));
    }
  } catch (const InputError& error) {
    recipe.options += error.what();  // Matches no result, so make() runs and reports it.
  }
  return recipe;
}

bool ConnectomeMaker::has_settings(const SetResult& finished) const {
  return finished.summary.settings_hash == settings_hash_;
}

bool ConnectomeMaker::is_up_to_date(const imaging::CohortSubject& subject,
                                    const imaging::RunSet& set, const CohortFolder& folder) const {
  const Recipe wanted = recipe(set);
  if (folder.set_stage(set.name).is_current(wanted)) return true;
  const SetResult finished = folder.read(set.name);
  if (finished.status.state != StageState::done) return false;
  // All echoes of a run, and any one of them, are the same run.
  const auto any_echo = [](const std::string& name) {
    return std::regex_replace(name, std::regex("_echo-[^_]*"), "");
  };
  const auto count_in = [&](const std::vector<imaging::CohortRun>& scans, const auto& test) {
    return static_cast<std::size_t>(
        std::ranges::count_if(finished.summary.runs, [&](const RunSummary& run) {
          return std::ranges::any_of(scans, [&](auto& scan) {
            return any_echo(run_name(scan)) == any_echo(run.name) && test(scan);
          });
        }));
  };
  const auto any = [](const imaging::CohortRun&) { return true; };
  const auto is_there = [](const imaging::CohortRun& scan) { return !is_dropped(scan.bold); };
  const std::size_t used = count_in(set.runs, any);
  const bool lost_confounds =
      has_settings(finished) && std::ranges::any_of(set.runs, [&](auto& run) {
        return !run.names_tried.empty() && !fault_of(set).empty();
      });
  if (used + count_in(subject.filtered_out, is_there) == finished.summary.runs.size() &&
      std::ranges::none_of(wanted.inputs, is_dropped) && !lost_confounds) {
    return false;
  }
  if (!has_settings(finished)) refuse_to_lose(finished, folder, "with other settings");
  const bool same_runs = set.runs.empty()
                             ? count_in(subject.filtered_out, any) == 0
                             : used == set.runs.size() && used == finished.summary.runs.size();
  if (!same_runs) refuse_to_lose(finished, folder, "from other runs");
  return true;
}

std::size_t ConnectomeMaker::memory(const imaging::RunSet& set) const {
  std::size_t largest = 0;
  for (const imaging::CohortRun& run : set.runs) {
    largest = std::max(largest, imaging::estimate_memory(run_files(run), atlas_, options_) +
                                    (raw_ != nullptr ? raw_->memory(run) : 0));
  }
  const std::size_t matrix = atlas_.nodes.size() * atlas_.nodes.size() * sizeof(double);
  // Each run's matrix is kept, and their mean takes about three times its size as text.
  return largest + (set.runs.size() + 4) * matrix;
}

imaging::RunResult ConnectomeMaker::process(const imaging::CohortRun& run,
                                            const PreparedRun& prepared, unsigned threads) const {
  imaging::ConnectomeOptions options = options_;
  options.threads = threads;
  options.progress = [](std::size_t, std::size_t) { return !interrupted(); };
  try {
    return imaging::run_connectome(prepared.files, atlas_, options);
  } catch (const InputError& error) {
    Problem problem = error.problem();
    if (raw_ != nullptr && problem.file == prepared.files.confounds) {
      // The table is gone with the failed stage.
      problem.file = run.bold;
      problem.remedy = fmt::format("Choose other regressors. {}", fmt::join(prepared.notes, " "));
    }
    refuse_run(run, problem);
  }
}

std::string ConnectomeMaker::why_aborted(const imaging::RunSet& set,
                                         const imaging::CohortRun& run) const {
  const std::size_t volumes = imaging::read_header(run.bold).volumes;
  if (volumes < imaging::min_degrees_of_freedom + 2)
    return fmt::format("it was stopped after {}", counted(volumes, "volume"));
  std::size_t longest = 0;
  for (const imaging::CohortRun& other : set.runs)
    longest = std::max(longest, imaging::read_header(other.bold).volumes);
  if (4 * volumes > 3 * longest) return "";
  const std::string stopped =
      fmt::format("it was stopped after {} of {}", volumes, counted(longest, "volume"));
  try {
    imaging::check_run(run_files(run), options_, raw_ != nullptr);
  } catch (const InputError& error) {
    return fmt::format("{}, and {}", stopped, spelled(error.problem().cause));
  }
  // The mean would weigh its noise as much as a whole run.
  return 4 * volumes < longest ? stopped : "";
}

void ConnectomeMaker::check(const imaging::RunSet& set) const {
  if (!set.problem.empty()) throw InputError({.cause = set.problem});
  for (const imaging::CohortRun& run : set.runs) {
    try {
      if (!why_aborted(set, run).empty()) continue;
      imaging::check_run(run_files(run), options_, raw_ != nullptr);
      if (raw_ != nullptr) raw_->check(run);
    } catch (const InputError& error) {
      refuse_run(run, error.problem());
    }
  }
}

std::string ConnectomeMaker::fault_of(const imaging::RunSet& set) const {
  try {
    check(set);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

void ConnectomeMaker::make(const imaging::RunSet& set, unsigned threads,
                           StageOutput& output) const {
  check(set);
  SetSummary summary{.settings_hash = settings_hash_, .options = option_texts(settings_)};
  std::vector<arma::mat> connectomes;
  std::vector<std::string> sources;
  arma::vec least_coverage;
  for (const imaging::CohortRun& run : set.runs) {
    if (const std::string reason = why_aborted(set, run); !reason.empty()) {
      imaging::RunResult none = {.exclusion = reason};
      none.settings.volumes = imaging::read_header(run.bold).volumes;
      summary.runs.push_back(summarize_run(none, run_name(run)));
      summary.runs.back().key_figures.clear();
      continue;
    }
    const PreparedRun prepared =
        raw_ != nullptr ? raw_->prepare(run, threads, output) : PreparedRun{run_files(run)};
    imaging::RunResult result = process(run, prepared, threads);
    for (const std::string& note : prepared.notes) {
      if (std::ranges::count(result.notes, note) == 0) result.notes.push_back(note);
    }
    const NamedOutput files(output, run.name, atlas_label_);
    RunSummary& entry = summary.runs.emplace_back(summarize_run(result, run_name(run)));
    entry.scores = prepared.scores;
    entry.methods = prepared.methods + run_methods(result.settings, atlas_, options_);
    append(entry.key_figures, prepared.key_figures);
    for (const RunFigure& figure : prepared.figures) entry.figures.push_back(files.save(figure));
    for (const RunFigure& figure : illustrator_.run_figures(result, options_)) {
      entry.figures.push_back(files.save(figure));
    }
    files.write("frames.tsv", frames_table(result).tsv());
    files.write("quality.json", json_text(run_json(result)));
    if (!result.exclusion.empty()) continue;

    files.write("stat-mean_timeseries.tsv", node_matrix_tsv(atlas_, result.series));
    const arma::vec& coverage = result.quality.coverage;
    least_coverage =
        connectomes.empty() ? coverage : arma::vec(arma::min(least_coverage, coverage));
    connectomes.push_back(result.connectome);
    sources.push_back("bids:source:" + run.bold.lexically_relative(cohort_.root).string());
  }

  imaging::BidsName name = set.name;
  if (!cohort_.variant.value("space").empty()) name.set("space", cohort_.variant.value("space"));
  const NamedOutput files(output, name, atlas_label_);
  summary.nodes_file = files.path("nodes.tsv");
  files.write("nodes.tsv", nodes_table(atlas_, least_coverage).tsv());
  if (connectomes.empty()) return files.write("summary.json", summary_text(summary));

  const arma::mat mean = imaging::average_connectomes(connectomes);
  for (const RunFigure& figure : illustrator_.connectome_figures(mean, atlas_, sources.size()))
    summary.figures.push_back(files.save(figure));
  const bool partial = options_.connectivity == imaging::Connectivity::partial;
  const std::string matrix = partial ? "stat-partialfisherz_relmat" : "stat-fisherz_relmat";
  summary.connectome_file = files.path(matrix + ".tsv");
  files.write("summary.json", summary_text(summary));
  files.write(
      matrix + ".json",
      json_text({{"SettingsHash", settings_hash_}, {"Sources", sources}, {"Options", settings_}}));
  files.write(matrix + ".tsv", node_matrix_tsv(atlas_, mean));
}

}  // namespace numerus::cohort
