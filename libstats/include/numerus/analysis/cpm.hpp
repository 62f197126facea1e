// Connectome-based predictive modeling of a data set. See docs/how-to/cpm.md.
#pragma once

#include "numerus/analysis/cpm_model.hpp"
#include "numerus/analysis/dataset.hpp"
#include "numerus/stats/accuracy.hpp"
#include "numerus/stats/anatomy.hpp"
#include "numerus/stats/compare_correlations.hpp"
#include "numerus/stats/correlate.hpp"
#include "numerus/stats/cpm.hpp"
#include "numerus/store/provenance.hpp"

namespace numerus::analysis {

struct ModelOptions {
  stats::Correlation select = stats::Correlation::spearman;
  std::vector<double> thresholds = {0.01};
  bool standardize_edges = false;
  /// Those to add to the usual three: "joint", "ridge", "whole".
  std::vector<std::string> models;
  std::vector<double> ridge_penalties = {1};
  stats::WholeEdges whole_edges = stats::WholeEdges::log;

  [[nodiscard]] bool adds(std::string_view name) const;
};

/// A column of folds in the data set takes the place of this.
struct FoldPlan {
  std::string folds;  ///< "loo" or a count. Empty is "loo", or 10 for whole or a costly model.
  arma::uword repeats = 1;
};

struct TestOptions {
  std::optional<arma::uword> permutations;  ///< Unset is 10,000, or 1,000 for a costly model.
  std::uint64_t seed = default_seed;
  bool test_edges = false;
  bool learning_curve = false;
  bool observed_only = false;  ///< Runs none of them, since add_shards() will bring them.
  unsigned threads = 0;
  Progress progress;
};

/// All that `numerus cpm` takes.
struct CpmOptions {
  DatasetOptions data;
  ModelOptions model;
  FoldPlan folds;
  TestOptions test;
};

void declare(OptionSet& set, ModelOptions& options);
void declare(OptionSet& set, CpmOptions& options);

/// Refuses options that do not fit, and then a cohort whose analysis would not fit in memory,
/// before it is read.
[[nodiscard]] Dataset read_dataset(const CpmOptions& options);

/// What the engine is given, but for the folds.
[[nodiscard]] stats::CpmOptions engine_options(const Dataset& data, const ModelOptions& model,
                                               const TestOptions& test);

/// Zero for leave-one-out.
[[nodiscard]] arma::uword fold_count(const FoldPlan& plan, const ModelOptions& model);

/// Notes the values of the options whose defaults depend on others.
void record_settings(const CpmOptions& options, const Dataset& data, Invocation& invocation);

struct SiteFit {
  std::string site;
  arma::uword subjects = 0;
  arma::vec r;    ///< Per model, as a mean over repeats; NaN where it has no value.
  arma::vec auc;  ///< The same, for two classes.
};

/// Spearman correlations with head motion. Predictions are means over repeats.
struct MotionCheck {
  stats::CorrelationTest score;
  std::vector<stats::CorrelationTest> predictions;  ///< Per model; r is NaN for a constant one.
};

struct ModelComparison {
  std::size_t first;
  std::size_t second;
  stats::CorrelationDifference steiger;
};

/// Predictions of one target, set against its scores. It refers to its data set.
struct CpmTest {
  const Dataset& inputs;
  const Target& target;
  stats::CpmOptions options;  ///< As run.
  stats::CpmResult result;
  arma::rowvec family_p;  ///< Per model, among several targets.

  // Descriptive figures that stand beside the test.
  std::vector<SiteFit> sites;
  std::optional<MotionCheck> motion;  ///< None if the cohort has no motion figures that vary.
  /// Every pair of models whose predictions vary and differ, by their r or partial r.
  std::vector<ModelComparison> comparisons;
  stats::PredictionIntervals intervals;

