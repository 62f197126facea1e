#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <tuple>

#include "numerus/stimuli/dots.hpp"

namespace numerus::stimuli {

/// Throws the InputError for dots that have no room.
[[noreturn]] void refuse_to_fit(const std::string& cause);

/// One try at a layout. Each dot in turn, its radius already set, takes the first center from
/// `propose(index)` that leaves `gap` to the earlier ones. False if a dot found none.
template <class Propose>
[[nodiscard]] bool place_in_turn(std::span<Dot> dots, double gap, const Propose& propose) {
  constexpr int tries_per_dot = 1000;
  for (std::size_t k = 0; k < dots.size(); ++k) {
    Dot& dot = dots[k];
    const auto too_close = [&](const Dot& other) {
      const double dx = dot.x - other.x;
      const double dy = dot.y - other.y;
      const double least = dot.radius + gap + other.radius;
      return dx * dx + dy * dy < least * least;
    };
    int tries = 0;
    do {
      if (tries++ == tries_per_dot) return false;
      std::tie(dot.x, dot.y) = propose(k);
    } while (std::ranges::any_of(dots.first(k), too_close));
  }
  return true;
}

}  // namespace numerus::stimuli
