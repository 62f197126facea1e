#pragma once

#include <cstddef>
#include <vector>

#include "numerus/core/random.hpp"
#include "numerus/stimuli/sets.hpp"

namespace numerus::stimuli {

/// Each is the change in number, plus one.
enum class Action { take, shake, put };

struct WalkOptions {
  Set set = Set::standard;
  std::size_t fewest = 0;
  std::size_t most = 3;
  std::size_t actions = 180;
};

/// A run of scenes. Every action also shakes, so each scene is laid out afresh.
struct Walk {
  std::vector<std::size_t> numbers;  ///< Of each scene.
  std::vector<Action> actions;       ///< From each scene to the next.
  std::vector<Stimulus> images;      ///< One for each scene, but one for all the empty scenes.
  std::vector<std::size_t> scenes;   ///< The entry of `images` that shows each scene.
};

/// Starts at any number of the range, and picks evenly among the actions that stay within it.
///
/// Throws InputError unless `fewest` is below `most`, and the set holds that many.
[[nodiscard]] Walk random_walk(const WalkOptions& options, RandomStream& random);

}  // namespace numerus::stimuli
