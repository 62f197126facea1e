#include "numerus/stimuli/dots.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <string>

#include "numerus/core/error.hpp"

namespace numerus::stimuli {
namespace {

constexpr int tries_per_dot = 1000;
constexpr int tries_per_display = 20;

[[noreturn]] void refuse_to_fit(const std::string& cause) {
  throw InputError({.cause = "the dots do not fit: " + cause,
                    .remedy = "Ask for fewer or smaller dots, a smaller gap or a larger field."});
}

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

std::optional<Dot> free_place(double radius, const std::vector<Dot>& placed, const Field& field,
                              RandomStream& random) {
  const double margin = radius + field.gap;
  for (int attempt = 0; attempt < tries_per_dot; ++attempt) {
    const Dot dot = {.x = margin + random.uniform() * (field.width - 2 * margin),
                     .y = margin + random.uniform() * (field.height - 2 * margin),
                     .radius = radius};
    const auto too_close = [&](const Dot& other) {
      const double dx = dot.x - other.x;
      const double dy = dot.y - other.y;
      const double least = margin + other.radius;
      return dx * dx + dy * dy < least * least;
    };
    if (std::ranges::none_of(placed, too_close)) return dot;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Dot> place_dots(const std::vector<double>& radii, const Field& field,
                            RandomStream& random) {
  check_request(radii, field);
  std::vector<std::size_t> order(radii.size());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t k) { return radii[k]; });

  std::vector<Dot> dots(radii.size());
  for (int attempt = 0; attempt < tries_per_display; ++attempt) {
    std::vector<Dot> placed;
    for (const std::size_t k : order) {
      const std::optional<Dot> dot = free_place(radii[k], placed, field, random);
      if (!dot) break;
      dots[k] = placed.emplace_back(*dot);
    }
    if (placed.size() == dots.size()) return dots;
  }
  refuse_to_fit("no room for all " + std::to_string(radii.size()) + " was found in " +
                std::to_string(tries_per_display) + " random layouts");
}

}  // namespace numerus::stimuli
