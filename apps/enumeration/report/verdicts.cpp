// Where the paper gives only words, the rule that stands for them is ours.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "enumeration/report/sections.hpp"
#include "numerus/stats/descriptives.hpp"

namespace numerus::enumeration {
namespace {

using networks::around;
using networks::at_least;
using networks::at_most;
using networks::by_seed;
using networks::Claim;
using networks::Claims;
using probes::UnitKind;

constexpr double unstated = stats::undefined;

double share_where(const arma::uvec& holds) {
  return static_cast<double>(arma::accu(holds)) / static_cast<double>(holds.n_elem);
}

double curve_trend(const arma::vec& curve) { return probes::trend(curve.t())[0]; }

double above_four(const Performance& observer) {
  return arma::mean(observer.by_number().tail(numbers_shown - 4));
}

double up_to_four(const Performance& observer) { return arma::mean(observer.by_number().head(4)); }

/// The SD of the answers to each of the numbers 1 to 8. Above those, the last answer cuts it short.
arma::vec answer_spread(const SetResult& set) {
  const arma::fmat answers = arma::conv_to<arma::fmat>::from(set.dbn.answers.t());
  return probes::tuning_curves(answers, set.test.numbers(), {.threads = 1}).sd.head_cols(8).t();
}

/// Adds claims about one part of each seed's results.
template <class Part>
struct Judge {
  Claims& claims;
  std::vector<const Part*> parts;

