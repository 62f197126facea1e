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

TEST_F(FitAnatomy, AveragesRepeatsButNotAnotherPerson) {
  const auto noisy = [&](const std::string& name, const arma::mat44& at, double gain,
                         bool stranger) {
    RandomStream random(1, name);
    return saved(folder / name, render(box_grid({90, 110, 90}, {2, 2, 2}, {0, -15, 10}),
                                       [&, in_head = undoing(at)](const Point& place) {
                                         return gain * (head_at(in_head(place), 2, stranger).t1() +
                                                        200 * random.uniform());
                                       }));
  };
  const std::filesystem::path first = noisy("1.nii", pose({}), 1, false);
  const AnatomyFit found =
      preprocess::fit_anatomy(first, target,
                              {.repeats = {noisy("2.nii", pose({3, -2, 1}, {2, 3, -1}), 5, false),
                                           noisy("3.nii", pose({}), 1, true)}});
  EXPECT_EQ(found.scans_averaged, 2);
  EXPECT_THAT(found.notes, testing::Contains(testing::HasSubstr("3.nii was left out")));
  const auto noise_in_white = [](const Volume& t1) {
    arma::running_stat<double> values;
    for (std::size_t voxel = 0; voxel < t1.values.size(); voxel += 7) {
      if (head_at(t1.grid.position(voxel), 2).white == 1) values(t1.values[voxel]);
    }
    return values.stddev();
  };
  EXPECT_LT(noise_in_white(found.anatomy.t1),
            0.8 * noise_in_white(preprocess::fit_anatomy(first, target).anatomy.t1));
}

TEST_F(FitAnatomy, TakesAnMp2rageWithItsNoisyBackground) {
  const PointMap truth = by(pose({10, 0, -5}, {0, 8, 4}));
  RandomStream random(1, "air");
  const AnatomyFit found =
      fit(render(box_grid({130, 150, 130}, {1.5, 1.5, 1.5}, {0, -15, 0}), [&](const Point& place) {
        const HeadTissues head = head_at(truth(place), 2);
        return head.brain() + head.scalp > 0.3 ? head.t1() / 1100 - 0.5
                                               : std::sin(6.283 * random.uniform()) / 2;
      }));
  EXPECT_LT(error_mm(found, truth), 1);
  EXPECT_THAT(found.notes, testing::Contains(testing::HasSubstr("MP2RAGE")));
}

TEST_F(FitAnatomy, AMaskedLesionKeepsItsSizeAndIsNoWhiteMatterOrCsf) {
  Volume t1 = t1_scan(by(pose({})));
  const Volume lesion = render(t1.grid, [](const Point& at) {
    return std::hypot(at[0] - 45, at[1] + 15, at[2] - 20) < 22 ? 1 : 0;
  });
  for (std::size_t i = 0; i < t1.values.size(); ++i)
    t1.values[i] = lesion.values[i] > 0 ? 150 : t1.values[i];
  const auto fit_with = [&](const std::filesystem::path& mask) {
    return preprocess::fit_anatomy(saved(folder / "t1.nii", t1), target,
                                   {.lesion_mask = mask, .accept_fit = true});
  };
  const auto kept_share = [&](const AnatomyFit& found) {
    const auto size = [&](const imaging::Transform& to_t1) {
      return arma::accu(arma::fvec(preprocess::resample(lesion, template_grid, to_t1).values));
    };
    return size(found.anatomy.t1_from_template) / size({});
  };
  EXPECT_LT(kept_share(fit_with("")), 0.9);
  const AnatomyFit found = fit_with(saved(folder / "lesion.nii", lesion));
  EXPECT_NEAR(kept_share(found), 1, 0.06);
  EXPECT_EQ(found.accepted_fault, "");
  const Volume& tissues = found.anatomy.tissues;
  EXPECT_EQ(tissues.values[imaging::VoxelFinder(tissues.grid)({40, -15, 20})], 1);
  EXPECT_REFUSED(fit_with(saved(folder / "lesion.nii", t1)), "It must be 1 in the lesion");
}

TEST_F(FitAnatomy, RefusesABrainThatLacksAPartUntilThatIsAccepted) {
  Volume t1 = t1_scan(by(pose({})), {0, -15, 0}, false);
  for (std::size_t i = 0; i < t1.values.size(); ++i) {
    const Point at = t1.grid.position(i);
    if (at[1] < -30 && at[2] < 10) t1.values[i] = 0;
  }
  EXPECT_REFUSED(fit(t1), "registration to the template failed");
  EXPECT_THAT(preprocess::fit_anatomy(folder / "t1.nii", target, {.accept_fit = true}).notes,
              testing::Contains(testing::HasSubstr("accepted by eye")));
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
