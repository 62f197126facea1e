#pragma once

#include <cstdint>
#include <vector>

#include <armadillo>

namespace numerus::stats {

/// One partition of the subjects. Folds are numbered by their first subject, so under
/// leave-one-out a fold's number is its subject's.
struct Folds {
  explicit Folds(const arma::uvec& labels);

  [[nodiscard]] std::size_t count() const { return sizes.size(); }
  [[nodiscard]] std::size_t subjects() const { return fold_of.size(); }
  [[nodiscard]] std::size_t training_size(std::size_t fold) const {
    return subjects() - sizes[fold];
  }

  std::vector<std::uint32_t> fold_of;
  std::vector<std::uint32_t> sizes;
};

/// The subjects that a fit may see.
struct TrainingSet {
  /// Everyone.
  explicit TrainingSet(std::size_t subjects);
  /// Everyone outside `fold`.
  TrainingSet(const Folds& folds, std::size_t fold);

  [[nodiscard]] std::size_t size() const { return members.size(); }

  std::vector<std::uint32_t> members;
  /// Each subject's place among the members; size() for one that is held out.
  std::vector<std::uint32_t> place;
};

}  // namespace numerus::stats
