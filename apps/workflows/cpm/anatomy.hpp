#pragma once

#include <filesystem>
#include <string>

#include "common/json.hpp"
#include "common/output_folder.hpp"
#include "numerus/stats/anatomy.hpp"
#include "workflows/cpm/analysis.hpp"

// Where the consensus edges lie. A tail is 0 for positive and 1 for negative.
namespace numerus::workflows {

[[nodiscard]] inline bool has_anatomy(const CpmInputs& inputs) {
  return !inputs.nodes.divisions.empty();
}

/// A node's label, and its name if it has one.
[[nodiscard]] std::string node_title(const CpmInputs& inputs, arma::uword node);
/// By the size of their r in the whole sample.
[[nodiscard]] arma::uvec strongest_first(const stats::CpmResult& result, const arma::uvec& edges);
[[nodiscard]] arma::uvec tail_degrees(const CpmAnalysis& analysis, std::size_t tail);
[[nodiscard]] stats::RegionCounts tail_counts(const CpmAnalysis& analysis,
                                              const tables::Division& division, std::size_t tail);

[[nodiscard]] app::Json anatomy_json(const CpmAnalysis& analysis);
/// The masks, and given a node table, the folder `anatomy`.
void write_anatomy_files(const CpmAnalysis& analysis, const app::OutputFolder& out,
                         const std::filesystem::path& subfolder);

}  // namespace numerus::workflows
