// Rigid fits between images of any contrast.
#pragma once

#include <vector>

#include "preprocess/geometry.hpp"

namespace numerus::preprocess {

/// A rigid move about `center`: three shifts in mm, then three turns in degrees, which move the
/// cortex about as far.
[[nodiscard]] arma::mat44 rigid_move(const std::vector<double>& parameters, const Point& center);

struct Pose {
  arma::mat44 moving_from_fixed;
  double information = 0;
};

/// Normalized mutual information (Studholme et al. 1999). The points are the fixed image's, so that
/// the same ones count at every pose however little of the other it covers.
class MutualInformation {
 public:
  /// The last bin of `moving` is at `top`.
  MutualInformation(const Volume& fixed, const Mask& region, Volume moving, double top,
                    std::size_t points, std::size_t bins);

  [[nodiscard]] Pose judge(const arma::mat44& moving_from_fixed) const;
  [[nodiscard]] Pose refine(const arma::mat44& start, double step, double tolerance) const;

 private:
  [[nodiscard]] double entropy(const std::vector<float>& counts) const;

  std::size_t bins_;
  Points points_;
  Volume moving_;  ///< As places among the bins.
  std::vector<std::size_t> rows_;
};

/// Takes points of `fixed` to `moving`, which is a scan of the same head in about the same pose.
[[nodiscard]] arma::mat44 fit_rigid(const Volume& fixed, const Volume& moving);

/// What is left within a mask when the mean of the surroundings is taken away.
[[nodiscard]] std::vector<float> fine_detail(const Volume& volume, const Mask& mask);

}  // namespace numerus::preprocess
