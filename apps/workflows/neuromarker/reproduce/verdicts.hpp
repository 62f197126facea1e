#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workflows/neuromarker/findings.hpp"
#include "workflows/neuromarker/reproduce/reproduction.hpp"

namespace numerus::neuromarker {

namespace verdict {
inline constexpr const char* reproduced = "reproduced";
inline constexpr const char* last_digit = "last digit differs";
inline constexpr const char* not_reproduced = "not reproduced";
inline constexpr const char* not_checkable = "not checkable";
inline constexpr const char* needs_nodes = "needs --nodes";
inline constexpr const char* not_in_paper = "not in the paper";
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

}  // namespace numerus::neuromarker
