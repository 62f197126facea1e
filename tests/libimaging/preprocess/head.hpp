#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <vector>

#include "numerus/core/random.hpp"
#include "numerus/preprocess/run.hpp"

// A head that is a formula. Scans evaluate it at moved points, so no interpolator touches them and
// every transform is known exactly.
namespace numerus::test {

using imaging::Grid;
using imaging::Point;
using preprocess::Volume;
using PointMap = std::function<Point(const Point&)>;

/// The share of each tissue around a point of the template's space.
struct HeadTissues {
  double gray = 0, white = 0, csf = 0, scalp = 0;
  double under_surface = 0;  ///< The brain, less the CSF around it.

  [[nodiscard]] double brain() const { return gray + white + csf; }
  [[nodiscard]] double t1() const { return 600 * gray + 1000 * white + 200 * csf + 900 * scalp; }
  [[nodiscard]] double epi() const { return 1000 * gray + 780 * white + 1300 * csf + 200 * scalp; }
};

/// Edges are ramps of `edge_mm` either way. A `stranger` has other folds.
inline HeadTissues head_at(const Point& point, double edge_mm, bool stranger = false) {
  const auto [x, y, z] = point;
  const auto inside = [&](double depth_mm) {
    const double t = std::clamp(0.5 + 0.5 * depth_mm / edge_mm, 0.0, 1.0);
    return t * t * (3 - 2 * t);
  };
  const auto radius = [](double a, double b, double c) { return std::sqrt(a * a + b * b + c * c); };
  const double depth =
      68 * (1 - radius(x / (66 - 0.1 * y), (y + 15) / 84, (z - 12) / (60 - 0.1 * y)));
  const double neck = inside(std::min(48 - radius(x, y + 25, 0), -20 - z));
  HeadTissues head{.scalp = std::max(inside(depth + 15), 0.6 * neck) * inside(-7 - depth)};
  if (depth < -edge_mm) return head;

  const auto [a, b, c] = stranger ? Point{0.8 * y + 0.6 * z, 0.6 * y - 0.8 * z, 1.2 * x} : point;
  const double folds = 2.2 * (std::sin(0.24 * a + 0.07 * b + 2 * std::sin(0.05 * c)) +
                              std::sin(0.22 * b - 0.09 * c + 2 * std::sin(0.06 * a)) +
                              std::sin(0.26 * c + 0.08 * a + 2 * std::sin(0.04 * b)));
  const double ventricles =
      inside(8 * (1 - radius((std::abs(x) - 12) / 9, (y + 12) / 30, (z - 18) / 9)));
  const double fluid = std::max({ventricles, inside(2 - depth), inside(-folds - 2 - 0.1 * depth)});
  const double white = inside(std::min(depth - 6, folds - 1.5 + 0.08 * depth));
  head.under_surface = inside(depth - 2);
  head.csf = inside(depth) * fluid;
  head.white = inside(depth) * (1 - fluid) * white;
  head.gray = inside(depth) * (1 - fluid) * (1 - white);
  return head;
}

inline Grid box_grid(const std::array<std::size_t, 3>& shape, const Point& voxel_mm,
                     const Point& center) {
  Grid grid{shape};
  for (arma::uword axis = 0; axis < 3; ++axis) {
    grid.world_from_voxel(axis, axis) = voxel_mm[axis];
    grid.world_from_voxel(axis, 3) = center[axis] - voxel_mm[axis] * (shape[axis] - 1) / 2;
  }
  return grid;
}

inline Volume render(const Grid& grid, const std::function<double(const Point&)>& value) {
  Volume volume{grid, std::vector<float>(grid.voxels())};
  for (std::size_t voxel = 0; voxel < grid.voxels(); ++voxel) {
    volume.values[voxel] = static_cast<float>(value(grid.position(voxel)));
  }
  return volume;
}

/// Turns by the exponential of a rotation vector, which is not how Numerus builds its rotations.
inline arma::mat44 pose(const Point& degrees, const Point& shift = {}) {
  const auto [x, y, z] = degrees;
  const arma::mat cross = {{0, -z, y}, {z, 0, -x}, {-y, x, 0}};
  arma::mat44 matrix(arma::fill::eye);
  matrix.submat(0, 0, 2, 2) = arma::expmat(arma::mat(cross * (arma::datum::pi / 180)));
  for (arma::uword axis = 0; axis < 3; ++axis) matrix(axis, 3) = shift[axis];
  return matrix;
}

inline PointMap by(const arma::mat44& affine) {
  return [affine](const Point& point) { return imaging::apply_affine(affine, point); };
}
inline PointMap undoing(const arma::mat44& affine) { return by(arma::inv(affine)); }

/// A coil's gain, which at strength 1 is three times as high on one side of the head as the other.
inline double coil_gain(const Point& at, double strength) {
  return std::exp(strength * (0.006 * at[0] - 0.004 * at[1] + 5e-5 * at[2] * at[2]));
}

inline const Grid template_grid = box_grid({61, 73, 61}, {-3, 3, 3}, {0, -18, 10});

inline preprocess::Template head_template() {
  return {render(template_grid, [](const Point& at) { return head_at(at, 3).t1(); }),
          preprocess::above(
              render(template_grid, [](const Point& at) { return head_at(at, 3).brain(); }), 0.5F)};
}

/// With a long neck, coil bias and noise.
inline Volume t1_scan(const PointMap& template_from_scan, const Point& center = {0, -15, -25},
                      bool skull = true) {
  RandomStream random(1, "T1 noise");
  return render(box_grid({96, 116, 128}, {2, 2, 2}, center), [&](const Point& place) {
    const Point at = template_from_scan(place);
    HeadTissues head = head_at(at, 2);
    if (!skull) head.scalp = 0;
    return head.t1() * coil_gain(at, 1) + (skull || head.brain() > 0 ? 50 * random.uniform() : 0);
  });
}

inline const Grid epi_grid = box_grid({54, 62, 40}, {-3.4, 3.4, 3.6}, {0, -15, 12});

/// `gain` is given the volume and a point of the head, for activity.
inline void write_epi_run(const std::filesystem::path& file,
                          const std::vector<arma::mat44>& scan_from_head,
                          const std::function<double(std::size_t, const Point&)>& gain = {},
                          const Grid& grid = epi_grid, bool stranger = false) {
  RandomStream random(1, "EPI noise");
  imaging::NiftiWriter writer(file, grid, {.volumes = scan_from_head.size(), .tr_seconds = 2});
  for (std::size_t volume = 0; volume < scan_from_head.size(); ++volume) {
    const arma::mat44 head_from_scan = arma::inv(scan_from_head[volume]);
    writer.write(render(grid, [&](const Point& place) {
                   const Point at = imaging::apply_affine(head_from_scan, place);
                   return head_at(at, 3.5, stranger).epi() * coil_gain(place, -0.7) *
                              (gain ? gain(volume, at) : 1) +
                          30 * random.uniform();
                 }).values);
  }
  writer.commit();
}

/// The true anatomy of a subject who is the template.
inline preprocess::Anatomy head_anatomy() {
  const Grid grid = box_grid({84, 100, 80}, {2, 2, 2}, {0, -15, 12});
  const auto label = [](const Point& at) {
    const HeadTissues head = head_at(at, 1);
    const std::array shares = {1 - head.brain(), head.gray, head.white, head.csf};
    return static_cast<double>(std::ranges::max_element(shares) - shares.begin());
  };
  return {render(grid, [](const Point& at) { return head_at(at, 2).t1(); }),
          render(grid, label),
          {{arma::mat44(arma::fill::eye)}}};
}

/// The mean, over the brain in the template's space, of how far two maps disagree.
inline double mean_error_mm(const PointMap& found, const PointMap& truth) {
  double sum = 0, count = 0;
  for (std::size_t voxel = 0; voxel < template_grid.voxels(); voxel += 17) {
    const Point at = template_grid.position(voxel);
    if (head_at(at, 1).brain() < 0.5) continue;
    const Point a = found(at);
    const Point b = truth(at);
    sum += std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    ++count;
  }
  return sum / count;
}

inline double dice(const imaging::Mask& a, const imaging::Mask& b) {
  double shared = 0, total = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    shared += a[i] * b[i];
    total += a[i] + b[i];
  }
  return 2 * shared / total;
}

inline std::filesystem::path saved(const std::filesystem::path& file, const Volume& volume) {
  std::filesystem::create_directories(file.parent_path());
  imaging::write_volume(file, volume.grid, volume.values);
  return file;
}

}  // namespace numerus::test
