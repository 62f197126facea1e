#include "preprocess/distortion_steps.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "imaging/refuse.hpp"
#include "numerus/core/lists.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/imaging/bids.hpp"
#include "preprocess/masks.hpp"
#include "preprocess/reading.hpp"
#include "preprocess/rigid.hpp"
#include "preprocess/run_steps.hpp"

namespace numerus::preprocess {
namespace {

std::optional<double> readout_seconds(const imaging::Sidecar& sidecar, std::size_t stored_lines) {
  // Philips' scanners do not state the times, and dcm2niix estimates them.
  for (const std::string prefix : {"", "Estimated"}) {
    if (const auto total = sidecar.number(prefix + "TotalReadoutTime")) return total;
    if (const auto spacing = sidecar.number(prefix + "EffectiveEchoSpacing"))
      return *spacing * (sidecar.number("ReconMatrixPE").value_or(stored_lines) - 1);
  }
  return std::nullopt;
}

double mean_distance_mm(const Points& points, const arma::mat44& move) {
  double sum = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Point moved = imaging::apply_affine(move, points[i]);
    sum += arma::norm(as_vector(moved) - as_vector(points[i]));
  }
  return sum / points.size();
}

}  // namespace

double PhaseEncoding::opposed_by(const PhaseEncoding& other) const {
  const arma::vec3 own = as_vector(mm_per_hz), theirs = as_vector(other.mm_per_hz);
  if (std::abs(arma::norm_dot(own, theirs)) < std::cos(10 * degree)) return 0;
  return -arma::dot(own, theirs) / arma::dot(own, own);
}

PhaseEncoding read_phase_encoding(const imaging::ImageHeader& header) {
  const imaging::Sidecar sidecar(header.file);
  const auto refuse = [&](const std::string& cause) {
    imaging::refuse(header.file, cause, "Correct its sidecar.");
  };
  const std::optional<std::string> polar = sidecar.text("PhaseEncodingDirection");
  const std::string direction = polar ? *polar : sidecar.text("PhaseEncodingAxis").value_or("");
  if (direction.empty()) refuse("no sidecar gives its PhaseEncodingDirection");
  const std::optional<SignedAxis> along = parse_axis(direction);
  if (!along) {
    refuse(fmt::format("its PhaseEncodingDirection is '{}', and must be i, j, k, i-, j- or k-",
                       direction));
  }
  const std::optional<double> seconds = readout_seconds(sidecar, header.grid.shape[along->axis]);
  if (!seconds) refuse("no sidecar gives its TotalReadoutTime or EffectiveEchoSpacing");
  if (!(*seconds > 0 && *seconds < 0.5))
    refuse(fmt::format("its readout time is {:g}, and must be in seconds", *seconds));
  return {along->axis,
          as_point(header.grid.world_from_voxel.col(along->axis).head(3) *
                   (along->reversed ? -*seconds : *seconds)),
          polar.has_value()};
}

Volume read_epi(const imaging::ImageHeader& header, unsigned threads) {
  check_geometry(header);
  const Series series(header, 0);
  const std::size_t unsteady = series.count_unsteady();
  Volume middle = middle_volume(series, unsteady, header.file);
  return series.volumes() == 1 ? middle : median_reference(series, unsteady, threads);
}

EpiScan open_epi(const std::filesystem::path& file) {
  const PhaseEncoding encoding = read_phase_encoding(imaging::read_header(file));
  if (encoding.has_polarity) return {.file = file, .encoding = encoding};
  imaging::refuse(file, "its sidecar gives the axis of phase encoding, but not the sign",
                  "Add PhaseEncodingDirection to it.");
}

void read_images(std::vector<EpiScan>& scans, unsigned threads) {
  parallel_for(scans.size(), threads, [&](std::size_t i, unsigned) {
    if (scans[i].image.values.empty())
      scans[i].image = read_epi(imaging::read_header(scans[i].file), 1);
  });
}

std::array<std::size_t, 2> find_opposite(const std::vector<EpiScan>& scans) {
  for (std::size_t second = 1; second < scans.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      if (scans[first].encoding.opposed_by(scans[second].encoding) > 0) return {first, second};
    }
  }
  imaging::refuse(scans[0].file, "no other scan has the opposite phase encoding",
                  "A field needs two, such as j and j-. Check PhaseEncodingDirection.");
}

