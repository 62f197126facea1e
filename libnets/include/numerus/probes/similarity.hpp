#pragma once

#include <armadillo>

namespace numerus::probes {

struct Similarity {
  /// Pearson's r between the images' patterns over units. NaN for an image whose pattern is flat.
  arma::mat images;
  /// Classes x classes: the mean of those, leaving out NaN and each image against itself.
  arma::mat classes;
  /// The mean of `classes` at each distance between two classes, from 0.
  arma::vec by_distance;
};

/// `responses` is units x images, and `classes` has each image's, from 0. The result takes
/// 8 images^2 bytes.
///
/// Throws InputError if the counts differ, or there are no images or under two units.
[[nodiscard]] Similarity representational_similarity(const arma::fmat& responses,
                                                     const arma::uvec& classes);

}  // namespace numerus::probes
