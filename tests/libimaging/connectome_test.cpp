#include "numerus/imaging/connectome.hpp"

#include <gmock/gmock.h>

#include "libimaging/phantom.hpp"
#include "numerus/tables/array.hpp"
#include "support/errors.hpp"

namespace numerus::imaging {
namespace {

using test::largest_difference;
using test::Phantom;
using testing::Contains;
using testing::HasSubstr;

constexpr double any = std::numeric_limits<double>::infinity();

/// From tests/benchmarks/connectome_oracle.py on the phantom.
struct Expected {
  std::size_t kept_frames;
  std::size_t degrees_of_freedom;
  std::array<double, 3> edges;  ///< (0, 1), (2, 5) and (3, 4).
  double series_5_2;
};

void expect_oracle(const RunResult& result, const Expected& expected) {
  ASSERT_EQ(result.series.n_rows, expected.kept_frames) << result.exclusion;
  EXPECT_EQ(result.quality.degrees_of_freedom, expected.degrees_of_freedom);
  const arma::mat& z = result.connectome;
  EXPECT_THAT((std::array{z(0, 1), z(2, 5), z(4, 3)}),
              testing::Pointwise(testing::DoubleNear(1e-7), expected.edges));
  EXPECT_NEAR(result.series(5, 2), expected.series_5_2, 1e-4);
}

void add_columns(Phantom& phantom, const std::vector<std::string>& names, const arma::mat& values) {
  std::vector<std::string> all = Phantom::confound_names;
  all.insert(all.end(), names.begin(), names.end());
  phantom.folder.write("confounds.tsv",
                       tables::tsv_text(all, arma::join_rows(Phantom::confounds(), values)));
}

void add_tissue_masks(Phantom& phantom) {
  const auto slice = [](std::size_t voxel, std::size_t) {
    return Phantom::grid.indices(voxel)[2] + 1;
  };
  const auto file = test::write_image(phantom.folder / "slices.nii", Phantom::grid, slice);
  phantom.files.white_matter = {.mask = file, .labels = {{1, 1}}};
  phantom.files.csf = {.mask = file, .labels = {{10, 12}}};
}

TEST(Connectome, MatchesTheOracle) {
  const Phantom phantom;
  const MotionLimit limit{0.7};
  expect_oracle(phantom.run(), {120, 118, {1.037831941, 1.050442014, 0.623356188}, 1082.0813325});
  expect_oracle(phantom.run({.confounds = {"all"}, .band = Band{0.01, 0.1}}),
                {120, 34, {0.987471541, 0.995910101, 0.556136523}, 422.4149985});
  expect_oracle(phantom.run({.strategy = "neuromarker", .drop_volumes = 4}),
                {116, 15, {1.095862858, 0.948349382, 0.608937388}, -129.2916002});
  expect_oracle(phantom.run({.strategy = "hcp", .censor_above = limit}),
                {116, 24, {0.970629055, 0.945718622, 0.523393997}, 284.1989942});
  expect_oracle(phantom.run({.strategy = "24p", .band = Band{0.01, 0.1}}),
                {120, 19, {0.980369413, 0.781919750, 0.359556637}, -19.1538697});
  expect_oracle(phantom.run({.strategy = "36P", .band = Band{0.01, any}, .censor_above = limit}),
                {116, 74, {1.001362989, 1.097770569, 0.555330151}, 682.7618280});
}

TEST(Connectome, TakesTissueSignalsAndComponentsFromMasks) {
  Phantom phantom;
  add_tissue_masks(phantom);
  expect_oracle(phantom.run({.strategy = "aCompCor"}),
                {120, 93, {0.477971829, 0.511163089, 0.036264324}, 546.5883237});
  phantom.files.confounds.clear();
  expect_oracle(
      phantom.run({.confounds = {"white_matter", "csf", "global_signal"}, .band = Band{0.01, 0.1}}),
      {120, 40, {-0.103209148, -0.504409058, -0.563332370}, 191.5538883});
  phantom.files.csf.labels.clear();
  EXPECT_REFUSED(phantom.run({.confounds = {"csf"}}), "not one tissue");
}

TEST(Connectome, PartialCorrelationMatchesNilearn) {
  const arma::mat z = Phantom().run({.connectivity = Connectivity::partial}).connectome;
  EXPECT_NEAR(z(0, 1), 0.4475114400557098, 1e-9);
  EXPECT_NEAR(z(3, 4), 0.1304659513315267, 1e-9);
}

TEST(Connectome, IsTheSameForAnyThreadCount) {
  const Phantom phantom;
  const auto on = [&](unsigned threads) {
    return phantom.run({.strategy = "neuromarker", .threads = threads}).connectome;
  };
  EXPECT_EQ(largest_difference(on(1), on(3)), 0);
}

TEST(Connectome, GivesMotionAndDvars) {
  const RunQuality quality = Phantom().run().quality;
  // From NumPy.
  EXPECT_NEAR(quality.mean_fd, 0.23319747899159665, 1e-12);
  EXPECT_NEAR(quality.dvars[5], 1009.0028082085105, 1e-8);
  EXPECT_DOUBLE_EQ(quality.coverage[0], 5.0 / 7);
  EXPECT_DOUBLE_EQ(quality.minutes, 4);
}

TEST(Connectome, ExclusionsNameTheirMeasure) {
  const Phantom phantom;
  const RunResult moved = phantom.run({.max_mean_motion = MotionLimit{0.2}});
  EXPECT_EQ(moved.exclusion, "the mean Power FD is 0.2332 mm, above the limit of 0.2 mm");
  EXPECT_TRUE(moved.connectome.empty());
  EXPECT_EQ(
      phantom.run({.max_mean_motion = MotionLimit{0.2, MotionMeasure::relative_rms}}).exclusion,
      "");
  EXPECT_THAT(phantom.run({.censor_above = MotionLimit{0.7}, .min_minutes = 4}).exclusion,
              HasSubstr("116 of 120 frames with a Power FD of at most 0.7 mm last 3.87 minutes"));
  EXPECT_THAT(phantom.run({.censor_above = MotionLimit{1e-6}}).exclusion,
              HasSubstr("0 degrees of freedom in 1 of 120 frames"));
}

TEST(Connectome, RefusesAnEmptyBandAndTooFewDegreesOfFreedom) {
  const Phantom phantom;
  EXPECT_REFUSED(phantom.run({.band = Band{0.3, 0.4}}), "is empty");
  EXPECT_REFUSED(phantom.run({.band = Band{0.1, 0.01}}), "is empty");
  EXPECT_REFUSED(phantom.run({.strategy = "24P"}), "leave 9 degrees of freedom");
  EXPECT_REFUSED(phantom.run({.drop_volumes = 500}), "less 500 dropped");
}

TEST(Connectome, NeverAssumesATr) {
  Phantom phantom;
  const auto set_header = [&](double tr) {
    test::write_image(phantom.files.scan, Phantom::grid, Phantom::signal,
                      {.volumes = 120, .tr_seconds = tr});
  };
  EXPECT_REFUSED(phantom.run({.tr_seconds = 3}), "but the header gives 2 s");
  EXPECT_REFUSED(phantom.run({.tr_seconds = 2000}), "implausible");
  EXPECT_EQ(phantom.run({.tr_seconds = 3, .force_tr = true}).settings.tr_seconds, 3);
  set_header(0.72);
  EXPECT_EQ(phantom.run().settings.tr_seconds, 0.72);
  set_header(0);
  EXPECT_REFUSED(phantom.run(), "`tr");
  set_header(2000);
  EXPECT_REFUSED(phantom.run(), "2000 s, which is implausible");
  phantom.files.sidecar_tr_seconds = 2.5;
  EXPECT_EQ(phantom.run().settings.tr_source, "sidecar");
  EXPECT_REFUSED(phantom.run({.tr_seconds = 2}), "but the sidecar gives 2.5 s");
  set_header(1.5);
  EXPECT_REFUSED(phantom.run(), "but the header gives 1.5 s");
  set_header(1);
  EXPECT_EQ(phantom.run().settings.tr_seconds, 2.5);
  EXPECT_THAT(phantom.run({.tr_seconds = 2.5}).notes, Contains(HasSubstr("1 s was set aside")));
}

TEST(Confounds, RefusesTheWrongLengthUnknownNamesAndGaps) {
  Phantom phantom;
  EXPECT_REFUSED(phantom.run({.confounds = {"white_mater"}}), "Did you mean 'white_matter'?");
  EXPECT_REFUSED(phantom.run({.strategy = "aCompCor"}), "`wm_mask");
  arma::vec gappy = arma::regspace(0, 119);
  gappy[0] = arma::datum::nan;
  add_columns(phantom, {"pulse"}, gappy);
  EXPECT_REFUSED(phantom.run({.confounds = {"pulse"}}), "'pulse' is missing");
  EXPECT_EQ(phantom.run({.confounds = {"pulse"}, .drop_volumes = 1}).series.n_rows, 119);
  phantom.folder.write("confounds.tsv", tables::tsv_text(Phantom::confound_names,
                                                         Phantom::confounds().head_rows(119)));
  EXPECT_REFUSED(phantom.run(), "it has 119 rows, but bold.nii.gz has 120 volumes");
  phantom.files.confounds.clear();
  EXPECT_REFUSED(phantom.run({.strategy = "24P"}), "`motion_file");
  EXPECT_REFUSED(phantom.run({.censor_above = MotionLimit{0.5}}), "Power FD");
}

TEST(Confounds, OnlyADifferenceMayStartWithAMissingValue) {
  Phantom phantom;
  const std::vector<std::string> names = {"csf_derivative1", "csf_derivative1_power2", "std_dvars",
                                          "framewise_displacement"};
  arma::arma_rng::set_seed(1);
  arma::mat values = arma::randu(Phantom::volumes, names.size());
  values.row(0).zeros();
  add_columns(phantom, names, values);
  const arma::mat with_zeros = phantom.run({.confounds = names}).connectome;
  values.row(0).fill(arma::datum::nan);
  add_columns(phantom, names, values);
  EXPECT_EQ(largest_difference(phantom.run({.confounds = names}).connectome, with_zeros), 0);
  EXPECT_TRUE(with_zeros.is_finite());

  arma::mat table = Phantom::confounds();
  table.col(7).fill(arma::datum::nan);
  phantom.folder.write("confounds.tsv", tables::tsv_text(Phantom::confound_names, table));
  EXPECT_REFUSED(phantom.run({.strategy = "hcp"}), "'csf' is missing in 120 volumes");
}

TEST(Confounds, OldNamesAndMotionFilesGiveTheSameResult) {
  Phantom phantom;
  const ConnectomeOptions options{.strategy = "hcp", .censor_above = MotionLimit{0.7}};
  const arma::mat expected = phantom.run(options).connectome;
  const arma::mat values = Phantom::confounds();
  phantom.folder.write("confounds.tsv", tables::tsv_text({"X", "Y", "Z", "RotX", "RotY", "RotZ",
                                                          "WhiteMatter", "CSF", "GlobalSignal"},
                                                         values));
  EXPECT_EQ(largest_difference(phantom.run(options).connectome, expected), 0);

  const auto save = [&](const char* name, const arma::mat& columns) {
    columns.save((phantom.folder / name).string(), arma::raw_ascii);
    return phantom.folder / name;
  };
  phantom.folder.write("confounds.tsv", tables::tsv_text({"global_signal"}, values.col(8)));
  phantom.files.motion = save("run.par", values.cols(arma::uvec{3, 4, 5, 0, 1, 2}));
  phantom.files.white_matter.signal = save("wm.txt", values.col(6));
  phantom.files.csf.signal = save("csf.txt", values.col(7));
  EXPECT_LT(largest_difference(phantom.run(options).connectome, expected), 1e-10);
}

TEST(Confounds, AStrategyDropsTheVolumesThatAreNotSteady) {
  Phantom phantom;
  add_columns(phantom, {"non_steady_state_outlier00", "non_steady_state_outlier01"},
              arma::eye(120, 2));
  EXPECT_EQ(phantom.run({.strategy = "hcp"}).series.n_rows, 118);
  EXPECT_EQ(phantom.run({.strategy = "hcp", .drop_volumes = 0}).series.n_rows, 120);
}

TEST(Confounds, CompCorColumnsComeWithTheirCosinesUnlessTheBandRemovesDrift) {
  Phantom phantom;
  arma::arma_rng::set_seed(1);
  add_columns(phantom, {"a_comp_cor_00", "a_comp_cor_01", "a_comp_cor_02", "cosine00"},
              arma::randn(120, 4));
  phantom.folder.write("confounds.json", R"({"a_comp_cor_00": {"Mask": "combined"},
      "a_comp_cor_01": {"Mask": "CSF"}, "a_comp_cor_02": {"Mask": "WM"}})");
  const auto past_motion = [&](const Band& band) {
    const auto names = phantom.run({.strategy = "aCompCor", .band = band}).settings.regressors;
    return std::vector(names.begin() + 12, names.end());
  };
  EXPECT_THAT(past_motion({}), testing::ElementsAre("a_comp_cor_02", "a_comp_cor_01", "cosine00"));
  EXPECT_THAT(past_motion({0.01, 0.1}), testing::ElementsAre("a_comp_cor_02", "a_comp_cor_01"));
}

TEST(Confounds, EveryRealTableServesTheStrategies) {
  SKIP_WITHOUT_REAL_DATA();
  struct Case {
    const char* stem;
    std::size_t volumes;
    std::size_t unsteady;
    const char* first_component;
  };
  for (const Case& table :
       {Case{"test-v21_desc-confounds_timeseries", 30, 3, "w_comp_cor_00"},
        Case{"test_desc-confounds_regressors", 30, 1, "a_comp_cor_70"},
        Case{"no_nonsteady_desc-confounds_regressors", 30, 0, nullptr},
        Case{"sub-01_ses-1_task-audionback_desc-confounds_regressors", 340, 0, "a_comp_cor_82"}}) {
    SCOPED_TRACE(table.stem);
    Phantom phantom;
    test::write_image(phantom.files.scan, Phantom::grid, Phantom::signal,
                      {.volumes = table.volumes, .tr_seconds = 2});
    phantom.files.confounds = test::real_data() / "motion-and-confounds/fmriprep" / table.stem +=
        ".tsv";
    // An excluded run still names its regressors, where 30 volumes are too few to fit them.
    const RunResult result = phantom.run({.strategy = "36P", .min_minutes = 99});
    EXPECT_EQ(result.settings.regressors.size(), 36);
    EXPECT_EQ(result.settings.dropped_volumes, table.unsteady);
    // In one table, the FD of volumes 2 and 12 does not follow from its own motion columns.
    EXPECT_LT(largest_difference(result.quality.power_fd.tail(18),
                                 power_fd(result.quality.motion).tail(18)),
              1e-5);
    if (table.first_component == nullptr) continue;
    EXPECT_EQ(phantom.run({.strategy = "aCompCor", .min_minutes = 99}).settings.regressors[12],
              table.first_component);
  }
}

TEST(Connectome, DvarsIsProportionalToNipypes) {
  SKIP_WITHOUT_REAL_DATA();
  const std::filesystem::path folder = test::real_data() / "formats/nifti";
  const RunFiles files{.scan = folder / "ds003_sub-01_mc.nii.gz",
                       .mask = folder / "ds003_sub-01_mc_brainmask.nii.gz"};
  const test::ScratchFolder scratch;
  const auto atlas =
      test::write_image(scratch / "atlas.nii", read_header(files.scan).grid,
                        [](std::size_t voxel, std::size_t) { return 1 + voxel % 2; });
  const arma::vec dvars =
      run_connectome(files, load_atlas(atlas), {.tr_seconds = 2, .min_coverage = 0}).quality.dvars;
  const arma::vec ratios =
      dvars.tail(19) /
      tables::read_array((folder / "ds003_sub-01_mc.DVARS").string()).values.col(1);
  EXPECT_LT(arma::range(ratios) / ratios[0], 1e-4);
}

TEST(Connectome, AveragesEachEdgeOverTheRunsThatDefineIt) {
  const double nan = arma::datum::nan;
  EXPECT_EQ(largest_difference(average_connectomes({{{0, 1}, {nan, nan}}, {{0, 2}, {5, nan}}}),
                               {{0, 1.5}, {5, nan}}),
            0);
}

TEST(Connectome, CanBeCanceled) {
  const auto stop = [](std::size_t done, std::size_t) { return done < 5; };
  EXPECT_THROW((void)Phantom().run({.threads = 2, .progress = stop}), Canceled);
}

}  // namespace
}  // namespace numerus::imaging
