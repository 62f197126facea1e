// model.json. Nodes count from 1. Format 1 has the same keys but for a few, and was fitted to the
// consensus edges.

#include "workflows/cpm/saved_model.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/json.hpp"
#include "common/text.hpp"
#include "numerus/core/version.hpp"
#include "numerus/tables/files.hpp"
#include "workflows/cpm/overlap.hpp"

namespace numerus::workflows {
namespace {

using app::Json;
/// Json copies its values as it parses, and so overflows the stack on a deeply nested file.
using ReadJson = nlohmann::json;

constexpr int model_format_version = 2;
/// Enough to measure a correlation to about 0.03.
constexpr arma::uword atlas_print_edges = 1000;
constexpr std::array<std::string_view, 3> scale_words = {"may be r", "z", "unclear"};

Json edges_json(const CpmAnalysis& analysis, size_t tail) {
  const arma::umat& nodes = analysis.inputs.edge_nodes;
  const stats::CpmResult& result = analysis.result;
  const stats::CpmFinalFit& fit = result.final_fit;
  Json edges = Json::array();
  arma::uword place = tail == 0 ? 0 : fit.edges[0].n_elem;
  for (const arma::uword edge : fit.edges[tail]) {
    edges.push_back({{"node_1", nodes(edge, 0) + 1},
                     {"node_2", nodes(edge, 1) + 1},
                     {"mean", result.edge_mean[edge]},
                     {"sd", result.edge_sd[edge]}});
    if (analysis.options.ridge) edges.back()["ridge_weight"] = fit.ridge_weights[place++];
  }
  return edges;
}

Json lines_json(const stats::CpmResult& result) {
  Json lines;
  for (std::size_t k = 0; k < result.models.size(); ++k) {
    const std::string& name = result.models[k].name;
    const auto& [intercept, slopes] = result.final_fit.lines[k];
    Json& line = lines[name] = {{"intercept", intercept}};
    if (name == "joint") {
      line["slope_positive"] = slopes[0];
      line["slope_negative"] = slopes[1];
    } else if (name == "ridge") {
      line["penalty"] = result.final_fit.ridge_penalty;
    } else {
      line["slope"] = slopes[name == "negative" ? 1 : 0];
    }
  }
  return lines;
}

Json atlas_print_json(const CpmAnalysis& analysis) {
  const arma::umat& nodes = analysis.inputs.edge_nodes;
  const arma::uword count = std::min(nodes.n_rows, atlas_print_edges);
  Json print;
  double variance = 0;
  for (arma::uword k = 0; k < count; ++k) {
    const arma::uword edge = k * nodes.n_rows / count;
    print["edges"].push_back(
        {nodes(edge, 0) + 1, nodes(edge, 1) + 1, analysis.result.edge_mean[edge]});
    variance += analysis.result.edge_sd[edge] * analysis.result.edge_sd[edge] / count;
  }
  print["subject_variance"] = variance;
  return print;
}

[[noreturn]] void refuse_model(const std::string& file, const std::string& cause) {
  throw InputError(
      {.file = file, .cause = cause, .remedy = "Pass the model.json that numerus cpm wrote."});
}

arma::urowvec node_pair(const ReadJson& first, const ReadJson& second, const SavedModel& model) {
  const arma::urowvec pair = {app::whole_number(first) - 1, app::whole_number(second) - 1};
  if (pair.max() < model.node_labels.size() && pair[0] != pair[1]) return pair;
  refuse_model(model.file, fmt::format("there is no edge from node {} to node {}", first.dump(),
                                       second.dump()));
}

/// A model's slope on the strength of a tail.
double slope_of(const std::string& name, const ReadJson& line, const std::string& tail) {
  if (name == "joint") return line.at("slope_" + tail);
  const double slope = line.at("slope");
  if (name == "combined") return tail == "positive" ? slope : -slope;
  return name == tail ? slope : 0;
}

void read_weights(const ReadJson& json, SavedModel& model) {
  const ReadJson& lines = json.at("models");
  const ReadJson& edges = json.at("edges");
  const bool standardize = json.at("standardize_edges");
  const std::size_t count = edges.at("positive").size() + edges.at("negative").size();
  model.edge_nodes.set_size(count, 2);
  for (const char* name : {"positive", "negative", "combined", "joint", "ridge"}) {
    if (lines.contains(name)) model.names.emplace_back(name);
  }
  model.weights.set_size(count, model.names.size());
  model.intercepts.set_size(model.names.size());
  for (std::size_t column = 0; column < model.names.size(); ++column) {
    const std::string& name = model.names[column];
    const ReadJson& line = lines.at(name);
    model.intercepts[column] = line.at("intercept");
    arma::uword row = 0;
    for (const char* tail : {"positive", "negative"}) {
      for (const ReadJson& edge : edges.at(tail)) {
        double weight =
            name == "ridge" ? edge.at("ridge_weight").get<double>() : slope_of(name, line, tail);
        if (standardize && name != "ridge") {
          weight /= edge.at("sd").get<double>();
          model.intercepts[column] -= weight * edge.at("mean").get<double>();
        }
        model.edge_nodes.row(row) = node_pair(edge.at("node_1"), edge.at("node_2"), model);
        model.weights(row++, column) = weight;
      }
    }
  }
}

/// A file without the key is known to be of z only if Numerus took it there.
EdgeScale read_scale(const ReadJson& json) {
  const std::string word = json.value("scale", json.at("fisher_transformed") ? "z" : "may be r");
  if (word == "may be r") return EdgeScale::may_be_r;
  return word == "z" ? EdgeScale::z : EdgeScale::unclear;
}

SavedModel model_of(const ReadJson& json, const std::string& file) {
  if (app::whole_number(json.at("format_version")) > model_format_version) {
    throw InputError({.file = file,
                      .cause = fmt::format("format {} is newer than this Numerus reads",
                                           json["format_version"].dump()),
                      .remedy = "Update Numerus."});
  }
  SavedModel model = {.file = file,
                      .format_version = app::whole_number(json["format_version"]),
                      .node_labels = json.at("nodes"),
                      .node_names = json.at("node_names"),
                      .atlas = json.at("atlas"),
                      .scale = read_scale(json),
                      .target = json.at("target"),
                      .classes = json.at("classes"),
                      .mean_score = json.at("mean_score"),
                      .subjects = app::whole_number(json.at("subjects")),
                      .training_hashes = json.at("training_hashes"),
                      .training_rows = json.at("training_rows"),
                      .training_ids = json.value("training_ids", std::vector<std::string>())};
  read_weights(json, model);
  const ReadJson& print = json.at("atlas_print").at("edges");
  model.print = {arma::umat(print.size(), 2), arma::vec(print.size()),
                 json["atlas_print"].at("subject_variance")};
  for (arma::uword k = 0; k < print.size(); ++k) {
    model.print.edge_nodes.row(k) = node_pair(print.at(k).at(0), print.at(k).at(1), model);
    model.print.means[k] = print.at(k).at(2);
  }
  const bool named =
      model.node_names.empty() || model.node_names.size() == model.node_labels.size();
  if (!named || model.names.empty() || !(model.classes.empty() || model.classes.size() == 2) ||
      !model.weights.is_finite()) {
    refuse_model(file, "its parts do not fit each other");
  }
  return model;
}

}  // namespace

std::string origin_of(const SavedModel& model) {
  if (model.is_mask) {
    const arma::uword positive = arma::accu(model.weights.col(0) > 0);
    return fmt::format("mask of {} positive and {} negative edges", positive,
                       model.weights.n_rows - positive);
  }
  const bool unnamed = model.target.find_first_not_of("0123456789") == std::string::npos;
  return fmt::format("model of {}{} from {}", unnamed ? "column " : "", model.target,
                     app::counted(model.subjects, "subject"));
}

std::string model_file_text(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  std::vector<std::string> rows = row_hashes(inputs, analysis.target, model_format_version);
  std::ranges::sort(rows);
  std::vector<std::string> ids = id_hashes(inputs);
  std::ranges::sort(ids);
  const stats::CpmFinalFit& fit = analysis.result.final_fit;
  std::vector<std::string> confounds;
  for (const CpmConfound& confound : inputs.confounds) confounds.push_back(confound.name);
  return app::json_text(
      {{"format_version", model_format_version},
       {"numerus_version", version()},
       {"target", analysis.target.name},
       {"classes", analysis.target.classes},
       {"mean_score", arma::mean(analysis.target.scores)},
       {"subjects", inputs.people()},
       {"select", analysis.options.select == stats::Correlation::spearman ? "spearman" : "pearson"},
       {"thresholds", analysis.options.thresholds},
       {"threshold", fit.threshold},
       {"confounds", confounds},
       {"fisher_transformed", inputs.fisher_transformed},
       {"scale", scale_words.at(static_cast<std::size_t>(inputs.scale))},
       {"standardize_edges", analysis.options.standardize_edges},
       {"models", lines_json(analysis.result)},
       {"atlas", inputs.atlas},
       {"nodes", inputs.node_labels},
       {"node_names", inputs.nodes.names},
       {"edges", {{"positive", edges_json(analysis, 0)}, {"negative", edges_json(analysis, 1)}}},
       {"atlas_print", atlas_print_json(analysis)},
       {"training_hashes",
        subject_hashes(inputs.edges.cols(arma::join_cols(fit.edges[0], fit.edges[1])))},
       {"training_rows", rows},
       {"training_ids", ids}});
}

SavedModel saved_model(const CpmAnalysis& analysis) {
  return model_of(ReadJson::parse(model_file_text(analysis)), "");
}

SavedModel read_model_file(const std::string& file) {
  SavedModel model;
  try {
    model = model_of(ReadJson::parse(tables::read_file(file)), file);
  } catch (const Json::exception& error) {
    const std::string_view why = error.what();
    refuse_model(file, fmt::format("it is not a model: {}", why.substr(why.find(' ') + 1, 120)));
  }
  if (!model.edge_nodes.is_empty()) return model;
  throw InputError(
      {.file = file,
       .cause = "the model has no edges, since none passed the threshold",
       .remedy = "There is nothing to apply. A larger --threshold chooses more edges."});
}

}  // namespace numerus::workflows
