#pragma once

#include <armadillo>

// How an embedding lays out number. Images show 0, 1, 2, ... objects, the same count of each:
// `embeddings` is images x dimensions, with numbers changing fastest, and `values` is numbers x
// repeats. Every function throws InputError if the shapes do not fit or a value is not finite.

namespace numerus::probes {

struct NumberLine {
  arma::mat along;   ///< Values on the first principal component, signed to rise with number.
  arma::mat across;  ///< On the second; zeros for one dimension.
  /// Values of the perceived number: the distance from the center of the empty images.
  arma::mat perceived;
  arma::mat centers;     ///< Numbers x dimensions.
  double explained = 0;  ///< The first component's share of variance; NaN if nothing varies.
};

/// `numbers` counts them, with zero. There must be two images of each at least.
[[nodiscard]] NumberLine number_line(const arma::mat& embeddings, arma::uword numbers);

/// The number that each of `values` belongs to, in the order of their memory.
[[nodiscard]] arma::vec numbers_of(const arma::mat& values);
/// Pearson's r of the values with their numbers.
[[nodiscard]] double number_correlation(const arma::mat& values);
/// How many steps from one number's mean to the next are upward.
[[nodiscard]] arma::uword ordered_steps(const arma::mat& values);
[[nodiscard]] arma::vec distances_from(const arma::mat& embeddings, const arma::rowvec& point);
/// The distance from each center to the next.
[[nodiscard]] arma::vec center_gaps(const arma::mat& centers);
/// The angle in degrees between the chord from the first center to `number`'s, and the chord from
/// there to the last.
[[nodiscard]] double bend_degrees(const arma::mat& centers, arma::uword number);
/// The number whose center is nearest to each embedding.
[[nodiscard]] arma::uvec read_numbers(const arma::mat& embeddings, const arma::mat& centers);

/// The share of all pairs in which the value of `tests` exceeds that of `references`. A tie is
/// half.
[[nodiscard]] double share_more(const arma::vec& tests, const arma::vec& references);

/// The changes in number, each -1, 0 or 1, that are most probable along a random walk whose scenes
/// give the values `seen`. The observer looks at two scenes at a time, knows the walk's rules, and
/// takes each number of its range, a row of `values`, to give a normal distribution.
[[nodiscard]] arma::ivec ideal_changes(const arma::vec& seen, const arma::mat& values);

}  // namespace numerus::probes
