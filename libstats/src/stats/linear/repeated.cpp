#include "numerus/stats/repeated.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "numerus/core/threads.hpp"
#include "numerus/stats/anova.hpp"
#include "numerus/stats/views.hpp"
#include "stats/checks.hpp"
#include "stats/linear/cells.hpp"

namespace numerus::stats {
namespace {

constexpr arma::uword unseen = static_cast<arma::uword>(-1);

/// Some columns of a matrix, without a copy.
arma::mat view_of(const arma::mat& matrix, arma::uword first, arma::uword count) {
  return matrix_view(matrix.memptr() + first * matrix.n_rows, matrix.n_rows, count);
}

void check_layout(const arma::mat& responses, const arma::mat& columns,
                  const RepeatedLayout& layout) {
  const std::size_t cells = Crossing(layout.within).count();
  if (!layout.subject.is_factor() || cells < 2) {
    refuse("a repeated design needs subjects, and a within-subject factor of two or more levels");
  }
  if (cells > measure_limit) {
    refuse("the within-subject factors pass the limit of " + std::to_string(measure_limit) +
               " combinations",
           "Check that each is a condition, not a trial number or a measurement.");
  }
  const bool wide = responses.n_cols > 1;
  const std::size_t within_columns = wide ? 0 : layout.within.size();
  if (responses.n_cols != (wide ? cells : 1) || responses.n_rows != columns.n_rows ||
      columns.n_cols != 1 + within_columns + layout.between.size()) {
    refuse("the shapes of the responses and columns do not fit the layout");
  }
  if (responses.has_inf()) refuse("a measure is infinite");
  const auto subjects = static_cast<double>(layout.subject.levels.size());
  if (!std::ranges::all_of(column_of(columns, 0),
                           [&](double s) { return s >= 0 && s < subjects; })) {
    refuse(in_quotes(layout.subject.name) + " has a value that is not one of its levels");
  }
  if (!wide) check_predictors(view_of(columns, 1, within_columns), layout.within);
  check_predictors(view_of(columns, 1 + within_columns, layout.between.size()), layout.between);
  if (subjects * cells > 1e6 + 20.0 * responses.n_elem) {
    refuse("nearly every subject lacks a repeated measure",
           "Check that " + in_quotes(layout.subject.name) + " names the subjects.");
  }
}

std::string subject_name(const RepeatedLayout& layout, arma::uword subject) {
  return layout.subject.name + " " + in_quotes(layout.subject.levels[subject]);
}

/// The first row of each subject, with which the others must agree between subjects.
std::vector<arma::uword> first_rows(const arma::mat& columns, const RepeatedLayout& layout) {
  std::vector<arma::uword> first(layout.subject.levels.size(), unseen);
  const arma::uword offset = columns.n_cols - layout.between.size();
  for (arma::uword row = 0; row < columns.n_rows; ++row) {
    const arma::uword subject = level_of(columns.at(row, 0));
    if (first[subject] == unseen) first[subject] = row;
    for (arma::uword j = 0; j < layout.between.size(); ++j) {
      const double before = columns.at(first[subject], offset + j);
      const double now = columns.at(row, offset + j);
      if (before == now) continue;
      const Variable& variable = layout.between[j];
      if (!variable.is_factor()) {
        refuse(subject_name(layout, subject) + " has two values of " + in_quotes(variable.name),
               "A covariate must have one value for each subject.");
      }
      refuse(subject_name(layout, subject) + " is in two groups of " + in_quotes(variable.name) +
                 ": " + in_quotes(variable.levels[level_of(before)]) + " and " +
                 in_quotes(variable.levels[level_of(now)]),
             "Give different people different IDs. If each person has several levels, it is a "
             "within-subject factor.");
    }
  }
  return first;
}

struct Totals {
  arma::mat sums;                   ///< Subjects x measures.
  arma::Mat<std::uint32_t> counts;  ///< Measures x subjects.
};

Totals add_up(const arma::mat& responses, const arma::mat& columns, const RepeatedLayout& layout) {
  const Crossing cells(layout.within);
  const arma::SizeMat size(cells.count(), layout.subject.levels.size());
  Totals totals{{size.n_cols, size.n_rows, arma::fill::zeros}, {size, arma::fill::zeros}};
  for (arma::uword row = 0; row < responses.n_rows; ++row) {
    const arma::uword subject = level_of(columns.at(row, 0));
    for (arma::uword j = 0; j < responses.n_cols; ++j) {
      if (std::isnan(responses.at(row, j))) continue;
      const arma::uword cell = responses.n_cols > 1 ? j : cells.of_row(columns, row, 1);
      totals.sums.at(subject, cell) += responses.at(row, j);
      ++totals.counts.at(cell, subject);
    }
  }
  return totals;
}

[[noreturn]] void refuse_incomplete(const Totals& totals, const RepeatedLayout& layout,
                                    const std::vector<arma::uword>& incomplete, bool any_complete) {
  const arma::uword subject = incomplete[0];
  const std::uint32_t* counts = totals.counts.colptr(subject);
  const std::size_t cell = std::find(counts, counts + totals.counts.n_rows, 0U) - counts;
  std::string cause = "a repeated measure is missing: " + subject_name(layout, subject) +
                      " has no value for " + Crossing(layout.within).describe(cell);
  if (incomplete.size() > 1)
    cause += " (" + std::to_string(incomplete.size()) + " subjects lack one)";
  refuse(cause, any_complete ? "Add it, or leave out the incomplete subjects."
                             : "No subject has them all. Check that each factor varies within "
                               "subjects.");
}

}  // namespace

RepeatedData gather_measures(const arma::mat& responses, const arma::mat& columns,
                             const RepeatedLayout& layout) {
  check_layout(responses, columns, layout);
  std::vector<arma::uword> first;
  Totals totals;
  parallel_for(2, layout.threads, [&](std::size_t task, unsigned) {
    if (task == 0) first = first_rows(columns, layout);
    if (task == 1) totals = add_up(responses, columns, layout);
  });
  const arma::uword cells = totals.counts.n_rows;
  std::vector<arma::uword> complete;
  complete.reserve(first.size());
  std::vector<arma::uword> incomplete;
  for (arma::uword subject = 0; subject < first.size(); ++subject) {
    if (first[subject] == unseen) continue;
    const std::uint32_t* counts = totals.counts.colptr(subject);
    (std::count(counts, counts + cells, 0U) == 0 ? complete : incomplete).push_back(subject);
  }
  if (!incomplete.empty() && (!layout.drop_incomplete || complete.empty())) {
    refuse_incomplete(totals, layout, incomplete, !complete.empty());
  }

  RepeatedData data{.between = layout.between, .subjects = complete, .incomplete = incomplete};
  data.measures = std::move(totals.sums);
  if (complete.size() < first.size()) data.measures = data.measures.rows(data.subjects);
  data.predictors.set_size(complete.size(), layout.between.size());
  const arma::uword offset = columns.n_cols - layout.between.size();
  for (arma::uword i = 0; i < complete.size(); ++i) {
    for (arma::uword cell = 0; cell < cells; ++cell) {
      const arma::uword count = totals.counts.at(cell, complete[i]);
      if (count > 1) data.measures.at(i, cell) /= count;
      data.averaged_cells += count > 1 ? 1 : 0;
      data.most_rows_per_cell = std::max(data.most_rows_per_cell, count);
    }
    for (arma::uword j = 0; j < layout.between.size(); ++j) {
      data.predictors.at(i, j) = columns.at(first[complete[i]], offset + j);
    }
  }
  if (!incomplete.empty()) {
    data.rows_left_out = std::ranges::count_if(column_of(columns, 0), [&](double subject) {
      return std::ranges::binary_search(incomplete, level_of(subject));
    });
  }
  drop_unused_levels(data.predictors, data.between);
  return data;
}

}  // namespace numerus::stats
