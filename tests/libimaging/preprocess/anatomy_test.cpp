#include <gmock/gmock.h>

#include "libimaging/preprocess/head.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus::test {
namespace {

using preprocess::AnatomyFit;

class FitAnatomy : public testing::Test {
 protected:
  AnatomyFit fit(const Volume& t1, unsigned threads = 1) {
    return preprocess::fit_anatomy(saved(folder / "t1.nii", t1), target, {.threads = threads});
  }
  static double error_mm(const AnatomyFit& found, const PointMap& template_from_scan) {
    return mean_error_mm(
        [&](const Point& at) { return template_from_scan(found.anatomy.t1_from_template(at)); },
        by(pose({})));
  }

  ScratchFolder folder;
  preprocess::Template target = head_template();
};

TEST_F(FitAnatomy, RecoversASmoothWarpWithItsBrainAndTissues) {
  const PointMap truth = [turn = by(pose({8, -4, 5}, {3, 5, -6}))](const Point& place) {
    const auto [x, y, z] = turn(place);
    return Point{1.08 * x + 4.5 * std::sin(y / 25) * std::cos(z / 35),
                 1.03 * y + 4.5 * std::sin(z / 22 + 1),
                 1.1 * z + 4.5 * std::sin(x / 24) * std::cos(y / 40)};
  };
  const AnatomyFit found = fit(t1_scan(truth));

  EXPECT_LT(error_mm(found, truth), 1);
  EXPECT_GT(
      mean_error_mm([&](const Point& at) { return truth(by(found.t1_from_template_affine)(at)); },
                    by(pose({}))),
      2.5)
      << "the affine alone must not suffice";
  EXPECT_LT(mean_error_mm(
                [&](const Point& at) {
                  return found.template_from_t1(found.anatomy.t1_from_template(at));
                },
                by(pose({}))),
            0.1);
  EXPECT_GT(std::ranges::min(found.jacobian.values), 0);
  EXPECT_GT(found.scores.warp, 0.9);

  const auto overlap = [&](const Volume& mask,
                           const std::function<double(const HeadTissues&)>& share) {
    const Volume shares =
        render(mask.grid, [&](const Point& at) { return share(head_at(truth(at), 2)); });
    return dice(preprocess::above(mask, 0.5F), preprocess::above(shares, 0.5F));
  };
  EXPECT_GT(overlap(found.anatomy.brain_mask(), &HeadTissues::under_surface), 0.93);
  EXPECT_GT(overlap(found.anatomy.mask_of(preprocess::TissueLabel::white), &HeadTissues::white),
            0.85);
  EXPECT_GT(overlap(found.anatomy.mask_of(preprocess::TissueLabel::gray), &HeadTissues::gray),
            0.85);
}

TEST_F(FitAnatomy, FindsATiltedHeadFarFromTheOrigin) {
  const PointMap truth = undoing(pose({-30, 12, 20}, {100, -80, 60}));
  const AnatomyFit found = fit(t1_scan(truth, {100, -85, 45}));
  EXPECT_LT(error_mm(found, truth), 1);
  EXPECT_THAT(found.notes, testing::IsEmpty());
}

TEST_F(FitAnatomy, FindsAHeadOfAChildsSize) {
  const PointMap truth = by(pose({10, 0, 0}) * arma::diagmat(arma::vec4{1.35, 1.35, 1.35, 1}));
  EXPECT_LT(error_mm(fit(t1_scan(truth)), truth), 1);
}

TEST_F(FitAnatomy, FindsAHeadThatItsHeaderLaysOnItsSideAndSaysSo) {
  Volume t1 = t1_scan(by(pose({})));
  t1.grid.world_from_voxel = pose({0, 90, 0}) * t1.grid.world_from_voxel;
  const AnatomyFit found = fit(t1);
  EXPECT_LT(error_mm(found, undoing(pose({0, 90, 0}))), 1);
  EXPECT_THAT(found.notes, testing::ElementsAre(testing::HasSubstr("check left and right")));
}

TEST_F(FitAnatomy, TakesABrainWithoutItsSkullAndAnyThreadCount) {
  const PointMap truth = by(pose({10, 0, -5}, {0, 8, 4}));
  const Volume t1 = t1_scan(truth, {0, -15, 0}, false);
  const AnatomyFit found = fit(t1);
  EXPECT_LT(error_mm(found, truth), 1);
  EXPECT_THAT(found.notes, testing::ElementsAre(testing::HasSubstr("no skull")));
  const AnatomyFit threaded = fit(t1, 3);
  EXPECT_TRUE(threaded.t1_in_template.values == found.t1_in_template.values);
  EXPECT_TRUE(threaded.anatomy.tissues.values == found.anatomy.tissues.values);
}

TEST_F(FitAnatomy, RefusesWhatIsNoWholeT1WeightedHead) {
  const Grid grid = box_grid({64, 76, 64}, {3, 3, 3}, {0, -15, 5});
  const auto t1 = [](const Point& at) { return head_at(at, 3).t1(); };
  RandomStream random(1, "static");
  EXPECT_REFUSED(fit(render(grid, [](const Point&) { return 0; })), "shows no head");
  EXPECT_REFUSED(fit(render(grid, [&](const Point&) { return random.uniform(); })),
                 "registration to the template failed");
  EXPECT_REFUSED(fit(render(grid, [](const Point& at) { return head_at(at, 3).epi(); })),
                 "registration to the template failed");
  EXPECT_REFUSED(fit(render(box_grid({64, 76, 28}, {3, 3, 3}, {0, -15, 45}), t1)),
                 "registration to the template failed");
  EXPECT_REFUSED(fit(render(box_grid({64, 76, 64}, {0.003, 0.003, 0.003}, {}), t1)),
                 "Check the units");
}

}  // namespace
}  // namespace numerus::test
