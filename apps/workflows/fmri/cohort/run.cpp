#include "workflows/fmri/cohort/run.hpp"

#include <algorithm>
#include <cctype>
#include <cstdio>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/progress.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"
#include "workflows/fmri/atlas_choice.hpp"
#include "workflows/fmri/cohort/claim.hpp"
#include "workflows/fmri/cohort/cluster.hpp"
#include "workflows/fmri/cohort/group_step.hpp"
#include "workflows/fmri/cohort/participants.hpp"

namespace numerus::app {

namespace fs = std::filesystem;

namespace {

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
  if (atlas.carried_by_templates) text += atlas.carried_to;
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

constexpr std::string_view failing = "will fail: ";

/// What would become of each connectome, as far as the headers tell.
TextTable cohort_table(const imaging::Cohort& cohort, const ConnectomeMaker& maker,
                       const CohortFolder& folder, unsigned threads) {
  const bool raw = maker.raw() != nullptr;
  std::vector<std::vector<std::vector<std::string>>> rows(cohort.subjects.size());
  parallel_for(rows.size(), threads, [&](std::size_t index, unsigned) {
    const imaging::CohortSubject& subject = cohort.subjects[index];
    if (subject.run_sets.empty()) {
      rows[index].push_back({"sub-" + subject.label, "0", "", "",
                             subject.problem.empty() ? "no scans that match"
                                                     : std::string(failing) + subject.problem});
    }
    for (const imaging::RunSet& set : subject.run_sets) {
      const auto count = [&](const auto& test) {
        return std::to_string(std::ranges::count_if(set.runs, test));
      };
      std::string state = "up to date";
      if (!maker.is_up_to_date(subject, set, folder)) {
        const std::string fault = maker.fault_of(set);
        state = fault.empty() ? "to do" : std::string(failing) + on_one_line(fault);
        for (const imaging::CohortRun& run : set.runs) {
          const std::string reason = fault.empty() ? maker.why_aborted(set, run) : "";
          if (!reason.empty()) state += fmt::format("; {} is excluded: {}", run_name(run), reason);
        }
      }
      rows[index].push_back(
          {set.name.stem(), std::to_string(set.runs.size()),
           raw && !set.runs.empty() ? set.runs[0].t1.filename().string()
                                    : count([](const auto& run) { return !run.mask.empty(); }),
           raw ? "" : count([](const auto& run) { return run.names_tried.empty(); }), state});
    }
  });
  TextTable table{.header = {"connectome", "runs", raw ? "T1" : "with mask",
                             raw ? "" : "with confounds", "state"}};
  for (const auto& own : rows) table.rows.insert(table.rows.end(), own.begin(), own.end());
  return table;
}

/// Says which connectomes are bound to fail, and refuses to queue a cohort with nothing else to do.
void foresee_failures(const TextTable& table) {
  std::vector<std::string> messages;
  bool has_work = false;
  for (const std::vector<std::string>& row : table.rows) {
    has_work = has_work || row.back().starts_with("to do");
    if (row.back().starts_with(failing)) messages.push_back(row[0] + " " + row.back());
  }
  print_some(messages);
  if (!messages.empty() && !has_work)
    throw InputError(
        {.cause = "every connectome that is left to make will fail, so no job was submitted"});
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
  folder.create(cohort.root);
  const CohortClaim claim(folder.path(), cohort, maker);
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

/// Null for preprocessed scans. Raw ones take the template's space as theirs.
std::unique_ptr<RawScans> open_if_raw(const CohortOptions& options,
                                      const imaging::ConnectomeOptions& connectome,
                                      const CohortFolder& folder, imaging::Cohort& cohort) {
  if (cohort.layout != imaging::CohortLayout::raw) return nullptr;
  auto raw = std::make_unique<RawScans>(options.preprocess, connectome, folder);
  cohort.variant.set("space", raw->target().label());
  for (imaging::CohortSubject& subject : cohort.subjects) {
    for (imaging::RunSet& set : subject.run_sets) {
      for (imaging::CohortRun& run : set.runs) run.name.set("space", raw->target().label());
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

  imaging::Atlas atlas = atlas_in_space(options.fmri, "", options.jobs.threads);
  filter.cifti = atlas.kind != imaging::AtlasKind::volume;
  filter.preferred_space = atlas.atlas_from_scan.steps.empty() ? atlas.space : atlas.carried_to;
  imaging::Cohort cohort = imaging::find_cohort(options.bids_dir, filter);
  const std::unique_ptr<RawScans> raw = open_if_raw(options, connectome, folder, cohort);
  const std::string space = raw ? raw->target().space : cohort.variant.value("space");
  if (!filter.cifti && space != atlas.space) {
    atlas = atlas_in_space(
        options.fmri, space, options.jobs.threads,
        raw ? std::optional(TemplateFiles{raw->target().image_file, raw->target().mask_file})
            : std::nullopt);
  }
  imaging::check_spaces(atlas, space, raw ? raw->target().image_file : options.bids_dir);
  std::vector<imaging::CohortSubject> everyone = std::exchange(cohort.subjects, {});
  for (std::size_t i = 0; i < everyone.size(); ++i) {
    if (shard.takes(i)) cohort.subjects.push_back(std::move(everyone[i]));
  }
  const ConnectomeMaker maker(cohort, atlas, atlas_label(atlas.header.file),
                              atlas_hash(atlas, options.fmri.atlas_options), connectome, raw.get());
  work(cohort, maker);
}

void participant_level(const CohortOptions& options, const Invocation& invocation,
                       const CohortFolder& folder) {
  with_cohort(options, folder, [&](const imaging::Cohort& cohort, const ConnectomeMaker& maker) {
    if (!options.json) fmt::print("{}", cohort_line(cohort));
    print_some(cohort.notes);
    if (options.jobs.dry_run) {
      fmt::print("\n{}", cohort_table(cohort, maker, folder, options.jobs.threads).text());
      if (!options.jobs.slurm) return;
      fmt::print("\n{}", describe(slurm_plan(options, invocation, cohort, maker)));
    } else if (options.jobs.slurm) {
      foresee_failures(cohort_table(cohort, maker, folder, options.jobs.threads));
      submit_to_slurm(slurm_plan(options, invocation, cohort, maker), folder, cohort.root,
                      options.json);
    } else {
      process(options, invocation, cohort, maker, folder);
    }
  });
}

}  // namespace

imaging::CohortFilter cohort_filter(const CohortOptions& options) {
  imaging::CohortFilter filter{.participants = options.participants,
                               .sessions = options.sessions,
                               .tasks = options.tasks,
                               .raw = options.raw};
  if (!options.space.empty()) filter.entities["space"] = {options.space};
  const auto split = [](const std::string& text, const char* option) {
    const std::size_t sign = text.find('=');
    if (sign == 0 || sign == std::string::npos) {
      throw UsageError(fmt::format("{} must be KEY=VALUE, such as run=1, not '{}'.", option, text));
    }
    return std::pair(text.substr(0, sign), text.substr(sign + 1));
  };
  for (const std::string& text : options.t1_filters) {
    const auto [key, value] = split(text, "--t1-filter");
    filter.t1_entities[key].push_back(value);
  }
  for (const std::string& text : options.filters) {
    const auto [key, value] = split(text, "--filter");
    if (key == "sub") throw UsageError("choose subjects with --participant-label.");
    std::vector<std::string>& values =
        key == "ses" ? filter.sessions : (key == "task" ? filter.tasks : filter.entities[key]);
    values.push_back(value);
  }
  return filter;
}

void check_cohort(const CohortOptions& options) {
  const CohortFolder folder(options.out_dir);
  const auto check = [&](const imaging::Cohort& cohort, const ConnectomeMaker& maker) {
    for (const imaging::CohortSubject& subject : cohort.subjects) {
      if (!subject.problem.empty()) {
        throw InputError({.file = cohort.root, .place = subject.label, .cause = subject.problem});
      }
      for (const imaging::RunSet& set : subject.run_sets) {
        if (!maker.is_up_to_date(subject, set, folder)) maker.check(set);
      }
    }
  };
  with_cohort(options, folder, check);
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
