// The single steps, each against its definition.

#include <numbers>

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "libimaging/preprocess/head.hpp"
#include "preprocess/anatomy_steps.hpp"
#include "preprocess/masks.hpp"
#include "preprocess/sampling.hpp"
#include "preprocess/series.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus::test {
namespace {

using preprocess::identity;

/// Odd sizes leave a tail after the last whole vector.
Volume noise_volume(std::uint64_t index) {
  RandomStream random(1, "noise", index);
  return render(box_grid({23, 9, 11}, {1, 1, 1}, {11, 4, 5}),
                [&](const Point&) { return random.normal(); });
}

/// The sum over all voxels, and their repeats beyond the faces, of value times `weight` on each
/// axis.
double plain_filter(const Volume& volume, const Point& at,
                    const std::function<double(std::size_t axis, double offset)>& weight) {
  const auto [width, depth, height] = volume.grid.shape;
  const auto held = [](long index, std::size_t size) {
    return std::clamp<long>(index, 0, size - 1);
  };
  const auto first = [&](std::size_t axis) { return std::lround(at[axis]) - 4; };
  double sum = 0;
  for (long k = first(2); k <= first(2) + 8; ++k) {
    for (long j = first(1); j <= first(1) + 8; ++j) {
      for (long i = first(0); i <= first(0) + 8; ++i) {
        sum += volume.values[held(i, width) + width * (held(j, depth) + depth * held(k, height))] *
               weight(0, i - at[0]) * weight(1, j - at[1]) * weight(2, k - at[2]);
      }
    }
  }
  return sum;
}

void on_every_vector_target(const std::function<void()>& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    // The portable target stands in for those that the kernels leave out.
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target | HWY_EMU128);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(PreprocessKernels, SamplesMatchTheirDefinitions) {
  const Volume volume = noise_volume(0);
  RandomStream random(1, "places");
  preprocess::Points points;
  for (int i = 0; i < 101; ++i)
    points.add({22 * random.uniform(), 8 * random.uniform(), 10 * random.uniform()});
  const auto tent = [](std::size_t, double x) { return std::max(0.0, 1 - std::abs(x)); };
  const auto bell = [](std::size_t, double x) {
    const auto cube = [](double value) { return std::pow(std::max(0.0, value), 3); };
    return (cube(2 - std::abs(x)) - 4 * cube(1 - std::abs(x))) / 6;
  };
  on_every_vector_target([&] {
    preprocess::Spline spline(volume.grid, 0);
    spline.fit(volume.values);
    const std::vector<float> linear = preprocess::sample(volume, identity, points);
    const std::vector<float> cubic = spline.sample(identity, points, {});
    for (std::size_t i = 0; i < points.size(); ++i) {
      EXPECT_NEAR(linear[i], plain_filter(volume, points[i], tent), 1e-5);
      EXPECT_NEAR(cubic[i], plain_filter(volume, points[i], bell), 1e-5);
    }
  });
}

TEST(PreprocessKernels, TheSplinePassesThroughTheVoxelsAndEndsHalfAVoxelOut) {
  const Volume volume = noise_volume(1);
  preprocess::Spline spline(volume.grid);
  spline.fit(volume.values);
  const auto centers =
      preprocess::voxel_centers(volume.grid, imaging::Mask(volume.values.size(), 1));
  // The prefilter is cut off at a 30,000th.
  EXPECT_THAT(spline.sample(identity, centers, {}),
              testing::Pointwise(testing::FloatNear(2e-3F), volume.values));
  EXPECT_NEAR(spline.sample(pose({}, {-0.4, 0, 0}), centers, {.value = 99})[0], volume.values[0],
              2e-3);
  EXPECT_EQ(spline.sample(pose({}, {-0.6, 0, 0}), centers, {.value = 99})[0], 99);
}

TEST(PreprocessKernels, ConvolutionMatchesItsDefinition) {
  const Volume volume = noise_volume(2);
  const preprocess::Kernels kernels = {{{1, 2, 3, 4, 5}, {-1, 0.5F, 2}, {1, 0, 0, 2, 0, 1, 3}}};
  const auto weight = [&](std::size_t axis, double offset) {
    const long tap = std::lround(offset) + static_cast<long>(kernels[axis].size() / 2);
    return tap >= 0 && tap < std::ssize(kernels[axis]) ? kernels[axis][tap] : 0.0;
  };
  on_every_vector_target([&] {
    std::vector<float> out(volume.values.size());
    for (std::size_t slice = 0; slice < 11; ++slice) {
      preprocess::convolve_slice(volume.grid.shape, kernels, volume.values.data(), out.data(),
                                 slice);
    }
    for (std::size_t voxel = 0; voxel < out.size(); voxel += 7) {
      EXPECT_NEAR(out[voxel], plain_filter(volume, volume.grid.position(voxel), weight), 1e-4);
    }
  });
}

TEST(PreprocessKernels, TheForceIsTheSlopeOfTheCorrelation) {
  // Every voxel of a row has the whole row as its window.
  RandomStream random(1, "windows");
  arma::vec f(39), m(39);
  for (arma::uword i = 0; i < f.n_elem; ++i)
    m[i] = (f[i] = 3 * random.normal()) + 2 * random.normal();
  const auto floats = [](const arma::vec& values) {
    return arma::conv_to<std::vector<float>>::from(values);
  };
  const auto all = [](double value) { return std::vector(39, static_cast<float>(value)); };
  const std::array in = {
      floats(f),          all(arma::mean(f)),        all(arma::var(f, 1)),      floats(m),
      all(arma::mean(m)), all(arma::dot(m, m) / 39), all(arma::dot(f, m) / 39), all(1)};
  const auto r = [&](arma::uword i, double change) {
    arma::vec changed = m;
    changed[i] += change;
    return arma::as_scalar(arma::cor(f, changed));
  };
  on_every_vector_target([&] {
    std::array force = {all(0), all(0), all(0)};
    preprocess::correlation_force(
        {in[0].data(), in[1].data(), in[2].data(), in[3].data(), in[4].data(), in[5].data(),
         in[6].data(), in[7].data(), in[7].data()},
        {1, 2, 3}, {force[0].data(), force[1].data(), force[2].data()}, 3, 33);
    for (arma::uword i = 3; i < 36; ++i) {
      const double slope = 39 * (r(i, 1e-5) - r(i, -1e-5)) / 2e-5;
      EXPECT_NEAR(force[1][i], slope * (m[i + 2] - m[i - 2]) / 2, 1e-3);
    }
  });
}

TEST(PreprocessKernels, AComposedStepIsExactForAnAffineField) {
  const Grid grid = noise_volume(0).grid;
  const arma::mat slopes = {{0.1, -0.2, 0.05}, {0.3, -0.1, 0}, {0.02, 0.15, 0.2}};
  const arma::vec force = {0.2, -0.1, 0.3};
  const auto field_at = [&](const Point& at) -> arma::vec {
    return slopes * arma::vec(at.data(), 3);
  };
  std::array<std::vector<float>, 3> u, pushes, next;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    next[axis] = u[axis] = render(grid, [&](const Point& at) { return field_at(at)[axis]; }).values;
    pushes[axis].assign(grid.voxels(), static_cast<float>(force[axis]));
  }
  const std::size_t first = 1 + 23 * (4 + 9 * 5);
  const arma::vec v = 2 * force / std::sqrt(1 + 16 * arma::dot(force, force));
  on_every_vector_target([&] {
    std::vector<float> jacobian(grid.voxels());
    preprocess::compose_step({u[0].data(), u[1].data(), u[2].data()},
                             {pushes[0].data(), pushes[1].data(), pushes[2].data()}, 2,
                             {1, 23, 207}, {next[0].data(), next[1].data(), next[2].data()},
                             jacobian.data(), first, 21);
    for (std::size_t voxel = first; voxel < first + 21; ++voxel) {
      const arma::vec expected = v + field_at(grid.position(voxel)) + slopes * v;
      for (std::size_t axis = 0; axis < 3; ++axis)
        EXPECT_NEAR(next[axis][voxel], expected[axis], 1e-5);
      EXPECT_NEAR(jacobian[voxel], arma::det(arma::mat(slopes + arma::eye(3, 3))), 1e-5);
    }
  });
}

