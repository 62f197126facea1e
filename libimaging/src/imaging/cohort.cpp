#include "numerus/imaging/cohort.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <system_error>

#include <fmt/format.h>

#include "imaging/layouts.hpp"
#include "imaging/raw_layout.hpp"
#include "numerus/core/error.hpp"
#include "numerus/imaging/atlas.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::imaging {

namespace fs = std::filesystem;

namespace {

using Runs = std::vector<CohortRun>;

using tables::EntityRole;
using tables::role_of;

/// Whether an entity tells versions of one acquisition apart. Averaging over them would count it
/// twice.
bool is_version_key(std::string_view key) { return role_of(key) >= EntityRole::reconstruction; }

std::set<std::string> keys_of(const Runs& runs) {
  std::set<std::string> keys;
  for (const CohortRun& run : runs) {
    for (const auto& entity : run.name.entities) keys.insert(entity.first);
  }
  return keys;
}

std::string_view without_prefix(std::string_view key, std::string_view label) {
  const bool prefixed = label.starts_with(key) && label.substr(key.size()).starts_with('-');
  return prefixed ? label.substr(key.size() + 1) : label;
}

std::string_view without_zeros(std::string_view number) {
  return number.substr(std::min(number.find_first_not_of('0'), number.size()));
}

bool is_listed(const std::vector<std::string>& wanted, std::string_view key,
               std::string_view value) {
  return std::ranges::any_of(wanted, [&](const std::string& given) {
    const std::string_view label = without_prefix(key, given);
    if (value.empty()) return label == "none";
    // In BIDS these two are numbers, so run-1 is run-01.
    if (key == "run" || key == "echo") {
      return without_zeros(label) == without_zeros(value);
    }
    return tables::equal_ignoring_case(label, value);
  });
}

std::vector<std::string> values_of(const Runs& runs, std::string_view key) {
  std::set<std::string> values;
  for (const CohortRun& run : runs) values.insert(run.name.value(key));
  return {values.begin(), values.end()};
}

std::string describe_values(const Runs& runs, std::string_view key) {
  std::vector<std::string> values = values_of(runs, key);
  std::ranges::replace(values, std::string(), std::string("none"));
  return tables::list_some(values, 8);
}

std::string option_for(std::string_view key) {
  return key == "space" ? "[[space LABEL]]" : fmt::format("[[filter {}=LABEL]]", key);
}

std::vector<CohortSubject> subjects_in(CohortLayout layout, const fs::path& root) {
  std::map<std::string, CohortSubject, decltype(&tables::natural_less)> by_label(
      tables::natural_less);
  const auto visit_of = [](const fs::path& folder) {
    return tables::split_visit(folder.filename()).session;
  };
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(root, absent)) {
    const std::optional<std::string> label = subject_label(layout, entry);
    if (!label) continue;
    CohortSubject& subject =
        by_label.try_emplace(*label, CohortSubject{.label = *label}).first->second;
    for (const fs::path& other : subject.folders) {
      if (visit_of(other) != visit_of(entry)) continue;
      throw InputError(
          {.file = entry.path(),
           .cause = fmt::format("it and {} would both be sub-{}", other.string(), *label),
           .remedy = "Rename one of them."});
    }
    subject.folders.push_back(entry);
  }
  return collect<CohortSubject>(by_label, [&](auto& entry) { return std::move(entry.second); });
}

fs::path find_participants_table(const fs::path& root) {
  // Derivatives seldom repeat the table of the raw dataset that holds them.
  std::vector<fs::path> folders{root};
  if (root.parent_path().filename() == "derivatives") {
    folders.push_back(root.parent_path().parent_path());
  }
  for (const fs::path& folder : folders) {
    if (fs::exists(folder / "participants.tsv")) return folder / "participants.tsv";
  }
  return {};
}

void keep_participants(Cohort& cohort, const std::vector<std::string>& wanted) {
  if (wanted.empty()) return;
  auto labels = collect<std::string>(cohort.subjects,
                                     [&](const CohortSubject& subject) { return subject.label; });
  std::set<std::string> kept;
  for (const std::string& given : wanted) {
    const auto found = std::ranges::find_if(cohort.subjects, [&](const CohortSubject& subject) {
      return subject.label == without_prefix("sub", given) ||
             std::ranges::count(subject.folders, fs::path(given), &fs::path::filename) > 0;
    });
    if (found != cohort.subjects.end()) {
      kept.insert(found->label);
      continue;
    }
    throw InputError({.file = cohort.root,
                      .cause = fmt::format("there is no participant '{}'", given),
                      .remedy = fmt::format("The labels are {}.", tables::list_some(labels))});
  }
  std::erase_if(cohort.subjects,
                [&](const CohortSubject& subject) { return !kept.contains(subject.label); });
}

