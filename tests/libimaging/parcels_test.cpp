#include "numerus/imaging/parcels.hpp"

#include <cmath>

#include <gmock/gmock.h>
#include <hwy/highway.h>

#include "libimaging/phantom.hpp"

namespace numerus::imaging {
namespace {

using test::largest_difference;
using test::Phantom;

/// A run in memory, with scattered nodes, a ragged mask, and voxels that never vary.
struct Scene {
  Grid grid = Phantom::grid;
  arma::mat voxels;  ///< Voxels x frames.
  PlacedAtlas atlas{.sizes = arma::vec(4)};
  ParcelOptions options;

  explicit Scene(unsigned seed, double fwhm_mm) : options{.fwhm_mm = fwhm_mm} {
    arma::arma_rng::set_seed(seed);
    voxels = 500 + arma::randn(grid.voxels(), 20);
    for (std::size_t voxel = 0; voxel < grid.voxels(); ++voxel) {
      const auto [i, j, k] = grid.indices(voxel);
      const bool labeled = k < 3 && arma::randu() < 0.8;
      atlas.node_at.push_back(labeled ? static_cast<std::int32_t>(i / 7 + j / 6 * 2) : no_node);
      if (labeled) ++atlas.sizes[atlas.node_at.back()];
      options.brain.push_back(arma::randu() < 0.9 ? 1 : 0);
      if (k > 5 || arma::randu() < 0.1) voxels.row(voxel).fill(300);
    }
  }

  [[nodiscard]] ParcelSignals extract() const {
    const auto stream = [&](const auto& visit) {
      for (arma::uword frame = 0; frame < voxels.n_cols; ++frame) {
        visit(reinterpret_cast<const std::byte*>(voxels.colptr(frame)));
      }
    };
    return extract_parcels({grid, {.type = DataType::float64}, voxels.n_cols, stream}, atlas,
                           options);
  }

  [[nodiscard]] double weight(std::size_t a, std::size_t b) const {
    if (options.fwhm_mm == 0) return a == b ? 1 : 0;
    double product = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double sigma = options.fwhm_mm / 2.354820045030949 / grid.world_from_voxel(axis, axis);
      const double steps =
          static_cast<double>(grid.indices(a)[axis]) - static_cast<double>(grid.indices(b)[axis]);
      if (std::abs(steps) > std::floor(4 * sigma + 0.5)) return 0;
      product *= std::exp(-steps * steps / (2 * sigma * sigma));
    }
    return product;
  }

  /// The definition: smooth each volume, then average each node.
  [[nodiscard]] arma::mat plain_series() const {
    std::vector<arma::uword> usable;
    for (std::size_t voxel = 0; voxel < grid.voxels(); ++voxel) {
      const arma::rowvec series = voxels.row(voxel);
      if (options.brain[voxel] != 0 && series.is_finite() && arma::range(series) > 0)
        usable.push_back(voxel);
    }
    const arma::mat values = voxels.rows(arma::uvec(usable));
    arma::mat sums(4, voxels.n_cols);
    arma::vec counts(4);
    for (const arma::uword voxel : usable) {
      const std::int32_t node = atlas.node_at[voxel];
      if (node == no_node) continue;
      arma::rowvec weights(usable.size());
      for (std::size_t i = 0; i < usable.size(); ++i) weights[i] = weight(voxel, usable[i]);
      sums.row(node) += weights * values / arma::accu(weights);
      ++counts[node];
    }
    return (sums.each_col() / counts).t() * 10000 / arma::mean(values.as_col());
  }

  /// A voxel of a node, within the mask.
  [[nodiscard]] std::size_t member() const {
    std::size_t voxel = 200;
    while (atlas.node_at[voxel] == no_node || options.brain[voxel] == 0) ++voxel;
    return voxel;
  }

  void expect_plain_result(unsigned passes) const {
    const ParcelSignals signals = extract();
    const arma::mat expected = plain_series();
    // Weights in single precision move the level of 10,000 a little, but not what varies about it.
    EXPECT_LT(largest_difference(signals.series, expected), 1e-3);
    EXPECT_LT(largest_difference(arma::diff(signals.series), arma::diff(expected)), 1e-6);
    EXPECT_EQ(signals.passes, passes);
  }
};

TEST(Parcels, FoldedSmoothingEqualsSmoothingEachVolume) {
  for (const double fwhm_mm : {0.0, 0.5, 6.0, 30.0}) {
    SCOPED_TRACE(fwhm_mm);
    Scene(1, fwhm_mm).expect_plain_result(1);
  }
}

TEST(Parcels, EveryInstructionSetAgrees) {
  const Scene scene(2, 6);
  const arma::mat expected = scene.plain_series();
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_LT(largest_difference(arma::diff(scene.extract().series), arma::diff(expected)), 1e-6)
        << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Parcels, AVoxelThatVariesOnlyLateIsReadAgainOnlyIfItMatters) {
  for (const double fwhm_mm : {0.0, 5.0}) {
    Scene scene(3, fwhm_mm);
    const std::size_t far = scene.grid.voxels() - 1;
    scene.options.brain[far] = 1;
    scene.voxels(far, 19) += 9;
    scene.expect_plain_result(1);
    scene.voxels.row(scene.member()).head(19).fill(0);
    scene.expect_plain_result(fwhm_mm > 0 ? 2 : 1);
  }
}

TEST(Parcels, AVoxelThatIsEverNotFiniteIsLeftOut) {
  for (const double fwhm_mm : {0.0, 5.0}) {
    for (const arma::uword frame : {0, 3, 19}) {
      Scene scene(4, fwhm_mm);
      scene.voxels(scene.member(), frame) = frame == 3 ? arma::datum::inf : arma::datum::nan;
      scene.expect_plain_result(frame == 0 ? 1 : 2);
    }
  }
}

TEST(Parcels, ANodeIsDefinedFromHalfItsVoxels) {
  Scene scene(5, 0);
  const double usable = std::round(scene.extract().coverage[1] * scene.atlas.sizes[1]);
  scene.atlas.sizes[1] = 2 * usable;
  EXPECT_TRUE(scene.extract().series.is_finite());
  ++scene.atlas.sizes[1];
  EXPECT_EQ(arma::find_nonfinite(scene.extract().series.row(0)).eval().at(0), 1);
}

TEST(Parcels, CenteredDataAreNotScaled) {
  Scene scene(6, 0);
  scene.voxels.each_col() -= arma::mean(scene.voxels, 1);
  EXPECT_FALSE(scene.extract().scaled);
  EXPECT_LT(arma::abs(scene.extract().series).max(), 1);
}

}  // namespace
}  // namespace numerus::imaging