TEST(PreprocessSteps, RescalingKeepsARampInPlace) {
  const auto ramp = [](const Point& at) { return at[0] + 2 * at[1] - 3 * at[2]; };
  const Volume coarse =
      preprocess::rescaled(render(box_grid({41, 30, 9}, {-0.7, 1, 5}, {3, 4, 5}), ramp), 2);
  const std::size_t middle = 7 + 14 * (6 + 15 * 10);
  EXPECT_THAT(coarse.grid.shape, testing::ElementsAre(14, 15, 23));
  EXPECT_NEAR(coarse.values[middle], ramp(coarse.grid.position(middle)), 0.02);
}

TEST(PreprocessSteps, N4RecoversACurvedField) {
  const Grid grid = box_grid({45, 52, 42}, {4, 4, 4}, {0, -15, 12});
  const Volume truth = render(grid, [](const Point& at) {
    return std::exp(0.2 * std::sin(at[0] / 45) * std::cos(at[1] / 60) + 4e-5 * at[2] * at[2]);
  });
  Volume image = render(grid, [](const Point& at) { return head_at(at, 2).t1(); });
  for (std::size_t i = 0; i < grid.voxels(); ++i) image.values[i] *= truth.values[i];
  const auto brain = preprocess::above(
      render(grid, [](const Point& at) { return head_at(at, 2).brain(); }), 0.99F);

  EXPECT_GT(preprocess::correlation_within(preprocess::estimate_bias(image, brain, 3).values,
                                           truth.values, brain),
            0.95);
}