  [[nodiscard]] arma::uword repeats() const { return result.models[0].predicted.n_cols; }
  [[nodiscard]] arma::uword permutations() const { return result.models[0].null_statistics.n_elem; }
  /// Throws InputError if no model has the name.
  [[nodiscard]] const stats::CpmModelResult& model(std::string_view name) const;
  /// The one that leads the results: whole, ridge or joint where there is one, and otherwise
  /// combined.
  [[nodiscard]] std::size_t main_model() const { return result.models.size() - 1; }
  /// Of the statistic that is tested.
  [[nodiscard]] stats::Interval tested(const stats::AccuracyIntervals& all) const {
    return result.tested == stats::CpmStatistic::auc ? all.auc : all.r;
  }
  /// Points x 2: the false and the true positive rate of two classes, in the first repeat.
  [[nodiscard]] arma::mat roc_curve(const stats::CpmModelResult& fit) const;
  /// Whether the statistic lies above what a constant prediction gets.
  [[nodiscard]] bool predicts(std::size_t m) const;
  /// "above chance" (p < 0.05, family-wise among targets), "not above chance", "not tested", or
  /// whatever p is, "no prediction".
  [[nodiscard]] std::string_view verdict(std::size_t m) const;
};

/// Where the consensus edges of one sign lie.
struct TailAnatomy {
  arma::uvec degrees;
  arma::uvec hubs;
  std::map<std::string, stats::RegionCounts> counts;  ///< By the name of a division.
};

/// A model's pattern, over the edges that join two regions.
struct PatternSum {
  stats::RegionPair pair;  ///< With only the edges that the model has.
  double sum = 0;
};

/// A procedure, cross-validated.
struct CpmEvaluation : CpmTest {
  std::array<TailAnatomy, 2> tails;  ///< Positive, then negative.
  /// The regions that were removed in turn: networks, or else lobes. Null if there are none.
  const Division* lesioned = nullptr;

  stats::WholeEdges whole_edges = stats::WholeEdges::log;
  /// Those that the whole model left out, since some of their edges are undefined.
  std::vector<std::size_t> incomplete_nodes;
  std::vector<stats::LearningPoint> learning_curve;

  /// For a model that has a pattern.
  [[nodiscard]] std::vector<PatternSum> pattern_sums(const stats::CpmModelResult& fit,
                                                     const Division& division) const;
  /// The procedure, fitted once to all subjects.
  [[nodiscard]] CpmModel final_model() const;
};

/// One for each target. Folds are stratified, and null scores made, as the data set requires.
///
/// Throws InputError if the cohort is too small for the settings.
[[nodiscard]] std::vector<CpmEvaluation> evaluate_cpm(const Dataset& data,
                                                      const ModelOptions& model = {},
                                                      const FoldPlan& folds = {},
                                                      const TestOptions& test = {});

void evaluate_cpm(Dataset&&, const ModelOptions& = {}, const FoldPlan& = {},
                  const TestOptions& = {}) = delete;

/// The final model of the first target.
[[nodiscard]] CpmModel fit_cpm(const Dataset& data, const ModelOptions& model = {},
                               const TestOptions& test = {});

/// A fitted model in a new cohort. It refers to the model too.
struct CpmTransfer : CpmTest {
  const CpmModel& applied;
  std::size_t seen_in_training =
      0;                      ///< Connectomes that it was fitted to. With any, it is not tested.
  std::size_t namesakes = 0;  ///< Others, which only share an ID with one of its subjects.
};

/// One for each target.
[[nodiscard]] std::vector<CpmTransfer> test_model(const CpmModel& model, const Dataset& data,
                                                  const TestOptions& test = {});

void test_model(CpmModel&&, const Dataset&, const TestOptions& = {}) = delete;
void test_model(const CpmModel&, Dataset&&, const TestOptions& = {}) = delete;

/// All that `numerus cpm apply` takes.
struct ApplyOptions {
  std::string model;
  std::string negative_mask;
  bool same_atlas = false;  ///< Also lets nodes that have no labels match by position.
  bool other_people = false;
  DatasetOptions data;  ///< Scores are optional.
  TestOptions test;
};

void declare(OptionSet& set, ApplyOptions& options);

[[nodiscard]] CpmModel read_model(const ApplyOptions& options);

/// Reads only the model's edges. Throws InputError for another atlas, or if any of them is lacking.
[[nodiscard]] Dataset read_dataset(ApplyOptions options, const CpmModel& model);

}  // namespace numerus::analysis
