#include "numerus/imaging/cohort.hpp"

#include <gmock/gmock.h>

#include "numerus/core/lists.hpp"
#include "numerus/imaging/atlas.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus::imaging {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Layouts are told by names alone, so the files are empty.
class LayoutTest : public testing::Test {
 protected:
  void add(const std::string& folder, const std::vector<std::string>& names) {
    for (const std::string& name : names) root.write(std::filesystem::path(folder) / name, "");
  }

  /// An fMRIPrep scan of a subject with no sessions.
  void add_scan(const std::string& subject, const std::string& entities) {
    add(subject + "/func", {subject + "_" + entities + "_desc-preproc_bold.nii.gz"});
  }

  Cohort find(const CohortFilter& filter = {}) { return find_cohort(root.path(), filter); }

  /// Each set as "NAME: RUNS".
  std::vector<std::string> sets(const CohortFilter& filter = {}) {
    std::vector<std::string> found;
    for (const CohortSubject& subject : find(filter).subjects) {
      for (const RunSet& set : subject.run_sets) {
        found.push_back(set.name.stem() + ": " + std::to_string(set.runs.size()) + set.problem);
      }
    }
    return found;
  }

  CohortRun first_run(const CohortFilter& filter = {}) {
    return find(filter).subjects.at(0).run_sets.at(0).runs.at(0);
  }

  test::ScratchFolder root;
};

TEST_F(LayoutTest, RunsAreGroupedWithinASessionAndTask) {
  for (const char* run : {"task-rest_dir-AP_run-01", "task-rest_dir-PA_run-02", "task-nback"}) {
    for (const std::string session : {"ses-1", "ses-2"}) {
      add("sub-10/" + session + "/func",
          {"sub-10_" + session + "_" + run + "_space-A_desc-preproc_bold.nii.gz"});
    }
  }
  add_scan("sub-2", "task-rest_space-A");
  add("sub-3/anat", {"sub-3_desc-preproc_T1w.nii.gz"});
  add(".", {"sub-2.html"});
  add("sub-2/func", {"._sub-2_task-rest_space-A_desc-preproc_bold.nii.gz"});

  EXPECT_EQ(find().subjects.size(), 3U);
  EXPECT_THAT(sets(), ElementsAre("sub-2_task-rest: 1", "sub-10_ses-1_task-nback: 1",
                                  "sub-10_ses-1_task-rest: 2", "sub-10_ses-2_task-nback: 1",
                                  "sub-10_ses-2_task-rest: 2"));
  EXPECT_THAT(sets({.sessions = {"ses-2"}, .tasks = {"Rest"}, .entities = {{"run", {"1"}}}}),
              ElementsAre("sub-10_ses-2_task-rest: 1"));
  EXPECT_THAT(sets({.participants = {"sub-2"}}), ElementsAre("sub-2_task-rest: 1"));
  EXPECT_REFUSED(find({.participants = {"1"}}), "The labels are 2, 3");
  EXPECT_REFUSED(find({.tasks = {"rest", "resting"}}), "nback");
  EXPECT_REFUSED(find({.sessions = {"1", "3"}}), "'ses'");
  EXPECT_EQ(sets({.participants = {"2"}, .tasks = {"rest", "nback"}}).size(), 1U);
}