void add_scans(CohortLayout layout, const fs::path& subject_folder, Runs& scans) {
  for (const fs::path& folder : scan_folders(layout, subject_folder)) {
    for (const fs::path& file : fs::directory_iterator(folder)) {
      const auto name = layout == CohortLayout::hcp   ? hcp_scan_name(file)
                        : layout == CohortLayout::raw ? raw_scan_name(file)
                                                      : fmriprep_scan_name(file);
      if (name) scans.push_back({.name = *name, .bold = file});
    }
  }
}

Runs list_scans(CohortLayout layout, CohortSubject& subject) {
  Runs scans;
  try {
    for (const fs::path& folder : subject.folders) add_scans(layout, folder, scans);
  } catch (const fs::filesystem_error& error) {
    subject.problem =
        fmt::format("{} cannot be read: {}", error.path1().string(), error.code().message());
    return {};
  }
  std::ranges::sort(scans, {}, &CohortRun::bold);
  for (const CohortRun& scan : scans) {
    if (scan.name.value("sub") == subject.label) continue;
    subject.problem = fmt::format("{} is named for another subject", scan.bold.string());
    return {};
  }
  return scans;
}

/// All but the subjects' runs.
Cohort locate(const fs::path& folder, bool raw) {
  if (!fs::is_directory(folder)) throw InputError({.file = folder, .cause = "no such folder"});
  const fs::path top = fs::canonical(folder);
  for (const fs::path& root : {top / "derivatives/fmriprep", top / "fmriprep", top}) {
    if (raw && root != top) continue;
    for (const CohortLayout layout : {CohortLayout::hcp, CohortLayout::fmriprep}) {
      std::vector<CohortSubject> subjects = subjects_in(layout, root);
      // fMRIPrep's --anat-only and --level minimal leave no scans, and the raw ones may be there.
      const auto has_scans = [&](CohortSubject subject) {
        return !list_scans(layout, subject).empty();
      };
      if (subjects.empty() || (root != top && std::ranges::none_of(subjects, has_scans) &&
                               !subjects_in(layout, top).empty()))
        continue;
      return {.layout = layout,
              .root = root,
              .participants_table = find_participants_table(root),
              .subjects = std::move(subjects)};
    }
  }
  return {.root = top, .participants_table = find_participants_table(top)};
}

/// Drops the scans that fail a test, and refuses to drop them all.
template <class Test>
void narrow(Runs& scans, const fs::path& root, std::string_view key, const Test& passes) {
  if (std::ranges::none_of(scans, passes)) {
    throw InputError({.file = root,
                      .cause = fmt::format("no scan has the '{}' that was asked for", key),
                      .remedy = fmt::format("The scans have: {}.", describe_values(scans, key))});
  }
  std::erase_if(scans, [&](const CohortRun& scan) { return !passes(scan); });
}

/// Returns the scans that a filter of other entities than the session and task left out.
Runs apply_filter(Runs& scans, const Cohort& cohort, const CohortFilter& filter) {
  const std::size_t count = scans.size();
  std::erase_if(scans, [&](const CohortRun& scan) {
    return (scan.name.extension == ".dtseries.nii") != filter.cifti;
  });
  if (scans.empty() && count > 0) {
    throw InputError({.file = cohort.root,
                      .cause = filter.cifti ? "the atlas is CIFTI, but the scans are all volumes"
                                            : "the atlas is a volume, but the scans are all CIFTI",
                      .remedy = "Use a .dlabel.nii atlas for CIFTI, and a NIfTI one for volumes."});
  }
  if (scans.empty()) {
    throw InputError({.file = cohort.root,
                      .cause = filter.raw ? "no raw scans were found" : "no scans were found",
                      .remedy = "Expected are sub-*/[ses-*/]func/*_task-*_bold.nii.gz in raw BIDS, "
                                "*_desc-preproc_bold.nii.gz there from fMRIPrep, or HCP's "
                                "*/MNINonLinear/Results/RUN/RUN.nii.gz."});
  }
  const auto keep_covered = [&](Runs& runs, std::string_view key, const CohortFilter& part) {
    narrow(runs, cohort.root, key, [&](const CohortRun& scan) { return part.covers(scan.name); });
  };
  // In a whole cohort a label that no scan has is a slip, even when others in its list match.
  if (filter.participants.empty()) {
    Runs copy;
    for (const std::string& task : filter.tasks)
      keep_covered(copy = scans, "task", {.tasks = {task}});
    for (const std::string& session : filter.sessions) {
      keep_covered(copy = scans, "ses", {.sessions = {session}});
    }
  }
  keep_covered(scans, "task", {.tasks = filter.tasks});
  keep_covered(scans, "ses", filter);
  Runs left_out;
  for (const auto& entity : filter.entities) {
    if (is_version_key(entity.first)) continue;
    const auto passes = [&](const CohortRun& scan) {
      return is_listed(entity.second, entity.first, scan.name.value(entity.first));
    };
    std::ranges::remove_copy_if(scans, std::back_inserter(left_out), passes);
    narrow(scans, cohort.root, entity.first, passes);
  }
  return left_out;
}

