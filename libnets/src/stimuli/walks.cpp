#include "numerus/stimuli/walks.hpp"

#include <optional>
#include <string>

#include "numerus/core/error.hpp"

namespace numerus::stimuli {

Walk random_walk(const WalkOptions& options, RandomStream& random) {
  const std::size_t room = set_info(options.set).most_objects;
  if (options.fewest >= options.most || options.most > room) {
    throw InputError({.cause = "a walk needs at least two numbers, and none above its set's " +
                               std::to_string(room)});
  }
  Walk walk;
  walk.numbers.push_back(options.fewest + random.below(options.most - options.fewest + 1));
  while (walk.actions.size() < options.actions) {
    const std::size_t now = walk.numbers.back();
    const std::size_t lowest = now > options.fewest ? now - 1 : now;
    const std::size_t highest = now < options.most ? now + 1 : now;
    walk.numbers.push_back(lowest + random.below(highest - lowest + 1));
    walk.actions.push_back(static_cast<Action>(walk.numbers.back() + 1 - now));
  }
  std::optional<std::size_t> empty_image;
  for (const std::size_t number : walk.numbers) {
    if (number > 0 || !empty_image) walk.images.push_back({options.set, number});
    if (number == 0 && !empty_image) empty_image = walk.images.size() - 1;
    walk.scenes.push_back(number > 0 ? walk.images.size() - 1 : *empty_image);
  }
  return walk;
}

}  // namespace numerus::stimuli