TEST_F(LayoutTest, FindsTheMaskAndConfoundsOfEachFmriprepVersion) {
  const std::vector<std::vector<std::string>> versions{
      {"sub-1_task-a_space-A_res-2_desc-preproc_bold.nii.gz",
       "sub-1_task-a_space-A_res-2_desc-brain_mask.nii.gz",
       "sub-1_task-a_desc-confounds_timeseries.tsv"},
      {"sub-1_task-b_run-1_space-A_desc-preproc_bold.nii",
       "sub-1_task-b_run-1_space-A_desc-brain_mask.nii",
       "sub-1_task-b_run-1_desc-confounds_regressors.tsv"},
      {"sub-1_task-c_bold_space-A_preproc.nii.gz", "sub-1_task-c_bold_space-A_brainmask.nii.gz",
       "sub-1_task-c_bold_confounds.tsv"}};
  for (const auto& files : versions) add("sub-1/func", files);
  add("sub-1/func",
      {"sub-1_task-a_space-T1w_desc-brain_mask.nii.gz", "sub-1_task-a_space-A_res-2_boldref.nii.gz",
       "sub-1_task-b_run-10_desc-confounds_timeseries.tsv"});
  const Cohort cohort = find();
  for (std::size_t i = 0; i < versions.size(); ++i) {
    std::vector<std::string> names;
    const CohortRun& run = cohort.subjects[0].run_sets.at(i).runs.at(0);
    for (const auto& file : run.files()) names.push_back(file.filename());
    EXPECT_EQ(names, versions[i]);
    EXPECT_EQ(find_run_files(run.bold).files(), run.files());
  }
}

TEST_F(LayoutTest, TheEchoesOfARunShareItsMaskAndConfounds) {
  add("sub-1/func",
      {"sub-1_task-a_echo-1_desc-preproc_bold.nii.gz",
       "sub-1_task-a_echo-2_desc-preproc_bold.nii.gz", "sub-1_task-a_desc-brain_mask.nii.gz",
       "sub-1_task-a_desc-confounds_timeseries.tsv"});
  const CohortRun run = first_run({.entities = {{"echo", {"2"}}}});
  EXPECT_EQ(run.mask.filename(), "sub-1_task-a_desc-brain_mask.nii.gz");
  EXPECT_EQ(run.confounds.filename(), "sub-1_task-a_desc-confounds_timeseries.tsv");
}

TEST_F(LayoutTest, OneVersionOfTheScansServesTheWholeCohort) {
  add_scan("sub-1", "task-rest_space-A");
  add_scan("sub-1", "task-rest_space-B");
  add("sub-1/func", {"sub-1_task-rest_space-B_desc-smoothAROMAnonaggr_bold.nii.gz"});
  add_scan("sub-2", "task-rest_run-1_space-B");
  add_scan("sub-2", "task-rest_run-2_space-A");
  EXPECT_REFUSED(find(), "`space");
  EXPECT_REFUSED(find({.entities = {{"space", {"C"}}}}), "The scans have: A");
  EXPECT_THAT(sets({.preferred_space = "B"}),
              ElementsAre("sub-1_task-rest: 1", HasSubstr("sub-2_task-rest_run-2 has no scan")));
  EXPECT_EQ(first_run({.preferred_space = "B"}).name.value("desc"), "preproc");
  EXPECT_EQ(first_run({.entities = {{"space", {"A"}}}, .preferred_space = "B"}).name.value("space"),
            "A");
}

TEST_F(LayoutTest, TwoCopiesOfARunAreNeverAveraged) {
  add_scan("sub-1", "task-rest_space-A_res-1");
  add_scan("sub-1", "task-rest_space-A_res-2");
  EXPECT_REFUSED(find(), "`filter = res=");
  EXPECT_THAT(sets({.entities = {{"res", {"2"}}}}), ElementsAre("sub-1_task-rest: 1"));
  add("sub-1/func", {"sub-1_task-rest_space-A_res-2_desc-preproc_bold.nii"});
  EXPECT_THAT(sets({.entities = {{"res", {"2"}}}}), ElementsAre(HasSubstr("are the same run")));
}

TEST_F(LayoutTest, OnlyRepeatsAreAveraged) {
  add_scan("sub-1", "hash-a_task-rest_space-A");
  add_scan("sub-2", "hash-b_task-rest_space-A");
  EXPECT_REFUSED(find(), "`filter = hash=");
  add_scan("sub-1", "hash-b_task-rest_space-A");
  EXPECT_THAT(sets({.entities = {{"hash", {"b"}}}}),
              ElementsAre("sub-1_task-rest: 1", "sub-2_task-rest: 1"));
  EXPECT_REFUSED(find({.entities = {{"hash", {"a", "b"}}}}), "`filter = hash=");

  add_scan("sub-3", "task-rest_acq-mb_space-A");
  add_scan("sub-3", "task-rest_space-A");
  EXPECT_REFUSED(find({.participants = {"3"}}), "`filter = acq=");
  EXPECT_THAT(sets({.participants = {"3"}, .entities = {{"acq", {"none"}}}}),
              ElementsAre("sub-3_task-rest: 1"));
  EXPECT_THAT(sets({.participants = {"3"}, .entities = {{"acq", {"mb", "none"}}}}),
              ElementsAre("sub-3_task-rest: 2"));
}

