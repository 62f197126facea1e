#include <algorithm>
#include <atomic>
#include <cctype>
#include <deque>

#include <fmt/format.h>

#include "cohort/runner/levels.hpp"
#include "numerus/core/error.hpp"
#include "numerus/store/interrupt.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::cohort {

namespace {

using imaging::BidsName;
using imaging::RunSet;

struct SubjectPlan {
  const imaging::CohortSubject* subject = nullptr;
  std::vector<const RunSet*> due;
  std::vector<BidsName> gone;           ///< Sets in the folder that no longer belong there.
  std::vector<BidsName> without_scans;  ///< Finished sets that stay, though their scans have left.
  std::vector<BidsName> shown;          ///< All the sets that the subject's page shows.
  bool anatomy_due = false;
  std::atomic<std::size_t> jobs_left = 0;

  [[nodiscard]] bool changes_results() const { return !due.empty() || !gone.empty(); }
};

void update_subject_page(const CohortFolder& folder, const std::string& subject,
                         const std::vector<imaging::BidsName>& sets,
                         const Illustrator& illustrator) {
  std::vector<SetResult> results;
  Recipe recipe{.inputs = folder.anatomy_stage(subject).status().files};
  for (const imaging::BidsName& set : sets) {
    const SetResult& result = results.emplace_back(folder.read(set));
    append(recipe.inputs, result.status.files);
    append(recipe.inputs, folder.failure_stage(set).status().files);
    recipe.options += set.stem() + result.reason();
  }
  // A page that is current stays, and one that was not drawn is not current.
  const bool draws = &illustrator != &Illustrator::none();
  if (!draws && !folder.page_stage(subject).is_current(recipe)) recipe.options += " not drawn";
  folder.page_stage(subject).run(recipe, [&](StageOutput& output) {
    if (draws && !results.empty())
      output.write(page_name(subject), illustrator.subject_page(folder, subject, results));
  });
}

class ParticipantLevel {
 public:
  ParticipantLevel(const ConnectomeMaker& maker, const CohortFolder& folder)
      : maker_(maker), folder_(folder), stored_(folder.sets()) {}

  void plan(const imaging::CohortSubject& subject, const imaging::CohortFilter& filter) {
    SubjectPlan& plan = plans_.emplace_back();
    plan.subject = &subject;
    for (const RunSet& set : subject.run_sets) {
      plan.shown.push_back(set.name);
      const bool has_result = maker_.is_up_to_date(subject, set, folder_);
      if (has_result && set.runs.empty()) plan.without_scans.push_back(set.name);
      const bool needs_anatomy = is_raw(set) && !has_anatomy(set);
      if (has_result && (!needs_anatomy || std::ranges::any_of(set.runs, has_dropped_files)))
        continue;
      plan.anatomy_due = plan.anatomy_due || needs_anatomy;
      plan.due.push_back(&set);
    }
    for (const BidsName& name : stored_[subject.label]) {
      if (std::ranges::count(plan.shown, name.entities, &BidsName::entities) > 0) continue;
      if (filter.covers(name)) {
        if (!maker_.is_up_to_date(subject, {.name = name}, folder_)) {
          plan.gone.push_back(name);
          continue;
        }
        plan.without_scans.push_back(name);
      }
      plan.shown.push_back(name);
    }
    add_former_visits(plan, filter);
    std::ranges::sort(plan.shown, tables::natural_less, &BidsName::stem);
  }

  void set_aside_stale_results(const decltype(OutputOptions::tell)& tell) const {
    if (std::ranges::none_of(plans_, &SubjectPlan::changes_results)) return;
    // The group's results go first, so that they never stand beside part of what they sum up.
    try {
      GroupOutput(folder_.path(), tell).commit();
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
      // That needs room on the disk, and the moves below do not.
    }
    for (const SubjectPlan& plan : plans_) {
      for (const RunSet* set : plan.due) {
        const Stage stage = folder_.set_stage(set->name);
        plan.anatomy_due ? stage.set_aside() : stage.set_aside_unless(maker_.recipe(*set));
      }
      for (const BidsName& name : plan.gone) {
        folder_.set_stage(name).retire();
        folder_.page_stage(name.value("sub")).set_aside();
      }
      if (!plan.changes_results()) continue;
      for (const RunSet* set : plan.due) forget_failure(set->name);
      for (const BidsName& name : plan.gone) forget_failure(name);
      folder_.page_stage(plan.subject->label).set_aside();
      const Stage anatomy = folder_.anatomy_stage(plan.subject->label);
      const bool is_stale = plan.anatomy_due || plan.shown.empty() || maker_.raw() == nullptr;
      if (is_stale && anatomy.status().state != StageState::unfinished) anatomy.set_aside();
    }
    // Again, in case that failed or another run has summed up meanwhile.
    GroupOutput(folder_.path(), tell).commit();
  }

