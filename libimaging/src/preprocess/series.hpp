#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "numerus/imaging/bids.hpp"
#include "numerus/preprocess/volume.hpp"

namespace numerus::preprocess {

/// When each slice of a volume was acquired.
struct SliceTimes {
  std::size_t axis = 2;
  std::vector<double> seconds;  ///< In the order in which the slices are stored.

  /// Halfway from the first slice to the last.
  [[nodiscard]] double middle() const;
};

/// Nothing if the sidecar has no SliceTiming. Throws InputError if it does not fit the scan.
[[nodiscard]] std::optional<SliceTimes> read_slice_times(const imaging::Sidecar& sidecar,
                                                         const imaging::ImageHeader& header,
                                                         double tr_seconds);

/// A run in memory, in the type that its file stores.
class Series {
 public:
  /// Leaves out the first `dropped` volumes.
  Series(const imaging::ImageHeader& header, std::size_t dropped);

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] std::size_t volumes() const { return volumes_.size(); }
  /// The volume as it was acquired.
  [[nodiscard]] std::vector<float> raw(std::size_t volume) const;

  /// Makes aligned() shift each slice to the middle of its volume's acquisition. The first
  /// `unsteady` volumes are neither shifted nor drawn on.
  void align_slices(const SliceTimes& times, double tr_seconds, std::size_t unsteady);
  [[nodiscard]] std::vector<float> aligned(std::size_t volume) const;

  /// How many of the first volumes are brighter than those that follow.
  [[nodiscard]] std::size_t count_unsteady() const;

 private:
  Grid grid_;
  imaging::Encoding encoding_;
  std::vector<std::vector<std::byte>> volumes_;
  std::size_t unsteady_ = 0;
  std::size_t slice_axis_ = 2;
  arma::fmat slice_weights_;  ///< Slices x neighboring volumes; empty without slice timing.
};

}  // namespace numerus::preprocess