InputError several_versions(const fs::path& place, const Runs& scans, std::string_view key) {
  return InputError(
      {.file = place,
       .cause = fmt::format("the scans come with '{}' {}", key, describe_values(scans, key)),
       .remedy = fmt::format("Choose one with {}.", option_for(key))});
}

/// Keeps one version of the scans, the same for the whole cohort, and names it.
BidsName choose_version(Runs& scans, const fs::path& root, const CohortFilter& filter) {
  const auto has = [](const std::string& key, const std::vector<std::string>& wanted) {
    return [=](const CohortRun& scan) {
      return is_listed(wanted, key, scan.name.value(key)) ||
             (key == "space" && is_listed(wanted, key, scan.name.space()));
    };
  };
  for (const auto& [key, wanted] : filter.entities) {
    if (is_version_key(key)) narrow(scans, root, key, has(key, wanted));
  }
  const bool has_preferred = std::ranges::any_of(scans, has("space", {filter.preferred_space}));
  const std::vector<std::pair<std::string, std::string>> preferences{
      {"desc", "preproc"},
      {"space", has_preferred || filter.preferred_space.empty() ? filter.preferred_space
                                                                : fmriprep_mni152_space},
      {"reg", "MSMAll"},
      {"cohort", ""}};
  for (const auto& [key, preferred] : preferences) {
    const bool asked = filter.entities.contains(key);
    if (!asked && !preferred.empty() && std::ranges::any_of(scans, has(key, {preferred}))) {
      narrow(scans, root, key, has(key, {preferred}));
    }
    const std::vector<std::string> values = values_of(scans, key);
    // Scans that are already denoised are taken only on request.
    const bool is_denoised = key == "desc" && !values[0].empty() && values[0] != preferred;
    if (values.size() > 1 || (is_denoised && !asked)) {
      throw several_versions(root, scans, key);
    }
  }
  BidsName chosen;
  if (!scans[0].name.space().empty()) chosen.set("space", scans[0].name.space());
  for (const char* key : {"reg", "desc"}) {
    if (!scans[0].name.value(key).empty()) chosen.set(key, scans[0].name.value(key));
  }
  for (const std::string& key : keys_of(scans)) {
    if (role_of(key) != EntityRole::processing || key == "space" || key == "cohort") continue;
    const std::vector<std::string> values = values_of(scans, key);
    if (values.size() > 1 && !filter.entities.contains(key))
      throw several_versions(root, scans, key);
    if (values.size() == 1) chosen.set(key, values[0]);
  }
  return chosen;
}

/// Only repeats are averaged, and protocols that the filter lists by name.
void check_repeats(const Runs& runs, const CohortFilter& filter) {
  for (const std::string& key : keys_of(runs)) {
    const EntityRole role = role_of(key);
    if (role <= EntityRole::repeat || values_of(runs, key).size() == 1) continue;
    if (role == EntityRole::protocol && filter.entities.contains(key)) continue;
    Problem problem = several_versions(runs[0].bold.parent_path(), runs, key).problem();
    if (role == EntityRole::protocol) problem.remedy += " To average several, give that for each.";
    throw InputError(problem);
  }
}

std::string acquisition_of(const CohortRun& scan) {
  BidsName name = scan.name;
  std::erase_if(name.entities, [](const auto& entity) { return is_version_key(entity.first); });
  return name.stem();
}

/// Adds an acquisition to its set, given the versions of it that were chosen.
void add_run(RunSet& set, const std::string& acquisition, Runs versions, const Cohort& cohort) {
  if (versions.empty()) {
    set.problem = fmt::format("{} has no scan with {}", acquisition, cohort.variant.stem());
    return;
  }
  if (versions.size() > 1) {
    set.problem = fmt::format("{} and {} are the same run; remove one", versions[0].bold.string(),
                              versions[1].bold.filename().string());
    return;
  }
  if (cohort.layout != CohortLayout::raw)
    (cohort.layout == CohortLayout::hcp ? add_hcp_files : add_fmriprep_files)(versions[0]);
  set.runs.push_back(std::move(versions[0]));
}

