#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace numerus::stimuli {

/// The kinds of image that the network studies use. Objects are light on black, lie whole inside
/// the image and never touch.
enum class Set {
  // Creatore, Sabathiel and Solstad (2021): binary, 28 pixels wide.
  squares,                ///< Their dataset A.
  equal_squares,          ///< B.
  rectangles,             ///< C.
  equal_area_rectangles,  ///< D.
  // Rabiichuk (2022): gray, 227 pixels wide.
  standard,
  same_area,
  same_hull,
  same_perimeter,
  size_contrast,
  size_shape_contrast,
  morphing_ellipse,
  // The same thesis: 224 pixels wide.
  uniform_dots,
  dots_size,
  dots_size_contrast,
};

struct SetInfo {
  Set set;
  std::string_view name;         ///< For options and tables, such as "same-area".
  std::string_view title;        ///< For people, such as "Same Total Area".
  std::string_view description;  ///< A clause with no final period.
  std::size_t side;              ///< Of the square image at full size, in pixels.
  /// Any number from 0 to this fits: 10 for datasets A to D, 8 for the three sets of dots, 1 for
  /// the ellipse, and 30 for the others.
  std::size_t most_objects;
  /// Datasets A to D, which have one size and take no overrides.
  bool is_binary;
};

/// In the order of Set.
[[nodiscard]] const std::vector<SetInfo>& all_sets();
[[nodiscard]] const SetInfo& set_info(Set set);
/// The set with this SetInfo::name. Throws InputError, which lists the names, if there is none.
[[nodiscard]] Set set_named(std::string_view name);

/// The 25 elongations of the morphing ellipse: 0.2, 0.4, ... 5.
[[nodiscard]] std::vector<double> ellipse_elongations();

/// Departures from a set of the thesis, to probe a network with. Lengths and areas are in pixels
/// of the full-size image, whatever size is drawn. `intensity` and `inverted` keep the layout.
struct Overrides {
  /// Of every object. With this or `total_area`, the sets of dots also take up to 30 if they fit.
  std::optional<double> radius;
  /// Scales the objects together until their areas sum to this. Not with `radius`.
  std::optional<double> total_area;
  /// Of every object: above 0 and at most 1.
  std::optional<double> intensity;
  /// For the morphing ellipse alone: one semi-axis over the other, which is the radius, 9.
  /// If unset, one of ellipse_elongations() is drawn.
  std::optional<double> elongation;
  /// Each pixel becomes 1 minus its value: dark objects on white.
  bool inverted = false;
};

/// The largest number that may be asked of a set under these overrides.
[[nodiscard]] std::size_t most_objects(Set set, const Overrides& overrides);

/// What one image shows.
struct Stimulus {
  Set set = Set::standard;
  std::size_t number = 0;  ///< Of objects. Zero gives the bare background.
  Overrides overrides = {};
};

/// `repeats` images for each set and number. Numbers change fastest, then sets, so that the first
/// k x sets x numbers images are the design with k repeats.
[[nodiscard]] std::vector<Stimulus> balanced_design(const std::vector<Set>& sets,
                                                    const std::vector<std::size_t>& numbers,
                                                    std::size_t repeats,
                                                    const Overrides& overrides = {});

}  // namespace numerus::stimuli
