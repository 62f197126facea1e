#include "preprocess/run_steps.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "imaging/confounds.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stats/correlation.hpp"
#include "numerus/stats/denoise.hpp"
#include "numerus/stats/descriptives.hpp"
#include "preprocess/filters.hpp"
#include "preprocess/masks.hpp"

namespace numerus::preprocess {
namespace {

/// fMRIPrep's high-pass before CompCor.
constexpr double slow_seconds = 128;
constexpr arma::uword component_count = 6;

/// The run's voxels that are all but filled by a tissue. Small ventricles fill none, so the purest
/// few are taken, if they are mostly of the tissue.
Mask pure_voxels(const Volume& tissue, const RunFit& fit, const Mask& brain, double blur_mm) {
  constexpr std::size_t fewest = 20;
  const Volume share = masked(
      resample(blurred(tissue, blur_mm), fit.reference.grid, {{inverse(fit.reference_from_t1)}}),
      brain);
  std::vector<float> ranked = share.values;
  std::ranges::nth_element(ranked, ranked.begin() + fewest, std::greater<>());
  return above(share, std::clamp(ranked[fewest], 0.5F, 0.95F));
}

/// White matter, CSF, and an even sample of the brain.
std::vector<Mask> signal_masks(const RunFit& fit, const Anatomy& anatomy, const Mask& brain) {
  const Volume whole = rescaled(anatomy.brain_mask(), 2);
  // CSF in the sulci lies too close to the cortex; this leaves the ventricles.
  const Mask deep = eroded(whole.grid, above(whole, 0.5F), 20);
  const double blur_mm = 0.4 * std::cbrt(1000 * voxel_ml(fit.reference.grid));
  Mask some = brain;
  const std::size_t step = 1 + std::ranges::count(brain, 1) / 1000;
  std::size_t seen = 0;
  for (std::uint8_t& voxel : some) voxel = voxel != 0 && seen++ % step == 0 ? 1 : 0;
  return {pure_voxels(rescaled(anatomy.mask_of(TissueLabel::white), 2), fit, brain, 1.5 * blur_mm),
          pure_voxels(masked(rescaled(anatomy.mask_of(TissueLabel::csf), 2), deep), fit, brain,
                      blur_mm),
          some};
}

/// DVARS over what it would be with no artifact (Nichols 2013), judged from some voxels x frames.
arma::vec standardized_dvars(const arma::vec& dvars, const arma::fmat& voxels,
                             std::size_t unsteady) {
  const arma::uword frames = voxels.n_cols - unsteady;
  if (frames < 3) return arma::vec(dvars.n_elem, arma::fill::value(arma::datum::nan));
  double expected = 0;
  arma::vec squares(frames - 1), series(frames);
  for (arma::uword voxel = 0; voxel < voxels.n_rows; ++voxel) {
    for (arma::uword t = 0; t < frames; ++t) series[t] = voxels.at(voxel, unsteady + t);
    const double lag = stats::pearson(series.head(frames - 1), series.tail(frames - 1));
    if (!std::isfinite(lag)) continue;
    const arma::vec quartiles = stats::quantiles(series, {0.25, 0.75});
    expected += std::sqrt(2 * (1 - lag)) * (quartiles[1] - quartiles[0]) / 1.349 / voxels.n_rows;
    squares += arma::square(arma::diff(series)) / voxels.n_rows;
  }
  const double observed = arma::mean(arma::sqrt(squares));
  return dvars * (observed / expected / arma::mean(dvars.tail(frames - 1)));
}

class TableBuilder {
 public:
  explicit TableBuilder(std::size_t volumes) : volumes_(volumes) {}

  /// A column that lacks the first volumes has 0 there.
  void add(std::string name, const arma::vec& values) {
    table_.names.push_back(std::move(name));
    table_.values.resize(volumes_, table_.names.size());
    table_.values.col(table_.names.size() - 1).tail(values.n_elem) = values;
  }
  void add_numbered(std::string_view prefix, const arma::mat& columns) {
    for (arma::uword k = 0; k < columns.n_cols; ++k)
      add(fmt::format("{}{:02}", prefix, k), columns.col(k));
  }
  void add_expanded(const std::string& name, const arma::vec& values) {
    imaging::Confounds derived({}, volumes_);
    derived.set(name, values);
    for (const char* ending : {"", "_derivative1", "_power2", "_derivative1_power2"}) {
      add(name + ending, *derived.find(name + ending));
    }
  }
  [[nodiscard]] ConfoundTable take() { return std::move(table_); }