  template <class Figure>
  void operator()(const Claim& claim, const Figure& figure) const {
    claims.add(claim, by_seed(parts, [&](const Part* part) { return figure(*part); }));
  }
};

template <class Seeds, class Pick>
auto judge_of(Claims& claims, const Seeds& seeds, const Pick& pick) {
  Judge<std::remove_cvref_t<decltype(*pick(seeds[0]))>> judge{claims};
  for (const auto& seed : seeds) judge.parts.push_back(pick(seed));
  return judge;
}

void judge_stimuli(const Judge<SetResult>& judge) {
  const std::string set = judge.parts[0]->test.set;
  const std::size_t k = set[0] - 'A';
  const double area_r = std::array{0.89, 1.0, 0.87, 0.0}[k];
  const double hull_r = std::array{0.94, 0.94, 0.93, 0.9}[k];
  const std::string where = fmt::format("Fig. S{}. Set {}: ", k + 1, set);
  if (set == "D") {
    judge({"area_sd_d", where + "largest SD of the area, which is constant", 0, at_most(0)},
          [](auto& s) { return s.cues_by_number.sd.row(area_cue).max(); });
  } else {
    judge({"area_r_" + set_key(set), where + "r of number and area", area_r, around(area_r, 0.02)},
          [](auto& s) { return s.area_r; });
  }
  judge({"hull_r_" + set_key(set), where + "r of number and hull", hull_r, around(hull_r, 0.02)},
        [](auto& s) { return s.hull_r; });
}

void judge_main_result(const Judge<SetResult>& judge) {
  judge({"hcnn_accuracy_a", "Fig. S5. HCNN's accuracy on set A", 0.99, at_least(0.985)},
        [](auto& s) { return s.hcnn.accuracy; });
  judge({"hcnn_worst_number", "Fig. S5. HCNN's accuracy at its worst number", unstated,
         at_least(0.95)},
        [](auto& s) { return s.hcnn.by_number().min(); });
  judge({"dbn_accuracy_a", "Fig. S6. DBN's accuracy on set A", 0.6, around(0.6, 0.05)},
        [](auto& s) { return s.dbn.accuracy; });
  judge({"first_layer_accuracy_a", "Fig. S6. Accuracy from the DBN's first layer", 0.47,
         around(0.47, 0.05)},
        [](auto& s) { return s.first_layer.accuracy; });
  judge({"pixels_accuracy_a", "Fig. S6. Accuracy from the pixels", 0.33, around(0.33, 0.03)},
        [](auto& s) { return s.pixels.accuracy; });
  judge({"dbn_accuracy_at_1", "Fig. 2. DBN's accuracy at 1", 1, at_least(0.97)},
        [](auto& s) { return s.dbn.responses(0, 0); });
  judge({"dbn_spread_trend", "Fig. 2. DBN's answers widen from 1 to 8 (Spearman's r)", unstated,
         at_least(0.8)},
        [](auto& s) { return curve_trend(answer_spread(s)); });
  judge({"dbn_rebound", "Fig. 2. DBN's accuracy at 10, less that at 9", unstated, at_least(0.05)},
        [](auto& s) { return s.dbn.responses(9, 9) - s.dbn.responses(8, 8); });
}

void judge_sizes(const Plan& plan, const Judge<Evaluation>& judge) {
  for (std::size_t k = 0; k + 1 < plan.dense_units.size(); ++k) {
    const std::size_t units = plan.dense_units[k + 1];
    judge({fmt::format("hcnn_{}_shortfall", units),
           fmt::format("Fig. S5. Accuracy lost with {} dense units", units), unstated,
           units == 30 || units == 10 ? at_least(0.005) : networks::Agreement()},
          [&](auto& e) { return e.sets[0].hcnn.accuracy - e.rivals[k].performance.accuracy; });
  }
  if (plan.sweep_units.empty()) return;
  const bool full = has_full_sweep(plan);
  judge({"sweep_best_first", "Fig. S6. Best size of layer 1", 200, around(200, 100), full},
        [&](auto& e) { return plan.sweep_units[e.sweep.best_first]; });
  judge({"sweep_best_second", "Fig. S6. Best size of layer 2", 1000, around(1000, 100), full},
        [&](auto& e) { return plan.sweep_units[e.sweep.best_second]; });
  judge({"sweep_best_accuracy", "Fig. S6. DBN's accuracy at the best sizes", 0.6, around(0.6, 0.05),
         full},
        [](auto& e) { return e.sweep.test(e.sweep.best_first, e.sweep.best_second); });
  judge({"sweep_first_layer", "Fig. S6. Accuracy from the best first layer", 0.47,
         around(0.47, 0.05), full},
        [](auto& e) { return e.sweep.first_test[e.sweep.first_validation.index_max()]; });
}

void judge_against_area(const Judge<SetResult>& judge) {
  const std::string set = judge.parts[0]->test.set;
  const std::string key = set_key(set);
  const std::string where = fmt::format("Fig. 9{0}. Set {0}: ", set);
  if (set != "A") {
    judge({"hcnn_accuracy_" + key, where + "HCNN's accuracy", unstated, at_least(0.98)},
          [](auto& s) { return s.hcnn.accuracy; });
    judge({"dbn_accuracy_" + key, where + "DBN's accuracy", unstated,
           set == "B" ? at_least(0.95) : networks::Agreement()},
          [](auto& s) { return s.dbn.accuracy; });
  }
  if (set == "A" || set == "C") {
    // The paper plots these. The numbers are from its authors' code.
    const double baseline = set == "A" ? 0.4 : 0.28;
    judge({"area_baseline_" + key, where + "area baseline", baseline, around(baseline, 0.02)},
          [](auto& s) { return arma::mean(s.area_baseline); });
    judge({"dbn_over_baseline_" + key,
           where + "DBN's lead over the area baseline",
           unstated,
           {0, 0.25}},
          [](auto& s) { return s.dbn.accuracy - arma::mean(s.area_baseline); });
    judge({"area_alone_accuracy_" + key, where + "accuracy from area alone"},
          [](auto& s) { return s.area_alone.accuracy; });
  }
  if (set != "D") return;
  judge({"dbn_up_to_4_d", where + "DBN's accuracy up to 4", unstated, at_least(0.4)},
        [](auto& s) { return up_to_four(s.dbn); });
  judge({"dbn_above_4_d", where + "DBN's accuracy above 4, where chance is 0.1", unstated,
         at_most(0.2)},
        [](auto& s) { return above_four(s.dbn); });
}

void judge_transfer(const Judge<Transfer>& judge) {
  const std::string where = "Fig. S11. Trained on C, tested on D: ";
  judge({"transfer_hcnn_accuracy", where + "HCNN's accuracy", unstated, at_least(0.95)},
        [](auto& t) { return t.hcnn.accuracy; });
  judge({"transfer_dbn_up_to_4", where + "DBN's accuracy up to 4", unstated, at_least(0.4)},
        [](auto& t) { return up_to_four(t.dbn); });
  judge({"transfer_dbn_above_4", where + "DBN's accuracy above 4", unstated, at_most(0.2)},
        [](auto& t) { return above_four(t.dbn); });
}

void judge_populations(const Judge<Analysis>& judge) {
  judge({"hcnn_similarity", "Fig. 3. HCNN: r between images of one number", 1, at_least(0.9)},
        [](auto& a) { return a.hcnn.similarity.by_distance[0]; });
  judge({"hcnn_similarity_trend", "Fig. 3. HCNN: r fades with distance (Spearman's r)", unstated,
         at_most(-0.9)},
        [](auto& a) { return curve_trend(a.hcnn.similarity.by_distance); });
  judge({"dbn_similarity", "Fig. 3. DBN: r between images of one number", unstated, at_most(0.5)},
        [](auto& a) { return a.dbn.similarity.by_distance[0]; });
  judge({"dbn_similarity_step", "Fig. 3. DBN: r within a number, less r between neighbors",
         unstated, at_most(0.05)},
        [](auto& a) { return a.dbn.similarity.by_distance[0] - a.dbn.similarity.by_distance[1]; });
  judge({"dbn_activity_trend", "Fig. 4. DBN's summed activity rises (Spearman's r)", unstated,
         at_least(0.95)},
        [](auto& a) { return probes::trend(a.dbn.total.mean)[0]; });
  judge({"dbn_rising_units", "Fig. 5. Share of DBN units that rise (Spearman's r over 0.9)",
         unstated, at_least(0.5)},
        [](auto& a) { return share_where(probes::trend(a.dbn.number.mean) > 0.9); });
  judge({"dbn_peaked_units", "Fig. 5. Share of DBN units that peak by a fifth of their range",
         unstated, at_most(0.1)},
        [](auto& a) { return share_where(probes::peak_height(a.dbn.number.mean) > 0.2); });
  judge({"dbn_unit_explained", "Fig. 5. Variance of the median DBN unit that number explains",
         unstated, at_most(0.5)},
        [](auto& a) { return stats::finite_median(a.dbn.number.explained); });
}

/// An HCNN that cannot count has gradual tuning, and no accuracy for a lesion to remove.
bool hcnn_counts(const Results& results) {
  return std::ranges::all_of(results.evaluations, [](const Evaluation& seed) {
    return seed.sets[0].hcnn.by_number().min() > 0.5;
  });
}

void judge_hcnn_units(const Judge<Analysis>& judge, bool counts) {
  const auto share = [](const Analysis& a, UnitKind kind) {
    return static_cast<double>(probes::units_of_kind(a.labels, kind).n_elem) /
           static_cast<double>(a.labels.size());
  };
  const auto steps = [&](const Analysis& a) {
    return share(a, UnitKind::at_least) + share(a, UnitKind::at_most);
  };
  const auto steepness = [](const probes::TuningCurves& curves) {
    return stats::finite_median(probes::steepness(curves.mean));
  };
  judge({"hcnn_step_units", "Fig. 6. Share of HCNN units that switch once", 0.9, at_least(0.75)},
        steps);
  judge({"hcnn_rising_steps", "Fig. 6. Share of switching HCNN units that are ≥ n", 0.5,
         around(0.5, 0.15)},
        [&](auto& a) { return share(a, UnitKind::at_least) / steps(a); });
  judge({"hcnn_unselective_units", "Fig. 6. Share of HCNN units that never switch", 0.1,
         around(0.1, 0.07)},
        [&](auto& a) { return share(a, UnitKind::unselective); });
  judge({"hcnn_steepness_number", "Fig. 6. Median HCNN unit's largest step, over its range",
         unstated, at_least(0.5)},
        [&](auto& a) { return steepness(a.hcnn.number); });
  judge({"hcnn_steepness_area", "Fig. S9. Largest step between ten bins of area", unstated,
         at_most(0.5), counts},
        [&](auto& a) { return steepness(a.hcnn.area); });
  judge({"hcnn_steepness_hull", "Fig. S10. Largest step between ten bins of hull", unstated,
         at_most(0.5), counts},
        [&](auto& a) { return steepness(a.hcnn.hull); });
  judge({"at_most_excites", "Fig. 7. Weights from ≤ n units to answers ≤ n: share positive",
         unstated, at_least(0.75)},
        [](auto& a) { return a.hinton.at_most_excites; });
  judge({"at_most_inhibits", "Fig. 7. Weights from ≤ n units to answers > n: share negative",
         unstated, at_least(0.75)},
        [](auto& a) { return a.hinton.at_most_inhibits; });
  judge({"at_least_inhibits", "Fig. 7. Weights from ≥ n units to answers < n: share negative",
         unstated, at_least(0.75)},
        [](auto& a) { return a.hinton.at_least_inhibits; });
}

void judge_lesions(const Judge<Analysis>& judge, bool counts) {
  constexpr arma::uword last = numbers_shown - 1;
  const auto own = [](const Analysis& a) -> arma::vec {
    return a.lesions.accuracy.diag().eval().head_rows(last);
  };
  judge({"lesion_fewest_units", "Fig. 8. Fewest units that code a number below 10", 3, {1, 6}},
        [](auto& a) { return a.lesions.units.head(last).min(); });
  judge({"lesion_most_units", "Fig. 8. Most units that code a number", 15, around(15, 5)},
        [](auto& a) { return a.lesions.units.head(last).max(); });
  judge({"lesion_own_accuracy", "Fig. 8. Accuracy at 1 to 9, each with its units silenced", 0,
         at_most(0.05), counts},
        [&](auto& a) { return arma::mean(own(a)); });
  judge({"lesion_other_accuracy", "Fig. 8. Accuracy at the numbers that are not silenced", unstated,
         at_least(0.95)},
        [&](auto& a) {
          return (arma::accu(a.lesions.accuracy.head_rows(last)) - arma::accu(own(a))) /
                 (last * last);
        });
  judge({"lesion_10_accuracy", "Fig. 8. Accuracy at 10, with its units silenced", unstated,
         at_least(0.9)},
        [](auto& a) { return a.lesions.accuracy(last, last); });
  judge({"lesion_rising_10_accuracy", "Fig. 8. Accuracy at 10, with all ≥ n units silenced", 0,
         at_most(0.05), counts},
        [](auto& a) { return a.lesions.without_all_rising[last]; });
  judge({"lesion_rising_other_accuracy", "Fig. 8. Accuracy at 1 to 9, with all ≥ n units silenced",
         unstated, at_least(0.9)},
        [](auto& a) { return arma::mean(a.lesions.without_all_rising.head(last)); });
}

void add_beyond_paper(const Judge<SetResult>& judge) {
  const std::string set = judge.parts[0]->test.set;
  for (const Observer& observer : {observers[0], observers[1]}) {
    const std::string whose = fmt::format("Set {}: {}'s ", set, observer.label);
    judge({fmt::format("{}_weber_{}", observer.key, set_key(set)), whose + "Weber fraction"},
          [&](auto& s) { return (s.*observer.performance).weber.w; });
    if (set != "A") continue;
    for (const arma::uword cue : {area_cue, hull_cue}) {
      judge({fmt::format("{}_{}_partial_r", observer.key, cue_names[cue]),
             fmt::format("{}answers against {}, given the number (r)", whose, cue_names[cue])},
            [&](auto& s) { return (s.*observer.performance).cues.cues[cue].partial_r; });
    }
  }
}

}  // namespace

Claims judge_paper(const Results& results) {
  Claims claims;
  const auto whole = [](const auto& seed) { return &seed; };
  std::vector<Judge<SetResult>> sets;
  sets.reserve(results.plan.sets.size());
  for (std::size_t k = 0; k < results.plan.sets.size(); ++k) {
    sets.push_back(judge_of(claims, results.evaluations, [&](auto& e) { return &e.sets[k]; }));
  }
  claims.set_large_enough(results.plan.test_images >= Plan().test_images);
  for (const auto& set : sets) judge_stimuli(set);
  claims.set_large_enough(has_full_networks(results.plan));
  judge_main_result(sets[0]);
  judge_sizes(results.plan, judge_of(claims, results.evaluations, whole));
  if (!results.analyses.empty()) {
    const Judge<Analysis> units = judge_of(claims, results.analyses, whole);
    judge_populations(units);
    judge_hcnn_units(units, hcnn_counts(results));
    judge_lesions(units, hcnn_counts(results));
  }
  for (const auto& set : sets) judge_against_area(set);
  if (results.evaluations[0].transfer) {
    judge_transfer(judge_of(claims, results.evaluations, [](auto& e) { return &*e.transfer; }));
  }
  for (const auto& set : sets) add_beyond_paper(set);
  return claims;
}

}  // namespace numerus::enumeration