TEST_F(LayoutTest, EachCohortOfATemplateIsASpace) {
  add_scan("sub-1", "task-rest_space-MNIInfant_cohort-1");
  add_scan("sub-1", "task-rest_space-MNIInfant_cohort-9");
  EXPECT_REFUSED(find(), "`filter = cohort=");
  EXPECT_EQ(find({.preferred_space = "MNIInfant+9"}).variant.value("space"), "MNIInfant+9");
  EXPECT_EQ(space_in_name("tpl-MNIInfant_cohort-1_dseg.nii.gz"), "MNIInfant+1");
}

TEST_F(LayoutTest, HcpVisitsAreSessionsOfOnePerson) {
  for (const std::string visit : {"HCA1_V1_MR", "HCA1_V2_MR"}) {
    for (const std::string run : {"rfMRI_REST1_AP", "rfMRI_REST2_AP"})
      add(std::filesystem::path(visit) / "MNINonLinear/Results" / run, {run + ".nii.gz"});
  }
  EXPECT_THAT(sets({.participants = {"HCA1_V1_MR"}}),
              ElementsAre("sub-HCA1_ses-V1_task-rest: 2", "sub-HCA1_ses-V2_task-rest: 2"));
}

TEST_F(LayoutTest, TheAtlasPicksVolumesOrCifti) {
  add_scan("sub-1", "task-rest_space-A");
  EXPECT_REFUSED(find({.cifti = true}), "all volumes");
  add("sub-1/func", {"sub-1_task-rest_space-fsLR_den-91k_bold.dtseries.nii",
                     "sub-1_task-rest_desc-confounds_timeseries.tsv"});
  EXPECT_EQ(first_run().name.value("space"), "A");
  EXPECT_EQ(first_run({.cifti = true}).name.value("space"), "fsLR");
  EXPECT_FALSE(first_run({.cifti = true}).confounds.empty());
}

TEST_F(LayoutTest, FindsDerivativesInsideARawDataset) {
  add("sub-1/func", {"sub-1_task-rest_bold.nii.gz"});
  add(".", {"participants.tsv"});
  EXPECT_EQ(find().layout, CohortLayout::raw);
  add("derivatives/fmriprep/sub-1/func", {"sub-1_task-rest_space-A_desc-preproc_bold.nii.gz"});
  EXPECT_THAT(first_run().names_tried,
              testing::Contains("sub-1_task-rest_desc-confounds_timeseries.tsv"));
  EXPECT_TRUE(std::filesystem::equivalent(find().participants_table, root / "participants.tsv"));
  EXPECT_EQ(find({.raw = true}).layout, CohortLayout::raw);
}

TEST_F(LayoutTest, GivesAllRawRunsOfASubjectItsFirstT1) {
  add("sub-1/ses-2/func",
      {"sub-1_ses-2_task-rest_run-1_bold.nii.gz", "sub-1_ses-2_task-rest_run-2_bold.nii",
       "sub-1_ses-2_task-rest_run-1_sbref.nii.gz"});
  root.write("sub-1/ses-2/func/sub-1_ses-2_task-rest_run-1_bold.json", "{}");
  add("sub-1/ses-10/anat", {"sub-1_ses-10_T1w.nii.gz"});
  add("sub-1/ses-3/anat",
      {"sub-1_ses-3_T2w.nii.gz", "sub-1_ses-3_T1w.json", "sub-1_ses-3_acq-a_part-phase_T1w.nii.gz",
       "sub-1_ses-3_run-1_T1w.nii.gz"});
  add("sub-2/func", {"sub-2_task-rest_bold.nii.gz"});

  EXPECT_THAT(sets(), ElementsAre("sub-1_ses-2_task-rest: 2", HasSubstr("the subject has no")));
  EXPECT_EQ(first_run({.sessions = {"2"}}).t1.filename(), "sub-1_ses-3_run-1_T1w.nii.gz");
}

