// Raw scans of a head that is a formula.
#pragma once

#include <functional>
#include <span>

#include "numerus/imaging/simulate.hpp"
#include "numerus/preprocess/anatomy.hpp"

namespace numerus::preprocess {

/// The share of each tissue around a point of the template's space.
struct HeadTissues {
  double gray = 0, white = 0, csf = 0, scalp = 0;
  double under_surface = 0;  ///< The brain, less the CSF around it.

  [[nodiscard]] double brain() const { return gray + white + csf; }
  [[nodiscard]] double t1() const { return 600 * gray + 1000 * white + 200 * csf + 900 * scalp; }
  [[nodiscard]] double epi() const { return 1000 * gray + 780 * white + 1300 * csf + 200 * scalp; }
};

/// Edges are ramps of `edge_mm` either way. A `stranger` has other folds.
[[nodiscard]] HeadTissues head_at(const imaging::Point& point, double edge_mm,
                                  bool stranger = false);

[[nodiscard]] Grid box_grid(const std::array<std::size_t, 3>& shape, const imaging::Point& voxel_mm,
                            const imaging::Point& center);
[[nodiscard]] Volume render(const Grid& grid,
                            const std::function<double(const imaging::Point&)>& value);

[[nodiscard]] Grid simulated_template_grid();
[[nodiscard]] Template simulated_template();

/// That head in another size, shape and pose, as a scanner shows it.
class SimulatedHead {
 public:
  static constexpr double readout_seconds = 0.03;  ///< Along the second axis, without a minus.

  explicit SimulatedHead(RandomStream random);

  /// With a coil's bias, and noise.
  [[nodiscard]] Volume t1() const;
  /// These two are a field map, on the grid of the runs.
  [[nodiscard]] Volume field_hz() const;
  [[nodiscard]] Volume magnitude() const;

  /// Passes each volume to `write`: the activity of imaging::simulate_run, in a head that moves and
  /// is distorted by the field.
  void run(const imaging::SimulatedBrain& brain, const imaging::RunSimulation& run,
           RandomStream random,
           const std::function<void(std::span<const float> volume)>& write) const;

  [[nodiscard]] static Grid run_grid();

 private:
  [[nodiscard]] imaging::Point in_template(const imaging::Point& place) const;

  std::uint64_t noise_seed_;
  arma::mat44 template_from_scanner_;
  imaging::Point bend_mm_{};
};

}  // namespace numerus::preprocess
