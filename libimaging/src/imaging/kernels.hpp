#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

// The two loops that touch every voxel of every frame.
namespace numerus::imaging {

inline constexpr std::size_t block_width = 8;

/// A sparse matrix whose rows are blocks of `block_width` neighboring columns.
class BlockRows {
 public:
  /// Within a row, columns must rise.
  void add(std::size_t column, float weight) {
    if (starts_.size() == first_blocks_.back() || column >= starts_.back() + block_width) {
      starts_.push_back(static_cast<std::uint32_t>(column));
      weights_.resize(weights_.size() + block_width);
    }
    weights_[weights_.size() - block_width + column - starts_.back()] = weight;
  }
  void end_row() { first_blocks_.push_back(starts_.size()); }

  /// One sum for each row. `values` must be finite up to `block_width` past the last column.
  void multiply(const double* values, double* sums) const;

 private:
  std::vector<std::size_t> first_blocks_{0};
  std::vector<std::uint32_t> starts_;
  std::vector<float> weights_;  ///< Their rounding is the same in every frame, so it adds no noise.
};

struct FrameSums {
  double deviations = 0;
  double squared_changes = 0;
};

/// Replaces `deviations` by `values` - `first`, and adds their sizes to `spread`, which thus stays
/// 0 for a constant and stops being finite with the value. `count` is a multiple of `block_width`.
void track_deviations(const double* values, const double* first, double* deviations, double* spread,
                      std::size_t count, FrameSums& sums);

}  // namespace numerus::imaging
