// A whole run, of one target or of several.

#include "workflows/cpm/results.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "workflows/cpm/wording.hpp"

namespace numerus::workflows {
namespace {

/// The number keeps apart names that differ only in what a file name cannot hold.
std::filesystem::path target_folder(const std::vector<CpmAnalysis>& analyses, std::size_t k) {
  std::string name = analyses[k].target.name.substr(0, 60);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return fmt::format("target-{}-{}", k + 1, name);
}

app::TextTable targets_table(const std::vector<CpmAnalysis>& analyses, bool main_model_only) {
  app::TextTable table{
      .header = {"Target", "Model", "Statistic", "Value", "p", "Family-wise p", "Result"}};
  for (const CpmAnalysis& analysis : analyses) {
    for (std::size_t m = main_model_only ? analysis.main_model() : 0; m <= analysis.main_model();
         ++m) {
      const stats::CpmModelResult& model = analysis.result.models[m];
      table.rows.push_back({analysis.target.name, model.name, statistic_name(analysis),
                            app::fixed(model.statistic, 3), app::p_value(model.p),
                            app::p_value(analysis.family_p[m]), std::string(analysis.verdict(m))});
    }
  }
  return table;
}

void write_target(const CpmAnalysis& analysis, const app::Invocation& invocation,
                  const app::OutputFolder& out, const std::filesystem::path& subfolder) {
  write_cpm_files(analysis, out, subfolder);
  app::Report report(
      fmt::format("Predicting {} {}", target_name(analysis.target),
                  analysis.applied != nullptr ? "in a new cohort" : "from connectomes"),
      cpm_overview(analysis));
  add_cpm_sections(analysis, report);
  report.methods(cpm_methods(analysis)).command(invocation).write(out, subfolder / "report.html");
}

}  // namespace

std::vector<std::filesystem::path> cpm_file_names() {
  std::vector<std::filesystem::path> names = {"summary.json",
                                              "report.html",
                                              "predictions.tsv",
                                              "null.tsv",
                                              "matches.tsv",
                                              "edges.tsv",
                                              "model.json",
                                              "positive_mask.txt",
                                              "negative_mask.txt",
                                              "figures/consensus.svg",
                                              "figures/edge_correlations.svg"};
  for (const std::string_view model : stats::cpm_model_names) {
    names.emplace_back(fmt::format("figures/prediction_{}.svg", model));
    names.emplace_back(fmt::format("figures/null_{}.svg", model));
  }
  return names;
}

app::Json cpm_summary(const std::vector<CpmAnalysis>& analyses) {
  if (analyses.size() == 1) return cpm_summary(analyses[0]);
  const app::Json first = cpm_summary(analyses[0]);
  app::Json summary;
  for (const char* key : {"subjects", "nodes", "edges", "permutations", "dropped", "notes"})
    summary[key] = first[key];
  for (std::size_t k = 0; k < analyses.size(); ++k) {
    app::Json& target = summary["targets"][analyses[k].target.name] = cpm_summary(analyses[k]);
    target["folder"] = target_folder(analyses, k).string();
    for (const char* key : {"dropped", "notes"}) target.erase(key);
  }
  return summary;
}

std::string cpm_text(const std::vector<CpmAnalysis>& analyses) {
  const CpmAnalysis& first = analyses[0];
  const bool several = analyses.size() > 1;
  std::string text =
      fmt::format("{}\n\n{}\n", cpm_overview(first),
                  (several ? targets_table(analyses, false) : model_table(first)).text());
  for (const CpmAnalysis& analysis : analyses) {
    text += headline(analysis) + "\n";
    for (const std::string& sentence : findings(analysis))
      text += (several ? "  " : "") + sentence + "\n";
    for (const std::string& sentence : cautions(analysis))
      text += (several ? "  " : "") + sentence + "\n";
  }
  for (const std::string& sentence : data_notes(first.inputs)) text += sentence + "\n";
  return text;
}

void write_cpm_results(const std::vector<CpmAnalysis>& analyses, const app::Invocation& invocation,
                       const app::OutputFolder& out) {
  if (analyses.size() == 1) return write_target(analyses[0], invocation, out, {});
  std::vector<std::string> links;
  std::vector<std::string> headlines;
  for (std::size_t k = 0; k < analyses.size(); ++k) {
    write_target(analyses[k], invocation, out, target_folder(analyses, k));
    links.push_back(target_folder(analyses, k) / "report.html");
    headlines.push_back(headline(analyses[k]));
  }
  app::Report report(fmt::format("Predicting {} scores from connectomes", analyses.size()),
                     cpm_overview(analyses[0]));
  report.table(targets_table(analyses, true),
               "The main model of each target, whose name leads to its own report and methods. The "
               "family-wise p compares it with the best of all targets in each permutation.",
               links);
  report.bullets(headlines);
  report.section("Every model").table(targets_table(analyses, false));
  out.write("matches.tsv", matches_tsv(analyses[0].inputs));
  add_data_section(analyses[0].inputs, report);
  report.command(invocation).write(out);
}

}  // namespace numerus::workflows
