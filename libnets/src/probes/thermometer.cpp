#include "numerus/probes/thermometer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "numerus/core/threads.hpp"
#include "numerus/probes/answers.hpp"
#include "probes/input_checks.hpp"

namespace numerus::probes {
namespace {

UnitLabel label_of(const arma::urowvec& active) {
  const arma::uword count = arma::accu(active);
  if (count == 0 || count == active.n_elem) return {UnitKind::unselective};
  if (arma::all(active.head(count))) return {UnitKind::at_most, count - 1};
  if (arma::all(active.tail(count))) return {UnitKind::at_least, active.n_elem - count};
  return {UnitKind::irregular};
}

template <class Test>
arma::uvec units_where(const std::vector<UnitLabel>& labels, const Test& test) {
  std::vector<arma::uword> units;
  for (arma::uword unit = 0; unit < labels.size(); ++unit) {
    if (test(labels[unit])) units.push_back(unit);
  }
  return {units};
}

/// Over the weights from units of `kind` to the classes where they are (or are not) `active`.
double share_with_sign(const arma::fmat& weights, const std::vector<UnitLabel>& labels,
                       UnitKind kind, bool active) {
  double agreeing = 0;
  double total = 0;
  for (const arma::uword unit : units_of_kind(labels, kind)) {
    const arma::uword level = labels[unit].level;
    expect_below("units' levels", {level}, weights.n_rows);
    for (arma::uword k = 0; k < weights.n_rows; ++k) {
      if ((kind == UnitKind::at_most ? k <= level : k >= level) != active) continue;
      total += 1;
      if (active ? weights(k, unit) > 0 : weights(k, unit) < 0) agreeing += 1;
    }
  }
  return agreeing / total;
}

}  // namespace

std::vector<UnitLabel> label_units(const arma::mat& curves, double threshold) {
  expect_finite("tuning curves", curves);
  std::vector<UnitLabel> labels(curves.n_rows);
  for (arma::uword unit = 0; unit < curves.n_rows; ++unit) {
    labels[unit] = label_of(curves.row(unit) > threshold);
  }
  return labels;
}

arma::uvec units_of_kind(const std::vector<UnitLabel>& labels, UnitKind kind) {
  return units_where(labels, [&](const UnitLabel& label) { return label.kind == kind; });
}

arma::uvec units_coding(const std::vector<UnitLabel>& labels, arma::uword level) {
  return units_where(
      labels, [&](const UnitLabel& label) { return label.is_step() && label.level == level; });
}

HintonDiagram hinton_diagram(const arma::fmat& weights, const std::vector<UnitLabel>& labels) {
  expect_count("labels", labels.size(), weights.n_cols);
  arma::uvec order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](arma::uword unit) {
    return std::pair(labels[unit].kind, labels[unit].level);
  });
  return {.order = order,
          .weights = arma::conv_to<arma::mat>::from(weights.cols(order)),
          .at_most_excites = share_with_sign(weights, labels, UnitKind::at_most, true),
          .at_most_inhibits = share_with_sign(weights, labels, UnitKind::at_most, false),
          .at_least_excites = share_with_sign(weights, labels, UnitKind::at_least, true),
          .at_least_inhibits = share_with_sign(weights, labels, UnitKind::at_least, false)};
}

arma::mat silence(const arma::fmat& responses, const arma::uvec& truth, const arma::fmat& weights,
                  const arma::fvec& bias, const std::vector<arma::uvec>& lesions) {
  expect_count("weights for a class", weights.n_cols, responses.n_rows);
  expect_count("biases", bias.n_elem, weights.n_rows);
  arma::mat accuracy(lesions.size(), weights.n_rows);
  // One task, so that BLAS starts no threads of its own.
  parallel_for(1, 1, [&](std::size_t, unsigned) {
    arma::fmat intact = weights * responses;
    intact.each_col() += bias;
    for (std::size_t k = 0; k < lesions.size(); ++k) {
      const arma::uvec units = arma::unique(lesions[k]);
      expect_below("silenced units", units, responses.n_rows);
      const arma::fmat scores = intact - weights.cols(units) * responses.rows(units);
      accuracy.row(k) =
          response_distribution(truth, arma::index_max(scores, 0).t(), weights.n_rows).diag().t();
    }
  });
  return accuracy;
}

}  // namespace numerus::probes
