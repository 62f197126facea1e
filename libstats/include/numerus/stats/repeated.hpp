#pragma once

#include <vector>

#include <armadillo>

#include "numerus/stats/model.hpp"

namespace numerus::stats {

struct RepeatedLayout {
  Variable subject;  ///< A factor whose levels are the IDs.
  std::vector<Variable> within;
  std::vector<Variable> between;
  /// Leaves out a subject who lacks a measure, which is otherwise an error.
  bool drop_incomplete = false;
  /// Zero uses every core.
  unsigned threads = 0;
};

/// The input of repeated_anova().
struct RepeatedData {
  arma::mat measures;              ///< Subjects x combinations of the within-subject factors.
  arma::mat predictors;            ///< Subjects x `between`.
  std::vector<Variable> between;   ///< Without the levels that no kept subject has.
  arma::uvec subjects;             ///< The level of the subject factor for each row.
  arma::uvec incomplete;           ///< The same for those left out.
  arma::uword rows_left_out = 0;   ///< The rows of those left out.
  arma::uword averaged_cells = 0;  ///< Measures that are the mean of several rows.
  arma::uword most_rows_per_cell = 0;
};

/// Gathers a long or wide table into one row per subject, and averages repeats of a measure.
///
/// In a long table `responses` is one column, and `columns` holds the subject, each within-subject
/// factor, then each variable between subjects. In a wide one `responses` has a column per measure,
/// and `columns` has none for the within-subject factors. A NaN response is absent.
///
/// Throws InputError if a subject lacks a measure or is in two groups.
[[nodiscard]] RepeatedData gather_measures(const arma::mat& responses, const arma::mat& columns,
                                           const RepeatedLayout& layout);

}  // namespace numerus::stats
