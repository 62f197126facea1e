#include "numerus/preprocess/simulate.hpp"

#include <algorithm>
#include <cmath>

#include "preprocess/sampling.hpp"

namespace numerus::preprocess {
namespace {

/// Of a point of the template's space: raised over the sinuses.
double sinus_field_hz(const Point& at) {
  return 60 *
             std::exp(-(at[0] * at[0] + std::pow(at[1] - 40, 2) + std::pow(at[2] + 25, 2)) / 1500) -
         0.2 * (at[1] + 15);
}

double coil_gain(const Point& place) { return std::exp(0.002 * place[0] - 0.003 * place[1]); }

}  // namespace

HeadTissues head_at(const Point& point, double edge_mm, bool stranger) {
  const auto [x, y, z] = point;
  const auto inside = [&](double depth_mm) {
    const double t = std::clamp(0.5 + 0.5 * depth_mm / edge_mm, 0.0, 1.0);
    return t * t * (3 - 2 * t);
  };
  const auto radius = [](double a, double b, double c) { return std::sqrt(a * a + b * b + c * c); };
  const double depth =
      68 * (1 - radius(x / (66 - 0.1 * y), (y + 15) / 84, (z - 12) / (60 - 0.1 * y)));
  const double neck = inside(std::min(48 - radius(x, y + 25, 0), -20 - z));
  HeadTissues head{.scalp = std::max(inside(depth + 15), 0.6 * neck) * inside(-7 - depth)};
  if (depth < -edge_mm) return head;

  const auto [a, b, c] = stranger ? Point{0.8 * y + 0.6 * z, 0.6 * y - 0.8 * z, 1.2 * x} : point;
  const double folds = 2.2 * (std::sin(0.24 * a + 0.07 * b + 2 * std::sin(0.05 * c)) +
                              std::sin(0.22 * b - 0.09 * c + 2 * std::sin(0.06 * a)) +
                              std::sin(0.26 * c + 0.08 * a + 2 * std::sin(0.04 * b)));
  const double ventricles =
      inside(8 * (1 - radius((std::abs(x) - 12) / 9, (y + 12) / 30, (z - 18) / 9)));
  const double fluid = std::max({ventricles, inside(2 - depth), inside(-folds - 2 - 0.1 * depth)});
  const double white = inside(std::min(depth - 6, folds - 1.5 + 0.08 * depth));
  head.under_surface = inside(depth - 2);
  head.csf = inside(depth) * fluid;
  head.white = inside(depth) * (1 - fluid) * white;
  head.gray = inside(depth) * (1 - fluid) * (1 - white);
  return head;
}

Grid box_grid(const std::array<std::size_t, 3>& shape, const Point& voxel_mm, const Point& center) {
  Grid grid{shape};
  for (arma::uword axis = 0; axis < 3; ++axis) {
    grid.world_from_voxel(axis, axis) = voxel_mm[axis];
    grid.world_from_voxel(axis, 3) = center[axis] - voxel_mm[axis] * (shape[axis] - 1) / 2;
  }
  return grid;
}

Volume render(const Grid& grid, const std::function<double(const Point&)>& value) {
  Volume volume{grid, std::vector<float>(grid.voxels())};
  for (std::size_t voxel = 0; voxel < grid.voxels(); ++voxel) {
    volume.values[voxel] = static_cast<float>(value(grid.position(voxel)));
  }
  return volume;
}

Grid simulated_template_grid() { return box_grid({61, 73, 61}, {-3, 3, 3}, {0, -18, 10}); }

Template simulated_template() {
  const Grid grid = simulated_template_grid();
  return {render(grid, [](const Point& at) { return head_at(at, 3).t1(); }),
          above(render(grid, [](const Point& at) { return head_at(at, 3).brain(); }), 0.5F)};
}

SimulatedHead::SimulatedHead(RandomStream random) : noise_seed_(random.bits()) {
  const auto draw = [&](double most) {
    return Point{most * (2 * random.uniform() - 1), most * (2 * random.uniform() - 1),
                 most * (2 * random.uniform() - 1)};
  };
  const Point turn = draw(6 * degree), shift = draw(4);
  template_from_scanner_ =
      product(product(translation(shift), rotation(turn)), scaling(1 + 0.1 * random.uniform()));
  bend_mm_ = draw(3);
}

Point SimulatedHead::in_template(const Point& place) const {
  const auto [x, y, z] = imaging::apply_affine(template_from_scanner_, place);
  return {x + bend_mm_[0] * std::sin(y / 25), y + bend_mm_[1] * std::sin(z / 25),
          z + bend_mm_[2] * std::sin(x / 25)};
}

Grid SimulatedHead::run_grid() { return box_grid({42, 52, 38}, {4, 4, 4}, {0, -15, 12}); }

Volume SimulatedHead::t1() const {
  RandomStream random(noise_seed_, "T1");
  return render(box_grid({92, 112, 96}, {2, 2, 2}, {0, -15, 5}), [&](const Point& place) {
    const double signal = head_at(in_template(place), 2).t1() * coil_gain(place);
    return signal > 0 ? std::round(signal + 50 * random.uniform()) : 0;
  });
}

Volume SimulatedHead::field_hz() const {
  return render(run_grid(), [&](const Point& place) { return sinus_field_hz(in_template(place)); });
}

Volume SimulatedHead::magnitude() const {
  return render(run_grid(), [&](const Point& place) {
    return std::round(head_at(in_template(place), 4).epi());
  });
}

void SimulatedHead::run(const imaging::SimulatedBrain& brain, const imaging::RunSimulation& run,
                        RandomStream random,
                        const std::function<void(std::span<const float>)>& write) const {
  std::vector<Volume> activity;
  const imaging::SimulatedConfounds truth =
      imaging::simulate_run(brain, run, random, [&](std::span<const float> volume) {
        activity.push_back({brain.grid, {volume.begin(), volume.end()}});
      });
  const std::vector<float> resting = activity[0].values;

  // The point of the template's space that each voxel shows while the head is still.
  const Grid grid = run_grid();
  const double mm_per_hz = readout_seconds * grid.voxel_size_mm()[1];
  Points shown;
  std::vector<double> gains;
  for (std::size_t voxel = 0; voxel < grid.voxels(); ++voxel) {
    const Point seen = grid.position(voxel);
    const auto shift_at = [&](double y) {
      return mm_per_hz * sinus_field_hz(in_template({seen[0], y, seen[2]}));
    };
    double y = seen[1];
    for (int step = 0; step < 4; ++step) y = seen[1] - shift_at(y);
    shown.add(in_template({seen[0], y, seen[2]}));
    gains.push_back(coil_gain(seen) / (1 + shift_at(y + 0.5) - shift_at(y - 0.5)));
  }
  const Volume head = render(box_grid({88, 108, 84}, {2, 2, 2}, {0, -15, 12}),
                             [](const Point& at) { return head_at(at, 4).epi(); });
  for (arma::uword frame = 0; frame < run.volumes; ++frame) {
    const auto moved = [&](const std::string& stem) {
      Point values{};
      for (std::size_t axis = 0; axis < 3; ++axis)
        values[axis] = -truth.values(
            frame, std::ranges::find(truth.names, stem + "xyz"[axis]) - truth.names.begin());
      return values;
    };
    const arma::mat44 pose = product(translation(moved("trans_")), rotation(moved("rot_")));
    std::ranges::transform(activity[frame].values, resting, activity[frame].values.begin(),
                           [](float now, float first) { return first > 0 ? now / first : 1; });
    std::vector<float> volume = sample(head, pose, shown);
    const std::vector<float> active = sample(activity[frame], pose, shown, {.value = 1});
    for (std::size_t i = 0; i < volume.size(); ++i) {
      if (volume[i] > 0)
        volume[i] = static_cast<float>(
            std::round(volume[i] * active[i] * gains[i] + 20 * random.uniform()));
    }
    write(volume);
  }
}

}  // namespace numerus::preprocess
