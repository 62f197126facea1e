#pragma once

#include <span>

#include "stats/cpm/fold_tables.hpp"

// The vector code of FoldTables.

namespace numerus::stats {

struct FoldComparison {
  const FoldTable& edge;
  const FoldTable& score;
  std::size_t folds;
  double critical;
  const double* slack;  ///< Per fold, padded.
  double rounding;
};

/// Tests `scratch.cross`, less what the confounds take, against each fold's limit. Leaves those two
/// in `scratch.taken` and `scratch.limit`. Returns false, and sets no verdicts, if every fold
/// fails.
bool compare_folds(const FoldComparison& comparison, FoldTables::Scratch& scratch,
                   std::span<Verdicts> verdicts);

/// sums[i] += x[i] y[i].
void add_products(const double* x, const double* y, std::size_t count, double* sums);

}  // namespace numerus::stats
