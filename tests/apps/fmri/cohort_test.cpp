// `numerus fmri run` and `simulate`, as a user runs them.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <list>
#include <map>
#include <thread>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "libimaging/raw_files.hpp"
#include "numerus/core/random.hpp"
#include "numerus/imaging/nifti.hpp"
#include "numerus/store/file_lock.hpp"
#include "numerus/tables/array.hpp"
#include "numerus/tables/table.hpp"
#include "numerus/tables/tsv.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

namespace numerus::app {
namespace {

namespace fs = std::filesystem;
using test::Outcome;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The files that a user sees, by their paths inside the folder.
std::vector<fs::path> visible_files(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path name = entry.path().lexically_relative(folder);
    if (entry.is_regular_file() && *name.begin() != ".numerus") files.push_back(name);
  }
  std::ranges::sort(files);
  return files;
}

/// Everything but the two files that quote the command line, each as a hash to keep failures short.
std::map<fs::path, std::size_t> results_in(const fs::path& folder) {
  std::map<fs::path, std::size_t> results;
  for (const fs::path& name : visible_files(folder)) {
    if (name == "report.html" || name == "summary.json") continue;
    results[name] = std::hash<std::string>()(test::file_text(folder / name));
  }
  return results;
}

arma::mat read_matrix(const fs::path& file) {
  const arma::mat values = tables::read_array(file).values;
  return values.tail_rows(values.n_cols);
}

class CohortTest : public testing::Test {
 protected:
  void simulate(const Words& more = {"--subjects", "4"}) {
    const Outcome outcome = test::run_numerus(Words{"fmri", "simulate", "--out", scans, "--nodes",
                                                    "20", "--voxel-size", "16", "--volumes", "70"} +
                                              more);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  [[nodiscard]] Words command(const Words& more = {}, const fs::path& to = {}) const {
    return Words{test::program_path(),  "fmri",        "run",     scans,
                 to.empty() ? out : to, "participant", "--atlas", scans / "atlas.nii.gz",
                 "--confounds",         "csf,trans_x"} +
           more;
  }
  Outcome run(const Words& more = {}, const fs::path& to = {}) const {
    Outcome outcome = test::Process(command(more, to)).wait();
    if (outcome.status == 1) test::expect_advice_to_exist(command(more, to), outcome.err);
    return outcome;
  }
  Outcome group(const Words& more = {}) const {
    return test::run_numerus(Words{"fmri", "run", scans, out, "group"} + more);
  }
  Outcome cpm() const {
    return test::run_numerus({"cpm", "--connectomes", out, "--behavior", scans / "participants.tsv",
                              "--target", "score", "--permutations", "99", "--out", folder / "cpm",
                              "--json"});
  }

  [[nodiscard]] fs::path input(const std::string& subject, const std::string& ending) const {
    return scans / subject / "func" / (subject + "_task-rest_" + ending);
  }
  [[nodiscard]] fs::path scan(const std::string& subject) const {
    return input(subject, "space-MNI152NLin6Asym_desc-preproc_bold.nii.gz");
  }

  /// Up to the space entity, for every connectome anywhere under the output, hidden folders too.
  [[nodiscard]] Words connectomes() const {
    Words found;
    for (const fs::path& file : fs::recursive_directory_iterator(out)) {
      const std::string name = file.filename();
      if (name.ends_with("relmat.tsv")) found.push_back(name.substr(0, name.find("_space")));
    }
    std::ranges::sort(found);
    return found;
  }

  [[nodiscard]] Words column(const std::string& name,
                             const std::string& file = "participants.tsv") const {
    const tables::Table table = tables::read_table(out / file);
    Words cells;
    for (std::size_t row = 0; row < table.row_count(); ++row) {
      cells.emplace_back(table.text(row, table.column(name)));
    }
    return cells;
  }

  test::ScratchFolder folder;
  fs::path scans = folder / "scans";
  fs::path out = folder / "out";
};

TEST_F(CohortTest, AveragesTheRunsOfEachSessionAsTheOneRunCommandMakesThem) {
  simulate({"--subjects", "1", "--sessions", "2", "--runs", "2"});
  ASSERT_EQ(run().status, 0);
  EXPECT_THAT(connectomes(), ElementsAre("sub-01_ses-1_task-rest", "sub-01_ses-2_task-rest"));

  arma::mat sum(20, 20, arma::fill::zeros);
  for (const std::string number : {"1", "2"}) {
    const std::string stem = scans / ("sub-01/ses-2/func/sub-01_ses-2_task-rest_run-" + number);
    const Outcome single = test::run_numerus(
        {"fmri", "connectome", stem + "_space-MNI152NLin6Asym_desc-preproc_bold.nii.gz", "--atlas",
         scans / "atlas.nii.gz", "--confounds", "csf,trans_x", "--out", folder / "single"});
    ASSERT_EQ(single.status, 0) << single.err;
    sum += read_matrix(folder / "single/connectome.tsv");
  }
  const arma::mat mean = read_matrix(out / column("file", "connectomes.tsv").at(1));
  EXPECT_TRUE(arma::approx_equal(mean, sum / 2, "absdiff", 1e-12));
  EXPECT_EQ(column("run", "runs.tsv").size(), 4U);
  EXPECT_EQ(column("name", "nodes.tsv").at(0), "5Networks_LH_Control_1");
  EXPECT_THAT(test::file_text(out / "sub-01.html"), HasSubstr("data:image/png"));
}

TEST_F(CohortTest, TheGroupsFiguresMatchTheInputs) {
  simulate({"--subjects", "6"});
  ASSERT_EQ(run().status, 0);
  arma::vec mean_fd(6);
  arma::mat edges(6, 190);
  for (arma::uword i = 0; i < 6; ++i) {
    const tables::Table confounds =
        tables::read_table(input("sub-0" + std::to_string(i + 1), "desc-confounds_timeseries.tsv"));
    const arma::vec fd = confounds.numbers(confounds.column("framewise_displacement"));
    mean_fd(i) = arma::mean(fd.tail(69));
    EXPECT_NEAR(std::stod(column("mean_fd").at(i)), mean_fd(i), 1e-12);
    const arma::mat connectome = read_matrix(out / column("file", "connectomes.tsv").at(i));
    edges.row(i) = connectome(arma::trimatu_ind(arma::size(connectome), 1)).t();
  }
  const arma::vec r = arma::abs(arma::cor(edges, mean_fd));
  const auto summary = nlohmann::json::parse(test::file_text(out / "summary.json"));
  const auto& measured = summary["edges_and_motion"]["rest"];
  EXPECT_NEAR(measured["median_absolute_r"], arma::median(r), 1e-10);
  // The tabled critical r at 4 degrees of freedom.
  EXPECT_NEAR(measured["significant_share"], arma::accu(r > 0.8114) / 190.0, 1e-10);
}

TEST_F(CohortTest, RedoesOnlyWhatChanged) {
  simulate();
  EXPECT_THAT(run().out, HasSubstr("4 processed, 0 up to date"));
  const fs::path other = out / column("file", "connectomes.tsv").at(0);
  const fs::file_time_type written = fs::last_write_time(other);
  const auto first = results_in(out);
  EXPECT_THAT(run({"--threads", "1"}).out, HasSubstr("0 processed, 4 up to date"));

  for (const char* ending :
       {"space-MNI152NLin6Asym_desc-preproc_bold.nii.gz",
        "space-MNI152NLin6Asym_desc-preproc_bold.json",
        "space-MNI152NLin6Asym_desc-brain_mask.nii.gz", "desc-confounds_timeseries.tsv"}) {
    const fs::path file = input("sub-03", ending);
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    EXPECT_THAT(run().out, HasSubstr("1 processed, 3 up to date")) << ending;
  }
  fs::remove_all(out / "sub-02");
  fs::remove(out / "sub-04.html");
  EXPECT_THAT(run().out, HasSubstr("1 processed, 3 up to date"));
  EXPECT_EQ(fs::last_write_time(other), written);
  EXPECT_EQ(results_in(out), first);

  EXPECT_THAT(run({"--band", "0.01,0.2"}).out, HasSubstr("4 processed"));
  EXPECT_THAT(run({"--band", "0.01,0.2", "--nodes", "1-10"}).out, HasSubstr("4 processed"));
  EXPECT_EQ(column("label", "nodes.tsv").size(), 10U);
}

TEST_F(CohortTest, FiltersAndLostScansLeaveResultsAlone) {
  simulate({"--subjects", "2", "--sessions", "2"});
  ASSERT_EQ(run({"--session", "1"}).status, 0);
  ASSERT_EQ(run({"--session", "2", "--participant_label", "sub-02"}).status, 0);
  EXPECT_THAT(connectomes(), ElementsAre("sub-01_ses-1_task-rest", "sub-02_ses-1_task-rest",
                                         "sub-02_ses-2_task-rest"));
  EXPECT_FALSE(fs::exists(out / "participants.tsv")) << "the group's tables are out of date";

  fs::remove_all(scans / "sub-02/ses-1");
  fs::remove_all(scans / "sub-01");
  const Outcome outcome = run();
  EXPECT_THAT(outcome.err, HasSubstr("sub-02_ses-1_task-rest no longer has scans"));
  EXPECT_THAT(outcome.err, HasSubstr("not in the input now: sub-01"));
  EXPECT_THAT(connectomes(), ElementsAre("sub-01_ses-1_task-rest", "sub-02_ses-1_task-rest",
                                         "sub-02_ses-2_task-rest"));
}

TEST_F(CohortTest, ConnectomesOutliveTheirDroppedScans) {
  simulate({"--subjects", "3"});
  ASSERT_EQ(run().status, 0);
  const auto before = results_in(out);
  fs::remove(scan("sub-01"));
  fs::create_symlink("dropped", scan("sub-01"));
  folder.write(scan("sub-02"), "/annex/objects/MD5E-s1--0.nii.gz\n");
  EXPECT_THAT(run().out, HasSubstr("0 processed, 3 up to date, 0 failed"));
  EXPECT_THAT(run({"--smooth", "20"}).err,
              HasSubstr("other settings, and its scans are not there"));
  EXPECT_EQ(results_in(out), before);
}

TEST_F(CohortTest, AResultIsNeverTradedForOneOfFewerFiles) {
  simulate({"--subjects", "2", "--runs", "2"});
  ASSERT_EQ(run().status, 0);
  const auto before = results_in(out);
  const auto remove_files = [&](const std::string& part) {
    for (const fs::path& file : visible_files(scans)) {
      if (file.native().find(part) != std::string::npos) fs::remove(scans / file);
    }
  };
  remove_files("sub-01_task-rest_run-1_desc-confounds");
  EXPECT_THAT(run().out, HasSubstr("0 processed, 2 up to date, 0 failed"));
  remove_files("sub-02_task-rest_run-1");
  EXPECT_THAT(run().err, HasSubstr("from other runs, and its scans are not there"));
  EXPECT_EQ(results_in(out), before);
  for (const char* subject : {"sub-01", "sub-02"}) fs::remove_all(scans / subject);
  EXPECT_THAT(group().out, HasSubstr("Kept 2 of 2"));
}

TEST_F(CohortTest, RowsOfEarlierBatchesAndSessionsStay) {
  simulate({"--subjects", "2"});
  ASSERT_EQ(run().status, 0);
  folder.write("out/participants.tsv",
               "participant_id\tsession_id\tage\tiq\nsub-01\tses-1\t30\t90\nsub-01\tses-"
               "2\t31\t95\nsub-02\tses-1\t9\t99\n");
  folder.write("scans/participants.tsv", "participant_id\tage\n02\t40\n");
  ASSERT_EQ(group().status, 0);
  EXPECT_THAT(column("age"), ElementsAre("30", "31", "40"));
  EXPECT_THAT(column("iq"), ElementsAre("90", "95", "99"));
}

TEST_F(CohortTest, AnAbortedRunIsExcludedAndItsSessionKept) {
  simulate({"--subjects", "1"});
  ASSERT_EQ(
      test::run_numerus({"fmri", "simulate", "--out", folder / "short", "--subjects", "1", "--runs",
                         "2", "--nodes", "20", "--voxel-size", "16", "--volumes", "20"})
          .status,
      0);
  for (const fs::path& file : visible_files(folder / "short")) {
    if (file.native().find("run-2") != std::string::npos)
      fs::copy_file(folder / "short" / file, scans / file);
  }
  EXPECT_THAT(run({"--band", "0.01,0.08", "--dry-run"}).out,
              HasSubstr("run-2 is excluded: it was stopped after 20 of 70"));
  const Outcome outcome = run({"--band", "0.01,0.08"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(connectomes(), ElementsAre("sub-01_task-rest"));
}

TEST_F(CohortTest, TheMethodsCountTheRunsOfWhichASentenceIsTrue) {
  simulate({"--subjects", "3"});
  std::ofstream(input("sub-02", "space-MNI152NLin6Asym_desc-preproc_bold.json"))
      << R"({"RepetitionTime": 2.001})";
  ASSERT_EQ(run().status, 0);
  const std::string page = test::file_text(out / "report.html");
  EXPECT_THAT(page, HasSubstr("at a TR of 2 s (in 2 of 3 runs). "));
  EXPECT_THAT(page, HasSubstr("at a TR of 2.001 s (in 1 of 3 runs). "));
  EXPECT_THAT(page, HasSubstr("s r. We used 3 of the 3 runs"));
  run({"--max-motion", "0.001"}, folder / "none");
  EXPECT_THAT(test::file_text(folder / "none/report.html"),
              testing::AllOf(HasSubstr("(in 1 of 3 runs)"), HasSubstr("Every run was excluded")));
}

TEST_F(CohortTest, TheAtlassNetworksReachTheFiguresAndTheNodeTable) {
  simulate({"--subjects", "2"});
  std::string names = "index\tname\tnetwork\n1\tfirst\tn/a\n";
  for (int k = 2; k <= 20; ++k)
    names += std::to_string(k) + (k % 2 == 0 ? "\ta\tEven\n" : "\tb\tOdd\n");
  ASSERT_EQ(run({"--atlas-names", folder.write("names.tsv", names)}).status, 0);
  EXPECT_EQ(column("network", "nodes.tsv").at(2), "Odd");
  for (const char* page : {"report.html", "sub-01.html"})
    EXPECT_THAT(test::file_text(out / page),
                testing::AllOf(HasSubstr(">Even<"), HasSubstr(">unassigned<")));
}

TEST_F(CohortTest, WhatTheHeadersRuleOutIsSaidBeforeAnyWork) {
  simulate({"--subjects", "2"});
  const Words too_many = {"--strategy", "36P"};
  EXPECT_THAT(run(too_many + Words{"--dry-run"}).out,
              testing::ContainsRegex("will fail.*degrees of freedom"));
  EXPECT_THAT(run(too_many + Words{"--slurm"}).err, HasSubstr("no job was submitted"));
  EXPECT_THAT(run({"--tr", "3", "--dry-run"}).out, testing::ContainsRegex("will fail.*TR of 3"));
  EXPECT_FALSE(fs::exists(out));
}

TEST_F(CohortTest, TheOutputIsADerivativeThatKeepsItsAuthors) {
  simulate({"--subjects", "2"});
  ASSERT_EQ(run().status, 0);
  EXPECT_THAT(test::file_text(out / ".bidsignore"), HasSubstr("*_relmat.*"));
  const std::string described = test::file_text(out / "dataset_description.json");
  EXPECT_THAT(described, HasSubstr(R"("source": "../scans")"));
  const std::string edited = R"({"Authors": ["The lab"],)" + described.substr(1);
  folder.write("out/dataset_description.json", edited);
  ASSERT_EQ(run({"--smooth", "20"}).status, 0);
  EXPECT_EQ(test::file_text(out / "dataset_description.json"), edited);
}

TEST_F(CohortTest, ColumnsThatAUserAddedStay) {
  simulate({"--subjects", "2"});
  folder.write("scans/participants.tsv", "participant_id\tage\told\n01\t30\t1\n02\t40\t2\n");
  ASSERT_EQ(run().status, 0);
  const std::string edited =
      "participant_id\tiq\told\tkept\nsub-02\t120\t2\ttrue\nsub-01\t90\t1\ttrue\n";
  folder.write("out/participants.tsv", edited);
  folder.write("scans/participants.tsv", "participant_id\tage\n01\t31\n02\t40\n");
  ASSERT_EQ(run({"--smooth", "20", "--shard", "1/1"}).status, 0);
  EXPECT_EQ(test::file_text(out / "participants.edited-1.tsv"), edited);
  for (const Words& options : {Words{"--smooth", "20"}, Words{}}) {
    ASSERT_EQ(run(options).status, 0);
    EXPECT_THAT(test::file_text(out / "participants.tsv"),
                testing::StartsWith("participant_id\tage\tiq\tmean_fd"));
    EXPECT_THAT(column("iq"), ElementsAre("90", "120"));
    EXPECT_THAT(column("age"), ElementsAre("31", "40"));
  }
}

TEST_F(CohortTest, RefusesToRunBesideOtherOptions) {
  simulate({"--subjects", "2"});
  ASSERT_EQ(run().status, 0);
  std::optional<FileLock> obstacle(std::in_place, out / ".numerus/stages/sub-01_task-rest/lock");
  test::Process first(command({"--smooth", "20"}));
  while (fs::exists(out / "participants.tsv"))
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  EXPECT_THAT(run({"--smooth", "30"}).err, HasSubstr("another run is making sub-01_task-rest"));
  obstacle.reset();
  EXPECT_THAT(first.wait().out, HasSubstr("Kept 2 of 2"));
}

TEST_F(CohortTest, AVisitThatWasASubjectBecomesASession) {
  simulate({"--subjects", "1"});
  const std::string atlas = scans / "atlas.nii.gz";
  const auto run_hcp = [&] {
    return test::run_numerus({"fmri", "run", folder / "hcp", out, "participant", "--atlas", atlas,
                              "--strategy", "none"});
  };
  folder.write("hcp/HCA1_V1_MR/MNINonLinear/Results/rfMRI_REST1_AP/rfMRI_REST1_AP.nii.gz",
               test::file_text(scan("sub-01")));
  // The same scan in BIDS has the name that format 1 gave it.
  folder.write("bids/sub-HCA1V1MR/func/sub-HCA1V1MR_task-rest_desc-preproc_bold.nii.gz",
               test::file_text(scan("sub-01")));
  ASSERT_EQ(test::run_numerus({"fmri", "run", folder / "bids", out, "participant", "--atlas", atlas,
                               "--strategy", "none"})
                .status,
            0);
  folder.write("out/participants.tsv", "participant_id\tiq\nsub-HCA1V1MR\t90\n");
  folder.write("hcp/participants.tsv", "participant_id\tage\nHCA1_V1_MR\t50\nHCA1_V2_MR\t52\n");
  ASSERT_EQ(run_hcp().status, 0);
  EXPECT_THAT(connectomes(), ElementsAre("sub-HCA1_ses-V1_task-rest"));
  EXPECT_THAT(column("session_id"), ElementsAre("ses-V1", "ses-V2"));
  EXPECT_THAT(column("age"), ElementsAre("50", "52"));
  EXPECT_THAT(column("iq"), ElementsAre("90", "n/a"));
}

TEST_F(CohortTest, BadSubjectsAreReportedAndLoseTheirOldConnectomes) {
  simulate({"--subjects", "5"});
  ASSERT_EQ(run().status, 0);
  fs::resize_file(scan("sub-01"), fs::file_size(scan("sub-01")) / 2);
  const fs::path confounds = input("sub-02", "desc-confounds_timeseries.tsv");
  const std::string text = test::file_text(confounds);
  fs::resize_file(confounds, text.rfind('\n', text.size() - 2) + 1);
  fs::remove(input("sub-04", "desc-confounds_timeseries.tsv"));
  fs::remove_all(out / "sub-04");  // A finished result would outlive its table.

  const Outcome outcome = run();

  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr(scan("sub-01").filename().string()));
  EXPECT_THAT(connectomes(), ElementsAre("sub-03_task-rest", "sub-05_task-rest"));
  EXPECT_FALSE(fs::exists(out / "sub-01"));
  EXPECT_THAT(column("kept"), ElementsAre("false", "false", "true", "false", "true"));
  EXPECT_THAT(column("reason").at(1), testing::AllOf(HasSubstr("69"), HasSubstr("70")));
  EXPECT_THAT(column("reason").at(3), HasSubstr("no sub-04_task-rest_desc-confounds_timeseries"));
  EXPECT_THAT(test::file_text(out / "sub-02.html"), HasSubstr("No connectome"));
  EXPECT_EQ(group().status, 0);
}

TEST_F(CohortTest, AnAtlasThatMissesTheBrainGivesNoResult) {
  simulate({"--subjects", "2"});
  const imaging::Image atlas = imaging::read_image(scans / "atlas.nii.gz");
  imaging::Grid grid = atlas.header.grid;
  grid.world_from_voxel(0, 3) += 500;
  imaging::write_volume(scans / "atlas.nii.gz", grid,
                        std::vector<float>(atlas.values.begin(), atlas.values.end()));
  const Outcome outcome = run();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("atlas"));
  EXPECT_THAT(connectomes(), IsEmpty());
  EXPECT_THAT(column("kept"), ElementsAre("false", "false"));
}

TEST_F(CohortTest, AnAtlasInAnotherSpaceStopsTheCohortBeforeItStarts) {
  simulate({"--subjects", "1"});
  EXPECT_THAT(run({"--atlas-space", "Other"}).err, HasSubstr("--atlas-transform"));
  EXPECT_FALSE(fs::exists(out));
}

TEST_F(CohortTest, AFullDiskLeavesNoPartialResultAndLosesNone) {
  simulate({"--subjects", "2"});
  ASSERT_EQ(run().status, 0);
  const auto before = results_in(out);
  // A limit on file size makes writes fail midway as a full disk does, and needs no root.
  const Outcome outcome =
      test::Process(Words{"sh", "-c", "trap '' XFSZ; ulimit -f 30; exec \"$@\"", "sh"} +
                    command({"--band", "0.01,0.2"}))
          .wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("sub-02_task-rest failed"));
  EXPECT_THAT(outcome.err, HasSubstr("File too large"));
  EXPECT_FALSE(fs::exists(out / "sub-01"));
  EXPECT_THAT(connectomes(), IsEmpty());

