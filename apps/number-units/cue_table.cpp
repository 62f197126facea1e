#include "number-units/run.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "numerus/stimuli/sets.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/table.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::units {
namespace {

using RowList = std::vector<arma::uword>;

constexpr std::size_t most_cells = 1000;
// Two to select on, and two fresh ones.
constexpr std::size_t fewest_per_cell = 4;

/// A table's own advice is --missing-value, which is of no use where every value is needed.
arma::vec numbers_in(const tables::Table& table, std::size_t column) {
  try {
    return table.numbers(column);
  } catch (const InputError& error) {
    Problem problem = error.problem();
    problem.remedy = "Correct the cell, or export the stimuli again.";
    throw InputError(problem);
  }
}

/// A sorted table could go with responses in either order, so neither is assumed.
void check_row_order(const tables::Table& table) {
  const std::optional<std::size_t> column = table.find("image");
  if (!column || !table.is_numeric(*column)) return;
  const arma::vec images = numbers_in(table, *column);
  for (arma::uword row = 1; row < images.n_elem; ++row) {
    if (images[row] > images[row - 1]) continue;
    throw table.error(row, *column, "the images are out of order",
                      "Sort the table by this column. If the responses really are in the table's "
                      "order, remove the column.");
  }
}

void check_positive(const tables::Table& table, std::size_t column, const arma::vec& values,
                    arma::uword row) {
  if (values[row] > 0) return;
  throw table.error(
      row, column, std::isnan(values[row]) ? "the value is missing" : "the value must be positive");
}

/// The rows of a table, by what their images show.
struct SortedRows {
  explicit SortedRows(const tables::Table& table) {
    const std::size_t set_column = table.column("set");
    const std::size_t number_column = table.column("number");
    const tables::Categories categories = table.categories(set_column);
    const arma::vec all_numbers = numbers_in(table, number_column);
    for (arma::uword row = 0; row < all_numbers.n_elem; ++row) {
      if (categories.codes[row] == tables::Categories::missing) {
        throw table.error(row, set_column, "the set is missing");
      }
      const std::string& set = categories.levels[categories.codes[row]];
      if (all_numbers[row] == 0) {
        ++empty_images;
      } else if (is_named(set, stimuli::Set::morphing_ellipse)) {
        ellipses.push_back(row);
      } else {
        check_positive(table, number_column, all_numbers, row);
        if (std::ranges::count(sets, set) == 0) add_set(table, set);
        cells[all_numbers[row]][set].push_back(row);
      }
    }
    const auto control = std::ranges::stable_partition(
        sets, [](const std::string& set) { return !is_named(set, stimuli::Set::same_perimeter); });
    has_control = !control.empty();
  }

  static bool is_named(const std::string& text, stimuli::Set set) {
    return tables::lower_case(text) == stimuli::set_info(set).name;
  }

  void add_set(const tables::Table& table, const std::string& set) {
    if (sets.size() == most_cells) throw too_many_cells(table);
    sets.push_back(set);
  }

  static InputError too_many_cells(const tables::Table& table) {
    return InputError({.file = table.file(0),
                       .cause = fmt::format("its numbers times its sets pass the limit of {}",
                                            grouped(most_cells))});
  }

