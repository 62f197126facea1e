#include "numerus/stimuli/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "numerus/core/error.hpp"

namespace numerus::stimuli {
namespace {

/// Varied radii that have the summed area of `worth` dots of the options' radius.
std::vector<double> varied_radii(std::size_t count, double worth, const ComparisonOptions& options,
                                 RandomStream& random) {
  std::vector<double> radii(count);
  double squares = 0;
  for (double& radius : radii) {
    radius = 1 + options.radius_spread * (2 * random.uniform() - 1);
    squares += radius * radius;
  }
  for (double& radius : radii) radius *= options.radius * std::sqrt(worth / squares);
  return radii;
}

}  // namespace

std::array<std::vector<Dot>, 2> intermixed_sets(const std::array<std::size_t, 2>& counts,
                                                const ComparisonOptions& options,
                                                RandomStream& random) {
  if (std::ranges::min(counts) == 0 || std::ranges::max(counts) > most_dots) {
    throw InputError({.cause = "a set holds from 1 to " + std::to_string(most_dots) + " dots"});
  }
  if (!(options.radius_spread >= 0 && options.radius_spread < 1)) {
    throw InputError({.cause = "the spread of the radii must be at least 0 and below 1"});
  }
  std::vector<double> radii;
  for (const std::size_t count : counts) {
    const double worth =
        options.equated == Equated::dot_size ? count : (counts[0] + counts[1]) / 2.0;
    const std::vector<double> set = varied_radii(count, worth, options, random);
    radii.insert(radii.end(), set.begin(), set.end());
  }
  const std::vector<Dot> dots = place_dots(radii, options.field, random);
  const auto second = dots.begin() + static_cast<std::ptrdiff_t>(counts[0]);
  return {std::vector(dots.begin(), second), std::vector(second, dots.end())};
}

}  // namespace numerus::stimuli
