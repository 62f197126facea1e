// numerus neuromarker reproduce

#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "common/output_folder.hpp"
#include "common/provenance.hpp"
#include "numerus/tables/files.hpp"
#include "workflows/neuromarker/reproduce/output.hpp"

namespace numerus::app {
namespace {

struct ReproduceCommand {
  std::filesystem::path authors_data;
  std::string nodes;
  std::filesystem::path folder = "reproduced";
  bool json = false;
};

void run_reproduce(const ReproduceCommand& command, const Invocation& invocation) {
  OutputFolder out(command.folder, {.command = invocation.command,
                                    .names = {"results.tsv", "network_mask.tsv",
                                              "network_edges.tsv", "summary.json", "report.html"}});
  const neuromarker::AuthorsData data = neuromarker::read_authors_data(command.authors_data);
  std::vector<std::filesystem::path> inputs = data.files;
  if (!command.nodes.empty()) inputs.push_back(tables::source_file(command.nodes));
  out.protect(inputs);

  const neuromarker::Reproduction result = neuromarker::reproduce_paper(data, command.nodes);
  const neuromarker::PaperComparison comparison = neuromarker::compare_with_paper(result);
  Json summary = neuromarker::comparison_json(comparison);
  summary["provenance"] = provenance(invocation, inputs);
  out.write("results.tsv", findings_tsv(comparison.findings));
  out.write("network_mask.tsv", neuromarker::shen_mask_tsv(result.network));
  out.write("network_edges.tsv", neuromarker::shen_edges_tsv(result.network));
  out.write("summary.json", json_text(summary));
  neuromarker::reproduction_report(result, comparison).command(invocation).write(out);
  out.commit();

  if (command.json) return fmt::print("{}", json_text(summary));
  fmt::print("{}\nMask: {}\nReport: {}\n", neuromarker::comparison_text(comparison),
             (out.path() / "network_mask.tsv").string(), (out.path() / "report.html").string());
}

}  // namespace

void add_neuromarker_reproduce(Command& root) {
  Command& command =
      root.subcommand("reproduce", "Check the paper against the files that its authors published");
  auto& options = command.make<ReproduceCommand>();
  command
      .option("--authors-data", options.authors_data,
              "A copy of github.com/Dzhang1989z/Numerosity-CPM")
      .value_name("DIR")
      .required();
  command
      .option("--node-table", options.nodes,
              "Shen's 268 nodes, with node, lobe, x, y and z. Without it there are no counts by "
              "lobe and no drawings of the brain")
      .value_name("FILE");
  add_out(command, options.folder);
  add_json(command, options.json);
  command.example(
      "numerus neuromarker reproduce --authors-data Numerosity-CPM --out reproduced  # needs those "
      "files");
  command.on_run([&options](const Invocation& invocation) { run_reproduce(options, invocation); });
}

}  // namespace numerus::app
