#include "stats/cpm/columns.hpp"

#include <cmath>

#include "numerus/core/memory.hpp"
#include "stats/cpm/screen.hpp"
#include "stats/sorting.hpp"

namespace numerus::stats {
namespace {

/// Held-out subjects all write to the slot past the members, which saves a branch.
void rank_deviations(const SortOrder& order, const TrainingSet& training, double* out) {
  const std::uint32_t* place = training.place.data();
  const std::size_t held_out = training.size();
  std::int64_t lowest = 1 - static_cast<std::int64_t>(training.size());
  if (!order.has_ties) {
    for (const std::uint32_t subject : order.entries) {
      out[place[subject]] = static_cast<double>(lowest);
      lowest += place[subject] == held_out ? 0 : 2;
    }
    return;
  }
  order.for_each_run([&](std::size_t first, std::size_t end) {
    std::int64_t members = 0;
    order.for_each_subject(first, end,
                           [&](auto subject) { members += place[subject] == held_out ? 0 : 1; });
    const auto rank = static_cast<double>(lowest + members - 1);
    order.for_each_subject(first, end, [&](auto subject) { out[place[subject]] = rank; });
    lowest += 2 * members;
  });
}

template <class Value>
void value_deviations(EdgeColumn<const Value> values, const TrainingSet& training, double* out) {
  const double member = values[training.members[0]];
  double sum = 0;
  for (std::size_t k = 0; k < training.size(); ++k) {
    out[k] = values[training.members[k]] - member;
    sum += out[k];
  }
  const double mean = sum / training.size();
  for (std::size_t k = 0; k < training.size(); ++k) out[k] -= mean;
}

}  // namespace

Columns::Columns(const EdgeView& values, Correlation method, unsigned threads)
    : Columns(values, method) {
  if (!ranked()) return;
  order_ = {sizeof(std::uint32_t) * (subjects() + 1) * count(), "the order of the edges"};
  entries_ = order_.as<std::uint32_t>();
  const auto sort = [&](std::size_t column, Aligned<double>& own) {
    values.with_column(column, [&](auto stored) { own.assign(stored.begin(), stored.end()); });
    std::uint32_t* start = order_.as<std::uint32_t>() + column * (subjects() + 1);
    const std::span entries(start, subjects());
    sort_order(own, entries);
    for_each_tie(own.data(), entries, [&](std::size_t first, std::size_t end) {
      for (std::size_t k = first; k + 1 < end; ++k) {
        entries[k] |= SortOrder::tied_with_next;
        start[subjects()] = 1;
      }
    });
  };
  if (threads != 1) {
    for_each_column(count(), threads, sort);
    return;
  }
  // A part is taken inside a task, where a team of one thread would cost more than its sort.
  Aligned<double> scratch;
  for (std::size_t column = 0; column < count(); ++column) sort(column, scratch);
}

Columns Columns::sorted_if(bool pays, const EdgeView& values, Correlation method,
                           unsigned threads) {
  const double bytes = 1.0 * sizeof(std::uint32_t) * values.n_rows * values.n_cols;
  return pays && fits_in_memory(2 * bytes) ? Columns(values, method, threads)
                                           : Columns(values, method);
}

Columns Columns::part(std::size_t first, std::size_t count) const {
  if (entries_ == nullptr) return {values_.part(first, count), method_, 1};
  Columns part(values_.part(first, count), method_);
  part.entries_ = entries_ + first * (subjects() + 1);
  return part;
}

void Columns::deviations(std::size_t column, const TrainingSet& training,
                         Aligned<double>& out) const {
  out.resize(training.padded_size());
  deviations(column, training, std::span(out));
}

void Columns::deviations(std::size_t column, const TrainingSet& training,
                         std::span<double> out) const {
  if (!ranked()) {
    values_.with_column(column,
                        [&](auto values) { value_deviations(values, training, out.data()); });
  } else if (entries_ == nullptr) {
    rank_deviations(part(column, 1).order(0), training, out.data());
  } else {
    rank_deviations(order(column), training, out.data());
  }
  std::fill(out.begin() + training.size(), out.end(), 0);
}

double deviation_r(const Aligned<double>& x, const Aligned<double>& y) {
  return dot(x, y) / (std::sqrt(dot(x, x)) * std::sqrt(dot(y, y)));
}

}  // namespace numerus::stats
