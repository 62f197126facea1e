#pragma once

#include <string>
#include <vector>

#include "common/text.hpp"
#include "numerus/stats/inference.hpp"

namespace numerus::neuromarker {

/// A row of results.tsv. A number that does not apply is NaN, and is written as n/a.
struct Finding {
  std::string name;  ///< Such as "discovery_mean". Programs look rows up by it.
  double paper = stats::undefined;
  double measured = stats::undefined;
  stats::Interval interval;  ///< Of the measured figure.
  std::string verdict;
};

/// The text of results.tsv: finding, paper, measured, low, high, verdict.
[[nodiscard]] std::string findings_tsv(const std::vector<Finding>& findings);

/// The same rows for a report or a terminal.
[[nodiscard]] app::TextTable findings_table(const std::vector<Finding>& findings);

}  // namespace numerus::neuromarker
