// The participant level and the group step.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cohort/runner/run_set.hpp"
#include "numerus/cohort/folder.hpp"
#include "numerus/cohort/run.hpp"
#include "numerus/store/file_lock.hpp"
#include "numerus/store/output_folder.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::cohort {

/// Tells other processes in an output folder which run sets this one makes, and by which recipes.
/// Those that agree may run side by side. Two that did not would each undo the other's results.
class CohortClaim {
 public:
  /// Throws InputError if a living process has claimed one of the sets for another recipe.
  CohortClaim(const std::filesystem::path& out, const imaging::Cohort& cohort,
              const ConnectomeMaker& maker);
  CohortClaim(const CohortClaim&) = delete;
  CohortClaim& operator=(const CohortClaim&) = delete;
  ~CohortClaim();

 private:
  std::filesystem::path file_;
  std::optional<FileLock> lock_;
};

/// The participant level: brings the connectomes and pages of the cohort's subjects up to date.
/// Other subjects, and sessions and tasks that the options do not cover, are left alone.
///
/// The folder must have been created. Before any slow work, everything that is out of date leaves
/// the folder, the group's tables too.
[[nodiscard]] CohortSummary run_participants(const imaging::Cohort& cohort,
                                             const CohortOptions& options,
                                             const ConnectomeMaker& maker,
                                             const CohortFolder& folder,
                                             const Progress& progress = {});

/// Where the group step's files go. Users add their scores to participants.tsv, which leaves the
/// folder while results are made again, so a copy of it waits in OUT/.numerus until the next one is
/// written.
class GroupOutput : public OutputFolder {
 public:
  /// Waits for any other process that is writing the group's files.
  explicit GroupOutput(const std::filesystem::path& folder,
                       const decltype(OutputOptions::tell)& tell = {});

  /// The last participants.tsv, if there was one.
  [[nodiscard]] std::optional<tables::Table> earlier_table() const;
  /// The columns that it took from the input, and which may go when the input drops them.
  [[nodiscard]] std::vector<std::string> earlier_input_columns() const;
  /// As commit(), for a run that wrote participants.tsv.
  void commit_tables(const std::vector<std::string>& input_columns);

 private:
  std::filesystem::path copy_;
  std::filesystem::path columns_;
};

/// Reads all that the folder has, for the subjects of `cohort` (from find_subjects) and any others.
///
/// Throws InputError if nothing was ever run there, or if connectomes that would be analyzed
/// together were made with different settings.
[[nodiscard]] Group read_group(const imaging::Cohort& cohort, const CohortFolder& folder,
                               unsigned threads);

/// Fills in `nodes` and `tasks`, holding only a few connectomes at a time.
void measure_edges(Group& group, const CohortFolder& folder, unsigned threads);

/// The IDs of a participants table, under BIDS's name, OpenfMRI's older one, or HCP's.
[[nodiscard]] std::size_t participant_column(const tables::Table& table);

/// Fills in `result`. Returns the columns that participants.tsv took from the input.
[[nodiscard]] std::vector<std::string> describe_group(const Group& group, const GroupOutput& out,
                                                      Result& result);

/// The scans that the options choose. Throws UsageError for a bad --filter.
[[nodiscard]] imaging::CohortFilter cohort_filter(const CohortOptions& options);

/// Throws UsageError if it is the folder of the scans.
[[nodiscard]] CohortFolder open_folder(const CohortOptions& options);

/// The group step. Just after the participant level, the options need no check.
[[nodiscard]] Result summarize_group(const CohortOptions& options, const Illustrator& illustrator,
                                     bool checks_options);

}  // namespace numerus::cohort