/// Adds to `unlinked` the runs that seem to have a field map, but are linked to none.
void add_raw_files(CohortSubject& subject, const CohortFilter& filter,
                   std::vector<std::string>& unlinked) {
  const auto is_wanted = [&](const BidsName& name) {
    return std::ranges::all_of(filter.t1_entities, [&](auto& entity) {
      return is_listed(entity.second, entity.first, name.value(entity.first));
    });
  };
  std::optional<RawSubject> images;
  for (RunSet& set : subject.run_sets) {
    try {
      if (!images) images.emplace(subject.folders[0]);
      for (CohortRun& run : set.runs) {
        images->add_anatomy(is_wanted, run);
        images->add_sbref(run);
        if (filter.field_maps && !images->add_field_map(run)) unlinked.push_back(run.name.stem());
      }
    } catch (const std::runtime_error& error) {
      set.problem = error.what();
    }
    if (set.problem.empty() && set.runs[0].t1.empty()) {
      set.problem =
          "the subject has no [ses-*/]anat/*_T1w.nii.gz, or none that the filter lets through, to "
          "register its runs to";
      set.runs.clear();
    }
  }
}

BidsName set_name(const BidsName& run) {
  BidsName name;
  for (const char* key : {"sub", "ses", "task"}) {
    if (!run.value(key).empty()) name.set(key, run.value(key));
  }
  return name;
}

}  // namespace

bool CohortFilter::covers(const BidsName& name) const {
  const std::string session = name.value("ses");
  // HCP's users call REST1 a task as often as a session.
  const bool hcp_rest = session.starts_with("REST") && is_listed(tasks, "task", session);
  return (sessions.empty() || is_listed(sessions, "ses", session)) &&
         (tasks.empty() || hcp_rest || is_listed(tasks, "task", name.value("task")));
}

Cohort find_subjects(const fs::path& folder, bool raw) { return locate(folder, raw); }

Cohort find_cohort(const fs::path& folder, const CohortFilter& filter) {
  Cohort cohort = locate(folder, filter.raw);
  if (cohort.subjects.empty()) {
    throw InputError({.file = folder,
                      .cause = "it holds no sub-* folders, and none with MNINonLinear inside",
                      .remedy = "Pass a BIDS dataset, fMRIPrep's output, or the folder that holds "
                                "HCP's subject folders."});
  }
  keep_participants(cohort, filter.participants);
  Runs scans;
  std::map<std::string, CohortSubject*> subjects;
  const auto list_all = [&] {
    for (CohortSubject& subject : cohort.subjects) {
      subjects[subject.label] = &subject;
      for (CohortRun& scan : list_scans(cohort.layout, subject)) {
        scans.push_back(std::move(scan));
      }
    }
  };
  if (!filter.raw) list_all();
  if (scans.empty() && cohort.layout == CohortLayout::fmriprep) {
    cohort.layout = CohortLayout::raw;
    list_all();
  }
  if (scans.empty() && !cohort.subjects[0].problem.empty()) {
    throw InputError({.cause = cohort.subjects[0].problem});
  }
  for (CohortRun& scan : apply_filter(scans, cohort, filter))
    subjects.at(scan.name.value("sub"))->filtered_out.push_back(std::move(scan));

  Runs chosen = scans;
  cohort.variant = choose_version(chosen, cohort.root, filter);
  if (cohort.layout == CohortLayout::raw) join_echoes(chosen);
  std::map<std::string, Runs> by_set;
  for (const CohortRun& scan : chosen) by_set[set_name(scan.name).stem()].push_back(scan);
  for (const auto& entry : by_set) check_repeats(entry.second, filter);
  for (const std::string& key : keys_of(chosen)) {
    if (role_of(key) <= EntityRole::repeat || values_of(chosen, key).size() == 1) continue;
    cohort.notes.push_back(
        fmt::format("The scans differ in {}: {}. If that sets subjects apart, it is a confound.",
                    key, describe_values(chosen, key)));
  }
  std::map<std::string, Runs> versions;
  for (CohortRun& scan : chosen) versions[acquisition_of(scan)].push_back(std::move(scan));

  // A run that lacks the chosen version fails its set, since averaging the rest would hide that.
  std::set<std::string> added;
  for (const CohortRun& scan : scans) {
    const std::string acquisition = acquisition_of(scan);
    if (!added.insert(acquisition).second) continue;
    std::vector<RunSet>& sets = subjects.at(scan.name.value("sub"))->run_sets;
    const BidsName name = set_name(scan.name);
    auto set = std::ranges::find(sets, name.stem(), [](const RunSet& s) { return s.name.stem(); });
    if (set == sets.end()) set = sets.insert(set, {.name = name});
    add_run(*set, acquisition, std::move(versions[acquisition]), cohort);
  }
  if (cohort.layout == CohortLayout::raw) {
    std::vector<std::string> unlinked;
    for (CohortSubject& subject : cohort.subjects) add_raw_files(subject, filter, unlinked);
    if (!unlinked.empty()) {
      cohort.notes.push_back(
          fmt::format("No field map's B0FieldIdentifier or IntendedFor matches {}, whose "
                      "distortion is not corrected.",
                      tables::list_some(unlinked)));
    }
  }
  return cohort;
}

}  // namespace numerus::imaging
