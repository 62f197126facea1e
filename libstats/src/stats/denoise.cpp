#include "numerus/stats/denoise.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <string>
#include <vector>

#include "numerus/core/error.hpp"

namespace numerus::stats {
namespace {

/// Relative sizes under this are rounding error, both of singular values and of residuals.
constexpr double negligible = 1e-10;

/// An orthonormal basis of the columns, without directions of a size under `tolerance`.
arma::mat orthonormal_basis(const arma::mat& columns, double tolerance) {
  arma::mat left;
  arma::mat right;
  arma::vec sizes;
  // Only with both sides does LAPACK divide and conquer, which is several times as fast.
  if (!arma::svd_econ(left, sizes, right, columns, "both")) {
    throw std::runtime_error("a singular value decomposition did not converge");
  }
  return left.head_cols(arma::accu(sizes > tolerance));
}

void project_out(const arma::mat& basis, arma::mat& values) {
  values -= basis * arma::mat(basis.t() * values);
}

/// Orthonormal cosines and sines with these numbers of cycles in `frames`, at the frames in `rows`.
arma::mat fourier_rows(arma::uword frames, const arma::uvec& cycles, const arma::uvec& rows) {
  const auto count = static_cast<double>(frames);
  const arma::vec angles = arma::regspace(0, count - 1) * (2 * std::numbers::pi / count);
  const arma::vec cosines = arma::cos(angles);
  const arma::vec sines = arma::sin(angles);
  arma::mat columns(rows.n_elem, 2 * cycles.n_elem, arma::fill::none);
  arma::uword filled = 0;
  const auto add = [&](const arma::vec& wave, arma::uword step, double scale) {
    for (arma::uword t = 0; t < rows.n_elem; ++t)
      columns.at(t, filled) = scale * wave[rows[t] * step % frames];
    ++filled;
  };
  for (const arma::uword step : cycles) {
    const bool has_sine = step > 0 && 2 * step < frames;
    add(cosines, step, std::sqrt((has_sine ? 2 : 1) / count));
    if (has_sine) add(sines, step, std::sqrt(2 / count));
  }
  columns.resize(rows.n_elem, filled);
  return columns;
}

/// The numbers below `count` that `taken` lacks.
arma::uvec complement(const arma::uvec& taken, arma::uword count) {
  arma::uvec is_free(count, arma::fill::ones);
  is_free(taken).zeros();
  return arma::find(is_free);
}

/// The trend and the confounds that vary, over the kept frames: centered and of length 1.
arma::mat nuisance_columns(const arma::mat& confounds, const arma::uvec& kept, bool keeps_trend) {
  arma::mat columns = arma::conv_to<arma::vec>::from(kept) * (keeps_trend ? 0 : 1);
  if (!confounds.empty()) columns = arma::join_rows(columns, confounds.rows(kept));
  if (!columns.is_finite()) throw InputError({.cause = "a confound is not finite in a kept frame"});
  columns = columns.cols(arma::find(arma::range(columns) > 0)).eval();
  if (columns.empty()) return arma::zeros(kept.n_elem, 1);
  columns.each_row() -= arma::mean(columns);
  return arma::normalise(columns);
}

/// The plain fit, quick when the band stops few frequencies. Returns the degrees of freedom.
arma::uword remove_stop_band(arma::mat& values, const arma::mat& nuisance, const arma::mat& stopped,
                             double tolerance) {
  // Censoring can leave a cosine or sine nothing but rounding error, which must not be scaled up.
  const arma::mat basis = orthonormal_basis(arma::join_rows(stopped, nuisance), tolerance);
  project_out(basis, values);
  return values.n_rows - basis.n_cols;
}

/// The same fit in the coordinates of the pass band, which has far fewer columns. There each
/// censored frame becomes a regressor of its own. Returns the degrees of freedom.
arma::uword keep_pass_band(arma::mat& values, const arma::mat& nuisance, const arma::uvec& cycles,
                           const arma::uvec& kept, arma::uword frames, double tolerance) {
  // All the waves at once would take memory in the square of the frames.
  const auto each_block = [&](const auto& use) {
    constexpr arma::uword block_size = 256;
    for (arma::uword first = 0; first < kept.n_elem; first += block_size) {
      const arma::span block(first, std::min(first + block_size, kept.n_elem) - 1);
      use(block, fourier_rows(frames, cycles, kept(block)));
    }
  };
  const arma::mat spikes = fourier_rows(frames, cycles, complement(kept, frames)).t();
  arma::mat coordinates(spikes.n_rows, values.n_cols, arma::fill::zeros);
  arma::mat regressors(spikes.n_rows, nuisance.n_cols, arma::fill::zeros);
  each_block([&](const arma::span& block, const arma::mat& waves) {
    coordinates += waves.t() * values.rows(block);
    regressors += waves.t() * nuisance.rows(block);
  });
  const arma::mat basis = orthonormal_basis(arma::join_rows(spikes, regressors), tolerance);
  project_out(basis, coordinates);
  each_block([&](const arma::span& block, const arma::mat& waves) {
    values.rows(block) = waves * coordinates;
  });
  return coordinates.n_rows - basis.n_cols;
}

/// Given each band's count of waves. Where many frames are censored, the decomposition takes
/// nearly all the time.
bool stop_band_is_quicker(double stopped, double passed, double kept, double frames) {
  const auto cost = [](double rows, double columns) {
    return rows * columns * std::min(rows, columns);
  };
  return 4 * stopped < passed || cost(kept, stopped) < cost(passed, frames - kept);
}

/// Frames x the series that `basis` leaves something of, each of length 1.
arma::mat standardized(const arma::fmat& series, const arma::mat& basis) {
  arma::mat block = arma::conv_to<arma::mat>::from(series).t();
  const arma::rowvec before = arma::sum(arma::square(block));
  project_out(basis, block);
  return arma::normalise(
      block.cols(arma::find(arma::sum(arma::square(block)) > negligible * negligible * before)));
}

arma::mat leading_axes(const arma::mat& products, arma::uword count) {
  if (products.empty()) return {};
  arma::vec variances;
  arma::mat axes;
  arma::eig_sym(variances, axes, products);
  const arma::uword rank = arma::accu(variances > negligible * variances.max());
  return arma::fliplr(axes.tail_cols(std::min(count, rank)));
}

void check_denoising(const arma::mat& series, const arma::mat& confounds,
                     const DenoiseOptions& options) {
  if (!confounds.empty() && confounds.n_rows != series.n_rows) {
    throw InputError({.cause = "the series have " + std::to_string(series.n_rows) +
                               " frames, but the confounds " + std::to_string(confounds.n_rows)});
  }
  const arma::uvec& kept = options.kept_frames;
  if (!kept.empty() && (!kept.is_sorted("strictascend") || kept.back() >= series.n_rows)) {
    throw InputError({.cause = "the kept frames must rise, and lie within the series"});
  }
  if ((kept.empty() ? series.n_rows : kept.n_elem) < 2 || !(options.step_seconds > 0)) {
    throw InputError({.cause = "denoising needs two or more frames and a positive time step"});
  }
}

}  // namespace

arma::uvec passed_cycles(arma::uword frames, const DenoiseOptions& options) {
  // Keeps a frequency that lies on an edge of the band from being lost to rounding.
  constexpr double slack_hz = 1e-9;
  std::vector<arma::uword> passed;
  for (arma::uword cycles = 1; cycles <= frames / 2; ++cycles) {
    const double hz =
        static_cast<double>(cycles) / (static_cast<double>(frames) * options.step_seconds);
    if (hz >= options.low_hz - slack_hz && hz <= options.high_hz + slack_hz) {
      passed.push_back(cycles);
    }
  }
  return {passed};
}

DenoiseResult denoise(const arma::mat& series, const arma::mat& confounds,
                      const DenoiseOptions& options) {
  check_denoising(series, confounds, options);
  const arma::uword frames = series.n_rows;
  const arma::uvec kept =
      options.kept_frames.empty() ? arma::regspace<arma::uvec>(0, frames - 1) : options.kept_frames;
  const arma::mat nuisance = nuisance_columns(confounds, kept, options.keeps_trend);

  DenoiseResult result{.residuals = series.rows(kept)};
  arma::mat& values = result.residuals;
  values.each_col([](arma::vec& column) {
    if (!column.is_finite()) column.zeros();
  });
  const arma::rowvec sizes = arma::sqrt(arma::sum(arma::square(values)));
  values.each_row() -= arma::mean(values);

  // Close to the largest singular value of the whole design, which is never formed.
  const double tolerance = negligible * std::hypot(1.0, arma::norm(nuisance, 2));
  const arma::uvec passed = passed_cycles(frames, options);
  const arma::uvec stopped = complement(passed, frames / 2 + 1);
  if (passed.empty()) {
    values.zeros();
  } else if (stop_band_is_quicker(2.0 * stopped.n_elem, 2.0 * passed.n_elem, kept.n_elem, frames)) {
    const arma::mat columns = fourier_rows(frames, stopped, kept);
    result.degrees_of_freedom = remove_stop_band(values, nuisance, columns, tolerance);
  } else {
    result.degrees_of_freedom = keep_pass_band(values, nuisance, passed, kept, frames, tolerance);
  }

  for (arma::uword j = 0; j < values.n_cols; ++j) {
    if (arma::norm(values.col(j)) <= negligible * sizes[j]) values.col(j).fill(arma::datum::nan);
  }
  return result;
}

arma::mat cosine_drift(arma::uword frames, double step_seconds, double cutoff_seconds) {
  const auto count = static_cast<double>(frames);
  const double order = std::min(count - 1, std::floor(2 * count * step_seconds / cutoff_seconds));
  if (!(order >= 1)) return arma::zeros(frames, 0);
  const arma::vec phases = (arma::regspace(0, count - 1) + 0.5) * (std::numbers::pi / count);
  return std::sqrt(2 / count) * arma::cos(phases * arma::regspace<arma::rowvec>(1, order));
}

arma::mat principal_series(const arma::fmat& series, const arma::mat& removed, arma::uword count) {
  const arma::uword frames = series.n_cols;
  if (frames < 2 || (!removed.empty() && removed.n_rows != frames) || !series.is_finite()) {
    throw InputError({.cause = "principal components need finite series of matching lengths"});
  }
  const arma::mat design = arma::join_rows(arma::vec(frames, arma::fill::ones), removed);
  const arma::mat basis = orthonormal_basis(arma::normalise(design), negligible);

  if (series.n_rows < frames) {
    const arma::mat few = standardized(series, basis);
    return arma::normalise(few * leading_axes(few.t() * few, count));
  }
  // Summing the frames x frames products a block at a time avoids a second copy of the series.
  constexpr arma::uword block_size = 1024;
  arma::mat products(frames, frames, arma::fill::zeros);
  for (arma::uword first = 0; first < series.n_rows; first += block_size) {
    const arma::uword last = std::min(first + block_size, series.n_rows) - 1;
    const arma::mat block = standardized(series.rows(first, last), basis);
    if (!block.empty()) products += block * block.t();
  }
  return leading_axes(products, count);
}

}  // namespace numerus::stats
