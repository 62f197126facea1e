#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "imaging/refuse.hpp"
#include "numerus/imaging/atlas.hpp"

namespace numerus::imaging {
namespace {

/// Voxel indices from `low` to `high`, ends included.
struct Box {
  arma::vec3 low{arma::fill::value(arma::datum::inf)};
  arma::vec3 high{arma::fill::value(-arma::datum::inf)};

  void include(const Point& point) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], std::floor(point[axis]));
      high[axis] = std::max(high[axis], std::ceil(point[axis]));
    }
  }
};

/// The affine that is closest to the transform around the middle of the scan.
arma::mat44 linearized(const Transform& transform, const Grid& grid) {
  constexpr double step_mm = 30;
  const auto moved = [&](const arma::vec3& point) {
    const Point result = transform({point[0], point[1], point[2]});
    return arma::vec3(result.data());
  };
  const arma::vec3 middle =
      (arma::vec3(grid.position(0).data()) + arma::vec3(grid.position(grid.voxels() - 1).data())) /
      2;
  const arma::mat33 steps = step_mm * arma::eye(3, 3);
  arma::mat44 affine(arma::fill::eye);
  for (arma::uword axis = 0; axis < 3; ++axis) {
    affine.col(axis).head(3) =
        (moved(middle + steps.col(axis)) - moved(middle - steps.col(axis))) / (2 * step_mm);
  }
  affine.col(3).head(3) = moved(middle) - affine.submat(0, 0, 2, 2) * middle;
  return affine;
}

/// The part of the scan's grid, continued past its edges, that can hold a node.
Box extent_on_grid(const Atlas& atlas, const Grid& grid) {
  const Grid& own = atlas.header.grid;
  Box labeled;
  for (std::size_t voxel = 0; voxel < atlas.node_at.size(); ++voxel) {
    if (atlas.node_at[voxel] == no_node) continue;
    const auto [i, j, k] = own.indices(voxel);
    labeled.include({static_cast<double>(i), static_cast<double>(j), static_cast<double>(k)});
  }
  const bool is_warped = std::ranges::any_of(atlas.atlas_from_scan.steps, [](const auto& step) {
    return std::holds_alternative<DisplacementField>(step);
  });
  // A warp strays from its affine part by less than this.
  const double margin_mm = is_warped ? 20 : 0;
  const arma::vec3 margin = 1 + margin_mm / arma::vec3(own.voxel_size_mm().data());
  const std::array<arma::vec3, 2> ends = {labeled.low - margin, labeled.high + margin};

  arma::mat44 inverse;
  if (!arma::inv(inverse, linearized(atlas.atlas_from_scan, grid) * grid.world_from_voxel)) {
    refuse(atlas.header.file, "its transform folds the scan onto a plane");
  }
  const arma::mat44 scan_from_atlas = inverse * own.world_from_voxel;
  Box box;
  for (unsigned corner = 0; corner < 8; ++corner) {
    box.include(apply_affine(scan_from_atlas, {ends[corner & 1U][0], ends[(corner >> 1U) & 1U][1],
                                               ends[corner >> 2U][2]}));
  }
  if (is_warped) {
    // Whatever the warp does, every voxel of the scan itself is looked up.
    box.include({0, 0, 0});
    box.include({static_cast<double>(grid.shape[0]), static_cast<double>(grid.shape[1]),
                 static_cast<double>(grid.shape[2])});
  }
  // Each voxel of the box is looked up, and a scan that is a thousandth of it holds no two nodes.
  const double most = std::clamp(1000.0 * grid.voxels(), 1e6, 1e9);
  if (!(arma::prod(box.high - box.low + 1) < most && arma::abs(box.low).max() < 1e9)) {
    refuse(atlas.header.file, fmt::format("it spans over {:.0f} voxels of the scan's size", most),
           "Check that both headers give voxel sizes and positions in millimeters.");
  }
  return box;
}

}  // namespace

PlacedAtlas place_atlas(const Atlas& atlas, const Grid& grid) {
  PlacedAtlas placed{.sizes = arma::vec(atlas.nodes.size())};
  if (atlas.atlas_from_scan.steps.empty() && same_grid(atlas.header.grid, grid)) {
    placed.node_at = atlas.node_at;
    for (const std::int32_t node : placed.node_at) {
      if (node != no_node) ++placed.sizes[node];
    }
    return placed;
  }

  placed.node_at.assign(grid.voxels(), no_node);
  const VoxelFinder find(atlas.header.grid);
  const auto look_up = [&](long i, long j, long k) {
    const Point index = {static_cast<double>(i), static_cast<double>(j), static_cast<double>(k)};
    const std::size_t voxel =
        find(atlas.atlas_from_scan(apply_affine(grid.world_from_voxel, index)));
    const std::int32_t node = voxel == VoxelFinder::outside ? no_node : atlas.node_at[voxel];
    if (node == no_node) return;
    ++placed.sizes[node];
    const auto [width, depth, height] = grid.shape;
    if (std::min({i, j, k}) >= 0 && std::cmp_less(i, width) && std::cmp_less(j, depth) &&
        std::cmp_less(k, height)) {
      placed.node_at[i + width * (j + depth * k)] = node;
    }
  };
  const Box box = extent_on_grid(atlas, grid);
  const auto low = arma::conv_to<std::vector<long>>::from(box.low);
  const auto high = arma::conv_to<std::vector<long>>::from(box.high);
  for (long k = low[2]; k <= high[2]; ++k) {
    for (long j = low[1]; j <= high[1]; ++j) {
      for (long i = low[0]; i <= high[0]; ++i) look_up(i, j, k);
    }
  }
  return placed;
}

}  // namespace numerus::imaging
