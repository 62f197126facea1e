#include "preprocess/run_steps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerus/core/random.hpp"
#include "preprocess/powell.hpp"
#include "preprocess/rigid.hpp"
#include "preprocess/sampling.hpp"

namespace numerus::preprocess {
namespace {

/// Points on the edge of the white matter, with the way out of it.
struct Edge {
  Points places;
  Points normals;
  /// The squared share of each normal that crosses the EPI's thickest side.
  std::vector<float> across_slices;

  /// The points at `mm` along the normals, and `more_mm` further where those cross the slices.
  [[nodiscard]] Points offset(float mm, float more_mm) const {
    Points moved = places;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (std::size_t i = 0; i < across_slices.size(); ++i) {
        moved.along[axis][i] += (mm + more_mm * across_slices[i]) * normals.along[axis][i];
      }
    }
    return moved;
  }
};

Edge white_matter_edge(const Anatomy& anatomy) {
  const double spacing = anatomy.tissues.grid.voxel_size_mm()[0];
  const Volume white = blurred(anatomy.mask_of(TissueLabel::white), spacing);
  const Grid& grid = white.grid;
  const Strides strides = {1, grid.shape[0], grid.shape[0] * grid.shape[1]};
  arma::mat44 world_from_slope = inverse(grid.world_from_voxel).t();
  world_from_slope.col(3).zeros();
  // About 25,000 points for an adult, at any voxel size.
  const double kept_share = 0.1 * spacing * spacing;
  RandomStream random(default_seed, "boundary points");
  Edge edge;
  for (std::size_t voxel = strides[2]; voxel + strides[2] < white.values.size(); ++voxel) {
    const float share = white.values[voxel];
    if (share < 0.3F || share > 0.7F || random.uniform() > kept_share) continue;
    Point slope{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      slope[axis] = (white.values[voxel - strides[axis]] - white.values[voxel + strides[axis]]) / 2;
    }
    Point normal = imaging::apply_affine(world_from_slope, slope);
    const double steepness = std::hypot(normal[0], normal[1], normal[2]);
    if (steepness < 0.15 / spacing) continue;
    Point place = grid.position(voxel);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      normal[axis] /= steepness;
      place[axis] += normal[axis] * (share - 0.5) / steepness;
    }
    edge.places.add(place);
    edge.normals.add(normal);
  }
  return edge;
}

/// The part of the edge that the EPI sees, away from dropout and the ends of its slab.
Edge seen_part(const Edge& edge, const Volume& signal, const arma::mat44& epi_from_t1) {
  const std::vector<float> seen = sample(signal, epi_from_t1, edge.places, {.margin = 0});
  const Point sizes = signal.grid.voxel_size_mm();
  // Of sides that are about equal, the last is taken to be the slice's.
  const std::size_t thickest =
      sizes[2] > 0.99 * std::ranges::max(sizes) ? 2 : (sizes[1] > sizes[0] ? 1 : 0);
  const arma::mat44 t1_from_voxel = product(inverse(epi_from_t1), signal.grid.world_from_voxel);
  Edge kept;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    if (seen[i] < 0.99F) continue;
    const Point normal = edge.normals[i];
    const double share =
        std::inner_product(normal.begin(), normal.end(), t1_from_voxel.colptr(thickest), 0.0) /
        sizes[thickest];
    kept.places.add(edge.places[i]);
    kept.normals.add(normal);
    kept.across_slices.push_back(static_cast<float>(share * share));
  }
  return kept;
}

/// At each point of the edge, how much brighter gray matter is than white, over their sum.
///
/// Blur moves the steepest contrast off the true edge, and further across thick slices. More of the
/// edge faces up than down, so the fit would slide to follow. The last two parameters take that up.
std::vector<float> contrasts(const Volume& epi, const Edge& edge, const arma::mat44& epi_from_t1,
                             const Parameters& parameters) {
  constexpr double reach_mm = 1.5;
  const auto at = [&](double mm) {
    return sample(
        epi, epi_from_t1,
        edge.offset(static_cast<float>(mm + parameters[6]), static_cast<float>(parameters[7])),
        nearest_edge);
  };
  const std::vector<float> white = at(-reach_mm);
  std::vector<float> gray = at(reach_mm);
  for (std::size_t i = 0; i < gray.size(); ++i) {
    gray[i] = (gray[i] - white[i]) / (std::abs(gray[i] + white[i]) + 1e-20F);
  }
  return gray;
}

/// The mean tanh, by a rational stand-in, so that a vessel counts no more than a clear edge.
double softened_mean(std::vector<float> values, float unit) {
  for (float& value : values) {
    const float x = std::clamp(value / unit, -3.0F, 3.0F);
    value = x * (27 + x * x) / (27 + 9 * x * x);
  }
  return std::reduce(values.begin(), values.end(), 0.0) / values.size();
}

}  // namespace

std::optional<arma::mat44> fit_boundary(const Volume& epi, const Mask& signal,
                                        const Anatomy& anatomy, const arma::mat44& epi_from_t1) {
  constexpr unsigned count = 8;
  const Edge edge = seen_part(white_matter_edge(anatomy), to_volume(epi.grid, signal), epi_from_t1);
  if (edge.places.size() < 1000) return std::nullopt;
  // With a fixed unit, a strong contrast would saturate and leave the cost flat near its minimum.
  const std::vector<float> start = contrasts(epi, edge, epi_from_t1, Parameters(count));
  const auto unit =
      static_cast<float>((quantile(start, {}, 0.9) - quantile(start, {}, 0.1)) / 2 + 1e-6);
  // With a short TR or a contrast agent, white matter can be the brighter.
  const double before = softened_mean(start, unit);
  if (std::abs(before) < 0.1) return std::nullopt;
  const auto pose = [&, center = edge.places.center()](const Parameters& move) {
    return product(epi_from_t1, rigid_move(move, center));
  };
  return pose(minimize(
      [&](const Parameters& move) {
        return 2 - softened_mean(contrasts(epi, edge, pose(move), move), unit) / before;
      },
      count, 0.5, 0.02));
}

}  // namespace numerus::preprocess
