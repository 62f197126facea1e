#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include <fmt/format.h>

#include "imaging/parcel_sums.hpp"
#include "imaging/refuse.hpp"
#include "imaging/scan.hpp"

namespace numerus::imaging {
namespace {

/// A ptseries is already averaged: each node is the row of its name.
PlacedAtlas match_parcels(const Scan& scan, const Atlas& atlas) {
  const std::vector<std::string>& names = scan.cifti->parcel_names;
  PlacedAtlas placed{.node_at = std::vector(names.size(), no_node),
                     .sizes = arma::ones(atlas.nodes.size())};
  std::unordered_map<std::string, std::size_t> row_of;
  for (const std::string& name : names) {
    if (!row_of.emplace(name, row_of.size()).second) {
      refuse(scan.header.file, fmt::format("two of its parcels are named '{}'", name));
    }
  }
  for (std::size_t node = 0; node < atlas.nodes.size(); ++node) {
    const auto found = row_of.find(atlas.nodes[node].name);
    if (found == row_of.end()) continue;
    if (std::exchange(placed.node_at[found->second], node) != no_node) {
      refuse(atlas.header.file, fmt::format("two of its nodes are named '{}'", found->first));
    }
  }
  return placed;
}

void match_vertices(const BrainModel& model, const Scan& scan, const Atlas& atlas,
                    PlacedAtlas& placed) {
  for (const BrainModel& own : atlas.models) {
    if (own.structure != model.structure || own.vertices.empty()) continue;
    if (own.surface_vertices != model.surface_vertices) {
      refuse(scan.header.file,
             fmt::format("its mesh of {} has {} vertices, but the atlas's has {}", model.structure,
                         model.surface_vertices, own.surface_vertices),
             "Use an atlas on the scan's mesh.");
    }
    std::unordered_map<std::size_t, std::int32_t> node_of;
    for (std::size_t i = 0; i < own.vertices.size(); ++i) {
      node_of[own.vertices[i]] = atlas.node_at[own.first_row + i];
    }
    for (std::size_t i = 0; i < model.vertices.size(); ++i) {
      const auto found = node_of.find(model.vertices[i]);
      if (found != node_of.end()) placed.node_at[model.first_row + i] = found->second;
    }
  }
}

/// Whether two grids share their voxels' centers, whatever their origins and order of axes.
bool same_lattice(const arma::mat44& a, const arma::mat44& b) {
  const arma::mat44 step = arma::inv(a) * b;
  return arma::abs(step - arma::round(step)).max() < 1e-2 &&
         std::abs(std::abs(arma::det(step)) - 1) < 1e-2;
}

void match_voxels(const Scan& scan, const Atlas& atlas, PlacedAtlas& placed) {
  const arma::mat44& affine = atlas.header.grid.world_from_voxel;
  const arma::mat44 inverse = arma::inv(affine);
  const auto voxel_at = [&](const Point& position) {
    const Point at = apply_affine(inverse, position);
    return std::array{std::lround(at[0]), std::lround(at[1]), std::lround(at[2])};
  };
  std::map<std::array<long, 3>, std::int32_t> node_of;
  for (const BrainModel& own : atlas.models) {
    for (std::size_t i = 0; i < own.positions.size(); ++i) {
      const std::int32_t node = atlas.node_at[own.first_row + i];
      if (node != no_node) node_of[voxel_at(own.positions[i])] = node;
    }
  }
  for (const BrainModel& model : scan.cifti->models) {
    if (node_of.empty() || model.positions.empty()) continue;
    if (!same_lattice(affine, scan.cifti->world_from_voxel)) {
      refuse(scan.header.file, "its voxels lie on another grid than the atlas's",
             "Resample the atlas with 'wb_command -cifti-resample', or keep only its surface "
             "nodes with [[nodes]].");
    }
    for (std::size_t i = 0; i < model.positions.size(); ++i) {
      const auto found = node_of.find(voxel_at(model.positions[i]));
      if (found != node_of.end()) placed.node_at[model.first_row + i] = found->second;
    }
  }
}

/// Vertices match by structure and number, and voxels by their place in the world.
PlacedAtlas match_grayordinates(const Scan& scan, const Atlas& atlas) {
  PlacedAtlas placed{.node_at = std::vector(scan.cifti->rows, no_node),
                     .sizes = arma::vec(atlas.nodes.size())};
  for (const std::int32_t node : atlas.node_at) {
    if (node != no_node) ++placed.sizes[node];
  }
  for (const BrainModel& model : scan.cifti->models) {
    if (!model.vertices.empty()) match_vertices(model, scan, atlas, placed);
  }
  match_voxels(scan, atlas, placed);
  return placed;
}

/// Time varies fastest in CIFTI, so a row shows at once whether it is usable.
void add_row(std::span<const double> series, std::int32_t node, ParcelSums& sums) {
  const std::size_t frames = series.size();
  const double* values = series.data();
  if (std::ranges::all_of(series, [&](double value) { return value == values[0]; })) return;
  if (!std::ranges::all_of(series, [](double value) { return std::isfinite(value); })) return;
  ++sums.usable;
  double* all = sums.all.memptr();
  double* squares = sums.squared_changes.memptr();
  for (std::size_t t = 0; t < frames; ++t) all[t] += values[t];
  for (std::size_t t = 1; t < frames; ++t) {
    squares[t] += (values[t] - values[t - 1]) * (values[t] - values[t - 1]);
  }
  if (node == no_node) return;
  ++sums.counts[node];
  double* sum = sums.nodes.colptr(node);
  for (std::size_t t = 0; t < frames; ++t) sum[t] += values[t];
}

}  // namespace

ParcelSignals cifti_signals(const Scan& scan, const Atlas& atlas, const ConnectomeOptions& options,
                            const RunResult& result) {
  const ImageHeader& header = scan.header;
  const bool is_dense = scan.cifti->kind == CiftiKind::dtseries;
  if (is_dense && atlas.kind != AtlasKind::dense) {
    refuse(header.file, "it is a CIFTI dtseries, but the atlas is not a dlabel", "Pass a dlabel.");
  }
  const PlacedAtlas placed =
      is_dense ? match_grayordinates(scan, atlas) : match_parcels(scan, atlas);

  const std::size_t dropped = result.settings.dropped_volumes;
  const std::size_t frames = header.volumes - dropped;
  ParcelSums sums{.nodes = arma::mat(frames, atlas.nodes.size()),
                  .counts = arma::vec(atlas.nodes.size()),
                  .all = arma::vec(frames),
                  .squared_changes = arma::vec(frames)};
  const std::size_t value_bytes = header.encoding.bytes_per_value();
  const std::size_t block_rows = 1 + (std::size_t{1} << 18) / header.volumes;
  std::vector<double> series(frames);
  std::size_t row = 0;
  stream_blocks(header, block_rows * header.volumes, options.threads, [&](auto block) {
    for (std::size_t at = 0; at < block.size(); at += header.volumes * value_bytes) {
      header.encoding.decode(&block[at + dropped * value_bytes], series);
      add_row(series, placed.node_at[row++], sums);
    }
    if (options.progress && !options.progress(row, scan.cifti->rows)) throw Canceled();
  });
  ParcelSignals signals = signals_from_sums(sums, placed.sizes, options.min_coverage);
  check_coverage(signals.coverage, options.min_coverage, scan, atlas,
                 is_dense ? "signal that varies" : "a parcel of the same name");
  return signals;
}

}  // namespace numerus::imaging
