#include "numerus/imaging/simulate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "numerus/core/error.hpp"
#include "numerus/imaging/motion.hpp"

namespace numerus::imaging {

namespace {

constexpr Point center_mm{0, -18, 12};
constexpr Point radii_mm{70, 88, 68};
constexpr std::size_t planted_nodes = 8;
constexpr std::array community_names{"Control", "Salience", "Motor", "Attention", "Visual"};
constexpr std::array<double, 4> tissue_brightness{0, 1000, 800, 1300};
constexpr std::size_t compcor_voxels = 60;
constexpr arma::uword compcor_components = 5;

/// A voxel's place, scaled so that the brain is the unit ball.
arma::vec3 in_unit_ball(const Grid& grid, std::size_t voxel) {
  const Point position = grid.position(voxel);
  arma::vec3 scaled;
  for (arma::uword axis = 0; axis < 3; ++axis) {
    scaled[axis] = (position[axis] - center_mm[axis]) / radii_mm[axis];
  }
  return scaled;
}

Grid brain_grid(double voxel_mm) {
  Grid grid;
  for (arma::uword axis = 0; axis < 3; ++axis) {
    // An even count leaves no voxel on the midline.
    grid.shape[axis] = 2 * static_cast<std::size_t>(std::ceil(radii_mm[axis] / voxel_mm));
    grid.world_from_voxel(axis, axis) = voxel_mm;
    grid.world_from_voxel(axis, 3) = center_mm[axis] - voxel_mm * (grid.shape[axis] - 1.0) / 2;
  }
  return grid;
}

/// Directions spread evenly over the right half of a sphere, from front to back.
arma::mat parcel_directions(std::size_t count) {
  arma::mat directions(count, 3);
  for (std::size_t k = 0; k < count; ++k) {
    const double y = 1 - (2.0 * k + 1) / count;
    const double angle = std::numbers::pi * std::fmod((k + 0.5) * std::numbers::phi, 1.0);
    const double ring = std::sqrt(1 - y * y);
    directions.row(k) = arma::rowvec{ring * std::sin(angle), y, ring * std::cos(angle)};
  }
  return directions;
}

/// Columns of unit variance that forget their past over about `memory` frames.
arma::mat slow_noise(std::size_t frames, std::size_t columns, double memory, RandomStream& random) {
  const double kept = std::exp(-1 / memory);
  arma::mat noise(frames, columns);
  for (arma::uword column = 0; column < columns; ++column) {
    double value = random.normal();
    for (arma::uword frame = 0; frame < frames; ++frame) {
      value = kept * value + std::sqrt(1 - kept * kept) * random.normal();
      noise(frame, column) = value;
    }
  }
  return noise;
}

arma::mat neural_series(const SimulatedBrain& brain, const RunSimulation& run,
                        RandomStream& random) {
  const double memory = 3 / run.tr_seconds;
  arma::mat series = slow_noise(run.volumes, brain.node_names.size(), memory, random);
  const arma::mat shared = slow_noise(run.volumes, community_names.size(), memory, random);
  for (arma::uword node = 0; node < series.n_cols; ++node) {
    series.col(node) += 0.7 * shared.col(brain.communities[node]);
  }
  for (const double sign : {1.0, -1.0}) {
    const arma::vec common = slow_noise(run.volumes, 1, memory, random);
    const double weight = std::max(0.0, 0.75 + 0.3 * sign * run.trait);
    for (const std::size_t node : sign > 0 ? brain.rising : brain.falling) {
      series.col(node) += weight * common;
    }
  }
  return series;
}

/// A wandering head that now and then jerks.
arma::mat head_motion(const RunSimulation& run, RandomStream& random) {
  arma::mat motion(run.volumes, 6, arma::fill::zeros);
  for (arma::uword frame = 1; frame < run.volumes; ++frame) {
    const double size = run.restlessness * (random.uniform() < 0.025 ? 7 : 1);
    for (arma::uword axis = 0; axis < 6; ++axis) {
      const double step = axis < 3 ? 0.02 : 0.0004;
      motion(frame, axis) = 0.98 * motion(frame - 1, axis) + size * step * random.normal();
    }
  }
  return motion;
}

/// Unit variance from one draw: the sum of four uniform values is close enough to normal for a
/// voxel's noise, and several times as fast.
double thermal_noise(RandomStream& random) {
  const std::uint64_t bits = random.bits();
  const auto sum = static_cast<double>((bits & 0xffff) + (bits >> 16 & 0xffff) +
                                       (bits >> 32 & 0xffff) + (bits >> 48));
  return (sum / 0xffff - 2) * std::numbers::sqrt3;
}

/// What is measured on the volumes as they go by.
struct Measured {
  arma::mat means;                   ///< Volumes x 3: the whole brain, white matter and CSF.
  std::array<arma::mat, 2> samples;  ///< Volumes x some voxels, of white matter and of CSF.
};

class VolumeMaker {
 public:
  VolumeMaker(const SimulatedBrain& brain, const RunSimulation& run, const arma::mat& motion,
              RandomStream& random)
      : brain_(brain),
        motion_(motion),
        fd_(arma::vec(power_fd(motion)).replace(arma::datum::nan, 0)),
        neural_(neural_series(brain, run, random)),
        physiology_(slow_noise(run.volumes, 2, 8 / run.tr_seconds, random)),
        drift_(0.015 + 0.005 * random.normal()) {
    for (std::size_t voxel = 0; voxel < brain.tissues.size(); ++voxel) {
      if (brain.tissues[voxel] == Tissue::outside) continue;
      const arma::vec3 place = in_unit_ball(brain.grid, voxel);
      inside_.push_back({voxel, {place[0], place[1], place[2]}});
    }
  }

