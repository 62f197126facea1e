// The parts of the study, and the figures that they share.
#pragma once

#include <string>
#include <vector>

#include <armadillo>

#include "networks/claims.hpp"
#include "number-line/lab.hpp"
#include "numerus/probes/number_line.hpp"
#include "report/plot.hpp"
#include "report/report.hpp"

namespace numerus::number_line {

/// How an encoder did with one seed: a row of models.tsv.
struct Observed {
  std::string observer;  ///< "trained", "untrained" or "intensity".
  Model model;
  std::uint64_t seed;
  const Tested* tested;
};

struct Results {
  networks::Claims claims;
  app::Report report;
  std::vector<Observed> observed;
};

struct Part {
  std::string name;
  std::vector<Model> models;
  void (*write)(Lab& lab, const std::vector<Model>& models, Results& results);
};

[[nodiscard]] Part line_part();
[[nodiscard]] Part robustness_part();
[[nodiscard]] Part dimensions_part();
[[nodiscard]] Part inputs_part();
[[nodiscard]] Part extrapolation_part();
[[nodiscard]] Part untrained_part();
[[nodiscard]] Part ascent_part();
[[nodiscard]] Part comparison_part();

/// Of the 30 steps from 0 to 30, how many must rise for a line to count as ordered. Sampling error
/// alone reverses a few where neighbors overlap.
inline constexpr double fewest_ordered = 27;
/// The share of variance that makes a line, where the thesis says so only in words.
inline constexpr double least_of_a_line = 0.9;

// Figures of a Tested, for networks::by_seed().
[[nodiscard]] double error_of(const Tested& tested);
[[nodiscard]] double r_of(const Tested& tested);
[[nodiscard]] double ordered_of(const Tested& tested);
[[nodiscard]] double explained_of(const Tested& tested);
[[nodiscard]] double weber_of(const Tested& tested);

/// The number that `key` has in each seed's result.
[[nodiscard]] networks::BySeed each_seed(const std::vector<Json>& results, const char* key);

/// Adds a table of the models, in which those that learn from the same images are followed by their
/// two controls. `label` says what sets a model apart.
void tabulate(Lab& lab, const std::vector<Model>& models,
              const std::function<std::string(const Model&)>& label, Results& results);

inline constexpr app::Size third_of_a_row{310, 270};

/// 0, 1, 2, ... for the rows of `values`.
[[nodiscard]] arma::vec row_numbers(const arma::mat& values);

/// Some images of each number, in its color.
void add_by_number(app::Plot& plot, const arma::mat& x, const arma::mat& y);

/// Axes that cover `x` and `y` at about one scale, so that a line looks like one.
[[nodiscard]] app::Plot even_axes(const arma::mat& x, const arma::mat& y, const std::string& kind,
                                  app::Size size);

/// The images on the first two principal components.
[[nodiscard]] app::Plot embedding_plot(const probes::NumberLine& line, app::Size size);

/// Each image's value against its number, with the means.
[[nodiscard]] app::Plot values_plot(const arma::mat& values, const std::string& label,
                                    app::Size size);

/// A row of square images (pixels x images), with a label under each.
[[nodiscard]] std::string image_row_svg(const arma::fmat& images,
                                        const std::vector<std::string>& labels, double width);

}  // namespace numerus::number_line
