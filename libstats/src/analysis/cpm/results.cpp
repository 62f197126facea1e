// A whole run, of one target or of several.
#include <algorithm>

#include <fmt/format.h>

#include "analysis/cpm/parts.hpp"
#include "numerus/analysis/cpm_results.hpp"

namespace numerus::analysis {
namespace {

template <class Test>
Json run_summary(const std::vector<Test>& analyses) {
  Json first = cpm_summary(analyses.at(0));
  if (analyses.size() == 1) return first;
  Json summary;
  for (const char* key : {"subjects", "nodes", "edges", "permutations", "dropped", "notes"})
    summary[key] = first[key];
  for (const Test& analysis : analyses) {
    Json& target = summary["targets"][analysis.target.name] = cpm_summary(analysis);
    target["folder"] = target_folder(analysis).string();
    for (const char* key : {"dropped", "notes"}) target.erase(key);
  }
  return summary;
}

template <class Test>
Result describe_run(const std::vector<Test>& analyses, bool with_files) {
  const Dataset& data = analyses.at(0).inputs;
  const bool several = analyses.size() > 1;
  Result result = {.sections = {Section("", "", SIZE_MAX)}, .notes = data.notes};
  result.summary.values(run_summary(analyses));
  for (const Test& analysis : analyses) {
    const CpmWording wording = cpm_wording(analysis);
    if (result.title.empty()) result.title = wording.overview;
    if (several) {
      add_target_rows(analysis, result.sections[0]);
    } else {
      result.sections[0] = wording.models;
    }
    // Sentences on other models stand above the headline, where nobody takes them for its own.
    if (several && !result.prose.empty()) result.prose.emplace_back();
    append(result.prose, wording.asides);
    if (!wording.asides.empty() && !several) result.prose.emplace_back();
    result.prose.push_back(wording.headline);
    for (const auto* sentences : {&wording.findings, &wording.cautions}) {
      for (const std::string& sentence : *sentences)
        result.prose.push_back((several ? "  " : "") + sentence);
    }
    Result own;
    if (with_files) add_files(analysis, own);
    for (Section& section : own.sections) {
      section.file = target_folder(analysis) / section.file;
      result.sections.push_back(std::move(section));
    }
    for (auto& [name, bytes] : own.files)
      result.files.emplace_back(target_folder(analysis) / name, std::move(bytes));
  }
  if (several) result.sections.push_back(matches_table(data));
  append(result.prose, exclusion_notes(data));
  return result;
}

}  // namespace

std::vector<std::filesystem::path> cpm_file_names() {
  std::vector<std::filesystem::path> names = {"summary.json", "report.html", "predictions.tsv",
                                              "null.tsv",     "matches.tsv", "edges.tsv",
                                              "model.json"};
  append(names, {"positive_mask.txt", "negative_mask.txt", "figures/consensus.svg",
                 "figures/edge_correlations.svg"});
  for (const std::string_view model : stats::cpm_model_names) {
    names.emplace_back(fmt::format("figures/prediction_{}.svg", model));
    names.emplace_back(fmt::format("figures/null_{}.svg", model));
  }
  return names;
}

std::filesystem::path target_folder(const CpmTest& analysis) {
  const std::vector<Target>& targets = analysis.inputs.targets;
  if (targets.size() == 1) return {};
  std::string name = analysis.target.name.substr(0, 60);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  // The number keeps apart names that differ only in what a file name cannot hold.
  return fmt::format("target-{}-{}", &analysis.target - targets.data() + 1, name);
}

void add_target_rows(const CpmTest& analysis, Section& table, bool main_model_only) {
  for (std::size_t m = main_model_only ? analysis.main_model() : 0; m <= analysis.main_model();
       ++m) {
    const stats::CpmModelResult& model = analysis.result.models[m];
    table.next_row()
        .text("target", "Target", analysis.target.name)
        .text("model", "Model", model.name)
        .text("tested", "Statistic", statistic_name(analysis))
        .ratio("statistic", "Value", model.statistic)
        .p("p", "p", model.p)
        .p("p_family_wise", "Family-wise p", analysis.family_p[m])
        .text("verdict", "Result", std::string(analysis.verdict(m)));
  }
}

Result describe_cpm(const std::vector<CpmEvaluation>& analyses, bool with_files) {
  return describe_run(analyses, with_files);
}

Result describe_cpm(const std::vector<CpmTransfer>& analyses, bool with_files) {
  return describe_run(analyses, with_files);
}

Predictions describe_predictions(const CpmModel& model, const Dataset& data, unsigned threads) {
  Predictions found = {
      {.title = fmt::format("{}, {}; {}", cohort_size(data),
                            counted(model.edge_nodes.n_rows, "edge"), origin_of(model)),
       .prose = exclusion_notes(data),
       .notes = data.notes},
      model.predict(data, threads)};
  found.prose.insert(found.prose.begin(),
                     spelled("No scores were given, so the predictions are untested. [[behavior]] "
                             "and [[target]] test them."));
  const arma::mat& predicted = found.predicted;
  Section table("", "", predicted.n_rows);
  table.file = "predictions.tsv";
  for (arma::uword k = 0; k < predicted.n_rows; ++k) {
    table.next_row().text("subject", "Subject", data.subjects[k]);
    if (!data.sessions.empty()) table.text("session", "Session", data.sessions[k]);
    for (arma::uword m = 0; m < predicted.n_cols; ++m)
      table.real(model.names[m], model.names[m], predicted(k, m));
    if (!model.classes.empty())
      table.text("class", "Class",
                 model.classes.at(predicted(k, predicted.n_cols - 1) > model.mean_score ? 1 : 0));
  }
  Json by_column;
  for (const Section::Column& column : table.columns()) by_column[column.key] = column.values;
  found.summary.value("subjects", data.people())
      .value("connectomes", data.subjects.size())
      .value("nodes", data.node_labels.size())
      .value("edges", data.edge_nodes.n_rows)
      .value("predictions", by_column)
      .value("dropped", dropped_json(data));
  found.sections = {table, matches_table(data)};
  return found;
}

}  // namespace numerus::analysis
