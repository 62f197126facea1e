#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "libimaging/phantom.hpp"
#include "numerus/tables/array.hpp"
#include "support/program.hpp"

namespace numerus::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class FmriConnectome : public testing::Test {
 protected:
  Outcome run(std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"fmri", "connectome", phantom.files.scan, "--atlas",
                                     phantom.atlas_file, "--out", out});
    return run_numerus(options);
  }
  Outcome run_with_files(std::vector<std::string> options) {
    options.insert(options.end(),
                   {"--mask", phantom.files.mask, "--confounds-file", phantom.files.confounds});
    return run(options);
  }
  [[nodiscard]] tables::Array table(const char* name) const {
    return tables::read_array(out / name);
  }

  /// Expects a failure that names its cause and leaves nothing behind.
  void expect_failure(const Outcome& outcome, int status, const char* cause) const {
    EXPECT_EQ(outcome.status, status);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_FALSE(fs::exists(out));
  }

  Phantom phantom;
  fs::path out = phantom.folder / "out";
};

TEST_F(FmriConnectome, AnAtlasGivesANodeTableToConnectomesMadeElsewhere) {
  const fs::path made = phantom.folder / "elsewhere";
  const auto test_edges = [&](const char* nodes, const std::string& atlas) {
    fs::remove_all(made);
    run_numerus({"simulate", "cohort", "--nodes", nodes, "--subjects", "20", "--format", "stack",
                 "--out", made});
    return run_numerus({"cpm", "--connectomes", made / "edges.npy", "--behavior",
                        made / "scores.tsv", "--target", "score", "--atlas", atlas,
                        "--permutations", "0", "--out", out});
  };
  expect_failure(test_edges("7", phantom.atlas_file), 1,
                 "the table has 6 nodes, and the connectomes have 7");
  expect_failure(test_edges("6", "no-such-atlas"), 1, "shen268");
  const Outcome outcome = test_edges("6", phantom.atlas_file);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  // The atlas's labels are 10, 20, ..., so its second node is the connectomes' second.
  EXPECT_THAT(file_text(out / "anatomy/positive.node"), HasSubstr("\n10\t-15.75\t2\t"));
  EXPECT_THAT(run_numerus({"fmri", "nodes", phantom.atlas_file}).out,
              HasSubstr("20\t20\t10\t-15.75\t2\tright\n"));
}

TEST_F(FmriConnectome, WritesTheOraclesConnectomeAndAReport) {
  phantom.folder.write("atlas.tsv",
                       "index\tname\n10\t<script>\n20\t=1+1\n30\tc\n40\td\n50\te\n60\tf\n");
  const Outcome outcome = run_with_files({"--strategy", "hcp", "--fd-threshold", "0.7", "--json"});

  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(file_text(out / "connectome.tsv"),
              testing::StartsWith("10\t20\t30\t40\t50\t60\n0\t"));
  EXPECT_THAT(file_text(out / "connectome.tsv"), HasSubstr("\t0.97062905"));
  EXPECT_EQ(std::ranges::count(file_text(out / "timeseries.tsv"), '\n'), 1 + 116);
  EXPECT_EQ(arma::accu(table("frames.tsv").values.tail_cols(1)), 116);
  EXPECT_THAT(file_text(out / "nodes.tsv"), HasSubstr("20\t'=1+1\t10\t-15.75\t2\t1\n"));
  const auto summary = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(summary["degrees_of_freedom"], 24);
  EXPECT_EQ(summary["provenance"]["inputs"].size(), 5);
  const std::string report = file_text(out / "report.html");
  EXPECT_THAT(report, HasSubstr("Frames with a Power FD above 0.7 mm"));
  EXPECT_THAT(report, HasSubstr("&#60;script&#62;"));
  EXPECT_TRUE(fs::exists(out / "figures/carpet.svg"));
}

TEST_F(FmriConnectome, FindsTheMaskConfoundsAndSidecarOfFmriprep) {
  const std::string stem = (phantom.folder / "sub-01_task-rest_").string();
  const std::string in_space = stem + "space-MNI152NLin2009cAsym_desc-";
  fs::rename(phantom.files.confounds, stem + "desc-confounds_timeseries.tsv");
  fs::rename(phantom.files.scan, in_space + "preproc_bold.nii.gz");
  phantom.files.scan = in_space + "preproc_bold.nii.gz";
  write_image(in_space + "brain_mask.nii.gz", Phantom::grid, Phantom::in_brain);
  phantom.folder.write(in_space + "preproc_bold.json", R"({"RepetitionTime": 2})");
  expect_failure(run({"--atlas-space", "MNI152NLin6Asym"}), 1, "numerus fmri fetch");

  const Outcome outcome = run({"--strategy", "hcp", "--fd-threshold", "fd:0.7", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(file_text(out / "connectome.tsv"), HasSubstr("\t0.97062905"));
  EXPECT_EQ(nlohmann::json::parse(outcome.out)["tr_source"], "sidecar");
}

TEST_F(FmriConnectome, BadInputGivesAClearErrorAndNoResult) {
  expect_failure(run_with_files({"--strategy", "hcp", "--max-motion", "rms:0.01"}), 1,
                 "mean relative RMS");
  phantom.folder.write("confounds.tsv", "a\n1\n2\n");
  expect_failure(run_with_files({"--confounds", "all"}), 1,
                 "2 rows, but bold.nii.gz has 120 volumes");

  imaging::Grid far = Phantom::grid;
  far.world_from_voxel(0, 3) += 200;
  write_image(phantom.atlas_file, far, Phantom::label);
  expect_failure(run(), 1, "misses the brain");

  write_image(phantom.atlas_file, Phantom::grid, Phantom::label);
  fs::resize_file(phantom.files.scan, fs::file_size(phantom.files.scan) / 2);
  expect_failure(run(), 1, "truncated");
}

TEST_F(FmriConnectome, AFailedRunLeavesTheEarlierResult) {
  ASSERT_EQ(run().status, 0);
  const std::string before = file_text(out / "connectome.tsv");
  fs::resize_file(phantom.files.scan, fs::file_size(phantom.files.scan) - 3);
  EXPECT_EQ(run({"--smooth", "6"}).status, 1);
  EXPECT_EQ(file_text(out / "connectome.tsv"), before);
}

TEST_F(FmriConnectome, WrongUsageIsStatusTwo) {
  expect_failure(run({"--band", "0.01"}), 2, "LOW,HIGH");
  expect_failure(run({"--band", "0.08,0.01"}), 2, "empty");
  expect_failure(run({"--max-motion", "jenkinson:1"}), 2, "rms:0.15");
  expect_failure(run_with_files({}), 2, "no regressors are chosen");
}

TEST_F(FmriConnectome, ATissueMaskIsUsedOrRefused) {
  const std::string mask = phantom.files.mask;
  expect_failure(run_with_files({"--confounds", "rot_x", "--csf-mask", mask}), 2,
                 "Add csf to --confounds");
  expect_failure(run({"--confounds", "csf", "--csf-mask", mask, "--wm-mask", mask}), 2,
                 "--wm-mask is given");
  EXPECT_EQ(run({"--confounds", "csf_derivative1", "--csf-mask", mask}).status, 0);
  EXPECT_EQ(
      run_with_files({"--strategy", "aCompCor", "--csf-mask", mask, "--wm-mask", mask}).status, 0);
}

}  // namespace
}  // namespace numerus::test
