#include <algorithm>
#include <cctype>
#include <cstdio>

#include <fmt/format.h>

#include "cohort/inputs.hpp"
#include "cohort/runner/levels.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::cohort {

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

/// Null for preprocessed scans. Raw ones take the template's space as theirs.
std::unique_ptr<RawScans> open_if_raw(const CohortOptions& options,
                                      const imaging::ConnectomeOptions& connectome,
                                      const CohortFolder& folder, const Illustrator& illustrator,
                                      imaging::Cohort& cohort) {
  if (cohort.layout != imaging::CohortLayout::raw) return nullptr;
  auto raw = std::make_unique<RawScans>(options, connectome, folder, illustrator);
  cohort.variant.set("space", raw->target().label());
  for (imaging::CohortSubject& subject : cohort.subjects) {
    for (imaging::RunSet& set : subject.run_sets) {
      for (imaging::CohortRun& run : set.runs) run.name.set("space", raw->target().label());
    }
  }
  return raw;
}

}  // namespace

imaging::CohortFilter cohort_filter(const CohortOptions& options) {
  imaging::CohortFilter filter{.participants = options.participants.empty()
                                                   ? options.bids_participants
                                                   : options.participants,
                               .sessions = options.sessions,
                               .tasks = options.tasks,
                               .raw = options.raw,
                               .field_maps = !options.no_fieldmaps};
  if (!options.space.empty()) filter.entities["space"] = {options.space};
  const auto split = [](const std::string& text, const char* option) {
    const std::size_t sign = text.find('=');
    if (sign == 0 || sign == std::string::npos) {
      throw UsageError(fmt::format("{} must be KEY=VALUE, such as run=1, not '{}'.", option, text));
    }
    return std::pair(text.substr(0, sign), text.substr(sign + 1));
  };
  for (const std::string& text : options.t1_filters) {
    const auto [key, value] = split(text, "[[t1_filter]]");
    filter.t1_entities[key].push_back(value);
  }
  for (const std::string& text : options.filters) {
    const auto [key, value] = split(text, "[[filter]]");
    if (key == "sub") throw UsageError("choose subjects with [[participant_label]].");
    std::vector<std::string>& values =
        key == "ses" ? filter.sessions : (key == "task" ? filter.tasks : filter.entities[key]);
    values.push_back(value);
  }
  return filter;
}

void declare(OptionSet& set, CohortOptions& options) {
  set.heading("Which scans");

  set.option("participant_label", options.participants, "Subjects, with or without sub-", "LABEL");
  set.option("bids_participant_label", options.bids_participants, "The same, as BIDS Apps spell it",
             "LABEL")
      .named("participant_label")
      .excludes("participant_label");
  set.option("session", options.sessions, "Sessions, such as 1,2 or HCP's REST1", "LABEL").commas();
  set.option("task", options.tasks, "Tasks, such as rest", "LABEL").commas();
  set.option("space", options.space, "The template space of the scans", "SPACE")
      .default_text("the atlas's");
  set.option("filter", options.filters, "Any other entity, such as res=2, run=1 or desc=clean",
             "KEY=VALUE")
      .commas();

  set.heading("Raw scans (any of these passes over fMRIPrep's output in BIDS_DIR)");
  set.flag("raw", options.raw, "Preprocess the raw scans even if there are preprocessed ones");
  declare(set, options.preprocess);
  set.option("t1_filter", options.t1_filters,
             "Which of a subject's T1 scans to use, such as ses=2 or acq=mprage", "KEY=VALUE")
      .commas()
      .default_text("the first of the plainest name, with its repeats");
  set.flag("no_fieldmaps", options.no_fieldmaps, "Leave distortion as it is, even with field maps");
  set.option("accept_fit", options.accepted_fits,
             "Subjects whose refused fits you have looked at, and accept", "LABEL")
      .commas();

  declare(set, options.fmri);
}

CohortFolder open_folder(const CohortOptions& options) {
  std::error_code absent;
  if (fs::equivalent(options.bids_dir, options.out_dir, absent))
    throw UsageError("OUT_DIR must not be BIDS_DIR.");
  return CohortFolder(options.out_dir);
}

struct CohortJob::State {
  State(CohortOptions chosen, const Illustrator& illustrator)
      : options(std::move(chosen)), folder(open_folder(options)) {
    if (options.fmri.atlas.empty()) throw UsageError("the participant level needs [[atlas]].");
    const imaging::ConnectomeOptions connectome = options.fmri.resolve();
    if (connectome.strategy.empty() && connectome.confounds.empty()) {
      throw UsageError(
          "choose the denoising with [[strategy NAME]] or [[confounds A,B]]. [[strategy none]] "
          "regresses "
          "nothing.");
    }
    const Shard shard = options.shard.value_or(Shard());
    imaging::CohortFilter filter = cohort_filter(options);

    atlas = atlas_in_space(options.fmri, "", options.limits.threads);
    filter.cifti = atlas.kind != imaging::AtlasKind::volume;
    filter.preferred_space = atlas.atlas_from_scan.steps.empty() ? atlas.space : atlas.carried_to;
    cohort = imaging::find_cohort(options.bids_dir, filter);
    raw = open_if_raw(options, connectome, folder, illustrator, cohort);
    const std::string space = raw ? raw->target().space : cohort.variant.value("space");
    if (!filter.cifti && space != atlas.space) {
      atlas = atlas_in_space(
          options.fmri, space, options.limits.threads,
          raw ? std::optional(TemplateFiles{raw->target().image_file, raw->target().mask_file})
              : std::nullopt);
    }
    imaging::check_spaces(atlas, space, raw ? raw->target().image_file : options.bids_dir);
    std::vector<imaging::CohortSubject> everyone = std::exchange(cohort.subjects, {});
    for (std::size_t i = 0; i < everyone.size(); ++i) {
      if (shard.takes(i)) cohort.subjects.push_back(std::move(everyone[i]));
    }
    maker.emplace(cohort, atlas, atlas_label(atlas.header.file),
                  atlas_hash(atlas, options.fmri.atlas_options), options.fmri, raw.get(),
                  illustrator);
  }

