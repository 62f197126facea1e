#pragma once

#include <string>
#include <vector>

#include "common/command.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::app {

/// The positional list of tables, for tables::read_tables(). It is optional unless refined.
Option add_table_files(Command& command, std::vector<std::string>& files);

/// --id, --where, --join, --sheet and --missing-value, under a heading of their own.
void add_table_options(Command& command, tables::TableOptions& options);

}  // namespace numerus::app
