#include "stats/cpm/fold_tables.hpp"

#include <cmath>
#include <map>

namespace numerus::stats {
namespace {

/// Counts values by level, in a Fenwick tree.
class LevelCounts {
 public:
  explicit LevelCounts(std::size_t levels) : tree_(levels), at_(levels) {}

  void add(std::size_t level) {
    ++total_;
    ++at_[level];
    for (std::size_t node = level + 1; node < tree_.size(); node += node & -node) ++tree_[node];
  }

  [[nodiscard]] std::int32_t above_less_below(std::size_t level) const {
    std::int32_t below = 0;
    for (std::size_t node = level; node > 0; node &= node - 1) below += tree_[node];
    return total_ - at_[level] - 2 * below;
  }

 private:
  std::vector<std::int32_t> tree_;
  std::vector<std::int32_t> at_;
  std::int32_t total_ = 0;
};

/// Calls `visit(subjects)` for each run of equal values, from the smallest up.
template <class Visit>
void for_each_level(const WholeRanks& x, Visit visit) {
  auto tie = x.ties.begin();
  for (std::size_t first = 0, end = 0; first < x.order.size(); first = end) {
    end = tie != x.ties.end() && tie->first == first ? (tie++)->second : first + 1;
    visit(std::span(x.order).subspan(first, end - first));
  }
}

/// Each fold's product of the shifts of `x` and `z`, in one sweep up `x`.
arma::vec shift_products(const WholeRanks& x, const WholeRanks& z,
                         const std::vector<std::uint32_t>& levels, const Folds& folds) {
  arma::vec products(folds.count());
  LevelCounts counts(levels[z.order.back()] + 1);
  const auto subtract_counts = [&](std::span<const std::uint32_t> subjects, double times) {
    for (const std::uint32_t subject : subjects) {
      const std::uint32_t fold = folds.fold_of[subject];
      for (const std::uint32_t other : folds.members[fold])
        products[fold] -=
            times * counts.above_less_below(levels[other]) + times / 2 * z.ranks[other];
    }
  };
  for_each_level(x, [&](std::span<const std::uint32_t> subjects) {
    // A lone subject adds nothing to the count at its own level, so one count serves twice.
    const bool alone = subjects.size() == 1 && folds.largest == 1;
    subtract_counts(subjects, alone ? 2 : 1);
    for (const std::uint32_t subject : subjects) counts.add(levels[subject]);
    if (!alone) subtract_counts(subjects, 1);
  });
  return products;
}

/// Each training set's sum of squared ranks. Each subject who leaves N, of whom t share its value,
/// takes N(N - 1) - t(t - 1) with it.
arma::vec rank_squares(const WholeRanks& x, double whole, const Folds& folds) {
  const double subjects = folds.subjects();
  arma::vec tied(folds.subjects(), arma::fill::ones);
  for (const auto& [first, end] : x.ties) {
    for (std::size_t k = first; k < end; ++k) tied[x.order[k]] = end - first;
  }
  if (folds.largest == 1) return whole - subjects * (subjects - 1) + tied % (tied - 1);
  arma::vec squares(folds.count(), arma::fill::value(whole));
  for (std::size_t fold = 0; fold < folds.count(); ++fold) {
    const std::vector<std::uint32_t>& members = folds.members[fold];
    for (std::size_t k = 0; k < members.size(); ++k) {
      const double left = subjects - k;
      double same = tied[members[k]];
      for (std::size_t j = 0; j < k; ++j)
        same -= x.ranks[members[j]] == x.ranks[members[k]] ? 1 : 0;
      squares[fold] -= left * (left - 1) - same * (same - 1);
    }
  }
  return squares;
}

/// Part of an array, as a vector that writes through to it.
arma::vec row_at(const Aligned<double>& values, std::size_t first, std::size_t count) {
  return {const_cast<double*>(&values[first]), count, false, true};
}

}  // namespace

FoldTables::FoldTables(const SelectionSetup& setup)
    : folds_(setup.folds),
      everyone_(folds_.subjects()),
      basis_(setup.confounds, everyone_),
      length_weights_(folds_.count()),
      slack_(padded(folds_.count())) {
  const Columns& confounds = setup.confounds;
  arma::uvec moves(confounds.count());
  for (std::size_t k = 0; k < confounds.count() && confounds.ranked(); ++k)
    moves[k] = arma::unique(confounds.values().col(k)).eval().n_elem > 2 ? 1 : 0;
  arma::uvec terms;
  // On one thread, so that BLAS sums in one order.
  parallel_for(1, 1, [&](std::size_t, unsigned) {
    set_fixed(setup, arma::find(moves == 0));
    for (const arma::uword k : arma::uvec(arma::find(moves))) {
      Moving& confound = moving_.emplace_back();
      confound.order.assign(confounds.order(k));
      confound.shifted = shift(confound.order);
      confound.levels.resize(folds_.subjects());
      std::uint32_t level = 0;
      for_each_level(confound.order, [&](std::span<const std::uint32_t> subjects) {
        for (const std::uint32_t subject : subjects) confound.levels[subject] = level;
        ++level;
      });
    }
    terms = whiten_moving() + fixed_->rank() - leverage_.lost;
  });

  std::map<std::pair<std::size_t, arma::uword>, double> known;
  for (std::size_t fold = 0; fold < folds_.count(); ++fold) {
    // A confound that a fold takes away whole must be told from one of which it leaves a trace.
    if (terms[fold] != basis_.rank() &&
        terms[fold] != ConfoundBasis(confounds, TrainingSet(folds_, fold)).rank())
      precision_ = 1;
    const auto [entry, is_new] = known.try_emplace({folds_.training_size(fold), terms[fold]});
    if (is_new)
      entry->second = critical_partial_r(setup.threshold, folds_.training_size(fold), terms[fold]);
    length_weights_[fold] = entry->second;
    const double size = folds_.members[fold].size();
    if (setup.edges.ranked()) slack_[fold] = size * size * folds_.subjects();
  }
  // The padding past the last fold must fail, whatever it holds.
  std::fill(slack_.begin() + folds_.count(), slack_.end(), -HUGE_VAL);
  critical_ = length_weights_.max();
  for (double& weight : length_weights_) weight = critical_ > 0 ? std::sqrt(weight / critical_) : 1;
}

void FoldTables::set_fixed(const SelectionSetup& setup, const arma::uvec& columns) {
  const std::size_t subjects = folds_.subjects();
  const arma::mat values = setup.confounds.values().cols(columns);
  fixed_.emplace(Columns(values, Correlation::pearson), everyone_);
  arma::mat axes = fixed_axes(values, subjects);
  leverage_ = Leverage(axes, folds_);
  precision_ = 1e-12 + 2e-15 / leverage_.smallest;
  axes.resize(padded(subjects), axes.n_cols);
  axes_.assign(axes.begin(), axes.end());
}

/// Returns how many moving confounds each fold can tell apart. Of all orthonormal axes these lie
/// nearest the confounds, so they turn little from one training set to the next.
arma::uvec FoldTables::whiten_moving() {
  const std::size_t count = moving_.size();
  arma::uvec terms(folds_.count() + 1);
  // The cross-products wait in the place of their whitening.
  whitening_.set_size(terms.n_elem, count, count);
  arma::vec scales(count);
  for (std::size_t j = 0; j < count; ++j) {
    scales[j] = 1 / arma::norm(moving_[j].shifted.ranks);
    for (std::size_t k = 0; k < count; ++k)
      whitening_.slice(j).col(k) = products(moving_[j].order, moving_[j].shifted, moving_[k]);
  }
  for (arma::uword fold = 0; fold < terms.n_elem && count > 0; ++fold) {
    arma::mat own(count, count);
    for (arma::uword k = 0; k < own.n_elem; ++k) own[k] = whitening_[k * terms.n_elem + fold];
    const InverseRoot inverse(own % (scales * scales.t()));
    own = inverse.root.each_col() % scales;
    for (arma::uword k = 0; k < own.n_elem; ++k) whitening_[k * terms.n_elem + fold] = own[k];
    terms[fold] = inverse.rank;
    precision_ = std::max(precision_, 1e-14 / inverse.smallest);
  }
  return terms.head(folds_.count());
}

std::size_t FoldTables::table_bytes() const {
  return sizeof(double) * (3 * padded(folds_.subjects()) + (1 + moving_.size()) * slack_.size());
}

arma::vec FoldTables::by_fold(arma::vec values) const {
  if (folds_.largest == 1) return values;
  arma::vec sums(folds_.count(), arma::fill::none);
  sum_by_fold(folds_, values.memptr(), sums.memptr());
  return sums;
}

/// Minus each fold's product of its shift with `values`, which sum to zero.
arma::vec FoldTables::shift_sums(const WholeRanks& order, const double* values) const {
  arma::vec sums(folds_.subjects(), arma::fill::none);
  order.sum_below_less_above(values, sums.memptr());
  return by_fold(std::move(sums));
}

FoldTables::Shifted FoldTables::shift(const WholeRanks& order) const {
  const std::size_t subjects = folds_.subjects();
  const std::size_t axes = axes_.size() / padded(subjects);
  Shifted shifted = {.ranks = arma::vec(subjects, arma::fill::none),
                     .fit = arma::rowvec(axes),
                     .fits = arma::mat(folds_.count(), axes, arma::fill::none)};
  std::copy_n(order.ranks.begin(), subjects, shifted.ranks.begin());
  shifted.own = shifted.ranks;
  for (std::size_t i = 0; i < subjects && folds_.largest > 1; ++i) {
    for (const std::uint32_t other : folds_.members[folds_.fold_of[i]])
      shifted.own[i] -= std::clamp(order.ranks[i] - order.ranks[other], -1, 1);
  }
  shifted.leaving = shifted.own;
  for (std::size_t k = 0; k < axes; ++k) {
    const arma::vec axis = row_at(axes_, k * padded(subjects), subjects);
    double* fits = shifted.fits.colptr(k);
    // The first axis is the constant, along which a subject's shift sums to minus its rank.
    if (k == 0) {
      shifted.fits.col(k) = by_fold(shifted.ranks) * axis[0];
    } else {
      shifted.fit[k] = arma::dot(axis, shifted.ranks);
      shifted.fits.col(k) = shifted.fit[k] + shift_sums(order, axis.memptr());
    }
    if (folds_.largest == 1) {
      shifted.leaving -= axis % shifted.fits.col(k);
      continue;
    }
    for (std::size_t i = 0; i < subjects; ++i)
      shifted.leaving[i] -= axis[i] * fits[folds_.fold_of[i]];
  }
  leverage_.correct(shifted.leaving);
  return shifted;
}

arma::vec FoldTables::products(const WholeRanks& order, const Shifted& column,
                               const Moving& confound) const {
  const Shifted& other = confound.shifted;
  const double whole = arma::dot(column.ranks, other.ranks);
  arma::vec sums = whole + shift_sums(order, other.ranks.memptr()) +
                   shift_sums(confound.order, column.ranks.memptr()) +
                   shift_products(order, confound.order, confound.levels, folds_) -
                   by_fold(column.leaving % other.leaving);
  for (arma::uword k = 0; k < column.fits.n_cols; ++k)
    sums -= column.fits.col(k) % other.fits.col(k);
  return arma::join_cols(sums, arma::vec{whole - arma::dot(column.fit, other.fit)});
}

/// Returns an influence that is not yet divided by the column's length.
Influence FoldTables::describe_ranks(FoldTable& table, arma::vec& squares) const {
  const std::size_t subjects = folds_.subjects();
  const std::size_t folds = folds_.count();
  const Shifted column = shift(table.ranks);
  std::ranges::copy(column.leaving, &table.rows[padded(subjects)]);
  const double whole = arma::dot(column.ranks, column.ranks);
  table.length = std::sqrt(whole);
  // A training set's fit is its products with the axes, and a little more since they are shorter
  // there.
  arma::vec more = by_fold(arma::square(column.leaving) - arma::square(column.own));
  for (arma::uword k = 0; k < column.fits.n_cols; ++k) more += arma::square(column.fits.col(k));
  squares = rank_squares(table.ranks, whole, folds_) - more;
  arma::vec drifts(folds);
  double fit = arma::dot(column.fit, column.fit);
  for (arma::uword k = 1; k < column.fits.n_cols; ++k) {
    const arma::vec along =
        column.fits.col(k) - by_fold(row_at(axes_, k * padded(subjects), subjects) % column.own);
    drifts += arma::square(along - column.fit[k]);
    more -= arma::square(along);
  }

  arma::mat coordinates(folds + 1, moving_.size());
  for (std::size_t k = 0; k < moving_.size(); ++k) {
    const arma::vec own = products(table.ranks, column, moving_[k]);
    for (std::size_t row = 0; row < moving_.size(); ++row)
      coordinates.col(row) += arma::vec(whitening_.slice_colptr(row, k), folds + 1) % own;
  }
  for (std::size_t row = 0; row < moving_.size(); ++row) {
    const auto along = coordinates.col(row).head(folds);
    row_at(table.rows, 2 * padded(subjects) + (1 + row) * slack_.size(), folds) = along;
    squares -= arma::square(along);
    drifts += arma::square(along - coordinates(folds, row));
    fit += coordinates(folds, row) * coordinates(folds, row);
  }
  const double drift = std::sqrt(drifts.max());
  // In doubled ranks, a subject moves a plain cross-product by at most n(n + 1).
  return {
      .reach = std::sqrt(folds_.largest * subjects * (subjects + 1.0) + std::max(0.0, more.max())),
      .drift = drift,
      .fit = std::sqrt(fit) + drift / 2};
}

Influence FoldTables::describe(const Columns& columns, std::size_t column, FoldTable& table,
                               Aligned<double>& residuals) const {
  const std::size_t subjects = folds_.subjects();
  table.rows.assign(2 * padded(subjects) + (1 + moving_.size()) * slack_.size(), 0);
  fixed_->residuals(columns, column, everyone_, residuals);
  std::copy_n(residuals.begin(), subjects, table.rows.begin());
  Influence influence;
  arma::vec squares;
  if (columns.ranked()) {
    table.ranks.assign(columns.order(column));
    influence = describe_ranks(table, squares);
    if (!moving_.empty()) basis_.residuals(columns, column, everyone_, residuals);
  } else {
    arma::vec leaving = row_at(table.rows, padded(subjects), subjects);
    std::copy_n(residuals.begin(), subjects, leaving.begin());
    leverage_.correct(leaving);
    const arma::vec lost = by_fold(arma::square(leaving));
    const double whole = dot(residuals, residuals);
    table.length = std::sqrt(whole);
    squares = whole - lost;
    influence.reach = std::sqrt(lost.max());
  }
  finish(columns, column, squares, std::sqrt(dot(residuals, residuals)), table, influence);
  return influence;
}

/// Writes each fold's length, and makes the influence a share of the `whole` residuals' length.
void FoldTables::finish(const Columns& columns, std::size_t column, const arma::vec& squares,
                        double whole, FoldTable& table, Influence& influence) const {
  double* lengths = &table.rows[2 * padded(folds_.subjects())];
  std::fill_n(lengths, slack_.size(), FoldTable::never);
  if (whole == 0) return;
  const double noise = precision_ * table.length * table.length;
  arma::vec found = arma::sqrt(arma::clamp(squares, 0, arma::datum::inf)) % length_weights_;
  influence.stretch = std::max(1.0, found.max() / whole);
  // A sparse edge is constant without its one subject, and need not be tried there for every score.
  for (std::size_t fold = 0; fold < folds_.count(); ++fold) {
    if (squares[fold] > noise) continue;
    Aligned<double> deviations;
    columns.deviations(column, TrainingSet(folds_, fold), deviations);
    if (dot(deviations, deviations) == 0) found[fold] = FoldTable::never;
  }
  std::ranges::copy(found, lengths);
  const double least = std::min(found.min(), whole);
  table.rounding = noise / std::max(least, std::sqrt(noise)) + precision_ * table.length;
  influence.shrink = std::max(0.0, least - table.rounding) / whole;
  for (double* share : {&influence.reach, &influence.drift, &influence.fit}) *share /= whole;
}

}  // namespace numerus::stats
