#pragma once

#include <filesystem>
#include <variant>
#include <vector>

#include "numerus/imaging/grid.hpp"

namespace numerus::imaging {

/// Moves each point by a shift interpolated linearly on a grid, and by none outside it.
class DisplacementField {
 public:
  /// `shifts` holds x, y and z (RAS, mm) for each voxel in turn.
  DisplacementField(const Grid& grid, std::vector<float> shifts);
  [[nodiscard]] Point operator()(const Point& point) const;

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const std::vector<float>& shifts() const { return shifts_; }

 private:
  Grid grid_;
  arma::mat44 voxel_from_world_;
  std::vector<float> shifts_;
};

/// Takes a point of the target space to the point of the source image that supplies its value, as
/// ITK's transforms do. With no steps it is the identity.
struct Transform {
  std::vector<std::variant<arma::mat44, DisplacementField>> steps;  ///< In the order applied.

  [[nodiscard]] Point operator()(Point point) const;
};

/// Reads ITK transforms, listed as for `antsApplyTransforms -t`: affines (`.txt`, `.tfm`, `.mat`),
/// displacement fields (`.nii`, `.nii.gz`) and HDF5 composites of the two (`.h5`).
[[nodiscard]] Transform read_transform(const std::vector<std::filesystem::path>& files);

/// Writes an ITK composite in HDF5, as fMRIPrep does. A field's grid must not be sheared.
void write_transform(const std::filesystem::path& file, const Transform& transform);

/// Writes ITK's text format: one affine, or a list such as one for each volume.
void write_affines(const std::filesystem::path& file, const std::vector<arma::mat44>& affines);

}  // namespace numerus::imaging
