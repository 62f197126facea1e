#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "analysis/cpm/parts.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::analysis {
namespace {

using stats::cpm_model_names;

/// Nodes x nodes with no header: 1 or |r| for a consensus edge, and 0 elsewhere.
std::string matrix_text(const CpmEvaluation& analysis, std::size_t tail, bool weighted) {
  const Dataset& inputs = analysis.inputs;
  arma::mat matrix(inputs.node_labels.size(), inputs.node_labels.size());
  for (const arma::uword edge : analysis.result.models[tail].consensus_edges) {
    const arma::uword a = inputs.edge_nodes(edge, 0);
    const arma::uword b = inputs.edge_nodes(edge, 1);
    matrix(a, b) = matrix(b, a) = weighted ? std::abs(analysis.result.edge_r[edge]) : 1;
  }
  std::string text;
  for (arma::uword k = 0; k < matrix.n_elem; ++k) {
    if (matrix[k] == 0) {
      text += '0';
    } else {
      text += tables::number_text(matrix[k]);
    }
    text += (k + 1) % matrix.n_rows == 0 ? '\n' : ' ';
  }
  return text;
}

Section degrees_table(const CpmEvaluation& analysis) {
  const Dataset& inputs = analysis.inputs;
  std::vector<std::string> columns = {"node", "label", "name"};
  for (const Division& division : inputs.nodes.divisions) columns.push_back(division.name);
  columns.insert(columns.end(),
                 {"degree_positive", "degree_negative", "hub_positive", "hub_negative"});
  const std::array degrees = {analysis.tails[0].degrees, analysis.tails[1].degrees};
  const std::array hubs = {analysis.tails[0].hubs, analysis.tails[1].hubs};
  Section table = Section::saved_as("anatomy/nodes.tsv", columns);
  for (arma::uword node = 0; node < inputs.node_labels.size(); ++node) {
    table.row(node + 1, inputs.node_labels[node],
              inputs.nodes.names.empty() ? "" : inputs.nodes.names[node]);
    for (const auto& [name, regions] : inputs.nodes.divisions)
      table.row(regions.levels[regions.codes[node]]);
    table.row(degrees[0][node], degrees[1][node]);
    for (const arma::uvec& tail : hubs) table.row(arma::any(tail == node));
  }
  return table;
}

Section regions_table(const CpmEvaluation& analysis) {
  Section table = Section::saved_as(
      "anatomy/regions.tsv",
      {"division", "tail", "region_1", "region_2", "edges", "possible", "expected", "ratio"});
  for (const Division& division : analysis.inputs.nodes.divisions) {
    const std::vector<std::string>& names = division.regions.levels;
    for (std::size_t tail = 0; tail < 2; ++tail) {
      const stats::RegionCounts& counts = analysis.tails[tail].counts.at(division.name);
      for (std::size_t a = 0; a < names.size(); ++a) {
        for (std::size_t b = a; b < names.size(); ++b) {
          table.row(division.name, cpm_model_names[tail], names[a], names[b], counts.chosen(a, b),
                    counts.possible(a, b), counts.expected(a, b),
                    counts.chosen(a, b) / counts.expected(a, b));
        }
      }
    }
  }
  return table;
}

Section patterns_table(const CpmEvaluation& analysis) {
  Section table = Section::saved_as("anatomy/patterns.tsv", {"model", "division", "region_1",
                                                             "region_2", "edges", "sum", "mean"});
  for (const stats::CpmModelResult& model : analysis.result.models) {
    if (model.pattern.is_empty()) continue;
    for (const Division& division : analysis.inputs.nodes.divisions) {
      const std::vector<std::string>& names = division.regions.levels;
      for (const auto& [pair, sum] : analysis.pattern_sums(model, division))
        table.row(model.name, division.name, names[pair.first], names[pair.second],
                  pair.edges.n_elem, sum, sum / pair.edges.n_elem);
    }
  }
  return table;
}

Section lesions_table(const CpmEvaluation& analysis, const Division& division) {
  Section table =
      Section::saved_as("anatomy/lesions.tsv", {division.name, "model", "statistic", "drop"});
  for (std::size_t region = 0; region < division.regions.levels.size(); ++region) {
    for (const stats::CpmModelResult& model : analysis.result.models) {
      if (model.lesioned.is_empty()) continue;
      table.row(division.regions.levels[region], model.name, model.lesioned[region],
                model.statistic - model.lesioned[region]);
    }
  }
  return table;
}

/// BrainNet Viewer's columns: x, y, z, color, size, and a label with no spaces.
std::string brainnet_nodes(const CpmEvaluation& analysis, std::size_t tail) {
  const Dataset& inputs = analysis.inputs;
  const arma::uvec& degrees = analysis.tails[tail].degrees;
  const Division& colors = inputs.nodes.divisions.back();
  arma::mat centroids = inputs.nodes.centroids;
  centroids.replace(arma::datum::nan, 0);
  std::string text;
  for (arma::uword node = 0; node < degrees.n_elem; ++node) {
    std::string label =
        inputs.nodes.names.empty() ? inputs.node_labels[node] : inputs.nodes.names[node];
    std::ranges::replace_if(label, [](unsigned char c) { return std::isspace(c) != 0; }, '_');
    text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\n", centroids(node, 0), centroids(node, 1),
                        centroids(node, 2), colors.regions.codes[node] + 1, degrees[node], label);
  }
  return text;
}

}  // namespace

