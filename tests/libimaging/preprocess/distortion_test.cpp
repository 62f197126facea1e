#include <gmock/gmock.h>

#include <fmt/format.h>

#include "libimaging/preprocess/head.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus::test {
namespace {

using Files = std::vector<std::filesystem::path>;
using testing::Contains;
using testing::HasSubstr;

/// The mean over the brain of how far a field's shifts are from the true ones.
double field_error_mm(const preprocess::Distortion& found) {
  double sum = 0, count = 0;
  for (std::size_t voxel = 0; voxel < found.hz.values.size(); voxel += 5) {
    const Point at = found.hz.grid.position(voxel);
    if (head_at(at, 1).brain() < 0.5) continue;
    sum += std::abs(found.hz.values[voxel] - true_hz(at));
    ++count;
  }
  return sum / count * std::hypot(found.mm_per_hz[0], found.mm_per_hz[1], found.mm_per_hz[2]);
}

TEST(Unwarp, RecoversTheFieldAlongEveryAxisOfAnObliqueGridWithMotion) {
  ScratchFolder folder;
  for (const auto& [first, second] : {std::pair("i", "i-"), {"j-", "j"}, {"k", "k-"}}) {
    Grid grid = box_grid({56, 56, 56}, {-3.8, 3.8, 3.8}, {0, 0, 0});
    grid.world_from_voxel = pose({70, 15, -25}, {0, -15, 12}) * grid.world_from_voxel;
    // Along the phase axis, a shift of the head could not be told from a constant field.
    const arma::vec across = grid.world_from_voxel.col((first[0] - 'i' + 1) % 3) / 4;
    const Files scans = {
        write_distorted(folder / "a.nii", first, grid),
        write_distorted(folder / "b.nii", second, grid,
                        pose({0.5, -0.7, 0.4}, {across[0], across[1], across[2]}))};
    const preprocess::UnwarpedScans found = preprocess::unwarp(scans, 1);
    EXPECT_LT(field_error_mm(found.distortion), 0.3) << first;
    EXPECT_GT(found.correlation_after, 0.97) << first;
    EXPECT_LT(found.correlation_before, 0.9) << first;
    EXPECT_TRUE(preprocess::unwarp(scans, 3).distortion.hz.values == found.distortion.hz.values);
  }
}

TEST(Unwarp, RefusesScansThatAreNotOppositeOrDoNotSay) {
  ScratchFolder folder;
  const Files scans = {write_distorted(folder / "a.nii", "j"),
                       write_distorted(folder / "b.nii", "i-")};
  EXPECT_REFUSED(preprocess::unwarp(scans), "no other scan has the opposite phase encoding");
  folder.write("b.json", R"({"PhaseEncodingDirection": "j-"})");
  EXPECT_REFUSED(preprocess::unwarp(scans), "TotalReadoutTime");
  folder.write("b.json", R"({"PhaseEncodingDirection": "j-", "TotalReadoutTime": 40})");
  EXPECT_REFUSED(preprocess::unwarp(scans), "must be in seconds");
}

class FieldMaps : public testing::Test {
 protected:
  preprocess::RunFit fit(const Files& field_map) const {
    return preprocess::fit_run(bold, anatomy, template_grid,
                               {.threads = 1, .field_map = field_map});
  }

  /// An image on a grid of its own, of a head that has moved since the run.
  std::filesystem::path map_image(const std::string& suffix,
                                  const std::function<double(const Point&)>& value,
                                  const std::string& sidecar = "{}") {
    folder.write("map_" + suffix + ".json", sidecar);
    return saved(folder / ("map_" + suffix + ".nii"),
                 render(box_grid({50, 58, 44}, {3.8, 3.8, 3.8}, {0, -15, 10}),
                        [&, in_head = undoing(pose({2, 0, -2}, {1, 3, 0}))](const Point& at) {
                          return value(in_head(at));
                        }));
  }
  /// As a scanner stores it: in whole numbers, and as noise in the air.
  std::filesystem::path phase(const std::string& suffix, double seconds, double offset,
                              const std::string& sidecar) {
    RandomStream random(1, suffix);
    return map_image(
        suffix,
        [&](const Point& at) {
          const double turns = head_at(at, 3).brain() > 0.1 ? true_hz(at) * seconds + offset * at[0]
                                                            : random.uniform();
          return std::round(8191 * std::remainder(turns, 1));
        },
        sidecar);
  }

