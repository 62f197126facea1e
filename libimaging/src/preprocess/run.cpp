#include "numerus/preprocess/run.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "imaging/refuse.hpp"
#include "imaging/scan.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/preprocess/misfit.hpp"
#include "preprocess/anatomy_steps.hpp"
#include "preprocess/masks.hpp"
#include "preprocess/reading.hpp"
#include "preprocess/run_steps.hpp"
#include "preprocess/sampling.hpp"
#include "preprocess/steps.hpp"

namespace numerus::preprocess {
namespace {

namespace fs = std::filesystem;

// docs/preprocess.md has the scores of good and bad fits that these limits lie between.
constexpr double least_motion_score = 0.7;
constexpr double least_whole_brain_score = 0.25;
constexpr double least_coverage = 0.15;

/// Reads the run, and settles its TR, its unsteady volumes and its slice timing.
void load_run(const fs::path& bold, const RunOptions& options, RunFit& fit) {
  const imaging::Scan scan = imaging::open_scan(bold);
  check_geometry(scan.header);
  const imaging::Sidecar sidecar(bold);
  imaging::RunResult timing{.notes = scan.header.notes};
  imaging::settle_tr(scan, {.scan = bold, .sidecar_tr_seconds = sidecar.number("RepetitionTime")},
                     {.tr_seconds = options.tr_seconds, .force_tr = options.force_tr}, timing);
  fit.tr_seconds = timing.settings.tr_seconds;
  fit.notes = timing.notes;
  fit.dropped_volumes = options.drop_volumes;
  const std::size_t lost =
      std::max(options.drop_volumes, options.drop_volumes + options.unsteady_volumes.value_or(0));
  if (lost > scan.header.volumes - 2) {
    imaging::refuse(bold, fmt::format("its {} volumes, less {} dropped, are no time series",
                                      scan.header.volumes, lost));
  }
  const std::optional<SliceTimes> times =
      options.slice_timing ? read_slice_times(sidecar, scan.header, fit.tr_seconds) : std::nullopt;

  const auto series = std::make_shared<Series>(scan.header, options.drop_volumes);
  fit.unsteady_volumes =
      options.unsteady_volumes ? *options.unsteady_volumes : series->count_unsteady();
  if (times) {
    series->align_slices(*times, fit.tr_seconds, fit.unsteady_volumes);
    fit.slice_time_seconds = times->middle();
  } else if (options.slice_timing) {
    fit.notes.emplace_back("Slice timing was not corrected, since no sidecar gives SliceTiming.");
  }
  fit.series = series;
}

void correct_motion(const fs::path& bold, unsigned threads, RunFit& fit) {
  const Series& series = *fit.series;
  const std::size_t middle = (fit.unsteady_volumes + series.volumes()) / 2;
  if (mask_ml(series.grid(), foreground({series.grid(), series.raw(middle)})) < 50) {
    imaging::refuse(bold, fmt::format("volume {} shows no head", fit.dropped_volumes + middle + 1),
                    "Check that it is a raw magnitude series.");
  }
  Realignment realigned = realign(series, fit.unsteady_volumes, threads);
  fit.reference = std::move(realigned.reference);
  fit.scores.motion = 1;
  for (std::size_t volume = 0; volume < series.volumes(); ++volume) {
    const Alignment& found = realigned.volumes[volume];
    fit.volume_from_reference.push_back(found.moving_from_fixed);
    if (volume < fit.unsteady_volumes) continue;
    fit.scores.motion = std::min(fit.scores.motion, found.correlation);
    if (found.correlation >= least_motion_score) continue;
    imaging::refuse(
        bold,
        fmt::format("motion correction failed: volume {} correlates with the reference "
                    "at {:.2f}, under the least of {}",
                    fit.dropped_volumes + volume + 1, found.correlation, least_motion_score),
        "Look at that volume. If it is among the first, pass [[drop_volumes]].");
  }
}

/// The voxels of the reference that stay in the field of view for nine tenths of the run.
Mask steady_view(const RunFit& fit) {
  const Grid& grid = fit.reference.grid;
  const Volume all{grid, std::vector<float>(grid.voxels(), 1)};
  const std::vector<std::size_t> volumes =
      spread_volumes(fit.volume_from_reference.size(), fit.unsteady_volumes, 20);
  Volume seen{grid, std::vector<float>(grid.voxels())};
  for (const std::size_t volume : volumes) {
    std::ranges::transform(seen.values,
                           resample(all, grid, {{fit.volume_from_reference[volume]}}).values,
                           seen.values.begin(), std::plus<>());
  }
  return above(seen, 0.89F * volumes.size());
}

/// Registers the reference to the T1, and returns the brain with signal on the reference's grid.
Mask place_in_t1(const fs::path& bold, const Anatomy& anatomy, unsigned threads, RunFit& fit) {
  const Grid& grid = fit.reference.grid;
  const Volume epi = without_bias(fit.reference, estimate_head_bias(fit.reference, 3));
  const Mask signal = foreground(epi);
  const Coregistration found = coregister(epi, signal, anatomy, threads);
  fit.reference_from_t1 = found.epi_from_t1;
  fit.boundary_based = found.boundary_based;
  fit.scores.coregistration = found.score;
  const Mask in_brain =
      above(resample(anatomy.brain_mask(), grid, {{inverse(found.epi_from_t1)}}), 0.25F);
  Mask brain = both(both(without_holes(grid, signal), steady_view(fit)), in_brain);

  const Points points = scattered_points(anatomy.tissues.grid, above(anatomy.tissues, 0), 20000);
  const std::vector<float> covered = sample(to_volume(grid, brain), found.epi_from_t1, points);
  fit.scores.coverage = 1.0 *
                        std::ranges::count_if(covered, [](float share) { return share > 0.5F; }) /
                        covered.size();
  const auto refuse = [&](const std::string& why) {
    throw Misfit(
        {.file = bold,
         .cause = "the registration to the T1 failed: " + why,
         .remedy = "Check that both scans are of one person, that the run covers enough of the "
                   "brain, and that neither header swaps left and right."},
        fit.reference, found.epi_from_t1);
  };
  // The fewer the voxels, the more a wrong pose can score by chance.
  const double least_score =
      least_whole_brain_score / std::sqrt(std::max(least_coverage, fit.scores.coverage));
  if (found.mirrored_score > std::max(least_score, 1.2 * found.score)) {
    refuse(
        fmt::format("its mirror image fits better ({:.2f} against {:.2f}), so one header has left "
                    "and right swapped",
                    found.mirrored_score, found.score));
  }
  if (found.score < least_score) {
    refuse(fmt::format("their detail correlates at {:.2f}, under the least of {:.2f}", found.score,
                       least_score));
  }
  if (fit.scores.coverage < least_coverage) {
    refuse(fmt::format("the run covers {:.0f}% of the brain, too little to place it",
                       100 * fit.scores.coverage));
  }
  return brain;
}

void note_fit(RunFit& fit) {
  if (!fit.boundary_based) {
    fit.notes.emplace_back(
        "The fit to the T1 rests on mutual information: the white matter's edge did not improve "
        "it.");
  }
  if (fit.scores.coverage < 0.9) {
    fit.notes.push_back(
        fmt::format("The run has signal in {:.0f}% of the brain.", 100 * fit.scores.coverage));
  }
  fit.notes.emplace_back("Susceptibility distortion was not corrected.");
}

}  // namespace

RunFit fit_run(const fs::path& bold, const Anatomy& anatomy, const Grid& template_grid,
               const RunOptions& options) {
  const unsigned threads = thread_count(options.threads);
  RunFit fit;
  load_run(bold, options, fit);
  reached(options.progress, 15);
  correct_motion(bold, threads, fit);
  reached(options.progress, 45);
  const Mask brain = place_in_t1(bold, anatomy, threads, fit);
  reached(options.progress, 70);

  const Grid& grid = fit.reference.grid;
  fit.reference_from_template = anatomy.t1_from_template;
  fit.reference_from_template.steps.emplace_back(fit.reference_from_t1);
  const Transform& to_reference = fit.reference_from_template;
  fit.reference_in_template = resample(fit.reference, template_grid, to_reference, {}, threads);
  fit.brain =
      above(resample(to_volume(grid, brain), template_grid, to_reference, {}, threads), 0.5F);
  fit.motion = motion_parameters(fit.volume_from_reference, voxel_centers(grid, brain).center());
  measure_confounds(anatomy, brain, threads, fit);
  note_fit(fit);
  reached(options.progress, 100);
  return fit;
}

std::size_t run_memory_bytes(const fs::path& bold, const Grid& template_grid) {
  const imaging::ImageHeader header = imaging::read_header(bold);
  const std::size_t voxels = header.grid.voxels();
  // White matter and CSF fill under a twelfth of a field of view, and are held as floats.
  const std::size_t per_volume = voxels * header.encoding.bytes_per_value() + voxels / 3;
  const std::size_t algebra = 10 * sizeof(double) * header.volumes * header.volumes;
  return header.volumes * per_volume + algebra + 200 * voxels + 160 * template_grid.voxels() +
         (std::size_t{250} << 20);
}

}  // namespace numerus::preprocess