TEST(PreprocessSteps, SliceTimingShiftsASinusoidToTheMiddleOfTheVolume) {
  ScratchFolder folder;
  const Grid grid = box_grid({6, 6, 6}, {1, 1, 1}, {2.5, 2.5, 2.5});
  const auto wave = [](double seconds) {
    return 100 + 10 * std::sin(2 * std::numbers::pi * 0.08 * seconds);
  };
  const std::array times = {0.0, 1.0, 0.3, 1.3, 0.6, 1.6};
  imaging::NiftiWriter writer(folder / "run.nii", grid, {.volumes = 20});
  for (int volume = 0; volume < 20; ++volume) {
    writer.write(render(grid, [&](const Point& at) {
                   return wave(2 * volume + times[5 - std::lround(at[1])]);
                 }).values);
  }
  writer.commit();
  const auto read = [&](const std::string& json) {
    folder.write("run.json", json);
    return preprocess::read_slice_times(imaging::Sidecar(folder / "run.nii"),
                                        imaging::read_header(folder / "run.nii"), 2);
  };
  preprocess::Series series(imaging::read_header(folder / "run.nii"), 1);
  series.align_slices(
      *read(R"({"SliceTiming": [0, 1, 0.3, 1.3, 0.6, 1.6], "SliceEncodingDirection": "j-"})"), 2,
      0);

  // Left alone, slices would be off by up to 4.
  for (std::size_t volume = 4; volume < 15; ++volume) {
    EXPECT_THAT(series.aligned(volume),
                testing::Each(testing::FloatNear(wave(2.0 * (volume + 1) + 0.8), 0.1F)));
  }
  EXPECT_FALSE(read("{}"));
  EXPECT_REFUSED(read(R"({"SliceTiming": [0, 1]})"), "2 values, but the scan has 6 slices");
  EXPECT_REFUSED(read(R"({"SliceTiming": [0, 1000, 300, 1300, 600, 1600]})"), "must be in seconds");
  EXPECT_REFUSED(read(R"({"SliceTiming": [0], "SliceEncodingDirection": "z"})"), "not i, j, k");

  // Without a direction in the sidecar, bits 4 and 5 of the header's byte 39 give the axis.
  const std::string undirected = R"({"SliceTiming": [0, 1, 0.3, 1.3, 0.6, 1.6]})";
  EXPECT_EQ(read(undirected)->axis, 2);
  std::string bytes = file_text(folder / "run.nii");
  bytes[39] = 2 << 4;
  folder.write("run.nii", bytes);
  EXPECT_EQ(read(undirected)->axis, 1);
}

}  // namespace
}  // namespace numerus::test
