#include <gmock/gmock.h>

#include "libimaging/preprocess/head.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus::test {
namespace {

using preprocess::RunFit;

class FitRun : public testing::Test {
 protected:
  RunFit fit(const preprocess::RunOptions& options = {.threads = 1}) const {
    return preprocess::fit_run(bold, anatomy, template_grid, options);
  }
  /// How far from its true place in a volume the whole chain puts the brain.
  static double error_mm(const RunFit& found, std::size_t volume,
                         const arma::mat44& scan_from_head) {
    return mean_error_mm(by(found.volume_from_reference[volume] * found.reference_from_t1),
                         by(scan_from_head));
  }

  ScratchFolder folder;
  std::filesystem::path bold = folder / "bold.nii";
  preprocess::Anatomy anatomy = head_anatomy();
};

TEST_F(FitRun, RecoversMotionAndThePlaceInTheT1) {
  RandomStream random(1, "motion");
  const auto draw = [&](double size) {
    return Point{size * (2 * random.uniform() - 1), size * (2 * random.uniform() - 1),
                 size * (2 * random.uniform() - 1)};
  };
  std::vector<arma::mat44> truth;
  for (const double size : {0.0, 0.05, 0.2, 0.5, 1.0, 5.0, 2.0, 0.1, 3.0, 5.0, 0.3, 1.0}) {
    const Point turn = draw(size);
    truth.emplace_back(pose(turn, draw(size)) * pose({6, -3, 4}, {2, -4, 3}));
  }
  write_epi_run(bold, truth);
  const RunFit found = fit();

  const arma::mat44 from_first = arma::inv(found.volume_from_reference[0]) * truth[0];
  for (std::size_t volume = 1; volume < truth.size(); ++volume) {
    EXPECT_LT(
        mean_error_mm(by(found.volume_from_reference[volume] * from_first), by(truth[volume])), 0.1)
        << volume;
  }
  EXPECT_LT(error_mm(found, 0, truth[0]), 0.5);
  EXPECT_TRUE(found.boundary_based);
  EXPECT_EQ(found.unsteady_volumes, 0);
  const RunFit threaded = fit({.threads = 3});
  EXPECT_TRUE(arma::approx_equal(threaded.motion, found.motion, "absdiff", 0));
  EXPECT_TRUE(threaded.reference_in_template.values == found.reference_in_template.values);
}

TEST_F(FitRun, StatesMotionInMillimetersAndRightHandedRadians) {
  write_epi_run(bold, {pose({}, {1, -2, 0.5}), pose({0, 0, 2}), pose({}), pose({})});
  const RunFit found = fit();
  const arma::mat motion = found.motion.each_row() - found.motion.row(3);
  EXPECT_LT(arma::abs(motion.row(0) - arma::rowvec{1, -2, 0.5, 0, 0, 0}).max(), 0.05);
  EXPECT_NEAR(motion(1, 5), 0.0349, 0.001);
  EXPECT_NEAR(found.confounds.column("rot_z_derivative1")[2], -0.0349, 0.001);
}

TEST_F(FitRun, ActivityMovesNothingAndReachesTheTemplateWhereItHappened) {
  const auto is_active = [](const Point& at) {
    return std::hypot(at[0] - 40, at[1] - 10, at[2] - 25) < 20;
  };
  const arma::mat44 scan_from_head = pose({5, 0, 8}, {3, 0, -2});
  write_epi_run(bold, std::vector(8, scan_from_head), [&](std::size_t volume, const Point& at) {
    return volume == 0 ? 1.3 : (volume % 2 == 1 && is_active(at) ? 1.05 : 1);
  });
  const RunFit found = fit();
  EXPECT_LT(found.confounds.column("rmsd").tail(7).max(), 0.05);
  EXPECT_EQ(found.unsteady_volumes, 1);
  EXPECT_EQ(found.confounds.column("non_steady_state_outlier00")[0], 1);

  std::vector<std::vector<float>> frames;
  preprocess::frames_in_template(found, preprocess::Extent::brain, 2)
      .stream([&](const std::byte* frame) {
        const auto* values = reinterpret_cast<const float*>(frame);
        frames.emplace_back(values, values + template_grid.voxels());
      });
  ASSERT_EQ(frames.size(), 8);
  const auto change_near = [&](double x) {
    double on = 0, off = 0;
    for (std::size_t voxel = 0; voxel < template_grid.voxels(); ++voxel) {
      const Point at = template_grid.position(voxel);
      if (std::hypot(at[0] - x, at[1] - 10, at[2] - 25) > 14) continue;
      on += frames[7][voxel];
      off += frames[6][voxel];
    }
    return on / off;
  };
  EXPECT_NEAR(change_near(40), 1.05, 0.004);
  EXPECT_NEAR(change_near(-40), 1, 0.004);

  const RunFit shorter = fit({.drop_volumes = 2, .threads = 1});
  EXPECT_EQ(shorter.motion.n_rows, 6);
  EXPECT_EQ(shorter.unsteady_volumes, 0);
}

TEST_F(FitRun, TakesEachTissuesSignalFromThatTissue) {
  // Volume 1 is brighter in white matter, and volume 2 in CSF.
  write_epi_run(bold, std::vector(4, pose({})), [](std::size_t volume, const Point& at) {
    const HeadTissues head = head_at(at, 3.5);
    return 1 + 0.05 * (volume == 1 ? head.white : (volume == 2 ? head.csf : 0));
  });
  const RunFit found = fit();
  const arma::vec white = found.confounds.column("white_matter");
  const arma::vec csf = found.confounds.column("csf");
  EXPECT_NEAR(white[1] / white[0], 1.05, 0.005);
  EXPECT_NEAR(white[2] / white[0], 1, 0.005);
  EXPECT_NEAR(csf[1] / csf[0], 1, 0.005);
  EXPECT_NEAR(csf[2] / csf[0], 1.05, 0.005);
}

TEST_F(FitRun, PlacesATiltedSlabWhoseHeaderIsFarOff) {
  const arma::mat44 truth = pose({25, 5, -10}, {60, -70, 40});
  write_epi_run(bold, std::vector(3, truth), {},
                box_grid({54, 62, 16}, {3.4, 3.4, 3.6}, {60, -88, 65}));
  const RunFit found = fit();
  EXPECT_LT(error_mm(found, 0, truth), 0.5);
  EXPECT_LT(found.scores.coverage, 0.7);
  EXPECT_EQ(found.brain[imaging::VoxelFinder(template_grid)({0, -15, -30})], 0);
}

TEST_F(FitRun, AnSbrefPlacesAFaintRunButVouchesForNoOtherHead) {
  const arma::mat44 truth = pose({4, 0, -3}, {2, 1, 0});
  write_epi_run(bold, std::vector(3, truth), [](std::size_t, const Point& at) {
    const HeadTissues head = head_at(at, 3.5);
    return 0.1 + 0.9 * (1000 * head.brain() + 200 * head.scalp) / std::max(1e-9, head.epi());
  });
  write_epi_run(folder / "sbref.nii", {pose({1, 1, 0}, {0, -1, 1}) * truth});
  const preprocess::RunOptions with_sbref = {.threads = 1, .sbref = folder / "sbref.nii"};
  const RunFit found = fit(with_sbref);
  EXPECT_TRUE(found.used_sbref);
  EXPECT_LT(error_mm(found, 0, truth), 0.5);
  EXPECT_GT(found.scores.coregistration, fit({.accept_fit = true}).scores.coregistration + 0.05);
  write_epi_run(bold, std::vector(3, truth), {}, epi_grid, true);
  EXPECT_REFUSED(fit(with_sbref), "the registration to the T1 failed");
}

TEST_F(FitRun, RefusesARunWhoseHeaderSwapsLeftAndRight) {
  write_epi_run(bold, std::vector(3, arma::mat44(arma::diagmat(arma::vec4{-1, 1, 1, 1}))));
  EXPECT_REFUSED(fit({.accept_fit = true}), "its mirror image fits better");
}

TEST_F(FitRun, RefusesAnotherPersonsRunAndABrokenVolume) {
  write_epi_run(bold, std::vector(3, pose({})), {}, epi_grid, true);
  EXPECT_REFUSED(fit(), "the registration to the T1 failed");
  write_epi_run(bold, std::vector(6, pose({})),
                [](std::size_t volume, const Point&) { return volume == 4 ? 0 : 1; });
  EXPECT_REFUSED(fit(), "motion correction failed: volume 5");
  EXPECT_REFUSED(fit({.drop_volumes = 5}), "are no time series");
}

}  // namespace
}  // namespace numerus::test
