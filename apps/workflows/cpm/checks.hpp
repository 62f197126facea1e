#pragma once

#include <optional>
#include <string>
#include <vector>

#include "numerus/stats/compare_correlations.hpp"
#include "numerus/stats/correlate.hpp"
#include "workflows/cpm/analysis.hpp"

// Descriptive figures that stand beside the test of an analysis.
namespace numerus::workflows {

struct SiteFit {
  std::string site;
  arma::uword subjects = 0;
  arma::vec r;  ///< Per model, as a mean over repeats; NaN where it has no value.
};
[[nodiscard]] std::vector<SiteFit> site_fits(const CpmAnalysis& analysis);

/// Spearman correlations with head motion. Predictions are means over repeats.
struct MotionCheck {
  stats::CorrelationTest score;
  std::vector<stats::CorrelationTest> predictions;  ///< Per model; r is NaN for a constant one.
};
/// Nothing if the cohort has no motion figures that vary.
[[nodiscard]] std::optional<MotionCheck> motion_check(const CpmAnalysis& analysis);

struct ModelComparison {
  std::size_t first;
  std::size_t second;
  stats::CorrelationDifference steiger;
};
/// Every pair of models whose predictions vary and differ, by their r or partial r.
[[nodiscard]] std::vector<ModelComparison> compare_models(const CpmAnalysis& analysis);

}  // namespace numerus::workflows
