#include "stats/cpm/columns.hpp"

#include <cmath>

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

void value_deviations(const double* values, const TrainingSet& training, double* out) {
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

Columns::Columns(const arma::mat& values, Correlation method, unsigned threads) : values_(values) {
  if (method != Correlation::spearman) return;
  order_ = std::make_unique_for_overwrite<std::uint32_t[]>(values.n_elem);
  has_ties_.resize(count());
  for_each_column(count(), threads, [&](std::size_t column, Aligned<double>&) {
    const std::span entries(&order_[column * subjects()], subjects());
    sort_order({values.colptr(column), subjects()}, entries);
    for_each_tie(values.colptr(column), entries, [&](std::size_t first, std::size_t end) {
      for (std::size_t k = first; k + 1 < end; ++k) {
        entries[k] |= SortOrder::tied_with_next;
        has_ties_[column] = 1;
      }
    });
  });
}

void Columns::deviations(std::size_t column, const TrainingSet& training,
                         Aligned<double>& out) const {
  out.resize(padded(training.size() + 1));
  if (ranked()) {
    rank_deviations(order(column), training, out.data());
  } else {
    value_deviations(values_.colptr(column), training, out.data());
  }
  std::fill(out.begin() + training.size(), out.end(), 0);
}

double deviation_r(const Aligned<double>& x, const Aligned<double>& y) {
  return dot(x, y) / (std::sqrt(dot(x, x)) * std::sqrt(dot(y, y)));
}

}  // namespace numerus::stats
