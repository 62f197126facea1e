#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include <armadillo>

#include "numerus/stimuli/sets.hpp"

namespace numerus::enumeration {

inline constexpr std::size_t image_side = 28;

/// The columns of a table of cues.
inline constexpr std::array<const char*, 4> cue_names = {"area", "perimeter", "hull", "density"};
inline constexpr arma::uword area_cue = 0;
inline constexpr arma::uword hull_cue = 2;

/// "A" to "D".
[[nodiscard]] stimuli::Set set_lettered(const std::string& letter);
/// "a" to "d", as in the names of files and findings.
[[nodiscard]] std::string set_key(const std::string& letter);

/// Images that show 1, 2, ... 10, 1, 2, ... shapes. Samples of two purposes are independent.
struct Sample {
  std::string set;
  std::string purpose;
  std::size_t count = 0;  ///< A multiple of 10.
  std::uint64_t seed = 0;
  unsigned threads = 0;

  /// Each image's number, less 1.
  [[nodiscard]] arma::uvec labels() const;
  [[nodiscard]] arma::vec numbers() const;
  /// Images x cues.
  [[nodiscard]] arma::mat cues() const;
  /// Pixels x images.
  [[nodiscard]] arma::fmat pixels() const { return pixels(0, count); }
  /// Of at most `most` images from `first` on. Both are multiples of 10.
  [[nodiscard]] arma::fmat pixels(std::size_t first, std::size_t most) const;
};

}  // namespace numerus::enumeration
