#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <armadillo>

#include "numerus/core/progress.hpp"
#include "numerus/core/random.hpp"
#include "numerus/stats/correlation.hpp"

namespace numerus::stats {

/// The order of CpmResult::models. `combined` uses positive minus negative strength.
inline constexpr std::array<std::string_view, 3> cpm_model_names = {"positive", "negative",
                                                                    "combined"};
/// With fewer in a training fold, a correlation has no test worth the name.
inline constexpr arma::uword cpm_min_training_subjects = 4;
/// Sums of rank products stay exact in a double up to here.
inline constexpr arma::uword cpm_max_subjects = 100'000;

struct CpmOptions {
  /// Spearman, as in Zhang et al. (2021): behavioral scores are seldom normal.
  Correlation select = Correlation::spearman;
  /// An edge is chosen when its two-sided p in the training fold is below this.
  double threshold = 0.01;
  /// Sums z-scores, with the mean and SD of the training fold, in place of raw edges.
  bool standardize_edges = false;
  /// Subjects x repeats: the fold that holds each subject out, under any labels. See
  /// random_folds(). Empty means leave-one-out. Folds stay fixed over permutations.
  arma::umat folds;
  /// Each one repeats selection and fitting in every fold. Zero skips the test.
  arma::uword permutations = 10'000;
  /// Subjects x permutations, used in place of random ones: subject k gets the score of subject
  /// `given_permutations(k, j)`, counted from 0.
  arma::umat given_permutations;
  std::uint64_t seed = default_seed;
  /// Zero uses every core. The result is the same for any count.
  unsigned threads = 0;
  Progress progress;
};

/// score = intercept + slope x strength.
struct Line {
  double intercept = 0;
  double slope = 0;
};

/// With repeats, r, spearman, mse and q2 are means over the repeats.
struct CpmModelResult {
  arma::mat predicted;  ///< Subjects x repeats, each from the fold that held the subject out.
  double r = 0;         ///< Predicted against observed; 0 for a constant prediction.
  double spearman = 0;
  double mse = 0;
  double q2 = 0;     ///< 1 - mse / variance of the scores (divided by n).
  arma::vec null_r;  ///< One per permutation.
  double p = 1;      ///< (1 + permutations that reach r) / (1 + permutations); NaN without any.
  /// The edges that every fold chose, counted from 0. For `combined`, those of both tails.
  arma::uvec consensus_edges;
  /// Folds that chose no edge, and so predicted their training mean.
  arma::uword empty_folds = 0;
  /// Fitted to all subjects on the strength of the consensus edges, for use on a new cohort.
  Line line;
};

struct CpmResult {
  std::array<CpmModelResult, 3> models;  ///< In the order of cpm_model_names.
  arma::uword fold_count = 0;            ///< Over all repeats.
  arma::umat times_chosen;               ///< Edges x 2: the folds that chose it, positive first.
  arma::vec edge_r;     ///< Whole sample, by the selecting method; NaN for a constant edge.
  arma::vec edge_mean;  ///< Whole sample. With standardized edges, `line` takes sums of
  arma::vec edge_sd;    ///< (edge - edge_mean) / edge_sd.
};

/// Connectome-based predictive modeling (Shen et al. 2017) of `scores` from `edges` (subjects x
/// edges), with a permutation test that refits the model.
///
/// Throws InputError if the sizes disagree, a value is not finite, the scores are constant, an
/// option is out of range, or a training fold is too small.
[[nodiscard]] CpmResult cpm(const arma::mat& edges, const arma::vec& scores,
                            const CpmOptions& options = {});

/// Subjects x repeats: random folds 0 to `folds` - 1, whose sizes differ by at most one.
///
/// Throws InputError unless there are 2 to `subjects` folds and at least one repeat.
[[nodiscard]] arma::umat random_folds(arma::uword subjects, arma::uword folds,
                                      arma::uword repeats = 1, std::uint64_t seed = default_seed);

}  // namespace numerus::stats
