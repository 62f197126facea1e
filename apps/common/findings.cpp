#include "common/findings.hpp"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/tables/tsv.hpp"

namespace numerus::app {
namespace {

/// Counts have no decimals, and a figure that does not apply leaves its cell empty.
std::string finding_cell(double value) {
  if (std::isnan(value)) return "";
  return value == std::round(value) ? fixed(value, 0) : number(value);
}

}  // namespace

std::string findings_tsv(const std::vector<Finding>& findings) {
  tables::TsvWriter tsv({"finding", "paper", "measured", "low", "high", "verdict"});
  for (const Finding& finding : findings) {
    tsv.row(finding.name, finding.paper, finding.measured, finding.interval.low,
            finding.interval.high, finding.verdict);
  }
  return tsv.text();
}

Json findings_json(const std::vector<Finding>& findings) {
  Json json = Json::object();
  for (const Finding& finding : findings) {
    json[finding.name] = {{"paper", finding.paper},
                          {"measured", finding.measured},
                          {"low", finding.interval.low},
                          {"high", finding.interval.high},
                          {"verdict", finding.verdict}};
  }
  return json;
}

TextTable findings_table(const std::vector<Finding>& findings) {
  TextTable table{{"Finding", "Paper", "Measured", "95% interval", "Verdict"}, {}};
  for (const Finding& finding : findings) {
    const auto [low, high] = finding.interval;
    // With the digits that the paper prints, and no more.
    const std::string paper = std::isnan(finding.paper) ? "" : fmt::format("{}", finding.paper);
    table.rows.push_back(
        {finding.name, paper, finding_cell(finding.measured),
         std::isnan(low) ? "" : fmt::format("{} to {}", number(low, 3), number(high, 3)),
         finding.verdict});
  }
  return table;
}

}  // namespace numerus::app
