#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "numerus/stimuli/sets.hpp"

namespace numerus::app {

/// The three main sets of Rabiichuk (2022), and then its control.
inline const std::vector<stimuli::Set> number_unit_sets = {
    stimuli::Set::standard, stimuli::Set::same_area, stimuli::Set::same_hull,
    stimuli::Set::same_perimeter};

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

// That command for each study.
void add_enumeration_stimuli(Command& root);
void add_number_line_stimuli(Command& root);
void add_number_units_stimuli(Command& root);

}  // namespace numerus::app
