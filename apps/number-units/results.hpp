// The results of the study, and their figures.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "networks/study.hpp"
#include "number-units/measures.hpp"
#include "report/plot.hpp"

namespace numerus::units {

/// The selective units of conv2 to conv5 in Rabiichuk (2022), Figures 26 and 27.
inline constexpr std::array<double, 4> thesis_selective = {10487, 2508, 1137, 693};
inline constexpr std::array<double, 4> thesis_controlled = {6651, 1401, 531, 261};

inline constexpr std::size_t thesis_images = 150;
inline constexpr std::size_t thesis_numbers = 30;
inline constexpr std::size_t quick_images = 50;

/// Networks with one kind of weights.
struct Family {
  std::string name;   ///< For the names of findings, such as "he_normal".
  std::string label;  ///< For people.
  std::vector<Measures> seeds;
};

/// How near a run comes to the thesis.
enum class Likeness {
  other_network,  ///< A user's own: there is nothing to compare with.
  other_weights,
  other_design,  ///< Patterns can be compared, but not shares, which follow the sample size.
  same,
};

struct Results {
  Protocol protocol;
  Family main;
  std::vector<Family> others;  ///< These have only been searched.
  Likeness likeness = Likeness::other_network;
  std::string network;             ///< Sentences on it, for the methods.
  std::vector<std::string> notes;  ///< On what was left out or assumed.
  std::vector<std::filesystem::path> inputs;

  /// The seed that curves and histograms show.
  [[nodiscard]] const Measures& shown() const { return main.seeds.front(); }
  [[nodiscard]] bool is_alexnet() const { return likeness != Likeness::other_network; }
};

/// `part` as a percentage of `whole`; NaN if that is 0.
[[nodiscard]] inline double percent_of(double part, double whole) { return 100 * part / whole; }

/// For each seed, the percentage of a layer's units that are selective.
[[nodiscard]] networks::BySeed selective_shares(const Family& family, std::size_t layer,
                                                bool controlled = false);

[[nodiscard]] networks::Claims unit_claims(const Results& results);
[[nodiscard]] app::Report unit_report(const Results& results);

/// Writes the report and the tables, and prints the findings.
void publish(networks::Study& study, const Results& results);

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
