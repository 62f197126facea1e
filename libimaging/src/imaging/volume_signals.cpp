#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "imaging/refuse.hpp"
#include "imaging/scan.hpp"
#include "numerus/imaging/bids.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::imaging {
namespace {

void add_notes(const ImageHeader& header, RunResult& result) {
  for (const std::string& note : header.notes) {
    if (std::ranges::count(result.notes, note) == 0) result.notes.push_back(note);
  }
}

/// An image with no place in the world only fits one on the very grid that is guessed for it.
void check_placed(const ImageHeader& image, const ImageHeader& scan, RunResult& result) {
  add_notes(image, result);
  if (image.placement != Placement::none && scan.placement != Placement::none) return;
  const ImageHeader& lost = scan.placement == Placement::none ? scan : image;
  if (!same_grid(image.grid, scan.grid)) {
    refuse(lost.file, "its header has neither a qform nor an sform, so its place is unknown",
           "Restore the header from the image that it was made from.");
  }
  result.notes.push_back(
      fmt::format("For want of a qform or sform, {} was matched to the scan voxel by voxel.",
                  image.file.filename().string()));
}

bool is_oblique(const Grid& grid) {
  const arma::mat directions = arma::normalise(grid.world_from_voxel.submat(0, 0, 2, 2));
  return arma::max(arma::abs(directions)).min() < 1 - 1e-6;
}

/// Whether a grid fills the field of view of FSL's MNI152 template, at any voxel size and with its
/// axes stored either way.
bool has_fsl_field_of_view(const Grid& grid) {
  const arma::vec3 first(grid.position(0).data());
  const arma::vec3 last(grid.position(grid.voxels() - 1).data());
  const auto is_near = [](const arma::vec3& corner, const arma::vec3& fsl) {
    return arma::approx_equal(corner, fsl, "absdiff", 1.01);  // The 1 mm grid has one more voxel.
  };
  return is_near(arma::min(first, last), {-90, -126, -72}) &&
         is_near(arma::max(first, last), {90, 90, 108});
}

void compare_spaces(const ImageHeader& scan, std::string space, const Atlas& atlas,
                    RunResult& result) {
  if (space.empty()) space = space_in_name(scan.file);
  if (check_spaces(atlas, space, scan.file)) return;
  if (!atlas.atlas_from_scan.steps.empty() || atlas.space_is_given) return;
  // Most atlases name no space. One on FSL's grid was not made for scans that lie elsewhere.
  const bool on_fsl_grid = atlas.space.empty() && has_fsl_field_of_view(atlas.header.grid) &&
                           !has_fsl_field_of_view(scan.grid);
  const std::string atlas_space = on_fsl_grid ? fsl_mni152_space : atlas.space;
  const auto mismatch = [&](const std::string& scan_place, std::string_view first_remedy) {
    refuse(
        scan.file,
        fmt::format("{}, but the atlas {} is {}in {}", scan_place,
                    atlas.header.file.filename().string(), on_fsl_grid ? "by its grid " : "",
                    atlas_space),
        fmt::format("{}, carry the atlas over with [[atlas_transform FILE]], or vouch for it with "
                    "[[atlas_space {}]].",
                    first_remedy, space.empty() ? atlas_space : space));
  };
  if (on_fsl_grid && !space.empty() && !tables::equal_ignoring_case(space, atlas_space)) {
    mismatch("it is in the space " + space, "Use a scan in " + atlas_space);
  }
  // Templates are never tilted, and fMRIPrep names the space of every scan that it has moved.
  const std::optional<BidsName> name = parse_bids_name(scan.file);
  const bool is_native = is_oblique(scan.grid) || (name && name->value("desc") == "preproc");
  if (space.empty() && is_native && atlas_space.starts_with("MNI") &&
      !same_grid(scan.grid, atlas.header.grid)) {
    mismatch(fmt::format("by its {} it is still in the scanner's space",
                         is_oblique(scan.grid) ? "tilted grid" : "name"),
             "Register the scan first");
  }
  result.notes.push_back(
      fmt::format("{} names no template space, so the atlas was taken to be in the scan's.",
                  space.empty() ? "The scan" : "The atlas"));
}

/// Marks the labels in `ranges` or, with none, where a mask or probability map is set.
Mask own_mask(const Image& image, const std::vector<std::pair<long, long>>& ranges,
              bool is_tissue) {
  Mask mask(image.values.size());
  double largest = 0;
  for (const double value : image.values) largest = std::max(largest, value);
  const bool is_probability = largest <= 1 + 1e-3;
  for (std::size_t voxel = 0; voxel < mask.size(); ++voxel) {
    const double value = image.values[voxel];
    if (!(value > 0)) continue;
    if (is_tissue && ranges.empty() && !is_probability && value != largest) {
      refuse(image.header.file, "it holds several labels or intensities, not one tissue",
             "Pass a binary mask, or probabilities from 0 to 1.");
    }
    const auto holds = [&](const auto& range) {
      return value > range.first - 0.5 && value < range.second + 0.5;
    };
    mask[voxel] =
        ranges.empty() ? !is_probability || value >= 0.5 : std::ranges::any_of(ranges, holds);
  }
  return mask;
}

Mask read_mask(const TissueFiles& source, bool is_tissue, const ImageHeader& scan,
               RunResult& result) {
  const ImageHeader header = read_header(source.mask);
  if (header.is_cifti() || header.volumes > 1) refuse(source.mask, "a mask must be one volume");
  check_placed(header, scan, result);
  const std::string space = space_in_name(source.mask);
  const std::string scan_space = space_in_name(scan.file);
  if (!space.empty() && !scan_space.empty() && !tables::equal_ignoring_case(space, scan_space)) {
    refuse(source.mask,
           fmt::format("it is in the space {}, but the scan in {}", space, scan_space));
  }
  Mask mask = own_mask(read_image(source.mask), source.labels, is_tissue);
  if (!same_grid(header.grid, scan.grid)) {
    const Mask own = std::exchange(mask, Mask(scan.grid.voxels()));
    const VoxelFinder find(header.grid);
    for (std::size_t voxel = 0; voxel < mask.size(); ++voxel) {
      const std::size_t nearest = find(scan.grid.position(voxel));
      if (nearest != VoxelFinder::outside) mask[voxel] = own[nearest];
    }
  }
  if (std::ranges::count(mask, 1) == 0) {
    refuse(source.mask, "it marks no voxel of the scan", "Check that both are in one space.");
  }
  return mask;
}

/// The share of each node within the field of view and the mask.
arma::vec coverage_by(const Mask& brain, const PlacedAtlas& placed) {
  arma::vec counts(placed.sizes.n_elem);
  for (std::size_t voxel = 0; voxel < placed.node_at.size(); ++voxel) {
    const std::int32_t node = placed.node_at[voxel];
    if (node != no_node && (brain.empty() || brain[voxel] != 0)) ++counts[node];
  }
  return counts / placed.sizes;
}

}  // namespace