  void fill(arma::uword frame, RandomStream& random, std::vector<float>& volume) const {
    const double elapsed = static_cast<double>(frame) / motion_.n_rows;
    // All in shares of the tissue's brightness. Each jerk dims the whole brain for a moment.
    const double everywhere = 0.004 * physiology_(frame, 0) - 0.015 * fd_(frame);
    Point gradient{};
    for (arma::uword axis = 0; axis < 3; ++axis) {
      gradient[axis] = 0.03 * (motion_(frame, axis) + 50 * motion_(frame, 3 + (axis + 1) % 3));
    }
    for (const auto& [voxel, place] : inside_) {
      const Tissue tissue = brain_.tissues[voxel];
      double change =
          everywhere + drift_ * elapsed * (1 + 0.5 * place[2]) + 0.01 * thermal_noise(random);
      for (std::size_t axis = 0; axis < 3; ++axis) change += gradient[axis] * place[axis];
      if (tissue == Tissue::csf) change += 0.01 * physiology_(frame, 1);
      if (tissue == Tissue::gray) {
        change += 0.004 * neural_.at(frame, static_cast<arma::uword>(brain_.labels[voxel]) - 1);
      }
      const double brightness = tissue_brightness[static_cast<std::size_t>(tissue)];
      volume[voxel] = static_cast<float>(std::rint(brightness * (1 + change)));
    }
  }

