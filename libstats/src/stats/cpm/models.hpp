#pragma once

#include <array>
#include <vector>

#include <armadillo>

#include "stats/cpm/select.hpp"
#include "stats/cpm/strengths.hpp"

namespace numerus::stats {

/// Each array is in the order of cpm_model_names.
struct Predictions {
  std::array<arma::vec, 3> held_out;
  std::array<arma::uword, 3> empty_folds;
};

/// Fits a line to network strength in each fold, for the positive, negative and combined models.
/// It keeps references to its edges and folds.
class StrengthModels {
 public:
  StrengthModels(const arma::mat& edges, const Folds& folds, bool standardize, unsigned threads);

  /// The result stays valid until the same worker calls again.
  const Predictions& predict(const double* scores, const Selection& selection, unsigned worker);

 private:
  struct FoldLine {
    double mean_strength;
    double slope;
  };
  struct Worker {
    Aligned<double> scores;
    std::vector<double> training_mean;
    std::array<std::vector<std::uint32_t>, 2> edge_counts;
    std::array<StrengthTerms, 2> terms;
    StrengthSums sums;
    std::vector<FoldLine> lines;
    Predictions predictions;
  };

  void fit_model(std::size_t model, double score_center, Worker& worker) const;

  const Folds& folds_;
  WeightedEdges edges_;
  std::vector<Worker> workers_;
};

}  // namespace numerus::stats
