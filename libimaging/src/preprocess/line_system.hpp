#pragma once

#include <vector>

#include "preprocess/geometry.hpp"

namespace numerus::preprocess {

/// The normal equations for a step of a field whose data tie each value to the next along the
/// second axis. Along the other two, only its roughness does.
class LineSystem {
 public:
  /// `roughness` weighs the squared differences between neighbors along each axis.
  LineSystem(const Shape& shape, const Point& roughness, unsigned threads);

  /// Sets one slice's cost to the roughness of `field` plus the step. Threads may each fill a
  /// slice.
  void start_slice(std::size_t slice, const std::vector<float>& field);

  /// Adds weight * (residual + high * step[next] - low * step[at])^2 to the cost.
  void add(std::size_t at, float weight, float low, float high, float residual) {
    diagonal_[at] += weight * low * low;
    diagonal_[at + width_] += weight * high * high;
    coupling_[at] -= weight * low * high;
    residual_[at] += weight * low * residual;
    residual_[at + width_] -= weight * high * residual;
  }

  /// By conjugate gradients, preconditioned with the exact solution of each line (Macdonald and
  /// Ruthotto 2018). The slices must be started again afterward.
  [[nodiscard]] const std::vector<float>& solve(int iterations);

 private:
  /// Weighted, along the first and the third axis.
  void sum_neighbors(std::size_t slice, const std::vector<float>& values, float* out) const;
  // Both fill `scratch_`, and return its product with what they were applied to.
  double precondition(std::size_t slice, bool is_new);
  double multiply(std::size_t slice);

  std::size_t width_, area_, slices_;
  float across_rows_, along_lines_, across_slices_;
  unsigned threads_;
  std::vector<float> diagonal_, coupling_, pivots_, residual_, step_, direction_, scratch_;
};

}  // namespace numerus::preprocess
