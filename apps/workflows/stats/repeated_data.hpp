#pragma once

#include <string>
#include <vector>

#include "workflows/stats/commands.hpp"
#include "workflows/stats/model_data.hpp"

namespace numerus::app {

struct RepeatedOptions {
  /// Columns of a long table. For a wide one, NAME or NAME=LEVEL/LEVEL/...
  std::vector<std::string> within;
  std::vector<std::string> measures;  ///< The columns of a wide table.
  bool drop_incomplete = false;
};

/// The arguments of stats::repeated_anova().
struct RepeatedModel {
  std::string response_name;
  arma::mat measures;
  std::vector<stats::Variable> within;
  arma::mat predictors;
  stats::Model model;
};

/// Reads a long or wide table. Within-subject factors are crossed with every term, so they are
/// taken out of `formula` if it names them.
[[nodiscard]] RepeatedModel read_repeated(StatsInput& input, stats::Formula formula,
                                          const RepeatedOptions& options, Findings& findings);

}  // namespace numerus::app