  ScratchFolder folder;
  std::filesystem::path bold = write_distorted(folder / "bold.nii", "j-", epi_grid, pose({}), 3);
  std::filesystem::path magnitude =
      map_image("magnitude1", [](const Point& at) { return head_at(at, 3.8).epi(); });
  preprocess::Anatomy anatomy = head_anatomy();
};

TEST_F(FieldMaps, EachKindGivesTheTrueFieldAndPutsTheRunInItsPlace) {
  const std::vector<Files> kinds = {
      {phase("phasediff", 0.012, 0, R"({"EchoTime1": 0.005, "EchoTime2": 0.017})"), magnitude},
      {phase("phase1", 0.005, 0.01, R"({"EchoTime": 0.005})"),
       phase("phase2", 0.017, 0.01, R"({"EchoTime": 0.017})"), magnitude},
      {map_image(
           "fieldmap", [](const Point& at) { return 2 * arma::datum::pi * true_hz(at); },
           R"({"Units": "rad/s"})"),
       magnitude},
      {write_distorted(folder / "AP.nii", "i"), write_distorted(folder / "PA.nii", "i-")},
      {write_distorted(folder / "sub-1_task-a_dir-PA_bold.nii", "j", epi_grid, pose({}), 3)}};
  for (const Files& kind : kinds) {
    const preprocess::RunFit found = fit(kind);
    ASSERT_FALSE(found.distortion.empty()) << kind[0];
    EXPECT_LT(field_error_mm(found.distortion), 0.3) << kind[0];
    EXPECT_LT(mean_error_mm(by(found.reference_from_t1), by(pose({}))), 0.5) << kind[0];
  }
}

TEST_F(FieldMaps, TheFramesAreUndistortedInPlaceAndBrightness) {
  const auto error_at_front = [&](const Files& field_map) {
    double squares = 0, count = 0;
    preprocess::frames_in_template(fit(field_map), preprocess::Extent::field_of_view, 1)
        .stream([&](const std::byte* frame) {
          for (std::size_t voxel = 0; voxel < template_grid.voxels(); ++voxel) {
            const Point at = template_grid.position(voxel);
            if (std::hypot(at[0], at[1] - 35, at[2] + 5) > 25) continue;
            squares += std::pow(
                reinterpret_cast<const float*>(frame)[voxel] - 15 - head_at(at, 3.5).epi(), 2);
            ++count;
          }
        });
    return std::sqrt(squares / count);
  };
  EXPECT_GT(error_at_front({}), 150);
  EXPECT_LT(error_at_front({map_image("fieldmap", true_hz, R"({"Units": "Hz"})"), magnitude}), 50);
}

TEST_F(FieldMaps, AFieldThatMakesTheFitWorseIsNotApplied) {
  const Files map = {map_image("fieldmap", true_hz, R"({"Units": "Hz"})"), magnitude};
  write_distorted(bold, "j-", epi_grid, pose({}), 3, "j");
  const preprocess::RunFit wrong_sign = fit(map);
  EXPECT_TRUE(wrong_sign.distortion.empty());
  EXPECT_THAT(wrong_sign.notes, Contains(HasSubstr("With the opposite sign")));
  EXPECT_TRUE(wrong_sign.reference_in_template.values == fit({}).reference_in_template.values);

  EXPECT_THAT(fit({write_distorted(folder / "same.nii", "j-")}).notes,
              Contains(HasSubstr("the field map shows none")));

  write_epi_run(bold, std::vector(3, pose({})));
  const preprocess::RunFit corrected_already = fit(map);
  EXPECT_TRUE(corrected_already.distortion.empty());
  EXPECT_THAT(corrected_already.notes, Contains(HasSubstr("corrected the run already")));
}

TEST_F(FieldMaps, PartsThatMakeNoMapAreRefused) {
  EXPECT_REFUSED(fit({magnitude}), "not those of one kind");
  EXPECT_REFUSED(fit({map_image("fieldmap", true_hz)}), "must be Hz, rad/s or T");
  EXPECT_REFUSED(fit({phase("phasediff", 0.002, 0, R"({"EchoTime1": 0.005})")}), "EchoTime2");
}

TEST(Echoes, AreWeightedByT2StarInAnyOrder) {
  ScratchFolder folder;
  const auto t2star = [](const Point& at) { return at[0] > 0 ? 0.05 : 0.03; };
  const std::array times = {0.038, 0.014, 0.062};
  Files files;
  for (const double time : times) {
    files.push_back(folder / fmt::format("echo{}.nii", files.size()));
    write_epi_run(files.back(), {pose({}), pose({}), pose({0, 0, 2}, {1, 0, 0}), pose({})},
                  [&](std::size_t, const Point& at) { return 10 * std::exp(-time / t2star(at)); });
    folder.write(std::filesystem::path(files.back()).replace_extension(".json"),
                 fmt::format(R"({{"EchoTime": {}}})", time));
  }
  const auto fit = [&](const Files& others) {
    return preprocess::fit_run(files[0], head_anatomy(), template_grid,
                               {.threads = 1, .other_echoes = others});
  };
  const preprocess::RunFit found = fit({files[1], files[2]});
  for (const double x : {-30, 30}) {
    const std::size_t voxel = imaging::VoxelFinder(epi_grid)({x, -15, 20});
    const Point at = epi_grid.position(voxel);
    double signal = 0, weights = 0;
    for (const double time : times) {
      const double decay = std::exp(-time / t2star(at));
      signal += time * decay * (10 * decay * head_at(at, 3.5).epi() * coil_gain(at, -0.7) + 15);
      weights += time * decay;
    }
    EXPECT_NEAR(found.t2star.values[voxel], t2star(at), 0.001);
    EXPECT_NEAR(found.reference.values[voxel] * weights / signal, 1, 0.02);
  }
  const arma::vec global = found.confounds.column("global_signal");
  EXPECT_NEAR(global[2] / global[0], 1, 0.01);
  EXPECT_REFUSED(fit({files[0]}), "the same EchoTime");
}

}  // namespace
}  // namespace numerus::test
