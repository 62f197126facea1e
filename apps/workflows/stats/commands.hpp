#pragma once

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "common/command.hpp"
#include "numerus/tables/table.hpp"
#include "workflows/stats/findings.hpp"

namespace numerus::app {

void add_describe(Command& parent);
void add_jarque_bera(Command& parent);
void add_correlate(Command& parent);
void add_steiger(Command& parent);
void add_t_test(Command& parent);
void add_chi_square(Command& parent);
void add_regress(Command& parent);
void add_anova(Command& parent);

/// What every `numerus stats` command takes.
struct StatsOptions {
  std::vector<std::string> files;
  tables::TableOptions table;
  double confidence = stats::default_confidence;
  FindingsOptions output;
};

/// The table of a command, read when it is first asked for.
class StatsInput {
 public:
  StatsInput(const StatsOptions& options, const Invocation& invocation)
      : options_(options), invocation_(invocation) {}

  /// Throws UsageError if no file was named.
  [[nodiscard]] const tables::Table& table();
  [[nodiscard]] bool given(const std::string& option) const { return invocation_.given(option); }
  void derive(const std::string& name, const std::string& expression) {
    table_ = table().derive(name, expression);
  }
  /// The columns that name rows, and measure nothing: the IDs and any row names.
  [[nodiscard]] std::vector<std::size_t> label_columns();
  /// The column of --id, or without that option any of a usual name.
  [[nodiscard]] std::optional<std::size_t> id_column();
  /// Throws UsageError if `output` is one of the inputs.
  void protect_from(const std::filesystem::path& output) const;
  /// For an analysis that takes each row as a subject: notes an ID that has several rows. Throws
  /// UsageError instead if --id was given for no other purpose.
  void check_one_row_each(Findings& findings, const std::string& remedy);
  [[nodiscard]] std::vector<std::string> notes() const;
  [[nodiscard]] unsigned threads() const { return options_.table.threads; }

 private:
  const StatsOptions& options_;
  const Invocation& invocation_;
  std::optional<tables::Table> table_;
};

/// Declares the shared options after the command's own, and makes `analyze` what the command does.
/// `plot` says what --plot draws.
void finish_stats_command(Command& command, StatsOptions& options, const std::string& plot,
                          std::function<Findings(StatsInput&)> analyze);

void add_permutations(Command& command, stats::PermutationOptions& permutations);
void add_adjust(Command& command, stats::Adjustment& adjustment,
                std::initializer_list<stats::Adjustment> choices, const std::string& help);

}  // namespace numerus::app
