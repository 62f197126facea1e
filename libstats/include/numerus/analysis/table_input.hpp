#pragma once

#include "numerus/store/options.hpp"
#include "numerus/store/result.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::analysis {

/// Where a table is, and how to read it.
struct TableSource {
  std::vector<std::string> files;
  tables::TableOptions table;
  /// Unless `table.id` is named or changed, any column with a usual name holds the IDs.
  bool id_is_named = false;

  [[nodiscard]] bool names_id() const {
    return id_is_named || table.id != tables::TableOptions().id;
  }
  /// Throws UsageError if `output` is one of the files.
  void protect_from(const std::filesystem::path& output) const;
};

/// The list of files, which is optional unless it is refined.
Option declare_files(OptionSet& set, TableSource& source);
/// Returns the option for the column of IDs.
Option declare_reading(OptionSet& set, tables::TableOptions& options);

/// The table of an analysis: one in memory, or one that is read when it is first asked for.
class TableInput {
 public:
  TableInput(TableSource source = {}) : source_(std::move(source)) {}
  TableInput(tables::Table table, std::string id = tables::TableOptions().id)
      : source_{.table = {.id = std::move(id)}}, table_(std::move(table)) {}

  [[nodiscard]] bool has_table() const { return table_ || !source_.files.empty(); }
  /// Throws UsageError if there is none.
  [[nodiscard]] const tables::Table& table();
  [[nodiscard]] const TableSource& source() const { return source_; }
  [[nodiscard]] unsigned threads() const { return source_.table.threads; }

  void derive(const std::string& name, const std::string& expression) {
    table_ = table().derive(name, expression);
  }

  [[nodiscard]] std::optional<std::size_t> id_column();
  /// The columns that name rows, and measure nothing: the IDs and any row names.
  [[nodiscard]] std::vector<std::size_t> label_columns();

  /// For an analysis that takes each row as a subject: notes an ID that has several rows. Throws
  /// UsageError instead if the column of IDs was named for no other purpose.
  void check_one_row_each(Result& result,
                          const std::string& remedy = "Keep one row each with [[where]].");

  /// Checks the options, and runs `analysis(options, input)`. Its result gains the reader's notes,
  /// and its errors the file's name.
  template <class Options, class Analysis>
  auto analyze(const Options& given, Analysis analysis) {
    std::conditional_t<requires { given.test.confidence; }, Options, const Options&> options =
        given;
    if constexpr (requires { options.test.confidence; }) {
      if (options.confidence == stats::default_confidence)
        options.confidence = options.test.confidence;
    }
    resolve_options(options);
    try {
      auto result = analysis(options, *this);
      add_notes(result);
      return result;
    } catch (const InputError& error) {
      throw with_file(error.problem());
    }
  }

 private:
  void add_notes(Result& result) const;
  [[nodiscard]] InputError with_file(Problem problem) const;

  TableSource source_;
  std::optional<tables::Table> table_;
};

}  // namespace numerus::analysis
