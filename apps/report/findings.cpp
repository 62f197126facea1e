#include "report/findings.hpp"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace numerus::app {
namespace {

/// Counts have no decimals, and a figure that does not apply leaves its cell empty.
std::string finding_cell(double value) {
  if (std::isnan(value)) return "";
  return value == std::round(value) ? fixed(value, 0) : number(value);
}

}  // namespace

Section findings_section(const std::vector<Finding>& findings) {
  Section table("", "", findings.size());
  table.file = "results.tsv";
  for (const Finding& finding : findings) {
    const auto [low, high] = finding.interval;
    table.next_row()
        .text("finding", "Finding", finding.name)
        // With the digits that the paper prints, and no more.
        .cell("paper", "Paper", finding.paper,
              std::isnan(finding.paper) ? "" : fmt::format("{}", finding.paper))
        .cell("measured", "Measured", finding.measured, finding_cell(finding.measured))
        .cell("low", "95% interval", low,
              std::isnan(low) ? "" : fmt::format("{} to {}", number(low, 3), number(high, 3)))
        .value("high", high)
        .text("verdict", "Verdict", finding.verdict);
  }
  return table;
}

Section& add_findings(Result& result, const std::vector<Finding>& findings) {
  Section& table = result.sections.emplace_back(findings_section(findings));
  Json by_name = Json::object();
  for (Json& row : table.json()) {
    const std::string name = row["finding"];
    row.erase("finding");
    by_name[name] = std::move(row);
  }
  result.summary.value("findings", by_name);
  return table;
}

}  // namespace numerus::app
