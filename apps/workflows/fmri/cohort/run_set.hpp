#pragma once

#include <cstddef>
#include <string>

#include "common/stage.hpp"
#include "numerus/imaging/cohort.hpp"
#include "numerus/imaging/connectome.hpp"
#include "workflows/fmri/cohort/raw_scans.hpp"

namespace numerus::app {

[[nodiscard]] std::string run_name(const imaging::CohortRun& run);

/// Whether only a placeholder is left of a file, as after `datalad drop`.
[[nodiscard]] bool is_dropped(const std::filesystem::path& file);

/// Makes the connectome of any run set of a cohort. Threads may share one.
class ConnectomeMaker {
 public:
  /// `atlas_label` goes into the files' names, and `atlas_hash` tells atlases apart. `raw` is null
  /// unless the scans need preprocessing.
  ConnectomeMaker(const imaging::Cohort& cohort, const imaging::Atlas& atlas,
                  std::string atlas_label, const std::string& atlas_hash,
                  imaging::ConnectomeOptions options, const RawScans* raw);

  [[nodiscard]] const RawScans* raw() const { return raw_; }

  [[nodiscard]] Recipe recipe(const imaging::RunSet& set) const;
  /// Whether the folder has what make() would give. A result outlives the loss of its inputs.
  ///
  /// Throws InputError if it would have to be made again, and they are not there to make it from.
  [[nodiscard]] bool is_up_to_date(const imaging::CohortSubject& subject,
                                   const imaging::RunSet& set, const CohortFolder& folder) const;
  [[nodiscard]] bool has_settings(const SetResult& finished) const;
  [[nodiscard]] std::size_t memory(const imaging::RunSet& set) const;
  /// Why a run counts as one that was stopped early, and is left out; empty if it does not.
  [[nodiscard]] std::string why_aborted(const imaging::RunSet& set,
                                        const imaging::CohortRun& run) const;
  /// Throws all that make() would for the headers and tables, without reading a volume.
  void check(const imaging::RunSet& set) const;
  /// The message of that, or nothing.
  [[nodiscard]] std::string fault_of(const imaging::RunSet& set) const;
  /// Throws if any run is bad: the mean of the others would pass for the whole session.
  void make(const imaging::RunSet& set, unsigned threads, StageOutput& output) const;

 private:
  [[nodiscard]] imaging::RunResult process(const imaging::CohortRun& run,
                                           const PreparedRun& prepared, unsigned threads) const;

  const imaging::Cohort& cohort_;
  const imaging::Atlas& atlas_;
  std::string atlas_label_;
  imaging::ConnectomeOptions options_;
  const RawScans* raw_;
  std::string settings_hash_;  ///< Equal for connectomes that may be analyzed together.
  std::string recipe_options_;
};

}  // namespace numerus::app
