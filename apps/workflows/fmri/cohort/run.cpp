#include "workflows/fmri/cohort/run.hpp"

#include <algorithm>
#include <cctype>
#include <cstdio>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/progress.hpp"
#include "common/provenance.hpp"
#include "common/slurm.hpp"
#include "numerus/core/error.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"
#include "workflows/fmri/cohort/group.hpp"
#include "workflows/fmri/cohort/participants.hpp"
#include "workflows/fmri/resources.hpp"

namespace numerus::app {

namespace fs = std::filesystem;

namespace {

/// The rest are in the group's tables.
constexpr std::size_t most_messages = 20;

imaging::CohortFilter cohort_filter(const CohortOptions& options) {
  imaging::CohortFilter filter{.participants = options.participants,
                               .sessions = options.sessions,
                               .tasks = options.tasks,
                               .raw = options.raw};
  if (!options.space.empty()) filter.entities["space"] = {options.space};
  for (const std::string& text : options.filters) {
    const std::size_t sign = text.find('=');
    if (sign == 0 || sign == std::string::npos) {
      throw UsageError(fmt::format("--filter must be KEY=VALUE, such as res=2, not '{}'.", text));
    }
    const std::string key = text.substr(0, sign);
    if (key == "sub") throw UsageError("choose subjects with --participant-label.");
    std::vector<std::string>& values =
        key == "ses" ? filter.sessions : (key == "task" ? filter.tasks : filter.entities[key]);
    values.push_back(text.substr(sign + 1));
  }
  return filter;
}

/// The atlas entity of the file's name, or else the name's letters and digits.
std::string atlas_label(const fs::path& file) {
  const std::optional<imaging::BidsName> name = imaging::parse_bids_name(file);
  std::string label = name ? name->value("atlas") : "";
  if (label.empty()) label = file.filename().string().substr(0, file.filename().string().find('.'));
  std::erase_if(label, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return label.empty() || label == "atlas" ? "custom" : label.substr(0, 40);
}

/// By content, so that a copy of the atlas on another machine is the same atlas.
std::string atlas_hash(const imaging::Atlas& atlas, const imaging::AtlasOptions& options) {
  std::string text = atlas.space + options.map + tables::hash_file(atlas.header.data_file);
  for (const double value : atlas.header.grid.world_from_voxel) text += fmt::format(" {}", value);
  for (const fs::path& file : options.transforms) text += tables::hash_file(file);
  for (const imaging::Node& node : atlas.nodes)
    text += fmt::format("\n{} {}", node.label, node.name);
  return tables::hash_bytes(text);
}

std::string cohort_line(const imaging::Cohort& cohort) {
  std::size_t runs = 0;
  for (const imaging::CohortSubject& subject : cohort.subjects) {
    for (const imaging::RunSet& set : subject.run_sets) runs += set.runs.size();
  }
  return fmt::format("{} and {} in the {} layout ({})\n",
                     counted(cohort.subjects.size(), "subject"), counted(runs, "run"),
                     cohort.layout == imaging::CohortLayout::hcp
                         ? "HCP"
                         : (cohort.layout == imaging::CohortLayout::raw ? "raw BIDS" : "fMRIPrep"),
                     cohort.variant.stem());
}

TextTable cohort_table(const imaging::Cohort& cohort, const ConnectomeMaker& maker,
                       const CohortFolder& folder) {
  TextTable table{.header = {"connectome", "runs", "with mask", "with confounds", "state"}};
  const bool raw = maker.raw() != nullptr;
  for (const imaging::CohortSubject& subject : cohort.subjects) {
    if (subject.run_sets.empty()) {
      const std::string state = subject.problem.empty() ? "no scans that match" : subject.problem;
      table.rows.push_back({"sub-" + subject.label, "0", "0", "0", state});
    }
    for (const imaging::RunSet& set : subject.run_sets) {
      const auto count = [&](const auto& test) {
        return std::to_string(std::ranges::count_if(set.runs, test));
      };
      const bool current = folder.set_stage(set.name).is_current(maker.recipe(set));
      table.rows.push_back(
          {set.name.stem(), std::to_string(set.runs.size()),
           count([&](const auto& run) { return raw || !run.mask.empty(); }),
           count([](const auto& run) { return run.names_tried.empty(); }),
           !set.problem.empty() ? set.problem : (current ? "up to date" : "to do")});
    }
  }
  return table;
}

SlurmPlan slurm_plan(const CohortOptions& options, Invocation invocation,
                     const imaging::Cohort& cohort, const ConnectomeMaker& maker) {
  // One core inflates a scan while another reads it.
  const unsigned cpus = options.jobs.threads > 0 ? options.jobs.threads : 2;
  std::size_t largest = 0;
  for (const imaging::CohortSubject& subject : cohort.subjects) {
    for (const imaging::RunSet& set : subject.run_sets) {
      largest = std::max(largest, memory_of({.memory = [&] { return maker.memory(set); }}));
    }
  }
  const std::size_t asked = options.jobs.limits().memory_bytes;
  const std::size_t for_jobs = asked > 0 ? std::max(asked, largest) : cpus * largest;
  constexpr std::size_t for_program = std::size_t{512} << 20;
  SlurmPlan plan{.name = "numerus-fmri",
                 .shard_command = local_command(invocation),
                 .shards = std::min(cohort.subjects.size(), options.jobs.array_size),
                 .cpus = cpus,
                 .memory_bytes = for_jobs / 3 * 4 + for_program,
                 .sbatch_args = options.jobs.sbatch_args,
                 .folder = options.out_dir / "logs"};
  std::ranges::find(invocation.options, "LEVEL", &ResolvedOption::name)->values = {
      std::string("group")};
  plan.final_command = local_command(invocation);
  return plan;
}

void print_some(const std::vector<std::string>& messages) {
  for (std::size_t i = 0; i < std::min(messages.size(), most_messages); ++i) {
    fmt::print(stderr, "{}\n", messages[i]);
  }
  if (messages.size() <= most_messages) return;
  fmt::print(stderr, "And {} more, which the group's tables list.\n",
             messages.size() - most_messages);
}

constexpr const char* group_remedy =
    "The group step changes no connectome. Give the option to the participant level.";

/// The group step takes results as they are, so an option that they were not made with would
/// quietly do nothing.
void check_options_were_used(const CohortOptions& options, const Group& group) {
  const auto defaults = option_texts(options_json(FmriOptions().resolve()));
  const imaging::CohortFilter filter = cohort_filter(options);
  const std::vector<const SetResult*> sets = group.sets();
  for (const auto& option : option_texts(options_json(options.fmri.resolve()))) {
    if (std::ranges::count(defaults, option) > 0) continue;
    const auto used = [&](const SetResult* set) {
      return std::ranges::count(set->summary.options, option) > 0;
    };
    const auto comparable = [&](const SetResult* set) {
      return set->status.state == StageState::done && filter.covers(set->name);
    };
    if (std::ranges::any_of(sets, used) || std::ranges::none_of(sets, comparable)) continue;
    throw InputError({.file = options.out_dir,
                      .cause = fmt::format("its results were not made with {} = {}", option.first,
                                           option.second),
                      .remedy = group_remedy});
  }
}

/// The same for an atlas or a list of nodes.
void check_atlas_was_used(const CohortOptions& options, const GroupNodes& used) {
  const FmriOptions& fmri = options.fmri;
  if (fmri.atlas.empty() && !fmri.atlas_options.nodes.empty()) {
    throw UsageError(fmt::format("--nodes needs --atlas. {}", group_remedy));
  }
  if (fmri.atlas.empty() || used.labels.empty()) return;
  const imaging::Atlas atlas = imaging::load_atlas(find_atlas(fmri.atlas), fmri.atlas_options);
  bool same = atlas.nodes.size() == used.labels.size();
  for (std::size_t i = 0; same && i < atlas.nodes.size(); ++i) {
    const imaging::Node& node = atlas.nodes[i];
    // NaN on a surface, where the labels alone decide.
    const double shift_mm = arma::accu(arma::abs(
        arma::rowvec(node.centroid.data(), node.centroid.size()) - used.centroids.row(i)));
    same = std::to_string(node.label) == used.labels[i] && !(shift_mm > 1e-6);
  }
  if (same) return;
  throw InputError({.file = options.out_dir,
                    .cause = fmt::format("its results were not made with these {} of {}",
                                         counted(atlas.nodes.size(), "node"),
                                         atlas.header.file.filename().string()),
                    .remedy = group_remedy});
}

/// Returns what summary.json holds.
Json run_group(const CohortOptions& options, const Invocation& invocation,
               const CohortFolder& folder) {
  const imaging::Cohort cohort = imaging::find_subjects(options.bids_dir, options.raw);
  OutputFolder out = folder.group_output();
  Group group = read_group(cohort, folder, options.jobs.threads);
  if (options.level == AnalysisLevel::group) check_options_were_used(options, group);
  measure_edges(group, folder, options.jobs.threads);
  if (options.level == AnalysisLevel::group) check_atlas_was_used(options, group.nodes);

  std::vector<fs::path> inputs;
  if (group.table) inputs.push_back(cohort.participants_table);
  for (const SetResult* set : group.sets()) {
    if (set->kept()) inputs.push_back(folder.path() / set->summary.connectome_file);
  }
  Json summary = group_json(group);
  summary["provenance"] = provenance(invocation, inputs, options.jobs.threads);
  write_group_tables(group, out);
  group_report(group).command(invocation).write(out);
  out.write("summary.json", json_text(summary));
  out.commit();

  if (group.table) print_some(group.table->notes());
  print_some(group.notes);
  if (!options.json) {
    fmt::print("Kept {} of {}; participants.tsv says who and why.\nReport: {}\n",
               grouped(group.kept_subjects()), counted(group.subjects.size(), "subject"),
               (folder.path() / "report.html").string());
  }
  return summary;
}

void print_outcome(const ParticipantsResult& result, bool json) {
  std::fflush(stdout);
  print_some(result.notes);
  std::vector<std::string> messages;
  messages.reserve(result.failures.size());
  for (const CohortFailure& failure : result.failures) {
    messages.push_back(fmt::format("{} failed: {}", failure.name, failure.error));
  }
  print_some(messages);
  if (json) return;
  fmt::print("{} processed, {} up to date, {} failed.\n", grouped(result.processed),
             grouped(result.up_to_date), grouped(result.failures.size()));
}

void process(const CohortOptions& options, const Invocation& invocation,
             const imaging::Cohort& cohort, const ConnectomeMaker& maker,
             const CohortFolder& folder) {
  ProgressLine progress("Connectomes");
  const ParticipantsResult result = run_participants(cohort, cohort_filter(options), maker, folder,
                                                     options.jobs.limits(), progress.callback());
  progress.erase();
  print_outcome(result, options.json);

  Json summary = {{"processed", result.processed},
                  {"up_to_date", result.up_to_date},
                  {"failed", Json::array()}};
  std::vector<std::string> names;
  for (const CohortFailure& failure : result.failures) {
    summary["failed"].push_back({{"name", failure.name}, {"error", failure.error}});
    names.push_back(failure.name);
  }
  if (options.jobs.shard.empty() && options.participants.empty()) {
    summary.update(run_group(options, invocation, folder));
  } else if (!options.json) {
    fmt::print("When every subject is done, run the group level for the tables and the report.\n");
  }
  if (options.json && !options.silent) fmt::print("{}", json_text(summary));
  if (names.empty()) return;
  throw InputError({.cause = fmt::format("{} failed", tables::list_some(names)),
                    .remedy = "Mend the cause and run the same command: it redoes only these."});
}

void submit_to_slurm(const SlurmPlan& plan, const CohortFolder& folder, bool json) {
  (void)describe(plan);  // Refuses bad --sbatch-args before anything is written.
  folder.create();
  const SlurmJobs jobs = submit(plan);
  if (json) {
    return fmt::print("{}", json_text({{"array_job", jobs.array_id},
                                       {"group_job", jobs.final_id},
                                       {"tasks", plan.shards}}));
  }
  fmt::print("Submitted job {}, an array of {}, and job {} for the group step.\nLogs: {}\n",
             jobs.array_id, counted(plan.shards, "task"), jobs.final_id, plan.folder.string());
}

/// Null for preprocessed scans. Raw ones take the template's space as theirs.
std::unique_ptr<RawScans> open_if_raw(const CohortOptions& options,
                                      const imaging::ConnectomeOptions& connectome,
                                      const CohortFolder& folder, imaging::Cohort& cohort) {
  if (cohort.layout != imaging::CohortLayout::raw) return nullptr;
  if (options.open_raw == nullptr) refuse_without_preprocessing();
  std::unique_ptr<RawScans> raw = options.open_raw(options.preprocess, connectome, folder);
  cohort.variant.set("space", raw->space_label());
  for (imaging::CohortSubject& subject : cohort.subjects) {
    for (imaging::RunSet& set : subject.run_sets) {
      for (imaging::CohortRun& run : set.runs) run.name.set("space", raw->space_label());
    }
  }
  return raw;
}

/// Finds the scans, loads the atlas, and calls `work(cohort, maker)`.
template <class Work>
void with_cohort(const CohortOptions& options, const CohortFolder& folder, Work work) {
  if (options.fmri.atlas.empty()) throw UsageError("the participant level needs --atlas.");
  const imaging::ConnectomeOptions connectome = options.fmri.resolve();
  if (connectome.strategy.empty() && connectome.confounds.empty()) {
    throw UsageError(
        "choose the denoising with --strategy NAME or --confounds A,B. --strategy none regresses "
        "nothing.");
  }
  const Shard shard = options.jobs.chosen_shard();
  imaging::CohortFilter filter = cohort_filter(options);

  const fs::path atlas_file = find_atlas(options.fmri.atlas);
  const imaging::Atlas atlas = imaging::load_atlas(atlas_file, options.fmri.atlas_options);
  filter.cifti = atlas.kind != imaging::AtlasKind::volume;
  filter.preferred_space = atlas.atlas_from_scan.steps.empty() ? atlas.space : atlas.carried_to;
  imaging::Cohort cohort = imaging::find_cohort(options.bids_dir, filter);
  const std::unique_ptr<RawScans> raw = open_if_raw(options, connectome, folder, cohort);
  if (raw) {
    raw->check_atlas(atlas);
  } else if (!filter.cifti) {
    imaging::check_spaces(atlas, cohort.variant.value("space"), options.bids_dir);
  }
  std::vector<imaging::CohortSubject> everyone = std::exchange(cohort.subjects, {});
  for (std::size_t i = 0; i < everyone.size(); ++i) {
    if (shard.takes(i)) cohort.subjects.push_back(std::move(everyone[i]));
  }
  const ConnectomeMaker maker(cohort, atlas, atlas_label(atlas_file),
                              atlas_hash(atlas, options.fmri.atlas_options), connectome, raw.get());
  work(cohort, maker);
}

void participant_level(const CohortOptions& options, const Invocation& invocation,
                       const CohortFolder& folder) {
  with_cohort(options, folder, [&](const imaging::Cohort& cohort, const ConnectomeMaker& maker) {
    if (!options.json) fmt::print("{}", cohort_line(cohort));
    if (options.jobs.dry_run) {
      fmt::print("\n{}", cohort_table(cohort, maker, folder).text());
      if (!options.jobs.slurm) return;
      fmt::print("\n{}", describe(slurm_plan(options, invocation, cohort, maker)));
    } else if (options.jobs.slurm) {
      submit_to_slurm(slurm_plan(options, invocation, cohort, maker), folder, options.json);
    } else {
      process(options, invocation, cohort, maker, folder);
    }
  });
}

void group_level(const CohortOptions& options, const Invocation& invocation,
                 const CohortFolder& folder) {
  for (const char* name : {"--shard", "--slurm", "--dry-run"}) {
    if (!invocation.given(name)) continue;
    throw UsageError(fmt::format("{} belongs to the participant level.", name));
  }
  if (!options.participants.empty() || !options.sessions.empty() || !options.tasks.empty()) {
    fmt::print(stderr, "The group step covers all results in the folder, whatever the filters.\n");
  }
  const Json summary = run_group(options, invocation, folder);
  if (options.json && !options.silent) fmt::print("{}", json_text(summary));
}

}  // namespace

void check_cohort(const CohortOptions& options) {
  const auto check = [](const imaging::Cohort& cohort, const ConnectomeMaker& maker) {
    for (const imaging::CohortSubject& subject : cohort.subjects) {
      if (!subject.problem.empty()) {
        throw InputError({.file = cohort.root, .place = subject.label, .cause = subject.problem});
      }
      for (const imaging::RunSet& set : subject.run_sets) maker.check(set);
    }
  };
  with_cohort(options, CohortFolder(options.out_dir), check);
}

void run_cohort(const CohortOptions& options, const Invocation& invocation) {
  (void)options.jobs.limits();  // Wrong usage comes before bad input.
  std::error_code absent;
  if (fs::equivalent(options.bids_dir, options.out_dir, absent)) {
    throw UsageError("OUT_DIR must not be BIDS_DIR.");
  }
  const CohortFolder folder(options.out_dir);
  if (options.level == AnalysisLevel::group) return group_level(options, invocation, folder);
  try {
    participant_level(options, invocation, folder);
  } catch (const Canceled&) {
    fmt::print(stderr, "Interrupted. Run the same command to go on from here.\n");
    resume_interrupt();
    throw;
  }
}

}  // namespace numerus::app