Unwarper::Unwarper(Points points, const Distortion& distortion)
    : points_(std::move(points)), mm_per_hz_(distortion.mm_per_hz) {
  if (distortion.empty()) return;
  const auto field_at = [&](double hz) {
    return preprocess::sample(distortion.hz, translation(as_point(hz * as_vector(mm_per_hz_))),
                              points_, nearest_edge);
  };
  const double half_step_hz =
      std::ranges::min(distortion.hz.grid.voxel_size_mm()) / 2 / arma::norm(as_vector(mm_per_hz_));
  hz_ = field_at(0);
  stretch_ = field_at(half_step_hz);
  std::ranges::transform(stretch_, field_at(-half_step_hz), stretch_.begin(),
                         [step = static_cast<float>(2 * half_step_hz)](float ahead, float behind) {
                           return std::max(0.0F, 1 + (ahead - behind) / step);
                         });
}

std::vector<float> Unwarper::sample(const Spline& scan, const arma::mat44& scan_from_points) const {
  if (hz_.empty()) return scan.sample(scan_from_points, points_, nearest_edge);
  // The field moves with the head, and the phase axis stays with the scanner.
  const arma::vec3 way = inverse(scan_from_points).submat(0, 0, 2, 2) * as_vector(mm_per_hz_);
  thread_local Points shifted;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    shifted.along[axis].resize(hz_.size());
    std::ranges::transform(
        points_.along[axis], hz_, shifted.along[axis].begin(),
        [mm = static_cast<float>(way[axis])](float place, float hz) { return place + hz * mm; });
  }
  std::vector<float> values = scan.sample(scan_from_points, shifted, nearest_edge);
  std::ranges::transform(values, stretch_, values.begin(), std::multiplies<>());
  return values;
}

Volume unwarped(const Volume& scan, const Distortion& distortion,
                const arma::mat44& scan_from_field) {
  Spline spline(scan.grid);
  spline.fit(scan.values);
  const Grid& grid = distortion.hz.grid;
  return {grid, Unwarper(voxel_centers(grid), distortion).sample(spline, scan_from_field)};
}

double Distortion::large_shift_mm(const Mask& mask) const {
  const auto median = static_cast<float>(quantile(hz.values, mask, 0.5));
  std::vector<float> sizes = hz.values;
  for (float& size : sizes) size = std::abs(size - median);
  return quantile(sizes, mask, 0.99) * arma::norm(as_vector(mm_per_hz));
}

UnwarpedScans unwarp(const std::vector<std::filesystem::path>& files, unsigned threads) {
  if (files.empty()) throw InputError({.cause = "there is no scan to unwarp"});
  threads = thread_count(threads);
  auto scans = collect<EpiScan>(files, open_epi);
  const auto [first, opposite] = find_opposite(scans);
  if (first != 0) {
    imaging::refuse(files[0], "it is not one of the first pair of opposite scans",
                    fmt::format("Name {} first.", files[first].filename().string()));
  }
  read_images(scans, threads);
  const PairFit pair = fit_pair(scans[0], scans[opposite], threads);
  const Grid& grid = pair.hz.grid;
  UnwarpedScans result{.distortion = {pair.hz, scans[0].encoding.mm_per_hz},
                       .opposite = opposite,
                       .head = foreground(pair.first)};
  for (std::size_t i = 0; i < scans.size(); ++i) {
    const Distortion own{pair.hz, scans[i].encoding.mm_per_hz};
    arma::mat44 pose = i == opposite ? pair.second_from_first : identity;
    if (i == 0 || i == opposite) {
      result.after.push_back(i == 0 ? pair.first : pair.second);
    } else {
      pose = fit_rigid(pair.first, unwarped(scans[i].image, own));
      result.after.push_back(unwarped(scans[i].image, own, pose));
    }
    result.before.push_back(resample(scans[i].image, grid, {{pose}}, nearest_edge));
  }
  const auto agreement = [&](const std::vector<Volume>& volumes) {
    return correlation_within(volumes[0].values, volumes[result.opposite].values, result.head);
  };
  result.correlation_before = agreement(result.before);
  result.correlation_after = agreement(result.after);
  result.motion_mm =
      mean_distance_mm(scattered_points(grid, result.head, 2000), pair.second_from_first);
  return result;
}

}  // namespace numerus::preprocess
