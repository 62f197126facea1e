#include "numerus/imaging/connectome.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "imaging/refuse.hpp"
#include "imaging/regressors.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/core/random.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stats/connectivity.hpp"
#include "numerus/stats/correlation.hpp"
#include "numerus/stats/denoise.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::imaging {
namespace {

const Strategy& strategy_of(const ConnectomeOptions& options) {
  return find_strategy(options.strategy.empty() ? "none" : options.strategy);
}

double finite_mean(const arma::vec& values) {
  const arma::vec finite = values(arma::find_finite(values));
  return finite.empty() ? arma::datum::nan : arma::mean(finite);
}

stats::DenoiseOptions denoise_options(const RunResult& result) {
  return {.step_seconds = result.settings.tr_seconds,
          .low_hz = result.settings.band.low_hz,
          .high_hz = result.settings.band.high_hz,
          .kept_frames = result.quality.kept_frames};
}

void check_cifti(const RunFiles& files, const RunSettings& settings) {
  if (!files.mask.empty() || !files.white_matter.mask.empty() || !files.csf.mask.empty()) {
    refuse(files.scan, "a CIFTI scan holds gray matter alone, so masks do not apply to it",
           "Take the tissue signals from a confounds table.");
  }
  if (settings.fwhm_mm > 0) {
    refuse(files.scan, "a CIFTI scan cannot be smoothed without its surfaces",
           "Pass [[smooth 0]].");
  }
}

void settle_frames(const RunFiles& files, const Confounds& confounds,
                   const ConnectomeOptions& options, RunResult& result) {
  RunSettings& settings = result.settings;
  const std::size_t unsteady = confounds.unsteady_volumes();
  settings.dropped_volumes = options.drop_volumes.value_or(options.strategy.empty() ? 0 : unsteady);
  if (unsteady > 0) {
    result.notes.push_back(
        fmt::format("First volumes that the confounds table marks as not steady: {}. Dropped: {}.",
                    unsteady, settings.dropped_volumes));
  }
  const std::size_t frames =
      settings.volumes - std::min(settings.volumes, settings.dropped_volumes);
  if (frames < min_degrees_of_freedom + 2) {
    refuse(files.scan,
           fmt::format("its {} volumes, less {} dropped, leave fewer than {} degrees of freedom",
                       settings.volumes, settings.dropped_volumes, min_degrees_of_freedom));
  }
  if (stats::passed_cycles(frames, denoise_options(result)).empty()) {
    refuse(files.scan,
           fmt::format("the band {:g} to {:g} Hz is empty: {} frames at a TR of {:g} s hold "
                       "frequencies in steps of {:.3g} Hz, up to {:.3g} Hz",
                       settings.band.low_hz, settings.band.high_hz, frames, settings.tr_seconds,
                       1 / (static_cast<double>(frames) * settings.tr_seconds),
                       0.5 / settings.tr_seconds),
           "Widen [[band]], and check the TR.");
  }
}

const arma::vec& trace_of(const MotionLimit& limit, const RunQuality& quality,
                          const RunFiles& files) {
  const arma::vec& trace =
      limit.measure == MotionMeasure::power_fd ? quality.power_fd : quality.relative_rms;
  if (trace.empty() || !trace.tail(trace.n_elem - 1).is_finite()) {
    refuse(files.scan,
           fmt::format("a limit is set on {}, which is not known for every volume",
                       measure_name(limit.measure)),
           "Pass the run's motion with [[confounds_file]] or [[motion_file]].");
  }
  return trace;
}

std::string frames_left(const RunResult& result, const ConnectomeOptions& options) {
  const std::size_t frames = result.settings.volumes - result.settings.dropped_volumes;
  if (!options.censor_above) return fmt::format("{} frames", frames);
  return fmt::format("{} of {} frames with a {} of at most {:g} mm",
                     result.quality.kept_frames.n_elem, frames,
                     measure_name(options.censor_above->measure), options.censor_above->mm);
}

/// Fills in the motion traces, censors frames, and excludes a run that moved too much.
void judge_motion(const RunFiles& files, const Confounds& confounds,
                  const ConnectomeOptions& options, RunResult& result) {
  RunQuality& quality = result.quality;
  const std::size_t frames = result.settings.volumes - result.settings.dropped_volumes;
  if (!confounds.motion().empty()) quality.motion = confounds.motion().tail_rows(frames);
  if (const auto fd = confounds.find("framewise_displacement")) quality.power_fd = fd->tail(frames);
  if (const auto rms = confounds.find("rmsd")) quality.relative_rms = rms->tail(frames);
  quality.mean_fd = finite_mean(quality.power_fd);
  quality.mean_relative_rms = finite_mean(quality.relative_rms);

  quality.kept_frames = arma::regspace<arma::uvec>(0, frames - 1);
  if (const auto& limit = options.censor_above) {
    quality.kept_frames = arma::find((trace_of(*limit, quality, files) > limit->mm) == 0);
  }
  quality.minutes =
      static_cast<double>(quality.kept_frames.n_elem) * result.settings.tr_seconds / 60;

  const auto& limit = options.max_mean_motion;
  const double mean = limit ? finite_mean(trace_of(*limit, quality, files)) : 0;
  if (limit && mean > limit->mm) {
    result.exclusion = fmt::format("the mean {} is {:.4g} mm, above the limit of {:g} mm",
                                   measure_name(limit->measure), mean, limit->mm);
  } else if (quality.minutes < options.min_minutes - 1e-9) {
    result.exclusion =
        fmt::format("{} last {:.3g} minutes, under the least of {:g}", frames_left(result, options),
                    quality.minutes, options.min_minutes);
  }
}

void note_undefined(const Atlas& atlas, const arma::mat& series, const ConnectomeOptions& options,
                    RunResult& result) {
  std::vector<std::string> uncovered;
  std::vector<std::string> explained;
  for (std::size_t node = 0; node < atlas.nodes.size(); ++node) {
    if (std::isfinite(series(0, node))) continue;
    (std::isfinite(result.raw_series(0, node)) ? explained : uncovered)
        .push_back(atlas.nodes[node].name);
  }
  result.quality.undefined_nodes = uncovered.size() + explained.size();
  if (!uncovered.empty()) {
    result.notes.push_back(
        fmt::format("Nodes with signal in under {:g}% of their extent are n/a: {}.",
                    100 * options.min_coverage, tables::list_some(uncovered)));
  }
  if (!explained.empty()) {
    result.notes.push_back(fmt::format("Nodes that denoising leaves empty are n/a: {}.",
                                       tables::list_some(explained)));
  }
}

/// A volume that was lost in conversion is one spike in every node, and would take all their
/// correlations toward 1.
void refuse_blank_volume(const RunFiles& files, const ParcelSignals& signals,
                         const RunResult& result) {
  const arma::uvec& kept = result.quality.kept_frames;
  if (!signals.scaled || kept.empty() || !result.exclusion.empty()) return;
  const arma::vec brightness = signals.global(kept);
  const double usual = arma::median(brightness);
  const double spread = arma::median(arma::abs(brightness - usual));
  const arma::uword darkest = brightness.index_min();
  // The second bound spares data that are nearly centered, whose mean swings as widely.
  if (usual - brightness[darkest] <= std::max(usual / 2, 20 * spread)) return;
  refuse(files.scan,
         fmt::format("volume {} is blank or damaged: it is {:.0f}% as bright as the others",
                     result.settings.dropped_volumes + kept[darkest] + 1,
                     std::max(0.0, 100 * brightness[darkest] / usual)),
         "Convert the scan again. If that volume is among the first, pass [[drop_volumes]].");
}

/// Leaves the denoised series in `result`, unless censoring has left too little.
void denoise_run(const RunFiles& files, const arma::mat& regressors,
                 const ConnectomeOptions& options, RunResult& result) {
  stats::DenoiseOptions how = denoise_options(result);
  stats::DenoiseResult denoised;
  if (how.kept_frames.n_elem >= 2) denoised = stats::denoise(result.raw_series, regressors, how);
  result.quality.degrees_of_freedom = denoised.degrees_of_freedom;
  if (!result.exclusion.empty()) return;
  if (denoised.degrees_of_freedom >= min_degrees_of_freedom) {
    result.series = std::move(denoised.residuals);
    return;
  }
  const std::string cause =
      fmt::format("the band and {} regressors leave {} degrees of freedom in {}, fewer than {}",
                  regressors.n_cols, denoised.degrees_of_freedom, frames_left(result, options),
                  min_degrees_of_freedom);
  // Each censored frame costs at most one, so this asks whether motion can be to blame.
  const std::size_t censored = result.raw_series.n_rows - how.kept_frames.n_elem;
  if (denoised.degrees_of_freedom + censored < min_degrees_of_freedom) {
    refuse(files.scan, cause, "Widen [[band]], or choose fewer regressors.");
  }
  result.exclusion = cause;
}

/// All that comes before the pass over the volumes.
Regressors settle_run(const Scan& scan, const RunFiles& files, const ConnectomeOptions& options,
                      RunResult& result) {
  result.settings = {.volumes = scan.header.volumes,
                     .band = options.band.value_or(strategy_of(options).band),
                     .fwhm_mm = options.fwhm_mm.value_or(strategy_of(options).fwhm_mm)};
  settle_tr(scan, files, options, result);
  if (scan.cifti) check_cifti(files, result.settings);
  Confounds confounds(files, scan.header.volumes);
  settle_frames(files, confounds, options, result);
  judge_motion(files, confounds, options, result);
  return {std::move(confounds), files, options, result};
}

RunResult run_steps(const RunFiles& files, const Atlas& atlas, const ConnectomeOptions& options) {
  Scan scan = open_scan(files.scan);
  if (files.resampled) {
    scan.header.grid = files.resampled->grid;
    scan.header.encoding = files.resampled->encoding;
  }
  RunResult result;
  Regressors regressors = settle_run(scan, files, options, result);
  // The estimate errs high, and a run that might fit is tried.
  require_memory(estimate_memory(files, atlas, options) / 2.0, "its connectome", files.scan);

  ParcelSignals signals =
      scan.cifti ? cifti_signals(scan, atlas, options, result)
                 : volume_signals(scan, files, atlas, regressors.request(), options, result);
  refuse_blank_volume(files, signals, result);
  regressors.take_from(signals);
  result.settings.regressors = regressors.names();
  append(result.notes, regressors.notes());
  if (!signals.scaled)
    result.notes.emplace_back("The scan is already centered, so it was not scaled.");
  result.raw_series = std::move(signals.series);
  result.quality.coverage = signals.coverage;
  result.quality.dvars = signals.dvars;
  result.quality.mean_dvars = finite_mean(signals.dvars);

  denoise_run(files, regressors.matrix(), options, result);
  note_undefined(atlas, result.series.empty() ? result.raw_series : result.series, options, result);
  if (result.series.empty()) return result;
  result.connectome =
      stats::fisher_z_matrix(options.connectivity == Connectivity::pearson
                                 ? stats::correlation_matrix(result.series)
                                 : stats::shrunk_partial_correlations(result.series).r);
  return result;
}

}  // namespace