  [[nodiscard]] Forecast forecast(const imaging::CohortSubject& subject,
                                  const imaging::RunSet& set) const {
    Forecast found = {
        .name = set.name.stem(), .state = Forecast::State::up_to_date, .runs = set.runs.size()};
    for (const imaging::CohortRun& run : set.runs) {
      found.with_mask += run.mask.empty() ? 0 : 1;
      found.with_confounds += run.names_tried.empty() ? 1 : 0;
      found.with_field_map += run.field_map.empty() ? 0 : 1;
      found.t1 = run.t1.filename();
      if (!run.t1_repeats.empty()) found.t1 += " and " + counted(run.t1_repeats.size(), "repeat");
      if (!run.lesion_mask.empty()) found.t1 += ", with a lesion mask";
    }
    if (maker->is_up_to_date(subject, set, folder)) return found;
    found.detail = on_one_line(maker->fault_of(set));
    found.state = found.detail.empty() ? Forecast::State::to_do : Forecast::State::will_fail;
    for (const imaging::CohortRun& run : set.runs) {
      const std::string reason =
          found.state == Forecast::State::to_do ? maker->why_aborted(set, run) : "";
      if (!reason.empty())
        found.detail += fmt::format("; {} is excluded: {}", run_name(run), reason);
    }
    return found;
  }

  CohortOptions options;
  CohortFolder folder;
  imaging::Atlas atlas;
  imaging::Cohort cohort;
  std::unique_ptr<RawScans> raw;
  std::optional<ConnectomeMaker> maker;
};

CohortJob::CohortJob(CohortOptions options, const Illustrator& illustrator)
    : state_(std::make_shared<State>(std::move(options), illustrator)) {}

const imaging::Cohort& CohortJob::scans() const { return state_->cohort; }

std::string CohortJob::overview() const {
  const imaging::Cohort& cohort = scans();
  std::size_t runs = 0;
  for (const imaging::CohortSubject& subject : cohort.subjects) {
    for (const imaging::RunSet& set : subject.run_sets) runs += set.runs.size();
  }
  return fmt::format("{} and {} in the {} layout ({})", counted(cohort.subjects.size(), "subject"),
                     counted(runs, "run"),
                     cohort.layout == imaging::CohortLayout::hcp
                         ? "HCP"
                         : (cohort.layout == imaging::CohortLayout::raw ? "raw BIDS" : "fMRIPrep"),
                     cohort.variant.stem());
}

std::vector<Forecast> CohortJob::forecast() const {
  std::vector<std::vector<Forecast>> by_subject(scans().subjects.size());
  parallel_for(by_subject.size(), state_->options.limits.threads, [&](std::size_t k, unsigned) {
    const imaging::CohortSubject& subject = scans().subjects[k];
    for (const imaging::RunSet& set : subject.run_sets)
      by_subject[k].push_back(state_->forecast(subject, set));
    if (!subject.run_sets.empty()) return;
    by_subject[k] = {
        {"sub-" + subject.label,
         subject.problem.empty() ? Forecast::State::no_scans : Forecast::State::will_fail,
         spelled(subject.problem)}};
  });
  std::vector<Forecast> all;
  for (const std::vector<Forecast>& own : by_subject) all.insert(all.end(), own.begin(), own.end());
  return all;
}

std::size_t CohortJob::largest_memory() const {
  std::size_t largest = 0;
  for (const imaging::CohortSubject& subject : scans().subjects) {
    for (const imaging::RunSet& set : subject.run_sets)
      largest =
          std::max(largest, memory_of({.memory = [&] { return state_->maker->memory(set); }}));
  }
  return largest;
}

void CohortJob::check() const {
  for (const imaging::CohortSubject& subject : scans().subjects) {
    if (!subject.problem.empty())
      throw InputError({.file = scans().root, .place = subject.label, .cause = subject.problem});
    for (const imaging::RunSet& set : subject.run_sets) {
      if (!state_->maker->is_up_to_date(subject, set, state_->folder)) state_->maker->check(set);
    }
  }
}

CohortSummary CohortJob::run(const Progress& progress) const {
  const auto& [options, folder, atlas, cohort, raw, maker] = *state_;
  folder.create(cohort.root);
  const CohortClaim claim(folder.path(), cohort, *maker);
  return run_participants(cohort, options, *maker, folder, progress);
}

void CohortJob::finish(CohortSummary& summary) const {
  const CohortOptions& options = state_->options;
  if (!options.shard && cohort_filter(options).participants.empty())
    summary.group =
        summarize_group(options, state_->maker->illustrator(), /*checks_options=*/false);
}

CohortSummary run_cohort(const CohortOptions& options, const Progress& progress) {
  const CohortJob job(options);
  CohortSummary summary = job.run(progress);
  job.finish(summary);
  return summary;
}

}  // namespace numerus::cohort
