#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "numerus/tables/files.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"
#include "tables/table_data.hpp"

namespace numerus::tables {
namespace {

/// For each level of `ids`, its row in `other`.
std::vector<RowAddress> partner_rows(const Table& table, const Categories& ids, const Table& other,
                                     std::size_t other_id) {
  const Categories known = other.categories(other_id);
  const std::vector<std::optional<std::size_t>> matches = match_ids(ids.levels, known.levels);
  std::vector<std::size_t> level_of(known.levels.size(), absent);
  std::vector<std::string> unmatched;
  for (std::size_t level = 0; level < matches.size(); ++level) {
    if (matches[level]) {
      level_of[*matches[level]] = level;
    } else {
      unmatched.push_back(ids.levels[level]);
    }
  }
  if (unmatched.size() == matches.size()) {
    throw InputError(
        {.file = table_name(other),
         .cause = fmt::format("none of its IDs ({}) is in {} ({})", list_some(known.levels, 3),
                              table_name(table), list_some(ids.levels, 3)),
         .remedy = "Name the column that both tables share with --id."});
  }
  if (!unmatched.empty()) {
    table.data().notes->add(fmt::format("{} has no row for {}: {}.", table_name(other),
                                        counted(unmatched.size(), "ID"), list_some(unmatched)));
  }

  std::vector<RowAddress> partners(ids.levels.size(), {absent, 0});
  for (std::size_t row = 0; row < other.row_count(); ++row) {
    if (known.codes[row] == Categories::missing || level_of[known.codes[row]] == absent) continue;
    RowAddress& partner = partners[level_of[known.codes[row]]];
    if (partner.part != absent) {
      throw other.error(row, other_id,
                        quote(other.text(row, other_id)) + " is on an earlier row too",
                        "A table for --join needs one row per ID.");
    }
    partner = other.data().layers[0].address(row);
  }
  return partners;
}

}  // namespace

Table join_tables(const Table& table, const Table& other, const std::string& id) {
  const Categories ids = table.categories(table.column(id));
  // Task software seldom uses the name that BIDS prescribes for participants.tsv.
  const bool bids = !other.find(id) && other.find("participant_id");
  const std::size_t other_id = other.column(bids ? "participant_id" : id);
  const std::vector<RowAddress> partners = partner_rows(table, ids, other, other_id);

  auto data = std::make_shared<TableData>(table.data());
  auto rows = std::make_shared<Buffer<RowAddress>>(table.row_count());
  std::ranges::transform(ids.codes, rows->data(), [&](std::uint32_t code) {
    return code == Categories::missing ? RowAddress{absent, 0} : partners[code];
  });
  data->layers.push_back(other.data().layers[0]);
  data->layers.back().select(std::move(rows));
  data->files.push_back(other.files()[0]);
  for (const std::string& note : other.notes()) data->notes->add(note);

  std::set<std::string> own_names;
  for (const std::string& name : table.names()) own_names.insert(lower_case(name));
  for (std::size_t column = 0; column < other.column_count(); ++column) {
    if (column == other_id) continue;
    std::string name = other.name(column);
    if (own_names.contains(lower_case(name))) {
      name += fmt::format(".{}", source_file(other.files()[0]).stem().string());
      data->notes->add(fmt::format("Both tables have a column {}; that of {} is called {}.",
                                   quote(other.name(column)), table_name(other), quote(name)));
    }
    data->names.push_back(name);
    data->columns.push_back({data->layers.size() - 1, other.data().columns[column].positions});
  }
  data->index_names();
  return Table(std::move(data));
}

}  // namespace numerus::tables
