#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <vector>

#include "numerus/core/random.hpp"
#include "numerus/preprocess/run.hpp"
#include "numerus/preprocess/simulate.hpp"

// Scans of the head that is a formula. They evaluate it at moved points, so no interpolator touches
// them and every transform is known exactly.
namespace numerus::test {

using imaging::Grid;
using imaging::Point;
using preprocess::box_grid;
using preprocess::head_at;
using preprocess::HeadTissues;
using preprocess::render;
using preprocess::Volume;
using PointMap = std::function<Point(const Point&)>;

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

inline const Grid template_grid = preprocess::simulated_template_grid();

inline preprocess::Template head_template() { return preprocess::simulated_template(); }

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

/// A field with a bump over the sinuses, on a slope. At a readout of 0.04 s, shifts reach 10 mm.
inline double true_hz(const Point& at) {
  return 80 *
             std::exp(-(at[0] * at[0] + std::pow(at[1] - 35, 2) + std::pow(at[2] + 15, 2)) / 1200) +
         0.25 * (at[2] - 12);
}

/// Writes an EPI scan, and its sidecar, that the true field has distorted as if `direction` were
/// that of its phase encoding. The sidecar says `stated`, if that is given.
inline std::filesystem::path write_distorted(const std::filesystem::path& file,
                                             const std::string& direction,
                                             const Grid& grid = epi_grid,
                                             const arma::mat44& scan_from_head = pose({}),
                                             std::size_t volumes = 1,
                                             const std::string& stated = "") {
  const arma::vec3 way =
      grid.world_from_voxel.col(direction[0] - 'i').head(3) * (direction.size() > 1 ? -0.04 : 0.04);
  const PointMap in_head = undoing(scan_from_head);
  RandomStream random(1, direction);
  const Volume clean = render(grid, [&](const Point& seen) {
    const auto back = [&](double hz) {
      return in_head({seen[0] - hz * way[0], seen[1] - hz * way[1], seen[2] - hz * way[2]});
    };
    double hz = 0;
    for (int step = 0; step < 8; ++step) hz = true_hz(back(hz));
    return head_at(back(hz), 3.5).epi() / (1 + true_hz(back(hz - 0.5)) - true_hz(back(hz + 0.5)));
  });
  std::filesystem::create_directories(file.parent_path());
  imaging::NiftiWriter writer(file, grid, {.volumes = volumes, .tr_seconds = 2});
  for (std::size_t volume = 0; volume < volumes; ++volume) {
    std::vector<float> values = clean.values;
    for (float& value : values) value += static_cast<float>(30 * random.uniform());
    writer.write(values);
  }
  writer.commit();
  std::string sidecar = file;
  std::ofstream(sidecar.replace(sidecar.rfind(".nii"), 7, ".json"))
      << R"({"TotalReadoutTime": 0.04, "PhaseEncodingDirection": ")"
      << (stated.empty() ? direction : stated) << "\"}";
  return file;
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
