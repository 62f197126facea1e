#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>

namespace numerus {

/// Every seed option starts here, so a run repeats unless the user asks otherwise.
inline constexpr std::uint64_t default_seed = 1;

/// Random numbers keyed by (seed, purpose, index). Give each permutation, fold or subject its own
/// index, and the thread count changes nothing.
///
/// The generator is SplitMix64 (Steele, Lea and Flood 2014). The draws are defined here because
/// those of <random> differ between standard libraries.
class RandomStream {
 public:
  RandomStream(std::uint64_t seed, std::string_view purpose, std::uint64_t index = 0);

  /// 64 random bits.
  std::uint64_t bits();
  /// A whole number from 0 to `limit` - 1, each as likely. `limit` must be positive.
  std::uint64_t below(std::uint64_t limit);
  /// Uniform on [0, 1).
  double uniform();
  /// Normal with mean 0 and SD 1.
  double normal();

  /// Puts a range in a uniformly random order.
  template <class Range>
  void shuffle(Range& range) {
    const auto first = std::begin(range);
    for (auto left = std::end(range) - first; left > 1; --left) {
      std::swap(first[left - 1], first[below(static_cast<std::uint64_t>(left))]);
    }
  }

 private:
  std::uint64_t state_;
  double spare_normal_ = 0;
  bool has_spare_normal_ = false;
};

}  // namespace numerus
