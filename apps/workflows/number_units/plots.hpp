#pragma once

#include <cstddef>
#include <string>

#include "common/plot.hpp"
#include "workflows/number_units/results.hpp"

// Each gives an SVG file.
namespace numerus::units {

/// Of each layer, with a point for every seed, beside the thesis's.
[[nodiscard]] std::string share_plot(const Results& results, bool controlled);
/// `curves` is preferred numbers x numbers.
[[nodiscard]] std::string tuning_plot(const Protocol& protocol, const arma::mat& curves,
                                      const std::string& title, bool log, app::Size size);
[[nodiscard]] std::string preference_plot(const Protocol& protocol, const probes::UnitGroup& group,
                                          const std::string& title, app::Size size);
[[nodiscard]] std::string width_plot(const Results& results, bool log);
[[nodiscard]] std::string ellipse_plot(const Results& results, std::size_t layer);
[[nodiscard]] std::string sample_size_plot(const Results& results, bool controlled);
[[nodiscard]] std::string family_plot(const Results& results);
[[nodiscard]] std::string shuffle_plot(const Results& results);
/// What a readout of the layer answers for each number of each set.
[[nodiscard]] std::string estimate_plot(const Results& results, std::size_t layer);
/// Accuracy by how area relates to number, for the readouts of selective or of any units.
[[nodiscard]] std::string congruence_plot(const Results& results,
                                          probes::UnitObserver LayerRetest::* readout);

}  // namespace numerus::units
