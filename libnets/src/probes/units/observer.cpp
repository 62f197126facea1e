#include <algorithm>
#include <cmath>

#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/probes/tuning.hpp"
#include "numerus/probes/unit_observer.hpp"
#include "numerus/stats/ranks.hpp"
#include "probes/input_checks.hpp"
#include "probes/units/scan.hpp"

namespace numerus::probes {
namespace {

/// The labels of a sample's images, in the order of its columns.
struct SampleLabels {
  SampleLabels(const arma::fmat& responses, const UnitDesign& design, const arma::mat& cues) {
    check_design(design);
    const arma::uword cells = design.images.n_elem_slice;
    const arma::uword repeats = std::min(design.images.n_slices, UnitSample::most_repeats);
    expect_count("images of the sample", responses.n_cols, cells * repeats);
    expect_count("rows of cues", cues.n_rows, cells * repeats);
    if (cues.is_empty() || !cues.is_finite() || cues.min() <= 0) {
      throw InputError({.cause = "every image needs an area, and its cues must be positive"});
    }
    const auto places = arma::regspace<arma::uvec>(0, cells * repeats - 1);
    numbers = arma::repmat(design.numbers, design.images.n_cols * repeats, 1);
    is_main = places - places / cells * cells < design.images.n_rows * design.main_sets();
    is_held_out = places / cells >= repeats / 2;
  }

  arma::vec numbers;
  arma::uvec is_main;
  arma::uvec is_held_out;
};

/// The answer for every image, or none if no unit varies in training. The penalty is the count of
/// units, which suits a prior under which they explain half of the variance. It is never tuned.
arma::vec ridge_answers(const arma::fmat& responses, const arma::vec& target,
                        const arma::uvec& training) {
  if (responses.is_empty()) return {};
  const arma::uvec varying = arma::find(arma::range(responses.cols(training), 1) > 0);
  if (varying.is_empty()) return {};
  auto features = arma::conv_to<arma::mat>::from(responses.rows(varying));
  // A unit that barely fired in training could otherwise give an answer thousands of SDs away.
  const arma::vec lowest = arma::min(features.cols(training), 1);
  const arma::vec highest = arma::max(features.cols(training), 1);
  features.each_col(
      [&](arma::vec& image) { image = arma::min(arma::max(image, lowest), highest); });
  features.each_col() -= arma::mean(features.cols(training), 1);
  features.each_col() /= arma::stddev(features.cols(training), 0, 1);
  const double mean = arma::mean(target(training));
  arma::vec answers;
  // This keeps BLAS on one thread, and so its sums in one order.
  parallel_for(1, 1, [&](std::size_t, unsigned) {
    const arma::mat known = features.cols(training);
    arma::mat products = known * known.t();
    products.diag() += static_cast<double>(varying.n_elem);
    answers = features.t() * arma::solve(products, known * (target(training) - mean),
                                         arma::solve_opts::likely_sympd);
  });
  return answers + mean;
}

/// On ranks, so that answers that are any rising function of area owe nothing to number.
void add_partial_correlations(const arma::vec& answers, const arma::vec& numbers, arma::mat cues,
                              UnitObserver& observer) {
  const arma::vec answer_ranks = stats::mid_ranks(answers);
  const arma::vec number_ranks = stats::mid_ranks(numbers);
  cues.each_col([](arma::vec& cue) { cue = stats::mid_ranks(cue); });
  // Area and perimeter together fix the number of equal discs, so only area is held constant.
  observer.number_given_area =
      cue_effects(answer_ranks, number_ranks, cues.col(0)).number.partial_r;
  const CueEffects effects = cue_effects(answer_ranks, number_ranks, cues);
  for (arma::uword cue = 0; cue < cues.n_cols; ++cue) {
    observer.cues_given_number[cue] = effects.cues[cue].partial_r;
  }
}

}  // namespace

PairAccuracy pair_accuracy(const arma::vec& numbers, const arma::vec& areas,
                           const arma::vec& estimates) {
  expect_count("areas", areas.n_elem, numbers.n_elem);
  expect_count("estimates", estimates.n_elem, numbers.n_elem);
  const arma::uvec order = arma::sort_index(numbers);
  const arma::vec number = numbers(order);
  const arma::vec area = areas(order);
  const arma::vec estimate = estimates(order);
  arma::vec right(3);
  arma::vec pairs(3);
  for (arma::uword less = 0; less < number.n_elem; ++less) {
    for (arma::uword more = less; more < number.n_elem && number[more] <= 2 * number[less];
         ++more) {
      if (number[more] == number[less]) continue;
      const int kind = (area[more] <= 1.1 * area[less]) + (1.1 * area[more] < area[less]);
      right[kind] += 0.5 * ((estimate[more] > estimate[less]) + (estimate[more] >= estimate[less]));
      ++pairs[kind];
    }
  }
  const arma::vec shares = right / pairs;
  return {shares[0], shares[1], shares[2], arma::accu(right) / arma::accu(pairs)};
}

UnitObserver observe_with_units(const arma::fmat& responses, const UnitDesign& design,
                                const arma::mat& cues, std::uint64_t seed) {
  const SampleLabels labels(responses, design, cues);
  const arma::vec answers = ridge_answers(responses, arma::log(labels.numbers),
                                          arma::find(labels.is_main > labels.is_held_out));
  UnitObserver observer = {.cues_given_number =
                               arma::vec(cues.n_cols, arma::fill::value(stats::undefined))};
  if (answers.is_empty()) return observer;

  const arma::uvec held_out = arma::find(labels.is_held_out);
  const arma::uvec main = arma::find(labels.is_held_out && labels.is_main);
  const arma::uvec control = arma::find(labels.is_held_out > labels.is_main);
  const arma::vec areas = cues.col(0);
  const arma::uword cells = design.images.n_elem_slice;
  const arma::mat by_cell = arma::reshape(answers(held_out), cells, held_out.n_elem / cells);
  observer.estimates =
      arma::reshape(arma::exp(arma::mean(by_cell, 1)), design.images.n_rows, design.images.n_cols);
  observer.weber = weber_fraction(labels.numbers(main), answers(main), {.seed = seed});
  observer.accuracy = pair_accuracy(labels.numbers(main), areas(main), answers(main));
  observer.control_accuracy =
      pair_accuracy(labels.numbers(control), areas(control), answers(control)).overall;

  add_partial_correlations(answers(main), labels.numbers(main), cues.rows(main), observer);
  return observer;
}

arma::vec strongest_tuning(const arma::fmat& responses, const UnitDesign& design,
                           const arma::mat& cues) {
  const arma::mat variables = arma::join_rows(SampleLabels(responses, design, cues).numbers, cues);
  arma::vec counts(variables.n_cols);
  if (responses.is_empty()) return counts / 0.0;
  // Cues get as many bins as there are numbers, so that noise favors neither.
  const TuningOptions options = {.most_levels = design.numbers.n_elem, .threads = 1};
  arma::mat explained(responses.n_rows, variables.n_cols);
  for (arma::uword k = 0; k < variables.n_cols; ++k) {
    explained.col(k) = tuning_curves(responses, variables.col(k), options).explained;
  }
  for (arma::uword unit = 0; unit < explained.n_rows; ++unit) {
    if (explained.row(unit).is_finite()) ++counts[explained.row(unit).index_max()];
  }
  return counts / arma::accu(counts);
}

}  // namespace numerus::probes
