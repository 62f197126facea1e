// Making the connectome of one run set, from raw or preprocessed scans.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cohort/raw/steps.hpp"
#include "numerus/cohort/run.hpp"

namespace numerus::cohort {

/// A run that is ready for its connectome. One that came preprocessed has only `files`.
struct PreparedRun {
  imaging::RunFiles files;
  FitScores scores;
  std::vector<KeyFigure> key_figures;
  std::vector<RunFigure> figures;
  std::vector<std::string> notes;
  std::string methods;
};

/// Preprocesses the scans of a cohort. Threads may share one.
class RawScans {
 public:
  /// Loads the template. `folder` and `illustrator` must outlive this.
  RawScans(const CohortOptions& options, imaging::ConnectomeOptions connectome,
           const CohortFolder& folder, const Illustrator& illustrator);

  [[nodiscard]] const Target& target() const { return target_; }
  /// Text that changes when the fit of a T1 could, and when a connectome could.
  [[nodiscard]] const std::string& anatomy_settings() const { return template_hash_; }
  [[nodiscard]] std::string settings() const {
    return template_hash_ + options_.settings() + (no_fieldmaps_ ? " no field maps" : "");
  }
  [[nodiscard]] bool saves_bold() const { return options_.save_bold; }
  /// The most bytes that either step below holds.
  [[nodiscard]] std::size_t memory(const imaging::CohortRun& run) const;
  /// Throws what the two would for the headers and sidecars.
  void check(const imaging::CohortRun& run) const;

  /// Fits the T1 of the run's subject, as the work of CohortFolder::anatomy_stage.
  void make_anatomy(const imaging::CohortRun& run, unsigned threads, StageOutput& output) const;
  /// Preprocesses a run, once that stage is done.
  [[nodiscard]] PreparedRun prepare(const imaging::CohortRun& run, unsigned threads,
                                    StageOutput& output) const;

 private:
  [[nodiscard]] bool accepts_fit(const imaging::CohortRun& run) const;
  [[nodiscard]] preprocess::RunOptions run_options(const imaging::CohortRun& run,
                                                   unsigned threads) const;

  PreprocessOptions options_;
  bool no_fieldmaps_;
  std::vector<std::string> accepted_fits_;
  imaging::ConnectomeOptions connectome_;
  const CohortFolder& folder_;
  const Illustrator& illustrator_;
  Target target_;
  AnatomyEndings endings_;
  std::string template_hash_;
};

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
                  const FmriOptions& options, const RawScans* raw, const Illustrator& illustrator);

  [[nodiscard]] const RawScans* raw() const { return raw_; }

  [[nodiscard]] const Illustrator& illustrator() const { return illustrator_; }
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
  Json settings_;
  const RawScans* raw_;
  const Illustrator& illustrator_;
  std::string settings_hash_;  ///< Equal for connectomes that may be analyzed together.
  std::string recipe_options_;
};

}  // namespace numerus::cohort
