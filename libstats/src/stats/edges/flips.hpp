#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "stats/cpm/aligned.hpp"
#include "stats/edges/robust_model.hpp"

namespace numerus::stats {

/// Edges that are flipped together, stored subject by subject.
inline constexpr std::size_t flip_panel = word_bits;
/// The floats in the widest vector.
inline constexpr std::size_t flip_lanes = 16;

/// The signs of some flips. Each 64 groups have a word.
class Flips {
 public:
  static constexpr std::size_t word_blocks = word_bits / 4;
  /// The place of a pattern of four signs in their table, in units of 8 bytes: the most by which an
  /// address can be scaled at no cost.
  using Word = std::array<std::uint8_t, word_blocks>;

  Flips(std::size_t groups, std::size_t count)
      : count_(count), words_(groups_of(word_bits, groups) * count) {}

  /// A set bit is minus.
  void set(std::size_t flip, std::size_t word, std::uint64_t bits) {
    for (std::uint8_t& place : words_[word * count_ + flip]) {
      place = bits % 16 * (flip_panel / 4);
      bits /= 16;
    }
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::span<const Word> words(std::size_t word) const {
    return {&words_[word * count_], count_};
  }

 private:
  std::size_t count_;
  std::vector<Word> words_;
};

/// The t of a panel of null edges under each flip. It holds the scratch space.
struct FlippedPanel {
  /// `null` is subjects x 64. Notes each flip that has an |t| above `cut`.
  void run(const RobustModel& model, const float* null, const Flips& flips, float cut);

  Aligned<float> t;  ///< Flips x 64.
  // Each panel adds to these two, which are flips x flip_lanes, until the caller clears them.
  Aligned<float> largest;
  Aligned<float> sums;
  /// A flip, and a bit for each of its edges above the cut.
  std::vector<std::pair<std::uint32_t, std::uint64_t>> above;

  Aligned<float> terms, units, variance;
  Aligned<std::int16_t> rounded, table, along;
};

}  // namespace numerus::stats
