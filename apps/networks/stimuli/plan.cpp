#include "networks/stimuli/export.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "networks/study_options.hpp"
#include "numerus/store/words.hpp"

namespace numerus::app {
namespace {

constexpr std::size_t most_exported = 10'000'000;

std::set<std::size_t> numbers_of(stimuli::Set set, const StimuliOptions& options,
                                 const StimuliDefaults& defaults) {
  // Beside other sets, --numbers is meant for them.
  if (set == stimuli::Set::morphing_ellipse && options.sets.size() > 1) return {1};
  const std::size_t most = stimuli::most_objects(set, options.overrides);
  std::set<std::size_t> numbers;
  const auto add = [&](std::size_t low, std::size_t high) {
    if (high > most) {
      throw UsageError(fmt::format("[[numbers]]: the set {} holds at most {}, not {}",
                                   stimuli::set_info(set).name, counted(most, "object"), high));
    }
    for (std::size_t number = low; number <= high; ++number) numbers.insert(number);
  };
  for (const std::string& text : options.numbers) std::apply(add, networks::number_range(text));
  if (options.numbers.empty()) {
    const std::size_t usual = stimuli::set_info(set).most_objects;
    add(std::min(defaults.fewest, usual), std::min(defaults.most, usual));
  }
  return numbers;
}

void add_to_round(stimuli::Stimulus stimulus, const StimuliOptions& options, ExportPlan& plan) {
  if (stimulus.set != stimuli::Set::morphing_ellipse || stimulus.number == 0) {
    return plan.round.push_back(stimulus);
  }
  for (const double elongation :
       options.elongations.empty() ? stimuli::ellipse_elongations() : options.elongations) {
    stimulus.overrides.elongation = elongation;
    plan.round.push_back(stimulus);
  }
}

}  // namespace

ExportPlan plan_export(const StimuliOptions& options, const StimuliDefaults& defaults) {
  ExportPlan plan;
  for (const std::string& name : options.sets) {
    const stimuli::Set set = stimuli::set_named(name);
    if (std::ranges::count(plan.sets, set) > 0)
      throw UsageError("[[sets]] names " + name + " twice");
    const std::size_t side = stimuli::image_side(set, options.image);
    if (!plan.sets.empty() && side != plan.side) {
      throw UsageError(
          fmt::format("{} is {} pixels wide and {} is {}; give them one size with [[side]], or "
                      "export them apart",
                      options.sets[0], plan.side, name, side));
    }
    plan.sets.push_back(set);
    plan.side = side;
    for (const std::size_t number : numbers_of(set, options, defaults)) {
      add_to_round({set, number, options.overrides}, options, plan);
    }
  }
  if (plan.round.empty()) throw UsageError("[[sets]] names no set");
  if (!options.elongations.empty() &&
      std::ranges::count(plan.sets, stimuli::Set::morphing_ellipse) == 0) {
    throw UsageError("[[elongations]] needs the set morphing-ellipse");
  }
  if (options.repeats > most_exported / plan.round.size()) {
    throw UsageError(fmt::format("an export holds at most {} images; lower [[images]] to {}",
                                 grouped(most_exported), most_exported / plan.round.size()));
  }
  plan.images = options.repeats * plan.round.size();
  plan.png_files = std::min(plan.images, options.most_png);
  return plan;
}

}  // namespace numerus::app
