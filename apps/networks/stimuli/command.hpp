#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "numerus/stimuli/sets.hpp"

namespace numerus::app {

/// What a study's `stimuli` command offers, and exports unless told otherwise.
struct StimuliDefaults {
  std::string program;                     ///< For the help, such as "numerus number-units".
  std::vector<stimuli::Set> sets;          ///< Exported by default. They share a full size.
  std::vector<stimuli::Set> further_sets;  ///< Also offered by --sets.
  std::vector<std::string> letters;        ///< What a paper calls `sets`, which --sets takes too.
  /// The numbers run from `fewest` to `most`, or to as many as a set holds.
  std::size_t fewest = 1;
  std::size_t most = 30;
  std::size_t repeats = 10;  ///< Images for each set and number.
};

/// Adds `stimuli`, which writes images.npy (images x side x side), PNG files, and cues.tsv with a
/// row for each image of the array, in its order. The columns are `image` (from 1), `set`
/// (SetInfo::name), `number`, `area`, `perimeter`, `hull`, `density`, `intensity`, `elongation` if
/// there are ellipses, and `file`.
void add_stimuli(Command& parent, const StimuliDefaults& defaults);

}  // namespace numerus::app
