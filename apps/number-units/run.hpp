// The study, on AlexNet or on any other network.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "networks/stimuli/command.hpp"
#include "networks/study_options.hpp"
#include "number-units/measures.hpp"
#include "numerus/nets/alexnet.hpp"
#include "numerus/probes/selectivity.hpp"
#include "numerus/stimuli/sets.hpp"
#include "numerus/store/provenance.hpp"

namespace numerus::units {

struct RunOptions {
  /// Shares differ between seeds, so one alone would say little.
  networks::StudyOptions study = {.seeds = 3};
  nets::Initialization initialization = nets::Initialization::pytorch;
  std::optional<std::filesystem::path> weights;
  std::vector<std::string> numbers;   ///< Such as "4" or "1-30". Empty for the preset's.
  std::optional<std::size_t> images;  ///< For each number and set.
  double alpha = probes::default_alpha;
};

/// What to work out beside the selection, which every stage needs. The report also shows any stage
/// that the folder already holds.
struct Stages {
  bool retest = false;
  bool ellipse = false;
  bool sweep = false;
};

void run_study(const RunOptions& options, const Stages& stages, const Invocation& invocation);

void add_alpha(app::Command& command, double& alpha);
/// Adds the command that puts any network through the tests of the study. A front end that
/// `takes_functions` can lend a LiveNetwork.
void add_analyze(app::Command& root, bool takes_functions = false);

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
