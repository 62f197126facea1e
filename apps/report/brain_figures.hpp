#pragma once

#include <string>
#include <vector>

#include <armadillo>

namespace numerus::app {

struct NetworkDrawing {
  std::string title;
  std::string color;
  arma::umat edges;    ///< Edges x 2: their nodes, counted from 0.
  arma::uvec degrees;  ///< Per node. They may count edges that are not drawn.
};

/// Regions run from the top of the circle down each side.
struct CircleLayout {
  arma::uvec region_of;  ///< Per node: an index into `regions`.
  std::vector<std::string> regions;
  arma::uvec on_left;  ///< Per node: 1 for the left side.
};

[[nodiscard]] std::string circle_plot_svg(const NetworkDrawing& network,
                                          const CircleLayout& layout);

/// From the side, the back and above. `centroids` is nodes x 3 in MNI mm; a node that has NaN is
/// left out.
[[nodiscard]] std::string glass_brain_svg(const NetworkDrawing& network,
                                          const arma::mat& centroids);

}  // namespace numerus::app
