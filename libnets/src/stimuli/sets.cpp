#include "numerus/stimuli/sets.hpp"

#include <string>

#include "numerus/core/error.hpp"

namespace numerus::stimuli {

const std::vector<SetInfo>& all_sets() {
  static const std::vector<SetInfo> sets = {
      {Set::squares, "squares", "Squares (A)", "squares with sides of 2 to 6 pixels", 28, 10, true},
      {Set::equal_squares, "equal-squares", "Equal Squares (B)", "squares with sides of 3 pixels",
       28, 10, true},
      {Set::rectangles, "rectangles", "Rectangles (C)", "rectangles with sides of 1 to 5 pixels",
       28, 10, true},
      {Set::equal_area_rectangles, "equal-area-rectangles", "Equal-Area Rectangles (D)",
       "rectangles that cover 64 pixels in all", 28, 10, true},
      {Set::standard, "standard", "Standard", "discs with a radius of 7 pixels (SD 0.7)", 227, 30,
       false},
      {Set::same_area, "same-area", "Same Total Area",
       "discs that cover 1,200 pixels in all, and lie 90 to 100 pixels apart on average", 227, 30,
       false},
      {Set::same_hull, "same-hull", "Same Convex Hull",
       "discs, squares, ellipses and triangles inside a pentagon with a perimeter of 647 pixels",
       227, 30, false},
      {Set::same_perimeter, "same-perimeter", "Same Total Perimeter",
       "discs with 550 pixels of contour in all, which lie 90 to 100 pixels apart on average", 227,
       30, false},
      {Set::size_contrast, "size-contrast", "Variable Size and Contrast",
       "discs, each with a radius of 7 to 14 pixels and an intensity of 10 to 100%", 227, 30,
       false},
      {Set::size_shape_contrast, "size-shape-contrast", "Variable Size, Shape and Contrast",
       "four shapes inside a pentagon, each with a circumradius of 7 to 14 pixels and an "
       "intensity of 10 to 100%",
       227, 30, false},
      {Set::morphing_ellipse, "morphing-ellipse", "Morphing Ellipse",
       "one ellipse, upright or flat, with semi-axes of 9 pixels and 0.2 to 5 times that", 227, 1,
       false},
      {Set::uniform_dots, "uniform-dots", "Uniform Dots",
       "dots with soft rims and a radius of 12% of the width", 224, 8, false},
      {Set::dots_size, "dots-size", "Non-Uniform Dots (size)",
       "discs of varied sizes that cover about 7,350 pixels in all", 224, 8, false},
      {Set::dots_size_contrast, "dots-size-contrast", "Non-Uniform Dots (size, contrast)",
       "discs of varied sizes that cover about 7,350 pixels in all, with one intensity of 1 to "
       "100% for each image",
       224, 8, false},
  };
  return sets;
}

const SetInfo& set_info(Set set) { return all_sets().at(static_cast<std::size_t>(set)); }

Set set_named(std::string_view name) {
  std::string names;
  for (const SetInfo& info : all_sets()) {
    if (info.name == name) return info.set;
    names.append(names.empty() ? "" : ", ").append(info.name);
  }
  throw InputError({.cause = "there is no stimulus set '" + std::string(name) + "'",
                    .remedy = "The sets are " + names + "."});
}

std::size_t most_objects(Set set, const Overrides& overrides) {
  const bool is_dots =
      set == Set::uniform_dots || set == Set::dots_size || set == Set::dots_size_contrast;
  const bool is_resized = overrides.radius || overrides.total_area;
  return set_info(is_dots && is_resized ? Set::standard : set).most_objects;
}

std::vector<double> ellipse_elongations() {
  std::vector<double> elongations(25);
  for (std::size_t k = 0; k < elongations.size(); ++k) elongations[k] = (k + 1) / 5.0;
  return elongations;
}

std::vector<Stimulus> balanced_design(const std::vector<Set>& sets,
                                      const std::vector<std::size_t>& numbers, std::size_t repeats,
                                      const Overrides& overrides) {
  std::vector<Stimulus> design;
  design.reserve(repeats * sets.size() * numbers.size());
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
    for (const Set set : sets) {
      for (const std::size_t number : numbers) design.push_back({set, number, overrides});
    }
  }
  return design;
}

}  // namespace numerus::stimuli
