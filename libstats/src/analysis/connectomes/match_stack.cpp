#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "analysis/connectomes/id_index.hpp"
#include "numerus/analysis/roster.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"
#include "tables/table_data.hpp"

namespace numerus::analysis {

using namespace tables;

namespace {

std::vector<std::string> read_subject_list(const std::string& source, const std::string& id,
                                           const ConnectomeStack& stack,
                                           const std::vector<std::string>& known) {
  const Table list = read_table(source, {.chosen_by_user = false});
  const std::size_t column = list.column(list.column_count() == 1 ? "" : id);
  std::vector<std::string> ids;
  // In a bare list of words, the first reads as a header.
  const std::string& head = list.name(column);
  const bool worded =
      list.data().layers[0].sheets[0]->origin != Origin::array && !parse_number(head);
  if (worded && list.row_count() + 1 == stack.subjects() &&
      (std::ranges::any_of(head, is_digit) || match_ids({head}, known)[0])) {
    ids.push_back(head);
  }
  const Categories listed = list.categories(column);
  for (std::size_t row = 0; row < list.row_count(); ++row) {
    if (listed.codes[row] == Categories::missing)
      throw list.error(row, column, "the ID is missing");
    ids.push_back(listed.levels[listed.codes[row]]);
  }
  if (ids.size() == stack.subjects()) return ids;
  throw InputError(
      {.file = source,
       .cause = fmt::format("it lists {}, but {} holds {}", counted(ids.size(), "subject"),
                            stack.source(), stack.subjects()),
       .remedy = "List one ID a line, in the order of the stack."});
}

Roster match_listed(const std::string& source, const std::vector<std::string>& ids,
                    const Table& table, const IdIndex& index) {
  const std::vector<std::optional<std::size_t>> matches = match_ids(ids, index.ids());
  Roster roster;
  std::set<std::size_t> used;
  for (std::size_t position = 0; position < ids.size(); ++position) {
    const std::optional<std::size_t> row =
        matches[position] ? index.row_of(*matches[position]) : std::nullopt;
    if (!row) {
      roster.left_out.push_back({ids[position], no_row(table)});
    } else if (used.insert(*row).second) {
      roster.members.push_back(
          {.id = index.ids()[*matches[position]], .row = *row, .position = position});
    } else {
      throw InputError({.file = source,
                        .cause = fmt::format("the ID {} is listed twice", quote(ids[position]))});
    }
  }
  if (roster.members.empty()) index.refuse_no_match(ids, "Name the column of IDs with [[id]].");
  roster.unmatched_rows = table.row_count() - roster.members.size();
  return roster;
}

Roster match_in_order(const ConnectomeStack& stack, const Table& table,
                      const MatchOptions& options) {
  const bool before_filter = table.original_row_count() == stack.subjects();
  if (!before_filter && table.row_count() != stack.subjects()) {
    throw InputError(
        {.file = table_name(table),
         .cause =
             fmt::format("the table has {}, but {} holds {}", counted(table.row_count(), "row"),
                         stack.source(), counted(stack.subjects(), "subject")),
         .remedy = "List the IDs of the stack, in its order, in a file for [[subjects]]."});
  }
  Roster roster = {.has_ids = table.find(options.id).has_value()};
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const std::size_t position = before_filter ? table.original_row(row) : row;
    roster.members.push_back(
        {.id = std::to_string(position + 1), .row = row, .position = position});
  }
  // A column that the user named must exist.
  if (table.find(options.id) || options.id != MatchOptions().id) {
    const IdIndex index(table, {.id = options.id});
    for (std::size_t id = 0; id < index.ids().size(); ++id)
      roster.members[*index.row_of(id)].id = index.ids()[id];
  }
  roster.notes.push_back(
      fmt::format("The {} of {} were matched to the rows of {} by order, not by ID.",
                  counted(stack.subjects(), "subject"), stack.source(), table_name(table)));
  return roster;
}

}  // namespace

Roster list_stack(const ConnectomeStack& stack, const std::string& subjects,
                  const MatchOptions& options) {
  std::vector<std::string> ids =
      stack.ids().empty() ? numbered_labels(stack.subjects()) : stack.ids();
  if (!subjects.empty()) ids = read_subject_list(subjects, options.id, stack, {});
  Roster roster = {.has_ids = !stack.ids().empty() || !subjects.empty()};
  for (std::size_t k = 0; k < ids.size(); ++k)
    roster.members.push_back({.id = ids[k], .position = k});
  return roster;
}

Roster match_stack(const ConnectomeStack& stack, const std::string& subjects, const Table& table,
                   const MatchOptions& options) {
  // The row names of R and pandas count the rows, unless someone set them.
  std::vector<std::string> counting = numbered_labels(stack.subjects());
  const bool from_one = stack.ids() == counting;
  counting.insert(counting.begin(), "0");
  counting.pop_back();
  const bool by_id = stack.names_ids() && (table.find(options.id) || find_id_column(table));
  if (subjects.empty() && !by_id && (stack.ids().empty() || from_one || stack.ids() == counting)) {
    return match_in_order(stack, table, options);
  }
  const IdIndex index(table, options);
  if (subjects.empty()) return match_listed(stack.source(), stack.ids(), table, index);
  return match_listed(subjects, read_subject_list(subjects, options.id, stack, index.ids()), table,
                      index);
}

}  // namespace numerus::analysis