void check_options(const ConnectomeOptions& options) {
  const auto require = [](bool holds, const char* cause) {
    if (!holds) throw InputError({.cause = cause});
  };
  const Band band = options.band.value_or(strategy_of(options).band);
  require(band.low_hz >= 0 && band.low_hz < band.high_hz,
          "the band is empty: its low edge must be 0 or more, and under its high edge");
  const double fwhm_mm = options.fwhm_mm.value_or(0);
  require(fwhm_mm >= 0 && fwhm_mm <= 30, "the smoothing must be from 0 to 30 mm");
  require(options.min_coverage >= 0 && options.min_coverage <= 1,
          "the least coverage must be from 0 to 1");
  const double tr = options.tr_seconds.value_or(1);
  require(tr > 0 && std::isfinite(tr), "the TR must be positive");
  require(options.tr_seconds || !options.force_tr, "a TR can only be forced when it is given");
  for (const auto& limit : {options.censor_above, options.max_mean_motion}) {
    require(!limit || limit->mm > 0, "a limit on motion must be positive");
  }
}

void check_run(const RunFiles& files, const ConnectomeOptions& options, bool is_raw) {
  RunResult result;
  const Strategy& strategy = strategy_of(options);
  ConnectomeOptions known = options;
  if (is_raw) {
    // Preprocessing will give the motion and every regressor, so only their number is known.
    known = {.band = options.band.value_or(strategy.band),
             .drop_volumes = options.drop_volumes,
             .tr_seconds = options.tr_seconds,
             .force_tr = options.force_tr,
             .min_minutes = options.min_minutes};
  }
  arma::mat regressors = settle_run(open_scan(files.scan), files, known, result).matrix();
  const arma::uword frames = regressors.n_rows;
  RandomStream random(0, "regressors");
  if (is_raw) regressors.zeros(frames, strategy.regressors.size());
  // So will the scan give some, for which zeros stand until then.
  for (arma::uword column = 0; column < regressors.n_cols; ++column) {
    if (regressors.col(column).is_zero() && (is_raw || files.confounds.empty()))
      regressors.col(column).imbue([&] { return random.normal(); });
  }
  const std::size_t cycles = stats::passed_cycles(frames, denoise_options(result)).size();
  if (2 * cycles >= regressors.n_cols + min_degrees_of_freedom + 4) return;
  result.raw_series.set_size(frames, 1);
  result.raw_series.imbue([&] { return random.normal(); });
  denoise_run(files, regressors, known, result);
}

