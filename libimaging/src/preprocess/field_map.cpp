#include "preprocess/distortion_steps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "imaging/refuse.hpp"
#include "numerus/core/lists.hpp"
#include "numerus/imaging/bids.hpp"
#include "numerus/tables/text.hpp"
#include "preprocess/components.hpp"
#include "preprocess/masks.hpp"
#include "preprocess/reading.hpp"

namespace numerus::preprocess {
namespace {

constexpr double turn_radians = 2 * std::numbers::pi;

/// The last word of a file's name, if it is one of BIDS's for a field map's images, or else "epi".
std::string part_of_map(const std::filesystem::path& file) {
  const std::string name = tables::lower_case(file.filename().string());
  for (const char* part :
       {"phasediff", "phase1", "phase2", "fieldmap", "magnitude", "magnitude1", "magnitude2"}) {
    if (name.find(std::string(part) + ".") != std::string::npos) return part;
  }
  return "epi";
}

/// Scanners store a turn as a range of whole numbers, which the noise in the air fills.
Volume read_turns(const std::filesystem::path& file) {
  Volume phase = read_volume(file);
  const auto [low, high] = std::ranges::minmax(phase.values);
  const bool in_radians = high - low < 100;
  const auto wraps = [span = high - low](float a, float b) { return std::abs(a - b) > 0.8 * span; };
  if (!in_radians && std::ranges::adjacent_find(phase.values, wraps) == phase.values.end()) {
    imaging::refuse(file,
                    fmt::format("its values run from {:g} to {:g} and never wrap, so their unit is "
                                "unknown",
                                low, high),
                    "Convert the phase to radians.");
  }
  for (float& value : phase.values) {
    value = in_radians ? static_cast<float>(value / turn_radians)
                       : (value - (low + high) / 2) / (high - low);
  }
  return phase;
}

double hz_per_unit(const std::filesystem::path& file) {
  constexpr double proton_hz_per_tesla = 42.577478e6;
  const std::string units =
      tables::lower_case(imaging::Sidecar(file).text("Units").value_or("none"));
  if (units == "hz") return 1;
  if (units == "rad/s") return 1 / turn_radians;
  if (units == "t") return proton_hz_per_tesla;
  imaging::refuse(file, fmt::format("its Units are '{}', and must be Hz, rad/s or T", units),
                  "State them in its sidecar.");
}

/// A weighted mean of the surroundings, from ever wider ones where there is no weight nearby.
Volume smoothly_continued(Volume values, const std::vector<float>& weights) {
  std::ranges::transform(values.values, weights, values.values.begin(), std::multiplies<>());
  const auto spread = [](const Volume& volume) {
    Volume sum = blurred(volume, 1.5);
    float share = 1;
    for (const double sigma_mm : {4.0, 10.0, 30.0}) {
      share /= 100;
      const Volume wide = resample(blurred(rescaled(volume, std::max(3.0, sigma_mm / 2)), sigma_mm),
                                   volume.grid, {}, nearest_edge);
      for (std::size_t i = 0; i < sum.values.size(); ++i) sum.values[i] += share * wide.values[i];
    }
    return sum;
  };
  Volume result = spread(values);
  std::ranges::transform(result.values, spread({values.grid, weights}).values,
                         result.values.begin(),
                         [](float sum, float weight) { return sum / (weight + 1e-12F); });
  return result;
}

}  // namespace

void unwrap(Volume& turns, const Mask& mask, const std::vector<float>& weights) {
  constexpr std::size_t grades = 256;
  const Shape& shape = turns.grid.shape;
  const Strides strides = {1, shape[0], shape[0] * shape[1]};
  std::vector<float>& values = turns.values;
  // Steps from a voxel that is done to one that is not, by how doubtful they are.
  std::array<std::vector<std::array<std::size_t, 2>>, grades> steps;
  Mask left = mask;
  std::size_t grade = 0;
  const auto start = static_cast<std::size_t>(std::ranges::find(mask, 1) - mask.begin());
  if (start < mask.size()) steps[0].push_back({start, start});
  while (grade < grades) {
    if (steps[grade].empty()) {
      ++grade;
      continue;
    }
    const auto [from, to] = steps[grade].back();
    steps[grade].pop_back();
    if (std::exchange(left[to], 0) == 0) continue;
    values[to] -= std::round(values[to] - values[from]);
    const Shape index = turns.grid.indices(to);
    for (std::size_t side = 0; side < 6; ++side) {
      const std::size_t axis = side / 2;
      if (index[axis] == (side % 2 == 0 ? 0 : shape[axis] - 1)) continue;
      const std::size_t next = side % 2 == 0 ? to - strides[axis] : to + strides[axis];
      if (left[next] == 0) continue;
      const float jump = std::abs(std::remainder(values[next] - values[to], 1.0F));
      const float sureness = (1 - 2 * jump) * (1 + std::min(weights[to], weights[next])) / 2;
      const auto doubt = static_cast<std::size_t>((1 - sureness) * (grades - 1));
      steps[doubt].push_back({to, next});
      grade = std::min(grade, doubt);
    }
  }
  // The scanner is tuned to the head's own frequency.
  const auto whole = static_cast<float>(std::round(quantile(values, mask, 0.5)));
  for (float& value : values) value -= whole;
}

FieldMap::FieldMap(const std::vector<std::filesystem::path>& files,
                   const std::filesystem::path& bold)
    : run_{.file = bold, .encoding = read_phase_encoding(imaging::read_header(bold))} {
  for (const std::filesystem::path& file : files) {
    check_geometry(imaging::read_header(file));
    const auto [part, is_new] = parts_.try_emplace(part_of_map(file), file);
    if (!is_new && part->first != "epi")
      imaging::refuse(file,
                      fmt::format("it is a second {} image, and a run takes one", part->first));
  }
  const std::size_t phases = parts_.count("phase1") + parts_.count("phase2");
  if (phases == 1 || (parts_.contains("epi") && parts_.size() > 1) ||
      parts_.count("epi") + parts_.count("phasediff") + parts_.count("fieldmap") + phases / 2 !=
          1) {
    imaging::refuse(files[0], "the files of the field map are not those of one kind",
                    "Their names must end in phasediff, in phase1 and phase2, or in fieldmap, each "
                    "with its magnitude. Any other name is taken for an EPI scan.");
  }
  if (parts_.contains("epi")) {
    kind_ = "scans of opposite phase encoding";
    choose_pair(files);
  } else if (parts_.contains("fieldmap")) {
    kind_ = "a measured field map";
    hz_per_value_ = static_cast<float>(hz_per_unit(parts_["fieldmap"]));
  } else {
    kind_ = "a phase difference";
    const std::filesystem::path& later = parts_[phases == 2 ? "phase2" : "phasediff"];
    const double seconds =
        phases == 2 ? echo_seconds(later) - echo_seconds(parts_["phase1"])
                    : echo_seconds(later, "EchoTime2") - echo_seconds(later, "EchoTime1");
    if (seconds == 0) imaging::refuse(later, "the field map's two echoes have the same time");
    hz_per_value_ = static_cast<float>(1 / seconds);
    is_wrapped_ = true;
  }
}

void FieldMap::choose_pair(const std::vector<std::filesystem::path>& files) {
  std::vector<EpiScan> scans = collect<EpiScan>(files, open_epi);
  // Scans made for the purpose share their contrast, and come before the run. Other runs follow it.
  const auto other_runs = std::ranges::stable_partition(scans, [](const EpiScan& scan) {
    const std::optional<imaging::BidsName> name = imaging::parse_bids_name(scan.file);
    return !name || (name->suffix != "bold" && name->suffix != "sbref");
  });
  if (run_.encoding.has_polarity) scans.insert(other_runs.begin(), run_);
  for (const std::size_t i : find_opposite(scans)) pair_.push_back(scans[i]);
}

void FieldMap::load_pair(const Volume& run, unsigned threads) {
  for (EpiScan& scan : pair_) {
    if (scan.file == run_.file) scan.image = run;
  }
  read_images(pair_, threads);
  PairFit fit = fit_pair(pair_[0], pair_[1], threads);
  values_ = std::move(fit.hz);
  magnitude_ = std::move(fit.first);
  const auto gain = static_cast<float>(quantile(magnitude_.values, {}, 0.9) /
                                       quantile(fit.second.values, {}, 0.9));
  std::ranges::transform(magnitude_.values, fit.second.values, magnitude_.values.begin(),
                         [gain](float a, float b) { return a + gain * b; });
}

void FieldMap::load(const Volume& run, unsigned threads) {
  if (!pair_.empty()) return load_pair(run, threads);
  const auto read = [&](const std::string& part) {
    const std::filesystem::path& file = parts_.at(part);
    Volume volume = part.starts_with("phase") ? read_turns(file)
                    : part == "fieldmap"      ? read_volume(file)
                                              : read_epi(imaging::read_header(file), 1);
    if (values_.values.empty() || imaging::same_grid(volume.grid, values_.grid)) return volume;
    imaging::refuse(file, "it is on another grid than the rest of the field map");
  };
  for (const char* part : {"fieldmap", "phasediff", "phase2"}) {
    if (parts_.contains(part)) values_ = read(part);
  }
  if (parts_.contains("phase1")) {
    std::ranges::transform(values_.values, read("phase1").values, values_.values.begin(),
                           std::minus<>());
  }
  for (const char* part : {"magnitude", "magnitude1", "magnitude2"}) {
    if (parts_.contains(part) && magnitude_.values.empty()) magnitude_ = read(part);
  }
}

Volume FieldMap::hz(const Mask& brain) const {
  if (!pair_.empty()) return values_;
  // The noise of a phase falls with the magnitude, and a measured map is 0 where it was masked.
  std::vector<float> weights(brain.size());
  const bool has_magnitude = !magnitude_.values.empty();
  const auto full =
      static_cast<float>(has_magnitude ? quantile(magnitude_.values, brain, 0.25) : 1);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const float share = has_magnitude ? std::clamp(magnitude_.values[i] / full, 0.0F, 1.0F) : 1;
    if (brain[i] != 0 && share > 0.25F && (is_wrapped_ || values_.values[i] != 0))
      weights[i] = share * share;
  }
  Volume field = values_;
  if (is_wrapped_) {
    const Mask known = largest_component(grid().shape, above({grid(), weights}, 0));
    unwrap(field, known, weights);
    weights = masked({grid(), weights}, known).values;
  }
  for (float& value : field.values) value *= hz_per_value_;
  return smoothly_continued(std::move(field), weights);
}

}  // namespace numerus::preprocess
