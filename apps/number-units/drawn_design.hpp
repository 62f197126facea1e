// The study's design for a network that is at hand, whose images are drawn as they are asked for.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "number-units/measures.hpp"
#include "numerus/stimuli/images.hpp"

namespace numerus::units {

/// The numbers that `texts` such as "4" and "1-30" name. Without any, they are 1 to 30 if `all`,
/// and else 1, 2, 4, ... 30, the design of Kim et al. (2021).
[[nodiscard]] std::vector<std::size_t> chosen_numbers(const std::vector<std::string>& texts,
                                                      bool all);

/// All but the layers. The images are those of the `stimuli` command with twice the `repeats`.
[[nodiscard]] Protocol drawn_protocol(const std::vector<std::size_t>& numbers, std::size_t repeats,
                                      double alpha);

/// As UnitSource::read, for pixels x images.
using Responder = std::function<void(const arma::fmat& pixels, arma::uword first, arma::uword count,
                                     arma::fmat& responses)>;

/// Its source still lacks the layers. `drawing` must have a side.
[[nodiscard]] Subject drawn_subject(const std::vector<std::size_t>& numbers,
                                    const stimuli::ImageOptions& drawing, const Responder& respond);

}  // namespace numerus::units
