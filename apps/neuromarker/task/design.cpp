#include "neuromarker/task/design.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "numerus/analysis/psychophysics.hpp"
#include "numerus/stats/weber.hpp"

namespace numerus::neuromarker {

stats::QuestOptions quest_on_paper_ratios() {
  return analysis::Levels({.options = stats::weber_quest_options(),
                           .scale = stats::IntensityScale::ratio,
                           .levels = {"neuromarker"}})
      .options();
}

double share_without_estimate(std::size_t test_trials) {
  constexpr double papers_mean_weber = 0.25;
  const stats::QuestSimulation observers = {.threshold = std::log10(papers_mean_weber),
                                            .trials = std::min<std::size_t>(test_trials, 100),
                                            .runs = 200};
  return 1.0 * stats::simulate_quest(observers, quest_on_paper_ratios()).flagged / observers.runs;
}

TaskDesign::TaskDesign(TaskSettings settings)
    : settings_(std::move(settings)),
      quest_options_(quest_on_paper_ratios()),
      quest_(quest_options_) {
  add_block(settings_.practice_trials, "practice");
  add_block(settings_.test_trials, "test");
}

void TaskDesign::add_block(std::size_t trials, const std::string& name) {
  RandomStream random(settings_.seed, fmt::format("{} order of {}", name, settings_.participant));
  // A random start decides which condition gets a trial that is left over.
  const std::size_t start = random.below(4);
  std::vector<Condition> block;
  for (std::size_t k = start; k < start + trials; ++k) {
    const auto in_turn = k / 2 % 2 == 0 ? stimuli::Equated::dot_size : stimuli::Equated::total_area;
    block.push_back({k % 2 == 0, settings_.equated.value_or(in_turn)});
  }
  random.shuffle(block);
  append(conditions_, block);
}

std::array<int, 2> TaskDesign::next_ratio() const {
  const auto& ratios = stats::neuromarker_ratios;
  // Practice steps through the five easiest ratios, from the easiest.
  if (practicing()) return ratios.at(ratios.size() - 1 - answered_ % 5);
  const std::vector<double>& levels = quest_options_.levels;
  return ratios.at(std::ranges::find(levels, quest_.next()) - levels.begin());
}

DotTrial TaskDesign::next_trial(std::size_t showing) const {
  const Condition& condition = conditions_.at(answered_);
  const auto [more, fewer] = next_ratio();
  std::array counts = {static_cast<std::size_t>(more), static_cast<std::size_t>(fewer)};
  if (!condition.more_blue) std::swap(counts[0], counts[1]);
  RandomStream random(settings_.seed,
                      fmt::format("trial {} of {}", answered_ + 1, settings_.participant), showing);
  auto [blue, yellow] = stimuli::intermixed_sets(counts, {.equated = condition.equated}, random);
  return {answered_ + 1,     showing,         practicing(),
          condition.equated, std::move(blue), std::move(yellow)};
}

void TaskDesign::answer(bool correct) {
  if (!practicing()) quest_.update(quest_.next(), correct);
  ++answered_;
}

}  // namespace numerus::neuromarker
