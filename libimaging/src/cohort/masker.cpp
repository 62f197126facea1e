#include "numerus/cohort/masker.hpp"

#include "cohort/inputs.hpp"
#include "numerus/core/error.hpp"
#include "numerus/stats/denoise.hpp"
#include "numerus/tables/array.hpp"

namespace numerus::cohort {
namespace {

arma::mat frames_of(const MaskerOptions& options) {
  imaging::ConnectomeOptions reading = options.fmri.connectome;
  reading.min_coverage = 0;
  const imaging::Atlas atlas =
      atlas_in_space(options.fmri, imaging::space_in_name(options.images.at(0)), reading.threads);
  arma::mat frames(options.images.size(), atlas.nodes.size());
  for (std::size_t k = 0; k < options.images.size(); ++k) {
    const arma::mat means =
        imaging::parcel_means({.scan = options.images[k], .mask = options.mask}, atlas, reading);
    if (options.images.size() == 1) return means;
    if (means.n_rows > 1)
      throw InputError({.file = options.images[k], .cause = "it is a run among single volumes"});
    frames.row(k) = means;
  }
  return frames;
}

stats::DenoiseOptions cleaning_of(const MaskerOptions& options) {
  const std::optional<double> tr = options.fmri.connectome.tr_seconds;
  if (!tr && (options.low_pass_hz || options.high_pass_hz))
    throw UsageError("[[low_pass]] and [[high_pass]] need [[t_r]].");
  return {.step_seconds = tr.value_or(1),
          .low_hz = options.high_pass_hz.value_or(0),
          .high_hz = options.low_pass_hz.value_or(arma::datum::inf),
          .kept_frames = options.kept_frames,
          .keeps_trend = !options.detrend};
}

}  // namespace

void declare(OptionSet& set, MaskerOptions& options) {
  imaging::ConnectomeOptions& run = options.fmri.connectome;
  set.file("labels_img", options.fmri.atlas, "A label image, or a known atlas's name").required();
  set.file("mask_img", options.mask, "Use only the voxels in this mask");
  set.option("smoothing_fwhm", run.fwhm_mm, "Smooth the voxels first, by this many mm")
      .range(0, 50);
  set.choice("standardize", options.standardize,
             {{"none", Standardize::none},
              {"zscore_sample", Standardize::zscore_sample},
              {"zscore", Standardize::zscore},
              {"psc", Standardize::percent_change}},
             "Give z scores by the sample's or the population's SD, or percent signal change");
  set.flag("detrend", options.detrend, "Remove the mean and the linear trend");
  set.option("low_pass", options.low_pass_hz, "The highest frequency to keep, in Hz").above(0);
  set.option("high_pass", options.high_pass_hz, "The lowest frequency to keep, in Hz").at_least(0);
  set.option("t_r", run.tr_seconds, "The seconds between volumes, which a filter needs").above(0);
  set.option("atlas_space", options.fmri.atlas_options.space, "The labels' template space");
  set.file("atlas_transform", options.fmri.atlas_options.transforms,
           "ITK transforms that carry the labels into the images' space");
  add_threads(set, run.threads);
  set.heading("Each run");
  set.file("imgs", options.images, "A run, or single volumes");
  set.file("confounds", options.confounds, "Regressors, with a row for each volume");
  set.option("sample_mask", options.kept_frames, "The volumes to keep, counted from 0");
}

arma::mat masked_series(const MaskerOptions& options) {
  resolve_options(options);
  const stats::DenoiseOptions cleaning = cleaning_of(options);
  const arma::mat confounds =
      options.confounds.empty() ? arma::mat() : tables::read_array(options.confounds).values;
  const arma::mat frames = frames_of(options);
  if (arma::any(cleaning.kept_frames >= frames.n_rows))
    throw InputError({.cause = "[[sample_mask]] names a volume past the last"});
  arma::mat series = options.kept_frames.empty() ? frames : frames.rows(cleaning.kept_frames);
  if (frames.n_rows == 1 && confounds.empty()) return series;  // A map has no time to clean.
  const arma::rowvec means = arma::mean(series, 0);
  if (options.detrend || options.low_pass_hz || options.high_pass_hz || !confounds.empty()) {
    stats::DenoiseResult cleaned = stats::denoise(frames, confounds, cleaning);
    if (cleaned.degrees_of_freedom == 0)
      throw InputError({.cause = "the band and the confounds leave nothing of the series"});
    series = std::move(cleaned.residuals);
    if (!options.detrend && cleaning.low_hz == 0) series.each_row() += means;
  }
  if (options.standardize == Standardize::none) return series;
  series.each_row() -= arma::mean(series, 0);
  if (options.standardize == Standardize::percent_change)
    return series.each_row() / (arma::abs(means) / 100);
  return series.each_row() /
         arma::stddev(series, options.standardize == Standardize::zscore ? 1 : 0, 0);
}

}  // namespace numerus::cohort
