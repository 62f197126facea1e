// numerus neuromarker reproduce

#include <filesystem>

#include "cli/output.hpp"
#include "commands.hpp"
#include "neuromarker/reproduce/verdicts.hpp"
#include "numerus/store/provenance.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::app {
namespace {

struct ReproduceCommand {
  std::filesystem::path authors_data;
  std::string nodes;
  std::filesystem::path folder = "reproduced";
  bool json = false;
};

void run_reproduce(const ReproduceCommand& command, const Invocation& invocation) {
  Output output(
      invocation, {command.folder, command.json},
      {"results.tsv", "network_mask.tsv", "network_edges.tsv", "summary.json", "report.html"});
  const neuromarker::AuthorsData data = neuromarker::read_authors_data(command.authors_data);
  std::vector<std::filesystem::path> inputs = data.files;
  if (!command.nodes.empty()) inputs.push_back(tables::source_file(command.nodes));
  output.record_inputs(inputs);

  const neuromarker::Reproduction result = neuromarker::reproduce_paper(data, command.nodes);
  const neuromarker::PaperComparison comparison = neuromarker::compare_with_paper(result);
  Result found = {
      .sections = {neuromarker::network_table("network_edges.tsv", result.network, "positive")},
      .prose = {neuromarker::comparison_text(comparison),
                "Mask: " + (command.folder / "network_mask.tsv").string()},
      .files = {{"network_mask.tsv", neuromarker::shen_mask_tsv(result.network)}}};
  add_findings(found, comparison.findings).most_shown = 0;
  found.summary.value("disagreements", comparison.disagreements);
  output.publish_with(found, [&] { return neuromarker::reproduction_report(result, comparison); });
}

}  // namespace

void add_neuromarker_reproduce(Command& root) {
  Command& command =
      root.subcommand("reproduce", "Check the paper against the files that its authors published");
  auto& options = command.make<ReproduceCommand>();
  command
      .option("authors_data", options.authors_data,
              "A copy of github.com/Dzhang1989z/Numerosity-CPM", "DIR")
      .required();
  command.file("node_table", options.nodes,
               "Shen's 268 nodes, with node, lobe, x, y and z. Without it there are no counts by "
               "lobe and no drawings of the brain");
  add_out(command, options.folder);
  add_json(command, options.json);
  command.example(
      "numerus neuromarker reproduce --authors-data Numerosity-CPM --out reproduced  # needs those "
      "files");
  command.on_run([&options](const Invocation& invocation) { run_reproduce(options, invocation); });
}

}  // namespace numerus::app