 private:
  std::size_t volumes_;
  ConfoundTable table_;
};

/// At most 1,000 voxels, evenly spread: more would cost time and add little.
arma::fmat thinned(const arma::fmat& voxels, arma::uword frames) {
  const arma::uword step = 1 + voxels.n_rows / 1000;
  arma::fmat kept(voxels.n_rows / step, frames);
  for (arma::uword t = 0; t < frames; ++t) {
    for (arma::uword row = 0; row < kept.n_rows; ++row) {
      kept.at(row, t) = voxels.at(row * step, voxels.n_cols - frames + t);
    }
  }
  return kept;
}

void add_components(const RunFit& fit, const imaging::ParcelSignals& signals, unsigned threads,
                    TableBuilder& table) {
  const arma::uword frames = signals.global.n_elem - fit.unsteady_volumes;
  const arma::mat cosines = stats::cosine_drift(frames, fit.tr_seconds, slow_seconds);
  table.add_numbered("cosine", cosines);
  if (frames < cosines.n_cols + 2 * component_count) return;
  const arma::mat drift = arma::join_rows(arma::linspace(-1, 1, frames), cosines);
  const arma::fmat white = thinned(signals.tissue_voxels[0], frames);
  const arma::fmat csf = thinned(signals.tissue_voxels[1], frames);
  const std::array<arma::fmat, 3> tissues = {arma::join_cols(white, csf), white, csf};
  std::array<arma::mat, 3> components;
  parallel_for(tissues.size(), threads, [&](std::size_t k, unsigned) {
    if (!tissues[k].empty())
      components[k] = stats::principal_series(tissues[k], drift, component_count);
  });
  for (std::size_t k = 0; k < 3; ++k) {
    table.add_numbered(fmt::format("{}_comp_cor_", "awc"[k]), components[k]);
  }
}

void add_motion(const RunFit& fit, TableBuilder& table) {
  for (arma::uword k = 0; k < 6; ++k)
    table.add_expanded(imaging::motion_names[k], fit.motion.col(k));
  table.add("framewise_displacement", imaging::power_fd(fit.motion));
  // relative_rms takes FSL's rotations, which are left-handed.
  arma::mat left_handed = fit.motion;
  left_handed.tail_cols(3) *= -1;
  table.add("rmsd", imaging::relative_rms(left_handed));
}

}  // namespace

void measure_confounds(const Anatomy& anatomy, const Mask& brain, unsigned threads, RunFit& fit) {
  const imaging::PlacedAtlas one_node{std::vector<std::int32_t>(brain.size()), {1.0}};
  const imaging::ParcelSignals signals = imaging::extract_parcels(
      resampled_frames(fit, fit.reference.grid, brain, {}, threads), one_node,
      {.brain = brain, .tissues = signal_masks(fit, anatomy, brain), .keep_tissue_voxels = true});

  const std::size_t volumes = fit.motion.n_rows;
  TableBuilder table(volumes);
  table.add_expanded("global_signal", signals.global);
  for (arma::uword k = 0; k < 2; ++k) {
    if (signals.tissue_means.col(k).is_finite()) {
      table.add_expanded(k == 0 ? "white_matter" : "csf", signals.tissue_means.col(k));
    } else {
      fit.notes.push_back(fmt::format("No voxel of the run lies in {}, so that signal is missing.",
                                      k == 0 ? "deep white matter" : "the ventricles"));
    }
  }
  table.add("dvars", signals.dvars);
  table.add("std_dvars",
            standardized_dvars(signals.dvars, signals.tissue_voxels[2], fit.unsteady_volumes));
  add_motion(fit, table);
  add_components(fit, signals, threads, table);
  table.add_numbered("non_steady_state_outlier", arma::eye(volumes, fit.unsteady_volumes));
  fit.confounds = table.take();
  fit.carpet = arma::conv_to<arma::mat>::from(signals.tissue_voxels[2]).t();
}

}  // namespace numerus::preprocess
