#include "preprocess/series.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <fmt/format.h>

#include "imaging/refuse.hpp"
#include "numerus/core/memory.hpp"
#include "preprocess/reading.hpp"

namespace numerus::preprocess {
namespace {

/// The volumes on either side that a shifted slice draws on.
constexpr std::size_t sinc_reach = 4;

/// A sinc under a Hann window.
double windowed_sinc(double offset) {
  const double x = std::numbers::pi * offset;
  return std::abs(x) < 1e-9 ? 1 : std::sin(x) / x * (1 + std::cos(x / (sinc_reach + 0.5))) / 2;
}

}  // namespace

double SliceTimes::middle() const {
  return (std::ranges::min(seconds) + std::ranges::max(seconds)) / 2;
}

std::optional<SliceTimes> read_slice_times(const imaging::Sidecar& sidecar,
                                           const imaging::ImageHeader& header, double tr_seconds) {
  const std::optional<std::vector<double>> seconds = sidecar.numbers("SliceTiming");
  if (!seconds) return std::nullopt;
  const auto refuse = [&](const char* key, const std::string& cause) {
    imaging::refuse(sidecar.source(key), cause, "Correct it, or pass [[no_slice_timing]].");
  };
  const std::string direction =
      sidecar.text("SliceEncodingDirection").value_or(std::string(1, "ijk"[header.slice_axis]));
  const std::optional<SignedAxis> along = parse_axis(direction);
  if (!along) {
    refuse("SliceEncodingDirection",
           fmt::format("SliceEncodingDirection is '{}', not i, j, k, i-, j- or k-", direction));
  }
  SliceTimes times{along->axis, *seconds};
  if (seconds->size() != header.grid.shape[times.axis]) {
    refuse("SliceTiming", fmt::format("SliceTiming has {} values, but the scan has {} slices",
                                      seconds->size(), header.grid.shape[times.axis]));
  }
  if (const auto [first, last] = std::ranges::minmax(*seconds); first < 0 || last > tr_seconds) {
    refuse("SliceTiming",
           fmt::format("SliceTiming runs from {:g} to {:g}, but must be in seconds within the TR "
                       "of {:g} s",
                       first, last, tr_seconds));
  }
  if (along->reversed) std::ranges::reverse(times.seconds);
  return times;
}

Series::Series(const imaging::ImageHeader& header, std::size_t dropped)
    : grid_(header.grid), encoding_(header.encoding) {
  require_memory(grid_.voxels() * encoding_.bytes_per_value() * header.volumes,
                 fmt::format("its {} volumes", header.volumes), header.file);
  std::size_t seen = 0;
  imaging::stream_blocks(header, grid_.voxels(), 1, [&](std::span<const std::byte> volume) {
    if (seen++ >= dropped) volumes_.emplace_back(volume.begin(), volume.end());
  });
}

std::vector<float> Series::raw(std::size_t volume) const {
  std::vector<float> values(grid_.voxels());
  decode_floats(encoding_, volumes_[volume].data(), values);
  return values;
}

void Series::align_slices(const SliceTimes& times, double tr_seconds, std::size_t unsteady) {
  unsteady_ = unsteady;
  slice_axis_ = times.axis;
  slice_weights_.set_size(times.seconds.size(), 2 * sinc_reach + 1);
  for (arma::uword slice = 0; slice < slice_weights_.n_rows; ++slice) {
    const double shift = (times.middle() - times.seconds[slice]) / tr_seconds;
    for (arma::uword tap = 0; tap < slice_weights_.n_cols; ++tap) {
      slice_weights_(slice, tap) =
          static_cast<float>(windowed_sinc(1.0 * tap - sinc_reach - shift));
    }
    slice_weights_.row(slice) /= arma::accu(slice_weights_.row(slice));
  }
}

std::vector<float> Series::aligned(std::size_t volume) const {
  if (slice_weights_.empty() || volume < unsteady_) return raw(volume);
  std::size_t stretch = 1;
  for (std::size_t axis = 0; axis < slice_axis_; ++axis) stretch *= grid_.shape[axis];
  std::vector<float> sum(grid_.voxels());
  std::vector<float> values(sum.size());
  for (std::size_t tap = 0; tap < slice_weights_.n_cols; ++tap) {
    const std::size_t neighbor =
        std::clamp(volume + tap, unsteady_ + sinc_reach, volumes() - 1 + sinc_reach) - sinc_reach;
    decode_floats(encoding_, volumes_[neighbor].data(), values);
    for (std::size_t first = 0; first < sum.size(); first += stretch) {
      const float weight = slice_weights_.at(first / stretch % slice_weights_.n_rows, tap);
      for (std::size_t i = first; i < first + stretch; ++i) sum[i] += weight * values[i];
    }
  }
  return sum;
}

std::size_t Series::count_unsteady() const {
  std::vector<float> totals;
  for (std::size_t volume = 0; volume < std::min<std::size_t>(volumes(), 50); ++volume) {
    const std::vector<float> values = raw(volume);
    totals.push_back(static_cast<float>(std::reduce(values.begin(), values.end(), 0.0)));
  }
  const double median = quantile(totals, {}, 0.5);
  std::vector<float> deviations = totals;
  for (float& value : deviations) value = static_cast<float>(std::abs(value - median));
  // A modified z score of 3.5 (Iglewicz and Hoaglin 1993), and more than drift could explain.
  const double limit =
      median + std::max(3.5 / 0.6745 * quantile(deviations, {}, 0.5), median / 100);
  return std::ranges::find_if(totals, [&](float total) { return total <= limit; }) - totals.begin();
}

}  // namespace numerus::preprocess