  std::vector<std::string> sets;  ///< In the order of their first rows, but with the control last.
  bool has_control = false;
  std::map<double, std::map<std::string, RowList>> cells;  ///< By number and set.
  RowList ellipses;
  std::size_t empty_images = 0;
};

/// The count of images in the smallest cell.
std::size_t checked_cell_size(const tables::Table& table, const SortedRows& rows) {
  const auto refusal = [&](const std::string& cause, const std::string& remedy) {
    return InputError({.file = table.file(0), .cause = cause, .remedy = remedy});
  };
  if (rows.cells.size() < 2 || rows.sets.size() < (rows.has_control ? 3 : 2)) {
    throw refusal(fmt::format("it has {} and {}, but the test needs two or more of each besides "
                              "same-perimeter and morphing-ellipse",
                              counted(rows.cells.size(), "number"),
                              counted(rows.sets.size() - (rows.has_control ? 1 : 0), "set")),
                  "numerus number-units stimuli exports a whole design.");
  }
  if (rows.cells.size() * rows.sets.size() > most_cells) throw SortedRows::too_many_cells(table);
  std::size_t smallest = table.row_count();
  for (const auto& [number, by_set] : rows.cells) {
    for (const std::string& set : rows.sets) {
      const std::size_t count = by_set.contains(set) ? by_set.at(set).size() : 0;
      smallest = std::min(smallest, count);
      if (count >= fewest_per_cell) continue;
      throw refusal(
          fmt::format("the set '{}' has {} of the number {}", set, counted(count, "image"), number),
          fmt::format("Every set needs {} or more images of every number: half select "
                      "the units, and half test them again.",
                      fewest_per_cell));
    }
  }
  return smallest;
}

void add_designs(const SortedRows& rows, std::size_t repeats, CueTable& result) {
  Protocol& protocol = result.protocol;
  protocol.sets = rows.sets;
  protocol.design = {arma::vec(rows.cells.size()),
                     arma::ucube(rows.cells.size(), rows.sets.size(), repeats), rows.has_control};
  protocol.fresh = protocol.design;
  arma::uword level = 0;
  std::size_t unused = 0;
  for (const auto& [number, by_set] : rows.cells) {
    protocol.design.numbers(level) = protocol.fresh.numbers(level) = number;
    for (arma::uword set = 0; set < rows.sets.size(); ++set) {
      const RowList& cell = by_set.at(rows.sets[set]);
      for (arma::uword k = 0; k < repeats; ++k) {
        protocol.design.images(level, set, k) = cell[k];
        protocol.fresh.images(level, set, k) = cell[repeats + k];
      }
      unused += cell.size() - 2 * repeats;
    }
    ++level;
  }
  if (unused == 0) return;
  result.notes.push_back(
      fmt::format("Left out {}, so that every number in every set has two halves of {}.",
                  counted(unused, "image"), repeats));
}

void add_cues(const tables::Table& table, CueTable& result) {
  for (const std::string name : {"area", "perimeter", "hull"}) {
    if (name != "area" && !table.find(name)) continue;
    const std::size_t column = table.column(name);
    const arma::vec values = numbers_in(table, column);
    for (const arma::uword row : result.protocol.fresh.images) {
      check_positive(table, column, values, row);
    }
    result.protocol.cues.push_back(name);
    result.cues = arma::join_rows(result.cues, values);
  }
}

void add_elongations(const tables::Table& table, const RowList& ellipses, Protocol& protocol) {
  if (ellipses.empty()) return;
  const std::size_t column = table.column("elongation");
  const arma::vec values = numbers_in(table, column);
  std::map<double, RowList> levels;
  for (const arma::uword row : ellipses) {
    check_positive(table, column, values, row);
    levels[values[row]].push_back(row);
  }
  protocol.elongations = arma::unique(values(arma::uvec(ellipses)));
  for (const auto& level : levels) protocol.ellipses.emplace_back(level.second);
}

}  // namespace

CueTable read_cue_table(const std::string& source) {
  const tables::Table table = tables::read_table(source);
  check_row_order(table);
  const SortedRows rows(table);
  CueTable result;
  add_designs(rows, checked_cell_size(table, rows) / 2, result);
  add_cues(table, result);
  add_elongations(table, rows.ellipses, result.protocol);
  if (rows.empty_images > 0) {
    result.notes.push_back(fmt::format("Left out {} of the number 0, which a log axis lacks.",
                                       counted(rows.empty_images, "image")));
  }
  for (const std::string& note : table.notes()) result.notes.push_back(note);
  return result;
}

}  // namespace numerus::units
