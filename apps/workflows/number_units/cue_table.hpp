#pragma once

#include <string>
#include <vector>

#include "workflows/number_units/battery.hpp"

namespace numerus::units {

/// A table with a row for each image, such as the `stimuli` command writes.
struct CueTable {
  /// All but the layers. Of each cell's images, the first half select and the second are fresh.
  Protocol protocol;
  arma::mat cues;  ///< Rows x Protocol::cues.
  std::vector<std::string> notes;
};

/// It needs the columns set, number and area, and uses image, perimeter, hull and elongation.
///
/// Throws InputError if a value is missing or out of range, the rows are out of order, or there are
/// too few images of some number in some set.
[[nodiscard]] CueTable read_cue_table(const std::string& source);

}  // namespace numerus::units
