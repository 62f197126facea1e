#include <gmock/gmock.h>

#include "libimaging/preprocess/head.hpp"
#include "numerus/tables/array.hpp"
#include "numerus/tables/table.hpp"
#include "preprocess/masks.hpp"
#include "support/errors.hpp"
#include "support/program.hpp"

namespace numerus::test {
namespace {

std::filesystem::path mni_file(const std::string& ending) {
  return real_data() / ("mni152/MNI152_T1_2mm" + ending + ".nii.gz");
}

// The correlations to beat are those of tests/benchmarks/ants_chain.sh with ANTs 2.6.
TEST(RealHeads, FitAsWellAsWithAntsAndRefuseAStrangersRun) {
  SKIP_WITHOUT_REAL_DATA();
  const auto target = preprocess::load_template(mni_file(""), mni_file("_brain_mask"));
  const auto correlation = [&](const preprocess::AnatomyFit& fit) {
    return preprocess::correlation_within(fit.t1_in_template.values, target.image.values,
                                          target.brain);
  };
  EXPECT_GT(correlation(preprocess::fit_anatomy(real_data() / "heads/chris_t1.nii.gz", target)),
            0.809);

  const auto colin = preprocess::fit_anatomy(real_data() / "heads/ch2.nii.gz", target);
  EXPECT_GT(correlation(colin), 0.889);
  EXPECT_GT(std::ranges::min(colin.jacobian.values), 0);
  const Volume brain = preprocess::read_volume(real_data() / "heads/ch2bet.nii.gz");
  EXPECT_GT(
      dice(preprocess::above(preprocess::resample(colin.anatomy.brain_mask(), brain.grid), 0.5F),
           preprocess::above(brain, 0)),
      0.93);
  EXPECT_REFUSED(preprocess::fit_run(
                     real_data() / "studyforrest/sub-02/func/sub-02_task-oneback_run-1_bold.nii.gz",
                     colin.anatomy, target.image.grid),
                 "the registration to the T1 failed");
}

TEST(RealHeads, FitAlikeInOtherProportions) {
  SKIP_WITHOUT_REAL_DATA();
  const ScratchFolder folder;
  const auto target = preprocess::load_template(mni_file(""), mni_file("_brain_mask"));
  const Volume head = preprocess::resample(
      preprocess::read_volume(real_data() / "studyforrest/sub-02/anat/sub-02_T1w.nii.gz"),
      box_grid({96, 128, 120}, {2, 2, 2}, {0, 15, -25}));
  const auto fit = [&](const arma::vec4& sides) -> PointMap {
    const arma::mat44 shape = arma::diagmat(sides);
    Volume shaped = head;
    shaped.grid.world_from_voxel = shape * head.grid.world_from_voxel;
    const auto found = preprocess::fit_anatomy(saved(folder / "t1.nii", shaped), target);
    return [to_t1 = found.anatomy.t1_from_template, back = undoing(shape)](const Point& at) {
      return back(to_t1(at));
    };
  };
  const PointMap plain = fit({1, 1, 1, 1});
  EXPECT_LT(mean_error_mm(fit({0.92, 1.12, 0.95, 1}), plain), 1) << "a long head";
  EXPECT_LT(mean_error_mm(fit({1.1, 0.88, 1.03, 1}), plain), 1) << "a round head";
}

TEST(RealHeads, ThickSlicesLetNoScalpIntoTheBrainAndAChildsCortexStaysInIt) {
  SKIP_WITHOUT_REAL_DATA();
  const ScratchFolder folder;
  const auto target = preprocess::load_template(mni_file(""), mni_file("_brain_mask"));
  const std::filesystem::path file = real_data() / "heads/chris_t1.nii.gz";
  const Volume thin = preprocess::read_volume(file);
  Volume thick = thin;
  thick.grid.shape[2] /= 5;
  thick.grid.world_from_voxel.col(3) += 2 * thin.grid.world_from_voxel.col(2);
  thick.grid.world_from_voxel.col(2) *= 5;
  thick.values.assign(thick.grid.voxels(), 0);
  const std::size_t area = thin.grid.shape[0] * thin.grid.shape[1];
  for (std::size_t i = 0; i < 5 * thick.values.size(); ++i)
    thick.values[i / area / 5 * area + i % area] += thin.values[i];
  EXPECT_NEAR(preprocess::fit_anatomy(saved(folder / "thick.nii", thick), target).scores.brain_ml /
                  preprocess::fit_anatomy(file, target).scores.brain_ml,
              1, 0.08);

  // Its scalp is brighter than any tissue, and lies right on the brain. So it must follow the
  // template's mask.
  const Volume child =
      preprocess::fit_anatomy(real_data() / "raw/child/sub-01/anat/sub-01_T1w.nii.gz", target)
          .t1_in_template;
  const imaging::VoxelFinder finder(child.grid);
  for (const double x : {-30, 30}) {
    double z = 90;
    while (target.brain[finder({x, -10, z})] == 0) z -= 2;
    double brightest = 0;
    for (const double rise : {-4, -2, 0, 2, 4})
      brightest = std::max<double>(brightest, child.values[finder({x, -10, z + rise})]);
    EXPECT_GT(brightest, 1200) << x;
  }
}

TEST(RealHeads, RawBidsGivesAConnectomeWithStrongHomologousEdges) {
  SKIP_WITHOUT_REAL_DATA();
  const ScratchFolder out;
  const Outcome outcome = run_numerus(
      {"fmri", "run", real_data() / "studyforrest", out.path(), "participant", "--strategy",
       "neuromarker", "--atlas", real_data() / "atlases/shen_2mm_268_parcellation.nii.gz",
       "--template", mni_file(""), "--template-mask", mni_file("_brain_mask")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto column = [&](const char* file, const char* name) {
    const tables::Table table = tables::read_table(out / file);
    return table.numbers(table.column(name));
  };
  const auto target = preprocess::load_template(mni_file(""), mni_file("_brain_mask"));
  const Volume warped = preprocess::read_volume(
      out / "sub-02/anat/sub-02_space-MNI152NLin6Asym_desc-preproc_T1w.nii.gz");
  EXPECT_GT(preprocess::correlation_within(warped.values, target.image.values, target.brain), 0.81);

  const tables::Table sets = tables::read_table(out / "connectomes.tsv");
  const arma::mat z =
      tables::read_array(out / sets.text(0, sets.column("file"))).values.tail_rows(268);
  const arma::vec x = column("nodes.tsv", "x"), y = column("nodes.tsv", "y"),
                  height = column("nodes.tsv", "z");
  arma::vec homologous(268);
  for (arma::uword node = 0; node < 268; ++node) {
    const arma::vec from_mirror = arma::square(x + x[node]) + arma::square(y - y[node]) +
                                  arma::square(height - height[node]) +
                                  1e6 * (arma::sign(x * x[node]) + 1);
    homologous[node] = z(node, from_mirror.index_min());
  }
  const auto mean = [](const arma::mat& values) {
    return arma::mean(values(arma::find_finite(values)));
  };
  EXPECT_GT(mean(homologous), mean(z) + 0.3);
}

}  // namespace
}  // namespace numerus::test
