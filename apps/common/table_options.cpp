#include "common/table_options.hpp"

namespace numerus::app {

Option add_table_files(Command& command, std::vector<std::string>& files) {
  return command
      .option("TABLE", files,
              "CSV, TSV, text, xlsx, npy or MAT files, stacked by column name; - is standard input")
      .value_name("FILE");
}

void add_table_options(Command& command, tables::TableOptions& options) {
  command.heading("Tables");
  command.option("--id", options.id, "The column of subject IDs").value_name("COLUMN");
  command.option("--where", options.where, "Keep only rows that meet this, such as 'age >= 18'")
      .value_name("CONDITION")
      .repeated();
  command
      .option("--derive", options.derive,
              "Add a column, such as 'ratio = max(n1, n2) / min(n1, n2)'")
      .value_name("'NAME = EXPRESSION'")
      .repeated();
  command.option("--join", options.join, "Add the columns of a table with one row per ID")
      .value_name("FILE")
      .repeated();
  command.option("--sheet", options.sheet, "The sheet of a workbook, by name or number")
      .value_name("NAME");
  command
      .option("--missing-value", options.missing_values,
              "A code that means missing, such as -9999; none vouches for values like it")
      .value_name("CODE")
      .repeated();
  command
      .option("--header-row", options.header_rows,
              "The line of the column names, and any that describe them, such as 4 or 1,2")
      .commas()
      .value_name("N");
  command.option("--encoding", options.encoding, "Of text that is not UTF-8, such as windows-1252")
      .value_name("NAME");
  command.heading("Options");
}

}  // namespace numerus::app
