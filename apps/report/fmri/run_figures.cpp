#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "report/connectome_figures.hpp"
#include "report/fmri/illustrator.hpp"
#include "report/plot.hpp"

namespace numerus::app {
namespace {

using namespace cohort;

using imaging::MotionMeasure;

constexpr Size trace_size = {470, 250};

/// The volume of each frame, counted from 1.
arma::vec volume_numbers(const imaging::RunSettings& settings) {
  return arma::regspace(static_cast<double>(settings.dropped_volumes + 1),
                        static_cast<double>(settings.volumes));
}

Plot trace_plot(const arma::vec& volumes, Axis y) {
  return {{.label = "Volume", .low = 0, .high = volumes.back(), .whole_numbers = true},
          std::move(y),
          trace_size};
}

std::string axes_svg(const arma::vec& volumes, const arma::mat& values, const std::string& label) {
  Plot plot = trace_plot(volumes, {.label = label});
  for (arma::uword axis = 0; axis < 3; ++axis) {
    const arma::vec trace = values.col(axis);
    plot.line(volumes, trace,
              {.label = std::string(1, "xyz"[axis]), .color = color::series(axis), .size = 0.7});
  }
  return plot.svg();
}

RunFigure displacement_figure(const imaging::RunResult& result,
                              const imaging::ConnectomeOptions& options) {
  const imaging::RunQuality& quality = result.quality;
  const arma::vec volumes = volume_numbers(result.settings);
  Plot plot = trace_plot(volumes, {.label = "Displacement (mm)", .low = 0});
  for (const MotionMeasure measure : {MotionMeasure::power_fd, MotionMeasure::relative_rms}) {
    const bool is_fd = measure == MotionMeasure::power_fd;
    const arma::vec& trace = is_fd ? quality.power_fd : quality.relative_rms;
    if (trace.empty()) continue;
    plot.line(volumes, trace,
              {.label = is_fd ? "Power FD" : "Relative RMS",
               .color = is_fd ? color::blue : color::green,
               .size = 0.7});
    if (!options.censor_above || options.censor_above->measure != measure) continue;
    arma::vec censored = trace;
    censored(quality.kept_frames).fill(arma::datum::nan);
    plot.horizontal_mark(options.censor_above->mm)
        .points(volumes, censored, {.label = "Censored", .color = color::red, .size = 0.8});
  }
  return {"displacement", plot.svg(), "Head movement since the previous volume."};
}

}  // namespace

std::string carpet_svg(arma::mat series, const arma::uvec& frames,
                       const imaging::RunSettings& settings, const std::string& label) {
  series.each_row() -= arma::mean(series);
  series.each_col([](arma::vec& node) { node /= node.is_finite() ? arma::stddev(node) : 1; });
  arma::mat carpet(series.n_cols, settings.volumes, arma::fill::value(arma::datum::nan));
  carpet.cols(frames + settings.dropped_volumes) = series.t();
  return heat_map_svg({.rows = carpet.n_rows,
                       .columns = carpet.n_cols,
                       .values = {carpet.memptr(), carpet.n_elem},
                       .x = {.label = "Volume"},
                       .y = {.label = label},
                       .scale = {.label = "z", .low = -3, .high = 3},
                       .colors = ColorMap::diverging,
                       .size = {960, 300}});
}

std::vector<RunFigure> trace_figures(const imaging::RunResult& result,
                                     const imaging::ConnectomeOptions& options) {
  const imaging::RunQuality& quality = result.quality;
  const arma::vec volumes = volume_numbers(result.settings);
  std::vector<RunFigure> figures;
  if (!quality.motion.empty()) {
    figures.push_back({"translation",
                       axes_svg(volumes, quality.motion.cols(0, 2), "Translation (mm)"),
                       "The head's position."});
    figures.push_back(
        {"rotation",
         axes_svg(volumes, quality.motion.cols(3, 5) * 180 / arma::datum::pi, "Rotation (degrees)"),
         "The head's rotation about each axis."});
  }
  if (!quality.power_fd.empty() || !quality.relative_rms.empty()) {
    figures.push_back(displacement_figure(result, options));
  }
  figures.push_back({"dvars",
                     trace_plot(volumes, {.label = "DVARS", .low = 0})
                         .line(volumes, quality.dvars, {.color = color::black, .size = 0.7})
                         .svg(),
                     "The RMS change of the signal since the previous volume, before denoising."});
  return figures;
}

std::vector<RunFigure> ReportIllustrator::run_figures(
    const imaging::RunResult& result, const imaging::ConnectomeOptions& options) const {
  const imaging::RunQuality& quality = result.quality;
  std::vector<RunFigure> figures = trace_figures(result, options);
  figures.push_back(
      {"carpet",
       carpet_svg(result.raw_series, arma::regspace<arma::uvec>(0, result.raw_series.n_rows - 1),
                  result.settings, "Node"),
       "Each node's standardized series before denoising. Vertical bands are changes "
       "of the whole brain, as from motion or breathing."});
  if (!result.series.empty()) {
    figures.push_back({"carpet_denoised",
                       carpet_svg(result.series, quality.kept_frames, result.settings, "Node"),
                       "The same after denoising. Gray marks dropped and censored volumes, and "
                       "undefined nodes."});
  }
  return figures;
}

RunFigure connectome_figure(const arma::mat& connectome, const std::vector<std::string>& names,
                            const std::vector<std::string>& networks, const std::string& caption) {
  const std::optional<analysis::Division> division = analysis::network_division(names, networks);
  const NodeOrder order(names.size(), division ? &*division : nullptr);
  arma::mat ordered(arma::size(connectome));
  ordered(order.places, order.places) = connectome;
  // The few strongest edges would otherwise leave the rest pale.
  const arma::vec sizes = arma::abs(connectome(arma::find_finite(connectome)));
  const double limit = std::max(0.01, arma::as_scalar(arma::quantile(sizes, arma::vec{0.995})));
  return {"connectome",
          heat_map_svg({.rows = ordered.n_rows,
                        .columns = ordered.n_cols,
                        .values = {ordered.memptr(), ordered.n_elem},
                        .x = order.axis,
                        .y = order.axis,
                        .scale = {.label = "Fisher z", .low = -limit, .high = limit},
                        .colors = ColorMap::diverging}),
          caption + (order.caption.empty() ? " Nodes are counted in the order of their labels."
                                           : order.caption)};
}

std::vector<RunFigure> ReportIllustrator::connectome_figures(const arma::mat& mean,
                                                             const imaging::Atlas& atlas,
                                                             std::size_t runs) const {
  return {
      connectome_figure(mean, collect<std::string>(atlas.nodes, &imaging::Node::name),
                        collect<std::string>(atlas.nodes, &imaging::Node::network),
                        fmt::format("The connectome: Fisher z from {}.", counted(runs, "run")))};
}

}  // namespace numerus::app