Json anatomy_json(const CpmEvaluation& analysis) {
  Json anatomy;
  for (std::size_t tail = 0; tail < 2; ++tail) {
    Json& json = anatomy[cpm_model_names[tail]] = {{"hubs", Json::array()}};
    const arma::uvec& degrees = analysis.tails[tail].degrees;
    for (const arma::uword node : analysis.tails[tail].hubs) {
      json["hubs"].push_back(
          {{"label", analysis.inputs.node_labels[node]}, {"degree", degrees[node]}});
    }
    for (const Division& division : analysis.inputs.nodes.divisions) {
      const stats::RegionCounts& counts = analysis.tails[tail].counts.at(division.name);
      for (std::size_t k = 0; k < division.regions.levels.size(); ++k) {
        json[division.name][division.regions.levels[k]] = {{"ends", std::lround(counts.ends[k])},
                                                           {"expected", counts.expected_ends[k]}};
      }
    }
  }
  const Division* division = analysis.lesioned;
  for (std::size_t k = 0; k < analysis.options.lesions.size(); ++k) {
    for (const stats::CpmModelResult& model : analysis.result.models) {
      if (model.lesioned.is_empty()) continue;
      anatomy["drop_without"][division->regions.levels[k]][model.name] =
          model.statistic - model.lesioned[k];
    }
  }
  return anatomy;
}

void add_anatomy_files(const CpmEvaluation& analysis, Result& result) {
  for (std::size_t tail = 0; tail < 2; ++tail) {
    const std::string name(cpm_model_names[tail]);
    result.files.emplace_back(name + "_mask.txt", matrix_text(analysis, tail, false));
    if (analysis.inputs.nodes.centroids.is_empty()) continue;
    result.files.emplace_back("anatomy/" + name + ".edge", matrix_text(analysis, tail, true));
    result.files.emplace_back("anatomy/" + name + ".node", brainnet_nodes(analysis, tail));
  }
  if (analysis.inputs.nodes.divisions.empty()) return;
  result.sections.insert(result.sections.end(), {degrees_table(analysis), regions_table(analysis)});
  if (Section patterns = patterns_table(analysis); patterns.row_count() > 0)
    result.sections.push_back(std::move(patterns));
  if (analysis.lesioned != nullptr)
    result.sections.push_back(lesions_table(analysis, *analysis.lesioned));
}

}  // namespace numerus::analysis