std::vector<std::string> names_of(const std::vector<std::filesystem::path>& files) {
  return collect<std::string>(files,
                              [](const std::filesystem::path& file) { return file.filename(); });
}

TEST_F(LayoutTest, JoinsTheEchoesOfARawRunAndFindsItsFurtherScans) {
  add("sub-1/anat",
      {"sub-1_run-1_T1w.nii.gz", "sub-1_run-2_T1w.nii.gz", "sub-1_acq-fast_run-3_T1w.nii.gz",
       "sub-1_UNIT1.nii.gz", "sub-1_label-lesion_roi.nii.gz"});
  EXPECT_REFUSED(find(), "no scans were found");
  for (const std::string echo : {"1", "2"}) {
    for (const char* ending : {"part-mag_bold.nii.gz", "part-phase_bold.nii.gz", "sbref.nii.gz"})
      add("sub-1/func", {"sub-1_task-rest_echo-" + echo + "_" + ending});
  }
  const CohortRun run = first_run();
  EXPECT_EQ(run.name.value("echo"), "");
  EXPECT_THAT(names_of(run.files()),
              ElementsAre("sub-1_task-rest_echo-1_part-mag_bold.nii.gz",
                          "sub-1_task-rest_echo-1_sbref.nii.gz", "sub-1_run-1_T1w.nii.gz",
                          "sub-1_label-lesion_roi.nii.gz", "sub-1_run-2_T1w.nii.gz",
                          "sub-1_task-rest_echo-2_part-mag_bold.nii.gz"));
  std::filesystem::rename(run.lesion_mask, root / "sub-1/anat/sub-1_run-2_label-lesion_roi.nii.gz");
  EXPECT_THAT(names_of(first_run().anatomy_files()),
              ElementsAre("sub-1_run-2_T1w.nii.gz", "sub-1_run-2_label-lesion_roi.nii.gz",
                          "sub-1_run-1_T1w.nii.gz"));
  const CohortRun second = first_run({.entities = {{"echo", {"2"}}}});
  EXPECT_THAT(second.other_echoes, testing::IsEmpty());
  EXPECT_EQ(second.sbref.filename(), "sub-1_task-rest_echo-2_sbref.nii.gz");
}

TEST_F(LayoutTest, FindsARunsFieldMapByItsIdentifierOrElseByIntendedFor) {
  add("sub-1/ses-1/anat", {"sub-1_ses-1_T1w.nii"});
  const auto add_image = [&](const std::string& session, const std::string& kind,
                             const std::string& name, const std::string& sidecar) {
    const std::string stem =
        "sub-1/ses-" + session + "/" + kind + "/sub-1_ses-" + session + "_" + name;
    root.write(stem + ".nii", "");
    root.write(stem + ".json", sidecar);
  };
  const auto found = [&] { return names_of(first_run({.sessions = {"2"}}).field_map); };
  add_image("2", "func", "task-a_dir-AP_bold", "{}");
  add_image("2", "fmap", "magnitude1", "{}");
  add_image("2", "fmap", "acq-b_magnitude1", "{}");
  add_image("2", "fmap", "phasediff",
            R"({"IntendedFor": "ses-2/func/sub-1_ses-2_task-b_bold.nii"})");
  EXPECT_THAT(found(), testing::IsEmpty());
  EXPECT_THAT(find().notes, ElementsAre(HasSubstr("matches sub-1_ses-2_task-a_dir-AP")));
  // No scan is opposite to this one.
  add_image("2", "fmap", "dir-AP_epi", R"({"IntendedFor": "sub-1_ses-2_task-a_dir-AP_bold.nii"})");
  for (const std::string path : {"ses-2/func/", "bids::sub-1/ses-2/func/"}) {
    add_image("2", "fmap", "phasediff",
              R"({"IntendedFor": [")" + path + R"(sub-1_ses-2_task-a_dir-AP_bold.nii.gz"]})");
    EXPECT_THAT(found(), ElementsAre("sub-1_ses-2_magnitude1.nii", "sub-1_ses-2_phasediff.nii"));
  }
  EXPECT_THAT(first_run({.field_maps = false}).field_map, testing::IsEmpty());

  add_image("2", "func", "task-a_dir-AP_bold",
            R"({"B0FieldSource": ["gone", "x"], "B0FieldIdentifier": "x"})");
  add_image("1", "fmap", "dir-PA_epi", R"({"B0FieldIdentifier": "x"})");
  add_image("2", "func", "task-a_dir-PA_bold", R"({"B0FieldIdentifier": ["y", "x"]})");
  EXPECT_THAT(found(), ElementsAre("sub-1_ses-2_task-a_dir-PA_bold.nii"));
}

