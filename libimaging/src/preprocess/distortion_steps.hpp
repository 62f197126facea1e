// The steps of measuring and undoing susceptibility distortion.
#pragma once

#include <filesystem>
#include <map>

#include "numerus/preprocess/distortion.hpp"
#include "preprocess/sampling.hpp"

namespace numerus::preprocess {

struct PhaseEncoding {
  std::size_t axis = 0;
  Point mm_per_hz{};
  bool has_polarity = true;  ///< Philips' sidecars give the axis alone.

  /// The share of this scan's shift by which `other` is shifted the opposite way. It is 0 if that
  /// is along another axis.
  [[nodiscard]] double opposed_by(const PhaseEncoding& other) const;
};

/// Throws InputError if the scan's sidecar lacks the axis or the readout time.
[[nodiscard]] PhaseEncoding read_phase_encoding(const imaging::ImageHeader& header);

struct EpiScan {
  std::filesystem::path file;
  Volume image;
  PhaseEncoding encoding;
};

/// One volume, or the median of the realigned volumes of a series.
[[nodiscard]] Volume read_epi(const imaging::ImageHeader& header, unsigned threads);
/// Reads the images of those scans that have none yet.
void read_images(std::vector<EpiScan>& scans, unsigned threads);
/// Without its image. Throws InputError unless its sidecar gives the sign of phase encoding too.
[[nodiscard]] EpiScan open_epi(const std::filesystem::path& file);

/// Samples EPI volumes where distortion has put some points, and undoes its change of brightness.
class Unwarper {
 public:
  /// The points are in the field's space.
  Unwarper(Points points, const Distortion& distortion);
  [[nodiscard]] std::vector<float> sample(const Spline& scan,
                                          const arma::mat44& scan_from_points) const;

 private:
  Points points_;
  Point mm_per_hz_;
  std::vector<float> hz_, stretch_;
};

/// The scan on the field's grid.
[[nodiscard]] Volume unwarped(const Volume& scan, const Distortion& distortion,
                              const arma::mat44& scan_from_field = identity);

struct PairFit {
  Volume hz;  ///< On the first scan's grid.
  arma::mat44 second_from_first;
  Volume first, second;  ///< Corrected, on that grid too.
};

/// Finds the smooth field, and the head's motion, that make two opposite scans agree (Ruthotto et
/// al. 2012). A shift of the head along the phase axis looks like a constant field, and counts as
/// one.
[[nodiscard]] PairFit fit_pair(const EpiScan& first, const EpiScan& second, unsigned threads);

/// The first two scans that are opposite. Throws InputError if there are none.
[[nodiscard]] std::array<std::size_t, 2> find_opposite(const std::vector<EpiScan>& scans);

/// The images of any of BIDS's four kinds of field map.
class FieldMap {
 public:
  /// The suffix of each file's name tells its part, and an unknown one marks an EPI scan.
  /// If no such scan is opposite to another, the run `bold` completes the pair. This reads only
  /// headers and sidecars, and throws InputError for what they rule out.
  FieldMap(const std::vector<std::filesystem::path>& files, const std::filesystem::path& bold);

  /// Reads the images, and fits the field of a pair. `run` is the median of the run's volumes.
  void load(const Volume& run, unsigned threads);

  [[nodiscard]] const PhaseEncoding& run_encoding() const { return run_.encoding; }

  /// The head without distortion, where the field map has it. It may have no values.
  [[nodiscard]] const Volume& magnitude() const { return magnitude_; }
  [[nodiscard]] const Grid& grid() const { return values_.grid; }
  /// As measured within `brain`, and continued smoothly beyond it.
  [[nodiscard]] Volume hz(const Mask& brain) const;
  /// Such as "a phase difference".
  [[nodiscard]] const std::string& kind() const { return kind_; }

 private:
  void choose_pair(const std::vector<std::filesystem::path>& files);
  void load_pair(const Volume& run, unsigned threads);

  EpiScan run_;
  std::map<std::string, std::filesystem::path> parts_;  ///< By their suffixes.
  std::string kind_;
  Volume magnitude_;
  Volume values_;  ///< In turns if they are wrapped.
  float hz_per_value_ = 1;
  bool is_wrapped_ = false;
  std::vector<EpiScan> pair_;
};

/// Adds whole turns to a phase, given in turns, so that it is continuous within a mask of one
/// piece. The surest steps between neighbors come first (Dymerska et al. 2021). `weights` are at
/// most 1.
void unwrap(Volume& turns, const Mask& mask, const std::vector<float>& weights);

}  // namespace numerus::preprocess
