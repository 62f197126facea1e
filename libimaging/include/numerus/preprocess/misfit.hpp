#pragma once

#include <memory>
#include <utility>

#include "numerus/core/error.hpp"
#include "numerus/preprocess/volume.hpp"

namespace numerus::preprocess {

/// A registration that was refused, with what a figure of it needs.
class Misfit : public InputError {
 public:
  Misfit(Problem problem, Volume image, const arma::mat44& image_from_target)
      : InputError(std::move(problem)),
        placed_(std::make_shared<Placed>(Placed{std::move(image), image_from_target})) {}

  [[nodiscard]] const Volume& image() const { return placed_->image; }
  /// The best fit that was found. The target is the template for a T1, and the T1 for a run.
  [[nodiscard]] const arma::mat44& image_from_target() const { return placed_->image_from_target; }

 private:
  struct Placed {
    Volume image;
    arma::mat44 image_from_target;
  };
  std::shared_ptr<const Placed> placed_;  ///< Shared, so that copying the error cannot throw.
};

}  // namespace numerus::preprocess