ParcelSignals volume_signals(const Scan& scan, const RunFiles& files, const Atlas& atlas,
                             const TissueRequest& request, const ConnectomeOptions& options,
                             RunResult& result) {
  const ImageHeader& header = scan.header;
  if (atlas.kind != AtlasKind::volume) {
    refuse(header.file, "it is a volume, but the atlas is a CIFTI file", "Pass a label volume.");
  }
  add_notes(header, result);
  check_placed(atlas.header, header, result);
  compare_spaces(header, files.space, atlas, result);
  const PlacedAtlas placed = place_atlas(atlas, header.grid);

  ParcelOptions parcel_options{.fwhm_mm = result.settings.fwhm_mm,
                               .min_coverage = options.min_coverage,
                               .keep_tissue_voxels = request.keep_voxels,
                               .keep_constant_voxels = request.plain_means};
  if (files.mask.empty()) {
    result.notes.emplace_back(
        "There is no brain mask, so every voxel that varies counts as brain.");
  } else {
    parcel_options.brain = read_mask({.mask = files.mask}, false, header, result);
  }
  check_coverage(coverage_by(parcel_options.brain, placed), options.min_coverage, scan, atlas,
                 files.mask.empty() ? "the field of view" : "the brain mask");
  if (request.plain_means && parcel_options.fwhm_mm == 0) {
    Mask& brain = parcel_options.brain;
    brain.resize(placed.node_at.size(), 1);
    for (std::size_t voxel = 0; voxel < brain.size(); ++voxel)
      brain[voxel] &= placed.node_at[voxel] != no_node;
  }
  for (const TissueFiles* tissue : request.tissues) {
    parcel_options.tissues.push_back(read_mask(*tissue, true, header, result));
  }

  const std::size_t dropped = result.settings.dropped_volumes;
  const auto stream = [&](const std::function<void(const std::byte*)>& visit) {
    std::size_t volume = 0;
    const auto take = [&](const std::byte* frame) {
      if (volume++ >= dropped) visit(frame);
      if (options.progress && !options.progress(volume, header.volumes)) throw Canceled();
    };
    if (files.resampled) return files.resampled->stream(take);
    stream_blocks(header, header.grid.voxels(), options.threads,
                  [&](auto block) { take(block.data()); });
  };
  ParcelSignals signals = extract_parcels(
      {header.grid, header.encoding, header.volumes - dropped, stream}, placed, parcel_options);
  check_coverage(signals.coverage, options.min_coverage, scan, atlas, "signal that varies");
  for (std::size_t t = 0; t < request.tissues.size(); ++t) {
    if (signals.tissue_means.col(t).is_finite()) continue;
    refuse(request.tissues[t]->mask, "none of its voxels has signal inside the brain mask");
  }
  return signals;
}

arma::mat parcel_means(const RunFiles& files, const Atlas& atlas,
                       const ConnectomeOptions& options) {
  const Scan scan = {read_header(files.scan)};
  if (scan.header.is_cifti()) refuse(files.scan, "it is a CIFTI file, and not a volume");
  RunResult run = {.settings = {.fwhm_mm = options.fwhm_mm.value_or(0)}};
  const ParcelSignals signals =
      volume_signals(scan, files, atlas, {.plain_means = true}, options, run);
  return signals.series / signals.scale;
}

}  // namespace numerus::imaging
