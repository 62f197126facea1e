#include "numerus/stimuli/dots.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <string>
#include <utility>

#include "numerus/core/error.hpp"
#include "stimuli/placer.hpp"

namespace numerus::stimuli {
namespace {

constexpr int tries_per_display = 20;

void check_request(const std::vector<double>& radii, const Field& field) {
  const auto is_size = [](double value) { return value > 0 && std::isfinite(value); };
  if (!is_size(field.width) || !is_size(field.height) || !(field.gap == 0 || is_size(field.gap))) {
    throw InputError({.cause = "a field needs a positive width and height, and no negative gap"});
  }
  if (radii.size() > most_dots) {
    throw InputError({.cause = "a display holds at most " + std::to_string(most_dots) + " dots"});
  }
  // Each dot keeps half of the gap to itself, and so does the border.
  double needed = 0;
  for (const double radius : radii) {
    if (!is_size(radius)) throw InputError({.cause = "a dot needs a positive, finite radius"});
    if (2 * (radius + field.gap) > std::min(field.width, field.height)) {
      refuse_to_fit("one of them, with its gap, is wider than the field");
    }
    needed += std::numbers::pi * std::pow(radius + field.gap / 2, 2);
  }
  if (needed > (field.width - field.gap) * (field.height - field.gap) && !radii.empty()) {
    refuse_to_fit("with their gaps they cover more than the field");
  }
}

}  // namespace

void refuse_to_fit(const std::string& cause) {
  throw InputError({.cause = "the dots do not fit: " + cause,
                    .remedy = "Ask for fewer or smaller dots, a smaller gap or a larger field."});
}

std::vector<Dot> place_dots(const std::vector<double>& radii, const Field& field,
                            RandomStream& random) {
  check_request(radii, field);
  std::vector<std::size_t> order(radii.size());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t k) { return radii[k]; });

  std::vector<Dot> in_turn(radii.size());
  for (std::size_t k = 0; k < order.size(); ++k) in_turn[k].radius = radii[order[k]];
  const auto anywhere = [&](std::size_t k) {
    const double margin = in_turn[k].radius + field.gap;
    return std::pair{margin + random.uniform() * (field.width - 2 * margin),
                     margin + random.uniform() * (field.height - 2 * margin)};
  };
  for (int attempt = 0; attempt < tries_per_display; ++attempt) {
    if (!place_in_turn(in_turn, field.gap, anywhere)) continue;
    std::vector<Dot> dots(radii.size());
    for (std::size_t k = 0; k < order.size(); ++k) dots[order[k]] = in_turn[k];
    return dots;
  }
  refuse_to_fit("no room for all " + std::to_string(radii.size()) + " was found in " +
                std::to_string(tries_per_display) + " random layouts");
}

}  // namespace numerus::stimuli
