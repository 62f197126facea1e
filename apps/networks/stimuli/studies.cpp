#include "networks/stimuli/command.hpp"

namespace numerus::app {

using stimuli::Set;

void add_enumeration_stimuli(Command& root) {
  add_stimuli(root, {.program = "numerus enumeration",
                     .sets = {Set::squares, Set::equal_squares, Set::rectangles,
                              Set::equal_area_rectangles},
                     .letters = {"A", "B", "C", "D"},
                     .most = 10});
}

void add_number_line_stimuli(Command& root) {
  add_stimuli(root, {.program = "numerus number-line",
                     .sets = {Set::standard, Set::size_contrast, Set::size_shape_contrast},
                     .further_sets = {Set::uniform_dots, Set::dots_size, Set::dots_size_contrast,
                                      Set::same_area, Set::same_hull, Set::same_perimeter,
                                      Set::morphing_ellipse},
                     .fewest = 0});
}

void add_number_units_stimuli(Command& root) {
  StimuliDefaults exported = {
      .program = "numerus number-units",
      .sets = number_unit_sets,
      .further_sets = {Set::size_contrast, Set::size_shape_contrast, Set::uniform_dots,
                       Set::dots_size, Set::dots_size_contrast},
      .repeats = 40};
  exported.sets.push_back(Set::morphing_ellipse);
  add_stimuli(root, exported);
}

}  // namespace numerus::app