RunResult run_connectome(const RunFiles& files, const Atlas& atlas,
                         const ConnectomeOptions& options) {
  check_options(options);
  ConnectomeOptions resolved = options;
  resolved.threads = thread_count(options.threads);
  RunResult result;
  // As a task the algebra stays on one thread, so that its sums never depend on the thread count.
  parallel_for(1, 1, [&](std::size_t, unsigned) { result = run_steps(files, atlas, resolved); });
  return result;
}

std::size_t estimate_memory(const RunFiles& files, const Atlas& atlas,
                            const ConnectomeOptions& options) {
  constexpr std::size_t megabyte = 1'000'000;
  const ImageHeader header = read_header(files.scan);
  const std::size_t frames = header.volumes;
  const std::size_t nodes = atlas.nodes.size();
  const std::size_t algebra =
      sizeof(double) * (6 * frames * nodes + 2 * frames * frames + 5 * nodes * nodes);
  if (header.is_cifti()) return 32 * megabyte + algebra;

  const std::size_t voxels = header.grid.voxels();
  // Four stored frames, and the first value, deviation, spread and indices of each voxel.
  std::size_t streaming = voxels * (4 * header.encoding.bytes_per_value() + 64);
  if (const double fwhm_mm = options.fwhm_mm.value_or(strategy_of(options).fwhm_mm); fwhm_mm > 0) {
    // The frames that are held back, and the matrix, whose rows grow with the kernel's volume.
    streaming += 75 * megabyte + static_cast<std::size_t>(static_cast<double>(voxels) *
                                                          (40 + 0.2 * std::pow(fwhm_mm, 3)));
  }
  if (strategy_of(options).compcor && !files.white_matter.mask.empty()) {
    // White matter and CSF fill under an eighth of a field of view.
    streaming += voxels / 8 * frames * sizeof(float) + 4 * sizeof(double) * frames * frames;
  }
  return 16 * megabyte + streaming + algebra;
}

arma::mat average_connectomes(const std::vector<arma::mat>& connectomes) {
  if (connectomes.empty()) throw InputError({.cause = "there are no connectomes to average"});
  arma::mat sums(arma::size(connectomes[0]));
  arma::mat counts(arma::size(sums));
  for (const arma::mat& connectome : connectomes) {
    if (arma::size(connectome) != arma::size(sums)) {
      throw InputError({.cause = "connectomes of different sizes cannot be averaged"});
    }
    const arma::uvec defined = arma::find_finite(connectome);
    sums(defined) += connectome(defined);
    counts(defined) += 1;
  }
  return sums / counts;
}

}  // namespace numerus::imaging