 private:
  const SimulatedBrain& brain_;
  const arma::mat& motion_;
  arma::vec fd_;
  arma::mat neural_, physiology_;
  double drift_;
  std::vector<std::pair<std::size_t, Point>> inside_;
};

arma::uvec voxels_of(const SimulatedBrain& brain, const std::set<Tissue>& tissues) {
  std::vector<arma::uword> voxels;
  for (std::size_t voxel = 0; voxel < brain.tissues.size(); ++voxel) {
    if (tissues.contains(brain.tissues[voxel])) voxels.push_back(voxel);
  }
  return arma::uvec(voxels);
}

void add_column(SimulatedConfounds& table, const std::string& name, const arma::vec& values) {
  table.names.push_back(name);
  table.values.insert_cols(table.values.n_cols, values);
}

void add_expansions(SimulatedConfounds& table, const std::string& name, const arma::vec& values) {
  const arma::vec change = arma::join_cols(arma::vec{arma::datum::nan}, arma::diff(values));
  add_column(table, name, values);
  add_column(table, name + "_derivative1", change);
  add_column(table, name + "_power2", arma::square(values));
  add_column(table, name + "_derivative1_power2", arma::square(change));
}

/// As in fMRIPrep, the components are of voxels that cosines have high-passed at 128 s.
void add_compcor(SimulatedConfounds& table, const Measured& measured, double tr_seconds) {
  const arma::uword frames = measured.means.n_rows;
  const arma::vec phase = (arma::regspace(0, frames - 1) + 0.5) * std::numbers::pi / frames;
  const auto count = static_cast<arma::uword>(2 * frames * tr_seconds / 128);
  arma::mat basis(frames, count + 1);
  for (arma::uword k = 0; k <= count; ++k) {
    basis.col(k) = arma::normalise(arma::cos(k * phase));
    if (k > 0) add_column(table, fmt::format("cosine{:02}", k - 1), basis.col(k));
  }
  for (const std::size_t tissue : {0, 1}) {
    const arma::mat& samples = measured.samples[tissue];
    arma::mat components, unused;
    arma::vec sizes;
    arma::svd_econ(components, sizes, unused, samples - basis * (basis.t() * samples), "left");
    for (arma::uword k = 0; k < std::min(compcor_components, components.n_cols); ++k) {
      add_column(table, fmt::format("{}_comp_cor_{:02}", tissue == 0 ? 'w' : 'c', k),
                 components.col(k));
    }
  }
}

SimulatedConfounds confounds_table(const arma::mat& motion, const Measured& measured,
                                   double tr_seconds) {
  SimulatedConfounds table;
  arma::uword column = 0;
  for (const char* name : {"global_signal", "white_matter", "csf"}) {
    add_expansions(table, name, measured.means.col(column++));
  }
  add_column(table, "framewise_displacement", power_fd(motion));
  add_column(table, "rmsd", relative_rms(motion));
  add_compcor(table, measured, tr_seconds);
  column = 0;
  for (const char* name : {"trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"}) {
    add_expansions(table, name, motion.col(column++));
  }
  return table;
}

}  // namespace

SimulatedBrain simulate_brain(std::size_t nodes, double voxel_mm, std::uint64_t seed) {
  if (nodes < 20 || nodes % 2 != 0) {
    throw InputError({.cause = fmt::format("two hemispheres cannot have {} nodes", nodes),
                      .remedy = "Ask for an even number, 20 or more."});
  }
  const std::size_t half = nodes / 2;
  const arma::mat directions = parcel_directions(half);
  SimulatedBrain brain{.grid = brain_grid(voxel_mm)};
  for (std::size_t voxel = 0; voxel < brain.grid.voxels(); ++voxel) {
    arma::vec3 place = in_unit_ball(brain.grid, voxel);
    const double radius = arma::norm(place);
    const Tissue deep = radius < 0.25 ? Tissue::csf : Tissue::white;
    brain.tissues.push_back(radius > 1 ? Tissue::outside : (radius < 0.55 ? deep : Tissue::gray));
    const std::size_t first = place[0] < 0 ? 1 : half + 1;
    place[0] = std::abs(place[0]);
    const bool gray = brain.tissues.back() == Tissue::gray;
    brain.labels.push_back(gray ? first + arma::index_max(directions * place) : 0);
  }
  if (std::set(brain.labels.begin(), brain.labels.end()).size() != nodes + 1) {
    throw InputError(
        {.cause = fmt::format("{} mm voxels are too few for {} nodes", voxel_mm, nodes),
         .remedy = "Ask for smaller voxels or fewer nodes."});
  }
  for (std::size_t node = 0; node < nodes; ++node) {
    brain.communities.push_back(node % half * community_names.size() / half);
    // As Schaefer's are, so that the reports know the networks.
    brain.node_names.push_back(
        fmt::format("{}Networks_{}H_{}_{}", community_names.size(), node < half ? 'L' : 'R',
                    community_names[brain.communities.back()], node % half + 1));
  }
  std::vector<std::size_t> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  RandomStream(seed, "planted nodes").shuffle(order);
  brain.rising.assign(order.begin(), order.begin() + planted_nodes);
  brain.falling.assign(order.end() - planted_nodes, order.end());
  std::ranges::sort(brain.rising);
  std::ranges::sort(brain.falling);
  return brain;
}

SimulatedConfounds simulate_run(const SimulatedBrain& brain, const RunSimulation& run,
                                RandomStream random,
                                const std::function<void(std::span<const float> volume)>& write) {
  const arma::mat motion = head_motion(run, random);
  const VolumeMaker maker(brain, run, motion, random);
  const std::array regions{voxels_of(brain, {Tissue::gray, Tissue::white, Tissue::csf}),
                           voxels_of(brain, {Tissue::white}), voxels_of(brain, {Tissue::csf})};
  Measured measured{.means = arma::mat(run.volumes, regions.size())};
  for (const std::size_t tissue : {0, 1}) {
    measured.samples[tissue].set_size(
        run.volumes, std::min<std::size_t>(compcor_voxels, regions[tissue + 1].n_elem));
  }
  std::vector<float> volume(brain.grid.voxels());
  for (arma::uword frame = 0; frame < run.volumes; ++frame) {
    maker.fill(frame, random, volume);
    write(volume);
    for (std::size_t region = 0; region < regions.size(); ++region) {
      const arma::uvec& voxels = regions[region];
      double sum = 0;
      for (const arma::uword voxel : voxels) sum += volume[voxel];
      measured.means(frame, region) = sum / voxels.n_elem;
      if (region == 0) continue;
      arma::mat& samples = measured.samples[region - 1];
      for (arma::uword k = 0; k < samples.n_cols; ++k) {
        samples(frame, k) = volume[voxels[k * voxels.n_elem / samples.n_cols]];
      }
    }
  }
  return confounds_table(motion, measured, run.tr_seconds);
}

}  // namespace numerus::imaging
