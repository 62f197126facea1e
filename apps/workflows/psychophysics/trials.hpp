#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/stats/psychophysics.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::app {

/// Where the trials are, and how they divide into fits.
struct TrialSource {
  std::vector<std::string> files;
  tables::TableOptions table;
  /// Unless `table.id` was named, a column with a usual name is taken, or else the file's name.
  bool id_was_named = false;
  std::string correct;
  std::vector<std::string> by;
};

/// Which fit this is: indices into GroupedTrials::subjects and GroupedTrials::conditions.
struct FitKey {
  std::size_t subject = 0;
  std::size_t condition = 0;
};

/// The complete trials, grouped by subject and then by condition.
struct GroupedTrials {
  std::vector<arma::vec> stimuli;  ///< One per stimulus column.
  arma::vec correct;
  stats::TrialGroups groups;
  std::vector<FitKey> keys;  ///< One per group.
  std::vector<std::string> subjects;
  std::vector<std::string> by;                       ///< Column names.
  std::vector<std::vector<std::string>> conditions;  ///< A level of each `by` column.
  std::string id_column;                             ///< Empty where files name the subjects.
  std::size_t rows_left_out = 0;
  std::vector<std::string> files;
  std::vector<std::string> notes;
};

/// Gives a stimulus as the fit takes it, or throws an InputError with the cause.
using StimulusRule = std::function<double(double)>;

/// Throws InputError, naming the cell, for a response or stimulus that cannot be used.
[[nodiscard]] GroupedTrials read_trials(const TrialSource& source,
                                        const std::vector<std::string>& stimulus_columns,
                                        const StimulusRule& rule);

}  // namespace numerus::app
