#pragma once

#include <functional>
#include <vector>

#include "preprocess/geometry.hpp"

namespace numerus::preprocess {

/// An image's values at some points, moved by a transform. NaN where it has none.
using Sampler = std::function<std::vector<float>(const arma::mat44&, const Points&)>;

/// The values are the numbers of parameters.
enum class Freedom { rigid = 6, similarity = 7, affine = 12 };

struct Alignment {
  arma::mat44 moving_from_fixed;
  double correlation = 0;  ///< Over the points that both images have.
  double overlap = 0;      ///< Their share of all points.

  [[nodiscard]] double score() const { return correlation * overlap; }
};

/// Aligns images of like contrast to a fixed one, by inverse-compositional Gauss-Newton steps
/// (Baker and Matthews 2004). The normal equations come from the fixed image, once for all.
class Aligner {
 public:
  /// `scale_mm` is the size of the finest detail, and limits each step.
  Aligner(Points points, const Sampler& fixed, double scale_mm, Freedom freedom);

  [[nodiscard]] Alignment judge(const Sampler& moving, const arma::mat44& moving_from_fixed) const;
  /// Stops when a step is under `tolerance_mm`.
  [[nodiscard]] Alignment refine(const Sampler& moving, arma::mat44 moving_from_fixed,
                                 double tolerance_mm) const;

 private:
  struct Comparison {
    Alignment alignment;
    double gain = 0;
    double offset = 0;
  };
  [[nodiscard]] Comparison compare(const std::vector<float>& values, const arma::mat44& at) const;
  [[nodiscard]] arma::mat44 step_matrix(const arma::vec& step) const;

  Points points_;
  Point center_;
  double scale_mm_;
  Freedom freedom_;
  /// How the values change with each parameter and with slopes of the gain, then the values, then
  /// ones.
  std::vector<std::vector<float>> columns_;
  arma::mat solver_;
};

}  // namespace numerus::preprocess
