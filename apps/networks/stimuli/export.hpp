// Planning and writing images with their cues, and the report on them.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "networks/stimuli/command.hpp"
#include "numerus/stats/group_moments.hpp"
#include "numerus/stats/running_correlation.hpp"
#include "numerus/stimuli/images.hpp"
#include "numerus/store/output_folder.hpp"
#include "report/picture.hpp"
#include "report/report.hpp"

namespace numerus::app {

enum class PixelType { float32, uint8 };

/// The options of the `stimuli` command.
struct StimuliOptions {
  std::filesystem::path out = "stimuli";
  std::vector<std::string> sets;
  std::vector<std::string> numbers;  ///< Such as "4" or "1-30".
  std::vector<double> elongations;
  std::size_t repeats = 0;
  stimuli::Overrides overrides;
  stimuli::ImageOptions image;
  PixelType type = PixelType::float32;
  /// Small files are slow to write, and a large set is mostly read from its array.
  std::size_t most_png = 10'000;
  bool no_npy = false;
  bool json = false;
};

/// The images to export: `round`, over and over.
struct ExportPlan {
  std::vector<stimuli::Set> sets;
  /// One stimulus for each set and number, or for each elongation of the ellipse.
  std::vector<stimuli::Stimulus> round;
  std::size_t images = 0;
  std::size_t png_files = 0;  ///< The first images get one.
  std::size_t side = 0;

  [[nodiscard]] const stimuli::Stimulus& stimulus(std::size_t index) const {
    return round[index % round.size()];
  }
};

/// Throws UsageError for options that name no images, too many, or images of unequal size.
[[nodiscard]] ExportPlan plan_export(const StimuliOptions& options,
                                     const StimuliDefaults& defaults);

struct CueColumn {
  const char* name;
  const char* label;  ///< For an axis.
  double stimuli::ImageCues::* value;
};

inline constexpr std::array<CueColumn, 5> cue_columns = {{
    {"area", "Area (pixels)", &stimuli::ImageCues::area},
    {"perimeter", "Perimeter (pixels)", &stimuli::ImageCues::perimeter},
    {"hull", "Convex hull (pixels)", &stimuli::ImageCues::hull},
    {"density", "Objects per pixel of hull", &stimuli::ImageCues::density},
    {"intensity", "Summed intensity", &stimuli::ImageCues::intensity},
}};

/// The cues of one set, gathered as its images go by. Cues are in the order of `cue_columns`.
struct SetStatistics {
  explicit SetStatistics(stimuli::Set of);
  void add(std::size_t number, const stimuli::ImageCues& cues);

  [[nodiscard]] std::size_t images() const { return arma::accu(by_number.counts()); }
  /// Those that were drawn, in rising order.
  [[nodiscard]] arma::vec numbers() const;
  /// One for each of numbers().
  [[nodiscard]] arma::vec means(std::size_t cue) const;

  stimuli::Set set;
  stats::RunningCorrelation with_number;
  stats::GroupMoments by_number;
};

/// An image in 256 grays.
[[nodiscard]] Picture gray_picture(const float* pixels, std::size_t side);

/// Writes images.npy, the PNG files and cues.tsv, a few megabytes at a time. The result has an
/// entry for each set of the plan.
[[nodiscard]] std::vector<SetStatistics> export_images(const ExportPlan& plan,
                                                       const StimuliOptions& options,
                                                       const OutputFolder& out);

/// A row for each set: its images, its numbers, and the correlation of each cue with number.
[[nodiscard]] TextTable cue_correlations(const std::vector<SetStatistics>& statistics);

/// Samples of each set, and how its cues go with number.
[[nodiscard]] Report stimuli_report(const ExportPlan& plan, const StimuliOptions& options,
                                    const std::vector<SetStatistics>& statistics);

}  // namespace numerus::app