  CohortSummary run(const JobLimits& limits, const Progress& progress) {
    for (SubjectPlan& plan : plans_) add_jobs(plan);
    CohortSummary result;
    for (const JobFailure& failure : run_jobs(jobs_, limits, progress)) {
      result.failures.push_back({.name = job_names_[failure.job], .error = failure.error});
    }
    result.processed = processed_;
    for (const SubjectPlan& plan : plans_) {
      result.up_to_date += plan.subject->run_sets.size();
      add_notes(plan, result.notes);
    }
    result.up_to_date -= processed_ + failed_;
    return result;
  }

 private:
  [[nodiscard]] bool is_raw(const RunSet& set) const {
    return maker_.raw() != nullptr && set.problem.empty();
  }
  [[nodiscard]] Recipe anatomy_recipe(const RunSet& set) const {
    return {.inputs = set.runs[0].anatomy_files(), .options = maker_.raw()->anatomy_settings()};
  }

  static bool has_dropped_files(const imaging::CohortRun& run) {
    return std::ranges::any_of(run.files(), is_dropped);
  }

  /// The fit of a dropped T1 still serves, if a finished set shows that its settings are these.
  [[nodiscard]] bool has_anatomy(const RunSet& set) const {
    const std::string subject = set.name.value("sub");
    const Stage stage = folder_.anatomy_stage(subject);
    if (std::ranges::none_of(set.runs[0].anatomy_files(), is_dropped))
      return stage.is_current(anatomy_recipe(set));
    const auto sets = stored_.find(subject);
    return sets != stored_.end() && stage.status().state == StageState::done &&
           std::ranges::any_of(sets->second, [&](const BidsName& name) {
             return maker_.has_settings(folder_.read(name));
           });
  }

  /// Folders of format 1 can hold each of a person's visits as a subject, named after its folder.
  void add_former_visits(SubjectPlan& plan, const imaging::CohortFilter& filter) {
    for (const std::filesystem::path& visit : plan.subject->folders) {
      std::string label = visit.filename();
      std::erase_if(label, [](unsigned char c) { return std::isalnum(c) == 0; });
      if (!stored_.contains(label) || label == plan.subject->label) continue;
      for (const RunSet* set : plan.due) {
        if (std::ranges::none_of(set->runs, has_dropped_files)) continue;
        throw InputError({.file = folder_.path(),
                          .cause = fmt::format("it holds a visit as the subject sub-{}, whose "
                                               "scans are not there to make it again",
                                               label),
                          .remedy = "Get the scans back, or choose another output folder."});
      }
      std::ranges::copy_if(stored_[label], std::back_inserter(plan.gone),
                           [&](const BidsName& name) {
                             return imaging::CohortFilter{.tasks = filter.tasks}.covers(name);
                           });
    }
  }

  /// The first of a subject's sets to come here fits the T1, and any others wait for it.
  void make_anatomy(const RunSet& set, unsigned threads) const {
    try {
      folder_.anatomy_stage(set.name.value("sub"))
          .run(anatomy_recipe(set), [&](StageOutput& output) {
            maker_.raw()->make_anatomy(set.runs[0], threads, output);
          });
    } catch (const InputError& error) {
      // The set's own stage keeps the failure for the group step.
      const std::exception_ptr failure = std::current_exception();
      folder_.set_stage(set.name).run({.options = error.what()},
                                      [&](StageOutput&) { std::rethrow_exception(failure); });
    }
  }

  void forget_failure(const BidsName& set) const {
    const Stage stage = folder_.failure_stage(set);
    if (stage.status().state == StageState::done) stage.set_aside();
  }