TEST_F(LayoutTest, AScanInAnotherSubjectsFolderFailsThatSubject) {
  add_scan("sub-1", "task-rest_space-A");
  add("sub-2/func", {"sub-1_task-rest_space-A_desc-preproc_bold.nii.gz"});
  EXPECT_THAT(sets(), ElementsAre("sub-1_task-rest: 1"));
  EXPECT_THAT(find().subjects[1].problem, HasSubstr("another subject"));
}

TEST_F(LayoutTest, ReadsHcp) {
  for (const std::string run :
       {"rfMRI_REST1_LR", "rfMRI_REST1_RL", "rfMRI_REST2_LR", "tfMRI_WM_LR", "rfMRI_REST"}) {
    add("100307/MNINonLinear/Results/" + run,
        {run + ".nii.gz", run + "_SBRef.nii.gz", run + "_hp2000_clean.nii.gz",
         run + "_Atlas.dtseries.nii", run + "_Atlas_MSMAll.dtseries.nii", run + "_WM.txt",
         "brainmask_fs.2.nii.gz", "Movement_Regressors.txt", "Movement_Regressors_dt.txt",
         "Movement_RelativeRMS.txt"});
  }
  add("100307/MNINonLinear/ROIs", {"wmparc.2.nii.gz"});
  EXPECT_EQ(find().layout, CohortLayout::hcp);
  EXPECT_THAT(sets(), ElementsAre("sub-100307_ses-REST1_task-rest: 2",
                                  "sub-100307_ses-REST2_task-rest: 1", "sub-100307_task-WM: 1"));
  EXPECT_EQ(sets({.tasks = {"REST1"}}), sets({.sessions = {"REST1"}}));
  EXPECT_EQ(sets({.tasks = {"rest"}}).size(), 2U);

  std::vector<std::string> names;
  for (const auto& file : first_run().files()) names.push_back(file.filename());
  EXPECT_THAT(names, ElementsAre("rfMRI_REST1_LR.nii.gz", "brainmask_fs.2.nii.gz",
                                 "Movement_Regressors.txt", "Movement_RelativeRMS.txt",
                                 "rfMRI_REST1_LR_WM.txt", "wmparc.2.nii.gz"));
  const CohortRun surface = first_run({.cifti = true});
  EXPECT_EQ(surface.bold.filename(), "rfMRI_REST1_LR_Atlas_MSMAll.dtseries.nii");
  EXPECT_TRUE(surface.mask.empty());
  const CohortRun cleaned = first_run({.entities = {{"desc", {"clean"}}}});
  EXPECT_EQ(cleaned.bold.filename(), "rfMRI_REST1_LR_hp2000_clean.nii.gz");
  EXPECT_TRUE(cleaned.white_matter.empty());
}

TEST_F(LayoutTest, DenoisedHcpScansAreTakenOnlyOnRequest) {
  add("100307/MNINonLinear/Results/rfMRI_REST1_LR", {"rfMRI_REST1_LR_hp2000_clean.nii.gz"});
  EXPECT_REFUSED(find(), "`filter = desc=");
}

}  // namespace
}  // namespace numerus::imaging