  EXPECT_THAT(run().out, HasSubstr("0 processed, 2 up to date"));
  EXPECT_EQ(results_in(out), before);
}

TEST_F(CohortTest, KilledAtRandomMomentsItEndsAsOneCleanRun) {
  simulate({"--subjects", "5", "--runs", "2"});
  const auto began = std::chrono::steady_clock::now();
  ASSERT_EQ(run({}, folder / "clean").status, 0);
  const auto length = std::chrono::steady_clock::now() - began;
  const auto clean = results_in(folder / "clean");

  RandomStream random(default_seed, "kills");
  int killed = 0;
  for (int round = 0; round < 14; ++round) {
    // Options that come and go keep results moving in and out of the folder.
    test::Process process(command(round % 3 == 1 ? Words{"--smooth", "20"} : Words{}));
    std::this_thread::sleep_for(length * random.uniform() * 0.7);
    process.signal(round % 5 == 4 ? SIGTERM : SIGKILL);
    killed += process.wait().status > 128 ? 1 : 0;
    if (!fs::exists(out)) continue;
    for (const fs::path& name : visible_files(out)) {
      if (!name.native().ends_with("relmat.tsv")) continue;
      for (const auto& entry : clean) {
        if (*entry.first.begin() != *name.begin()) continue;
        EXPECT_TRUE(fs::exists(out / entry.first)) << "a connectome came before " << entry.first;
      }
    }
  }
  EXPECT_GT(killed, 0);
  ASSERT_EQ(run().status, 0);
  EXPECT_EQ(results_in(out), clean);
}

TEST_F(CohortTest, ThreeShardsAtOnceEqualOneRun) {
  simulate({"--subjects", "7"});
  ASSERT_EQ(run({"--threads", "1"}, folder / "clean").status, 0);
  std::list<test::Process> shards;
  for (const char* shard : {"1/3", "2/3", "3/3"}) shards.emplace_back(command({"--shard", shard}));
  Words printed;
  for (test::Process& shard : shards) printed.push_back(shard.wait().out);
  EXPECT_THAT(printed, ElementsAre(HasSubstr("3 processed"), HasSubstr("2 processed"),
                                   HasSubstr("2 processed")));
  ASSERT_EQ(group().status, 0);
  EXPECT_EQ(results_in(out), results_in(folder / "clean"));
}

TEST_F(CohortTest, CpmFindsThePlantedNetworkAndNeverAStaleConnectome) {
  simulate({"--subjects", "30", "--effect-scale", "2"});
  ASSERT_EQ(run().status, 0);
  auto summary = nlohmann::json::parse(cpm().out);
  EXPECT_EQ(summary["subjects"], 30);
  EXPECT_GT(summary["models"]["combined"]["r"], 0.5);
  EXPECT_LT(summary["models"]["combined"]["p"], 0.05);

  const auto calm = std::ranges::count_if(
      column("mean_fd"), [](const std::string& fd) { return std::stod(fd) <= 0.15; });
  ASSERT_LT(calm, 30);
  // With no group step, so the files alone must tell.
  ASSERT_EQ(run({"--max-motion", "fd:0.15", "--shard", "1/1"}).status, 0);
  EXPECT_EQ(nlohmann::json::parse(cpm().out)["subjects"], calm);

  ASSERT_EQ(run({"--band", "0.01,0.2", "--shard", "1/2"}).status, 0);
  EXPECT_THAT(cpm().err, HasSubstr("settings"));
  EXPECT_THAT(group().err, HasSubstr("different settings"));
}

TEST_F(CohortTest, TheGroupStepRefusesOptionsThatWouldDoNothing) {
  simulate({"--subjects", "3"});
  EXPECT_THAT(group().err, HasSubstr("participant level first"));
  ASSERT_EQ(run({"--participant-label", "01", "02"}).status, 0);
  EXPECT_THAT(group({"--max-motion", "fd:0.1"}).err, HasSubstr("not made with"));
  const std::string atlas = scans / "atlas.nii.gz";
  EXPECT_THAT(group({"--atlas", atlas, "--nodes", "1-9"}).err, HasSubstr("these 9 nodes"));
  EXPECT_THAT(group({"--nodes", "1-9"}).err, HasSubstr("needs --atlas"));
  EXPECT_EQ(group({"--confounds", "csf,trans_x", "--atlas", atlas}).status, 0);
  EXPECT_EQ(column("reason").at(2), "not processed");
}

TEST_F(CohortTest, TheParticipantsTableMayCallItsIdsSubjects) {
  simulate({"--subjects", "2"});
  for (const std::string header : {"subject_id", "Subject"}) {
    folder.write(scans / "participants.tsv", header + "\tage\n02\t31\n01\t45\n");
    ASSERT_EQ(run().status, 0);
    EXPECT_THAT(test::file_text(out / "participants.tsv"),
                testing::StartsWith("participant_id\tage\tmean_fd"));
    EXPECT_THAT(column("age"), ElementsAre("45", "31"));
  }
}

TEST_F(CohortTest, RefusesFoldersThatAreNotItsOwn) {
  simulate({"--subjects", "1"});
  EXPECT_EQ(run({}, scans).status, 2);
  folder.write("out/participants.tsv", "mine");
  EXPECT_THAT(run().err, HasSubstr("did not write"));
  folder.write("out/dataset_description.json", R"({"Name": "fMRIPrep"})");
  EXPECT_THAT(run().err, HasSubstr("another dataset"));
  folder.write("out/dataset_description.json", R"({"NumerusFormatVersion": 2})");
  EXPECT_THAT(group().err, HasSubstr("format 2"));
  EXPECT_THAT(visible_files(out), ElementsAre("dataset_description.json", "participants.tsv"));
}

TEST_F(CohortTest, HostileLabelsStayTextInScriptsPagesAndTables) {
  simulate({"--subjects", "1"});
  const std::string label = "a b'; touch ran; <script>#?";
  for (const fs::path& name : visible_files(scans / "sub-01/func")) {
    folder.write(scans / ("sub-" + label) / "func" / ("sub-" + label + name.string().substr(6)),
                 test::file_text(scans / "sub-01/func" / name));
  }
  folder.write("scans/participants.tsv", "participant_id\tnote\tkept\n1\t=1+1\tyes\n");
  // Stands in for Slurm by running each script at once, as task 1.
  const fs::path sbatch = folder.write("bin/sbatch", R"(#!/bin/sh
echo "$*" >> calls
for script; do :; done
SLURM_ARRAY_TASK_ID=1 sh "$script" >&2 && echo '41;cluster'
)");
  fs::permissions(sbatch, fs::perms::owner_all);
  const Words here{"env", "-C", folder.path(), "PATH=" + sbatch.parent_path().string() + ":/bin"};
  const Words submit =
      command({"--participant-label", label, "--slurm", "--sbatch-args", "--account=lab -t 5"});

  const Outcome shown = test::Process(here + submit + Words{"--dry-run"}).wait();
  EXPECT_THAT(shown.out, testing::AllOf(HasSubstr("to do"), HasSubstr("#SBATCH --array=1-1")));
  EXPECT_FALSE(fs::exists(out));

  const Outcome outcome = test::Process(here + submit).wait();
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(test::file_text(folder / "calls"), HasSubstr("lab -t 5 --dependency=afterany:41 "));
  EXPECT_FALSE(fs::exists(folder / "ran"));
  EXPECT_THAT(connectomes(), ElementsAre("sub-" + label + "_task-rest"));
  EXPECT_THAT(test::file_text(out / "report.html"), Not(HasSubstr("<script>#")));
  EXPECT_THAT(test::file_text(out / "report.html"), HasSubstr("%23%3F.html"));
  EXPECT_THAT(test::file_text(out / ("sub-" + label + ".html")), Not(HasSubstr("<script>#")));
  EXPECT_THAT(test::file_text(out / "participants.tsv"), HasSubstr("\t'=1+1\t"));
  EXPECT_EQ(column("input_kept").at(0), "yes");
}

TEST_F(CohortTest, TheHcpLayoutGivesWhatTheSameScansGiveAsFmriprep) {
  simulate({"--subjects", "1", "--runs", "2"});
  for (const auto& [number, direction] : {std::pair("1", "LR"), std::pair("2", "RL")}) {
    const std::string run = std::string("rfMRI_REST1_") + direction;
    const fs::path to = fs::path("hcp/100307/MNINonLinear/Results") / run;
    const std::string from = input("sub-01", std::string("run-") + number);
    const std::string in_space = from + "_space-MNI152NLin6Asym";
    folder.write(to / (run + ".nii.gz"), test::file_text(in_space + "_desc-preproc_bold.nii.gz"));
    folder.write(to / "brainmask_fs.2.nii.gz",
                 test::file_text(in_space + "_desc-brain_mask.nii.gz"));

    const tables::Table table = tables::read_table(from + "_desc-confounds_timeseries.tsv");
    const auto save = [&](const std::string& name, const Words& columns) {
      std::string text;
      for (std::size_t row = 0; row < table.row_count(); ++row, text += '\n') {
        for (const std::string& wanted : columns) {
          const double value = table.numbers(table.column(wanted))(row);
          const double unit = wanted.starts_with("rot") ? 180 / arma::datum::pi : 1;
          text += " " + tables::number_text(std::isnan(value) ? 0 : value * unit);
        }
      }
      folder.write(to / name, text);
    };
    Words motion{"trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"};
    for (std::size_t k = 0; k < 6; ++k) motion.push_back(motion[k] + "_derivative1");
    save("Movement_Regressors.txt", motion);
    save(run + "_WM.txt", {"white_matter"});
    save(run + "_CSF.txt", {"csf"});
  }
  std::vector<arma::mat> results;
  for (const fs::path& cohort : {scans, folder / "hcp"}) {
    out = cohort.string() + "-out";
    const Outcome outcome =
        test::run_numerus({"fmri", "run", cohort, out, "participant", "--atlas",
                           scans / "atlas.nii.gz", "--strategy", "hcp", "--band", "0.01,0.2"});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    results.push_back(read_matrix(out / column("file", "connectomes.tsv").at(0)));
  }
  EXPECT_THAT(connectomes(), ElementsAre("sub-100307_ses-REST1_task-rest"));
  EXPECT_TRUE(arma::approx_equal(results[0], results[1], "absdiff", 1e-8));
}

TEST_F(CohortTest, ADlabelAtlasTakesTheCiftiScans) {
  simulate({"--subjects", "1"});
  const std::string vertices = R"(IndicesMapToDataType="CIFTI_INDEX_TYPE_BRAIN_MODELS">
      <BrainModel ModelType="CIFTI_MODEL_TYPE_SURFACE" BrainStructure="CIFTI_STRUCTURE_CORTEX_LEFT"
      IndexOffset="0" IndexCount="3" SurfaceNumberOfVertices="3">
      <VertexIndices>0 1 2</VertexIndices></BrainModel>)";
  const std::string labels = R"(IndicesMapToDataType="CIFTI_INDEX_TYPE_LABELS"><NamedMap>
      <LabelTable><Label Key="1">a</Label><Label Key="2">b</Label></LabelTable></NamedMap>)";
  const std::string frames = R"(IndicesMapToDataType="CIFTI_INDEX_TYPE_SERIES" SeriesExponent="0"
      SeriesStep="2" SeriesUnit="SECOND">)";
  arma::arma_rng::set_seed(1);
  const arma::mat values = 100 + arma::randn(70, 3);
  folder.write(input("sub-01", "space-fsLR_den-91k_bold.dtseries.nii"),
               test::cifti_file(values, frames, vertices));
  const fs::path atlas =
      folder.write("two.dlabel.nii", test::cifti_file({1, 2, 2}, labels, vertices));

  const Outcome outcome = test::run_numerus(
      {"fmri", "run", scans, out, "participant", "--atlas", atlas, "--strategy", "none"});

  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(column("name", "nodes.tsv"), ElementsAre("a", "b"));
  const arma::mat trend = arma::join_rows(arma::ones(70), arma::regspace(0, 69));
  const arma::mat left = values - trend * arma::solve(trend, values);
  EXPECT_NEAR(read_matrix(out / column("file", "connectomes.tsv").at(0))(0, 1),
              std::atanh(arma::as_scalar(arma::cor(left.col(0), left.col(1) + left.col(2)))), 1e-8);
}

TEST_F(CohortTest, ASimulationDependsOnTheSeedAlone) {
  simulate({"--subjects", "3", "--threads", "1"});
  const auto first = results_in(scans);
  simulate({"--subjects", "3", "--threads", "3"});
  EXPECT_EQ(results_in(scans), first);
  simulate({"--subjects", "3", "--seed", "2"});
  EXPECT_NE(results_in(scans), first);
}

}  // namespace
}  // namespace numerus::app
