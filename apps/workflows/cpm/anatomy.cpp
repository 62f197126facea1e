#include "workflows/cpm/anatomy.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/tables/tsv.hpp"

namespace numerus::workflows {
namespace {

using stats::cpm_model_names;

/// Nodes x nodes with no header: 1 or |r| for a consensus edge, and 0 elsewhere.
std::string matrix_text(const CpmAnalysis& analysis, std::size_t tail, bool weighted) {
  const CpmInputs& inputs = analysis.inputs;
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

/// BrainNet Viewer's columns: x, y, z, color, size, and a label with no spaces.
std::string brainnet_nodes(const CpmAnalysis& analysis, std::size_t tail) {
  const CpmInputs& inputs = analysis.inputs;
  const arma::uvec degrees = tail_degrees(analysis, tail);
  const tables::Division& colors = inputs.nodes.divisions.back();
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

std::string degrees_tsv(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  std::vector<std::string> columns = {"node", "label", "name"};
  for (const tables::Division& division : inputs.nodes.divisions) columns.push_back(division.name);
  columns.insert(columns.end(),
                 {"degree_positive", "degree_negative", "hub_positive", "hub_negative"});
  const std::array degrees = {tail_degrees(analysis, 0), tail_degrees(analysis, 1)};
  const std::array hubs = {stats::find_hubs(degrees[0]), stats::find_hubs(degrees[1])};
  tables::TsvWriter tsv(columns);
  for (arma::uword node = 0; node < inputs.node_labels.size(); ++node) {
    tsv.row(node + 1, inputs.node_labels[node],
            inputs.nodes.names.empty() ? "" : inputs.nodes.names[node]);
    for (const auto& [name, regions] : inputs.nodes.divisions)
      tsv.add(regions.levels[regions.codes[node]]);
    tsv.row(degrees[0][node], degrees[1][node]);
    for (const arma::uvec& tail : hubs) tsv.add(arma::any(tail == node) ? "true" : "false");
  }
  return tsv.text();
}

std::string regions_tsv(const CpmAnalysis& analysis) {
  tables::TsvWriter tsv(
      {"division", "tail", "region_1", "region_2", "edges", "possible", "expected", "ratio"});
  for (const tables::Division& division : analysis.inputs.nodes.divisions) {
    const std::vector<std::string>& names = division.regions.levels;
    for (std::size_t tail = 0; tail < 2; ++tail) {
      const stats::RegionCounts counts = tail_counts(analysis, division, tail);
      for (std::size_t a = 0; a < names.size(); ++a) {
        for (std::size_t b = a; b < names.size(); ++b) {
          tsv.row(division.name, cpm_model_names[tail], names[a], names[b], counts.chosen(a, b),
                  counts.possible(a, b), counts.expected(a, b),
                  counts.chosen(a, b) / counts.expected(a, b));
        }
      }
    }
  }
  return tsv.text();
}

std::string lesions_tsv(const CpmAnalysis& analysis, const tables::Division& division) {
  tables::TsvWriter tsv({division.name, "model", "statistic", "drop"});
  for (std::size_t region = 0; region < division.regions.levels.size(); ++region) {
    for (const stats::CpmModelResult& model : analysis.result.models) {
      tsv.row(division.regions.levels[region], model.name, model.lesioned[region],
              model.statistic - model.lesioned[region]);
    }
  }
  return tsv.text();
}

}  // namespace

std::string node_title(const CpmInputs& inputs, arma::uword node) {
  const std::string& label = inputs.node_labels[node];
  const bool named = !inputs.nodes.names.empty() && inputs.nodes.names[node] != label;
  return named ? label + " " + inputs.nodes.names[node] : label;
}

arma::uvec strongest_first(const stats::CpmResult& result, const arma::uvec& edges) {
  const arma::vec sizes = arma::abs(result.edge_r(edges)).eval().replace(arma::datum::nan, 0);
  return edges(arma::stable_sort_index(sizes, "descend"));
}

arma::uvec tail_degrees(const CpmAnalysis& analysis, std::size_t tail) {
  return stats::node_degrees(analysis.inputs.edge_nodes,
                             analysis.result.models[tail].consensus_edges,
                             analysis.inputs.node_labels.size());
}

stats::RegionCounts tail_counts(const CpmAnalysis& analysis, const tables::Division& division,
                                std::size_t tail) {
  return stats::count_by_region(analysis.inputs.edge_nodes,
                                analysis.result.models[tail].consensus_edges,
                                arma::conv_to<arma::uvec>::from(division.regions.codes));
}

app::Json anatomy_json(const CpmAnalysis& analysis) {
  app::Json anatomy;
  for (std::size_t tail = 0; tail < 2; ++tail) {
    app::Json& json = anatomy[cpm_model_names[tail]] = {{"hubs", app::Json::array()}};
    const arma::uvec degrees = tail_degrees(analysis, tail);
    for (const arma::uword node : stats::find_hubs(degrees)) {
      json["hubs"].push_back(
          {{"label", analysis.inputs.node_labels[node]}, {"degree", degrees[node]}});
    }
    for (const tables::Division& division : analysis.inputs.nodes.divisions) {
      const stats::RegionCounts counts = tail_counts(analysis, division, tail);
      for (std::size_t k = 0; k < division.regions.levels.size(); ++k) {
        json[division.name][division.regions.levels[k]] = {{"ends", std::lround(counts.ends[k])},
                                                           {"expected", counts.expected_ends[k]}};
      }
    }
  }
  const tables::Division* division = lesion_division(analysis.inputs);
  for (std::size_t k = 0; k < analysis.options.lesions.size(); ++k) {
    for (const stats::CpmModelResult& model : analysis.result.models) {
      anatomy["drop_without"][division->regions.levels[k]][model.name] =
          model.statistic - model.lesioned[k];
    }
  }
  return anatomy;
}

void write_anatomy_files(const CpmAnalysis& analysis, const app::OutputFolder& out,
                         const std::filesystem::path& subfolder) {
  const std::filesystem::path folder = subfolder / "anatomy";
  for (std::size_t tail = 0; tail < 2; ++tail) {
    const std::string name(cpm_model_names[tail]);
    out.write(subfolder / (name + "_mask.txt"), matrix_text(analysis, tail, false));
    if (analysis.inputs.nodes.centroids.is_empty()) continue;
    out.write(folder / (name + ".edge"), matrix_text(analysis, tail, true));
    out.write(folder / (name + ".node"), brainnet_nodes(analysis, tail));
  }
  if (!has_anatomy(analysis.inputs)) return;
  out.write(folder / "nodes.tsv", degrees_tsv(analysis));
  out.write(folder / "regions.tsv", regions_tsv(analysis));
  if (const tables::Division* division = lesion_division(analysis.inputs)) {
    out.write(folder / "lesions.tsv", lesions_tsv(analysis, *division));
  }
}

}  // namespace numerus::workflows
