#pragma once

#include <filesystem>
#include <vector>

#include "numerus/preprocess/volume.hpp"

namespace numerus::preprocess {

/// An EPI scan shows what lies at a point x at x + hz(x) * mm_per_hz.
struct Distortion {
  /// No real head has a smaller large_shift_mm().
  static constexpr double least_shift_mm = 0.2;

  Volume hz;  ///< Without values where nothing is corrected.
  imaging::Point mm_per_hz{};

  [[nodiscard]] bool empty() const { return hz.values.empty(); }
  /// The 99th percentile of the shifts within a mask on the field's grid, about their median.
  [[nodiscard]] double large_shift_mm(const Mask& mask) const;
};

struct UnwarpedScans {
  Distortion distortion;  ///< Of the first scan, on its grid.
  /// A volume for each scan, on that grid and with the head where the first scan has it.
  std::vector<Volume> before, after;
  std::size_t opposite = 0;  ///< The scan that gave the field, with the first.
  /// Of those two, within the head.
  double correlation_before = 0, correlation_after = 0;
  double motion_mm = 0;  ///< How far the head moved between them, on average over its voxels.
  Mask head;
};

/// Finds the field that makes the first EPI scan and the next of the opposite phase encoding agree,
/// and corrects all of them. A series stands for the median of its realigned volumes.
///
/// Throws InputError if a sidecar lacks the direction or the readout time, or no scan is opposite.
[[nodiscard]] UnwarpedScans unwarp(const std::vector<std::filesystem::path>& files,
                                   unsigned threads = 0);

}  // namespace numerus::preprocess