  void make_connectome(const RunSet& set, unsigned threads) {
    try {
      if (is_raw(set) && !has_anatomy(set) && maker_.fault_of(set).empty())
        make_anatomy(set, threads);
      const auto work = [&](StageOutput& output) { maker_.make(set, threads, output); };
      if (folder_.set_stage(set.name).run(maker_.recipe(set), work)) ++processed_;
    } catch (const FailedFit& failure) {
      if (failure.svg().empty()) throw;
      const std::string subject = set.name.value("sub");
      folder_.failure_stage(set.name).run({.options = failure.svg()}, [&](StageOutput& output) {
        output.write(fmt::format("sub-{}/figures/{}_desc-failedfit.svg", subject, set.name.stem()),
                     failure.svg());
      });
      Problem problem = failure.problem();
      problem.remedy +=
          fmt::format(" {} shows the fit.", (folder_.path() / page_name(subject)).string());
      throw InputError(problem);
    }
  }

  void add_jobs(SubjectPlan& plan) {
    plan.jobs_left = plan.due.size();
    for (const RunSet* set : plan.due) {
      job_names_.push_back(set->name.stem());
      jobs_.push_back({.work = [this, &plan, set](unsigned threads) { make(plan, *set, threads); },
                       .memory = [this, set] { return maker_.memory(*set); }});
    }
    if (!plan.due.empty()) return;
    job_names_.push_back("sub-" + plan.subject->label);
    jobs_.push_back({.work = [this, &plan](unsigned) { finish(plan); }});
  }

  void make(SubjectPlan& plan, const RunSet& set, unsigned threads) {
    std::exception_ptr failure;
    try {
      make_connectome(set, threads);
    } catch (...) {
      ++failed_;
      failure = std::current_exception();
    }
    try {
      if (--plan.jobs_left == 0 && !interrupted()) finish(plan);
    } catch (...) {
      if (!failure) throw;
    }
    if (failure) std::rethrow_exception(failure);
  }

  void finish(const SubjectPlan& plan) const {
    const imaging::CohortSubject& subject = *plan.subject;
    if (subject.problem.empty())
      return update_subject_page(folder_, subject.label, plan.shown, maker_.illustrator());
    // With no run set to blame, the page's stage keeps the failure for the group step.
    folder_.page_stage(subject.label).run({.options = subject.problem}, [&](StageOutput&) {
      throw InputError({.cause = subject.problem});
    });
  }

  void add_notes(const SubjectPlan& plan, std::vector<std::string>& notes) const {
    if (!plan.subject->problem.empty()) return;
    for (const BidsName& name : plan.gone) {
      notes.push_back(
          fmt::format("{} has no scans that match, so its results were set aside.", name.stem()));
    }
    for (const BidsName& name : plan.without_scans) {
      notes.push_back(
          fmt::format("{} no longer has scans, and keeps its results. To drop them, remove them "
                      "from the output.",
                      name.stem()));
    }
    if (plan.shown.empty()) {
      notes.push_back(fmt::format("sub-{} has no scans that match.", plan.subject->label));
    }
    for (const RunSet& set : plan.subject->run_sets) {
      for (const RunSummary& run : folder_.read(set.name).summary.runs) {
        if (run.exclusion.empty()) continue;
        notes.push_back(fmt::format("{} is excluded: {}.", run.name, run.exclusion));
      }
    }
  }

  const ConnectomeMaker& maker_;
  const CohortFolder& folder_;
  std::map<std::string, std::vector<BidsName>> stored_;
  std::deque<SubjectPlan> plans_;
  std::vector<Job> jobs_;
  std::vector<std::string> job_names_;
  std::atomic<std::size_t> processed_ = 0;
  std::atomic<std::size_t> failed_ = 0;
};

}  // namespace

CohortSummary run_participants(const imaging::Cohort& cohort, const CohortOptions& options,
                               const ConnectomeMaker& maker, const CohortFolder& folder,
                               const Progress& progress) {
  const imaging::CohortFilter filter = cohort_filter(options);
  ParticipantLevel level(maker, folder);
  for (const imaging::CohortSubject& subject : cohort.subjects) level.plan(subject, filter);
  level.set_aside_stale_results(options.tell);
  return level.run(options.limits, progress);
}

}  // namespace numerus::cohort
