#include "workflows/stats/commands.hpp"

#include <string_view>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "common/table_options.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::app {

const tables::Table& StatsInput::table() {
  if (options_.files.empty()) throw UsageError("Name a table to read, or - for standard input.");
  if (!table_) table_ = tables::read_tables(options_.files, options_.table);
  return *table_;
}

std::optional<std::size_t> StatsInput::id_column() {
  return given("--id") ? table().column(options_.table.id) : tables::find_id_column(table());
}

std::vector<std::size_t> StatsInput::label_columns() {
  std::vector<std::size_t> columns;
  if (table().has_row_names()) columns.push_back(0);
  if (const auto id = id_column(); id && table().column_count() > 1) columns.push_back(*id);
  return columns;
}

void StatsInput::protect_from(const std::filesystem::path& output) const {
  for (const auto* sources : {&options_.files, &options_.table.join}) {
    for (const std::string& source : *sources) {
      std::error_code absent;
      if (std::filesystem::equivalent(tables::source_file(source), output, absent)) {
        throw UsageError(fmt::format("{} is an input. Choose another name.", output.string()));
      }
    }
  }
}

void StatsInput::check_one_row_each(Findings& findings, const std::string& remedy) {
  const std::optional<std::size_t> id = id_column();
  if (!id) return;
  // A very long table is only sampled after its first rows.
  const std::size_t step = table().row_count() / 20'000 + 1;
  std::unordered_set<std::string_view> seen;
  for (std::size_t row = 0; row < table().row_count(); row += row < 20'000 ? 1 : step) {
    if (table().is_missing(row, *id) || seen.insert(table().text(row, *id)).second) continue;
    const std::string text =
        fmt::format("{} '{}' has several rows, and each counts as a separate subject. {}",
                    table().name(*id), table().text(row, *id), remedy);
    if (given("--id") && options_.table.join.empty()) throw UsageError(text);
    findings.notes.push_back(text);
    return;
  }
}

std::vector<std::string> StatsInput::notes() const {
  return table_ ? table_->notes() : std::vector<std::string>();
}

void finish_stats_command(Command& command, StatsOptions& options, const std::string& plot,
                          std::function<Findings(StatsInput&)> analyze) {
  add_table_files(command, options.files);
  add_table_options(command, options.table);
  command.heading("Output");
  add_json(command, options.output.json);
  command.option("--plot", options.output.plot, "Draw " + plot).value_name("FILE.svg");
  add_threads(command, options.table.threads);
  command.on_run([&options, analyze = std::move(analyze)](const Invocation& invocation) {
    const std::filesystem::path& figure = options.output.plot;
    if (!figure.empty() && !tables::equal_ignoring_case(figure.extension().string(), ".svg")) {
      throw UsageError("--plot writes SVG, so the name must end in .svg.");
    }
    StatsInput input(options, invocation);
    input.protect_from(figure);
    try {
      Findings findings = analyze(input);
      const std::vector<std::string> read = input.notes();
      findings.notes.insert(findings.notes.begin(), read.begin(), read.end());
      present(findings, options.output);
    } catch (const InputError& error) {
      // The library sees only arrays, so the file is named here.
      Problem problem = error.problem();
      if (!problem.file.empty() || !problem.place.empty() || options.files.empty()) throw;
      problem.file = tables::list_some(options.files, 1);
      throw InputError(std::move(problem));
    }
  });
}

void add_permutations(Command& command, stats::PermutationOptions& permutations) {
  command.option("--permutations", permutations.count, "Also give p from this many permutations")
      .range(0, 1e9);
  add_seed(command, permutations.seed);
}

void add_adjust(Command& command, stats::Adjustment& adjustment,
                std::initializer_list<stats::Adjustment> choices, const std::string& help) {
  std::vector<std::pair<std::string, stats::Adjustment>> meanings;
  for (const stats::Adjustment choice : choices)
    meanings.emplace_back(adjustment_word(choice), choice);
  command.choice("--adjust", adjustment, meanings, help);
}

}  // namespace numerus::app
