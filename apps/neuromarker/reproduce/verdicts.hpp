// The recomputed figures beside those of the paper.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "neuromarker/reproduce/reproduction.hpp"
#include "report/findings.hpp"
#include "report/report.hpp"

namespace numerus::neuromarker {

using app::Finding;

namespace verdict {
using app::verdict::not_in_paper;
using app::verdict::not_reproduced;
using app::verdict::reproduced;
inline constexpr const char* last_digit = "last digit differs";
inline constexpr const char* not_checkable = "not checkable";
inline constexpr const char* needs_nodes = "needs --node-table";
}  // namespace verdict

/// Whether `measured` rounds to the printed figure, or to its neighbor. A count has no neighbor.
[[nodiscard]] const char* judge_printed(std::string_view printed, double measured);

struct PaperComparison {
  std::vector<Finding> findings;
  /// A sentence or two on each place where findings are not reproduced.
  std::vector<std::string> disagreements;

  [[nodiscard]] std::vector<Finding> with_verdict(std::string_view verdict) const;
};

[[nodiscard]] PaperComparison compare_with_paper(const Reproduction& result);

/// For a terminal: the count of each verdict, and the disagreements.
[[nodiscard]] std::string comparison_text(const PaperComparison& comparison);
[[nodiscard]] app::Report reproduction_report(const Reproduction& result,
                                              const PaperComparison& comparison);

}  // namespace numerus::neuromarker
