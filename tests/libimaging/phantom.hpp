#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/imaging/connectome.hpp"
#include "numerus/tables/tsv.hpp"
#include "support/files.hpp"

namespace numerus::test {

/// Writes `value(voxel, volume)` as NIfTI.
inline std::filesystem::path write_image(
    const std::filesystem::path& file, const imaging::Grid& grid,
    const std::function<double(std::size_t voxel, std::size_t volume)>& value,
    const imaging::NiftiOptions& options = {}) {
  imaging::NiftiWriter writer(file, grid, options);
  std::vector<float> values(grid.voxels());
  for (std::size_t volume = 0; volume < options.volumes; ++volume) {
    for (std::size_t voxel = 0; voxel < values.size(); ++voxel) {
      values[voxel] = static_cast<float>(value(voxel, volume));
    }
    writer.write(values);
  }
  writer.commit();
  return file;
}

/// A small run made of whole numbers, so that other programs can make exactly the same one.
/// Six nodes with labels 10 to 60 fill the slices 1 to 8, and the mask cuts into three of them.
struct Phantom {
  static constexpr std::size_t volumes = 120;
  static inline const imaging::Grid grid{
      .shape = {14, 12, 10},
      .world_from_voxel = {{3, 0, 0, -20}, {0, 3.5, 0, -21}, {0, 0, 4, -16}, {0, 0, 0, 1}}};

  static double label(std::size_t voxel, std::size_t = 0) {
    const auto [i, j, k] = grid.indices(voxel);
    const std::size_t node = 1 + i / 7 + 2 * (j / 4);
    return k < 1 || k > 8 ? 0 : 10 * static_cast<double>(node);
  }
  static double in_brain(std::size_t voxel, std::size_t = 0) { return grid.indices(voxel)[0] >= 2; }
  static double signal(std::size_t v, std::size_t t) {
    const auto shared = static_cast<std::size_t>(label(v)) * t * t % 127 + t * t * t % 131;
    const std::size_t drift = t / 4;
    return static_cast<double>(1000 + (v * v * 31 + t * t * 17 + v * t * 7) % 101 + shared + drift);
  }
  /// Six motion parameters, then white matter, CSF and the global signal.
  static arma::mat confounds() {
    arma::mat values(volumes, 9);
    for (std::size_t c = 0; c < 9; ++c) {
      const double unit = c < 3 ? 1e-3 : c < 6 ? 1e-5 : 1;
      for (std::size_t t = 0; t < volumes; ++t) {
        values(t, c) = unit * static_cast<double>(((c + 2) * t * t + c * c * t * t * t) % 137);
      }
    }
    values(arma::uvec{30, 31, 77}, arma::uvec{0}) += 1;
    return values;
  }
  static inline const std::vector<std::string> confound_names = {
      "trans_x", "trans_y",      "trans_z", "rot_x",        "rot_y",
      "rot_z",   "white_matter", "csf",     "global_signal"};

  ScratchFolder folder;
  std::filesystem::path atlas_file = write_image(folder / "atlas.nii.gz", grid, label);
  imaging::RunFiles files{
      .scan =
          write_image(folder / "bold.nii.gz", grid, signal, {.volumes = volumes, .tr_seconds = 2}),
      .mask = write_image(folder / "mask.nii", grid, in_brain),
      .confounds = folder.write("confounds.tsv", tables::tsv_text(confound_names, confounds()))};

  [[nodiscard]] imaging::RunResult run(const imaging::ConnectomeOptions& options = {}) const {
    return imaging::run_connectome(files, imaging::load_atlas(atlas_file), options);
  }
};

/// The largest difference; infinite if the sizes, or the places of NaN, differ.
inline double largest_difference(arma::mat a, arma::mat b) {
  if (arma::size(a) != arma::size(b) || a.empty()) return arma::datum::inf;
  const arma::mat gaps =
      arma::abs(a.replace(arma::datum::nan, 1e300) - b.replace(arma::datum::nan, 1e300));
  return gaps.max();
}

}  // namespace numerus::test
