#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "numerus/imaging/bids.hpp"

namespace numerus::imaging {

enum class CohortLayout { fmriprep, hcp, raw };

/// A scan and the files that its pipeline left beside it. A file that is not there is empty.
struct CohortRun {
  /// Entities as fMRIPrep would give them. HCP's rfMRI_REST1_LR is ses-REST1_task-rest_dir-LR,
  /// or in the folder of a visit, such as HCA6000001_V1_MR, ses-V1_task-rest_dir-LR_run-1.
  BidsName name;
  std::filesystem::path bold;
  std::filesystem::path mask;
  std::filesystem::path confounds;  ///< fMRIPrep's table.
  /// HCP only: Movement_Regressors.txt, Movement_RelativeRMS.txt, the two tissue means and wmparc.
  std::filesystem::path motion, relative_rms, white_matter, csf, tissue_labels;
  /// Raw BIDS only: the subject's T1-weighted scan, its lesion mask, and the run's SBRef.
  std::filesystem::path t1, lesion_mask, sbref;
  /// Raw BIDS only, too: the T1's repeats, the echoes after `bold`, and the images of its field.
  std::vector<std::filesystem::path> t1_repeats, other_echoes, field_map;
  /// Where the confounds or motion were looked for, if they were not found.
  std::vector<std::string> names_tried;

  /// Every file above that is there.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
  /// Those that the subject's runs share.
  [[nodiscard]] std::vector<std::filesystem::path> anatomy_files() const;
};

/// The runs that make one connectome: those of one subject, session and task.
struct RunSet {
  BidsName name;  ///< The entities sub, ses (where there are sessions) and task.
  std::vector<CohortRun> runs;
  std::string problem;  ///< Why the runs cannot be used, as a clause; usually empty.
};

struct CohortSubject {
  std::string label;                           ///< Without "sub-".
  std::vector<std::filesystem::path> folders;  ///< Several where each visit has its own.
  std::vector<RunSet> run_sets;
  std::vector<CohortRun> filtered_out;  ///< Scans that a filter of acq, run or the like left out.
  std::string problem;  ///< Why the subject's folder could not be listed; usually empty.
};

/// An empty list lets everything through. Labels may carry their prefix, as in sub-01.
struct CohortFilter {
  std::vector<std::string> participants, sessions, tasks;
  /// Any other entity, such as space, res, acq or run, with the values to let through. "none"
  /// stands for a name without it.
  std::map<std::string, std::vector<std::string>> entities;
  bool cifti = false;           ///< Take dtseries files in place of volumes.
  bool raw = false;             ///< Take raw scans even if there are preprocessed ones.
  bool field_maps = true;       ///< Find the field maps of raw scans.
  std::string preferred_space;  ///< Taken where the scans come in several and none is asked for.

  std::map<std::string, std::vector<std::string>>
      t1_entities;  ///< As `entities`, for raw T1 scans.

  /// Whether the session and task of a name pass.
  [[nodiscard]] bool covers(const BidsName& name) const;
};

struct Cohort {
  CohortLayout layout = CohortLayout::fmriprep;
  std::filesystem::path root;                ///< The folder that holds the subjects' folders.
  std::filesystem::path participants_table;  ///< Empty if the dataset has none.
  /// The version of the scans that was chosen for all: space and desc, reg for HCP surfaces,
  /// and any entity of a pipeline's own, such as hash.
  BidsName variant;
  std::vector<CohortSubject> subjects;  ///< In natural order; some may have no runs.
  std::vector<std::string> notes;
};

/// Lists the preprocessed scans in fMRIPrep's output, of any version, or in the HCP layout, or
/// else the scans of a raw BIDS dataset. It opens no image.
///
/// Throws an InputError, which says what is there, if no scan passes the filter, a participant
/// that it names is absent, or the scans come in several versions and it does not pick one.
[[nodiscard]] Cohort find_cohort(const std::filesystem::path& folder, const CohortFilter& filter);

/// As find_cohort(), with the subjects' labels alone: their folders are not read.
[[nodiscard]] Cohort find_subjects(const std::filesystem::path& folder, bool raw = false);

/// The files beside one scan of either layout. For any other scan, only `bold` is set.
[[nodiscard]] CohortRun find_run_files(const std::filesystem::path& bold);

}  // namespace numerus::imaging
