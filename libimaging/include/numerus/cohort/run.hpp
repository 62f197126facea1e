// Connectomes of a raw BIDS, fMRIPrep or HCP cohort. See docs/how-to/cohorts.md.
#pragma once

#include "numerus/cohort/illustrator.hpp"
#include "numerus/imaging/cohort.hpp"
#include "numerus/store/jobs.hpp"

namespace numerus::cohort {

struct CohortOptions {
  std::filesystem::path bids_dir;
  std::filesystem::path out_dir;  ///< A second run resumes in it.
  std::vector<std::string> participants, sessions, tasks;
  std::vector<std::string> bids_participants;  ///< In place of `participants`.
  std::string space;
  std::vector<std::string> filters;  ///< KEY=VALUE.
  FmriOptions fmri;
  bool raw = false;  ///< Takes raw scans even if there are preprocessed ones.
  PreprocessOptions preprocess;
  std::vector<std::string> t1_filters;  ///< KEY=VALUE.
  bool no_fieldmaps = false;
  std::vector<std::string> accepted_fits;  ///< Subjects, whose fits may miss their limits.

  JobLimits limits;
  std::optional<Shard> shard;  ///< Of the subjects.
  /// What the group's provenance records, in place of these options.
  std::optional<Invocation> invocation;
  std::function<void(const std::string&)> tell;  ///< As in OutputOptions.
};

/// All but the two folders.
void declare(OptionSet& set, CohortOptions& options);

struct CohortFailure {
  std::string name;  ///< Of the run set or the subject.
  std::string error;
};

struct CohortSummary {
  std::size_t processed = 0;  ///< Run sets, as the next.
  std::size_t up_to_date = 0;
  std::vector<CohortFailure> failures;  ///< One does not stop the others.
  std::vector<std::string> notes;       ///< Sentences on exclusions and on what was set aside.
  std::optional<Result> group;          ///< If the whole cohort was run.
};

/// What would become of one connectome, as far as the headers tell.
struct Forecast {
  enum class State { up_to_date, to_do, will_fail, no_scans };
  std::string name;
  State state = State::no_scans;
  std::string detail;  ///< The fault, or the runs that will be excluded.
  std::size_t runs = 0;
  std::size_t with_mask = 0;
  std::size_t with_confounds = 0;
  std::string t1;  ///< Of raw scans, as are the next.
  std::size_t with_field_map = 0;
};

/// The scans and the atlas of a cohort, found and ready to run.
class CohortJob {
 public:
  /// `illustrator` must outlive it.
  explicit CohortJob(CohortOptions options, const Illustrator& illustrator = Illustrator::none());

  [[nodiscard]] const imaging::Cohort& scans() const;
  /// Such as "60 subjects and 60 runs in the fMRIPrep layout".
  [[nodiscard]] std::string overview() const;
  /// These three read no volume, and write nothing.
  [[nodiscard]] std::vector<Forecast> forecast() const;
  [[nodiscard]] std::size_t largest_memory() const;
  /// Throws InputError for the first file or column that run() would miss.
  void check() const;

  /// Makes the connectomes that are not up to date. `progress` counts them, and may cancel.
  [[nodiscard]] CohortSummary run(const Progress& progress = {}) const;
  /// Ends with the group step, if the job is the whole cohort.
  void finish(CohortSummary& summary) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// Runs and finishes a job. After Canceled, the same call goes on where it stopped.
[[nodiscard]] CohortSummary run_cohort(const CohortOptions& options, const Progress& progress = {});

/// The group step alone: writes the tables of all that the folder holds.
[[nodiscard]] Result run_group(const CohortOptions& options,
                               const Illustrator& illustrator = Illustrator::none());

}  // namespace numerus::cohort
