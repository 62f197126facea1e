#include "numerus/imaging/parcels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>
#include <stdexcept>

#include "imaging/kernels.hpp"
#include "imaging/parcel_sums.hpp"
#include "imaging/smoothing.hpp"

namespace numerus::imaging {
namespace {

/// The candidate voxels of a run, packed side by side as columns. Each is followed as its
/// deviation from the first frame, so one that turns out constant has added nothing to any sum.
class PackedVoxels {
 public:
  /// Candidates that are not finite in `first_frame` are left out.
  PackedVoxels(const Encoding& encoding, const Mask& candidates, const std::byte* first_frame,
               bool keep_constant)
      : encoding_(encoding),
        keep_constant_(keep_constant),
        value_bytes_(encoding.bytes_per_value()),
        first_frame_(first_frame, first_frame + candidates.size() * value_bytes_),
        column_of_(candidates.size()) {
    std::vector<double> values(candidates.size());
    encoding.decode(first_frame, values);
    for (std::uint32_t voxel = 0; voxel < candidates.size(); ++voxel) {
      if (candidates[voxel] != 0 && std::isfinite(values[voxel])) add(voxel, values[voxel]);
    }
    first_.resize(tiles_.size() * tile_size + block_width);
    deviations_.resize(first_.size());
    spread_.resize(first_.size());
  }

  FrameSums update(const std::byte* frame) {
    FrameSums sums;
    std::array<double, tile_size> values{};
    for (std::size_t index = 0; index < tiles_.size(); ++index) {
      Tile& tile = tiles_[index];
      // Without a mask most voxels are background, and comparing bytes is cheaper than decoding.
      tile.still =
          tile.still && std::ranges::all_of(tile.stretches, [&](const Stretch& stretch) {
            const std::size_t at = stretch.voxel * value_bytes_;
            return std::memcmp(frame + at, &first_frame_[at], stretch.length * value_bytes_) == 0;
          });
      if (tile.still) continue;
      std::span<double> left = values;
      for (const Stretch& stretch : tile.stretches) {
        encoding_.decode(frame + stretch.voxel * value_bytes_, left.first(stretch.length));
        left = left.subspan(stretch.length);
      }
      std::ranges::fill(left, 0);
      const std::size_t at = index * tile_size;
      track_deviations(values.data(), &first_[at], &deviations_[at], &spread_[at], tile_size, sums);
    }
    return sums;
  }

  [[nodiscard]] const std::vector<std::uint32_t>& voxels() const { return voxels_; }
  [[nodiscard]] std::size_t column_of(std::size_t voxel) const { return column_of_[voxel]; }
  [[nodiscard]] const std::vector<double>& deviations() const { return deviations_; }

  [[nodiscard]] bool stayed_finite() const {
    return std::ranges::all_of(spread_, [](double spread) { return std::isfinite(spread); });
  }
  /// By the frames so far.
  [[nodiscard]] Mask usable() const {
    Mask mask(column_of_.size());
    for (std::size_t column = 0; column < voxels_.size(); ++column) {
      mask[voxels_[column]] = is_usable(column) ? 1 : 0;
    }
    return mask;
  }
  /// The first frame, with 0 for the voxels that are not usable.
  [[nodiscard]] std::vector<double> baseline() const {
    std::vector<double> values(first_.size());
    for (std::size_t column = 0; column < voxels_.size(); ++column) {
      if (is_usable(column)) values[column] = first_[column];
    }
    return values;
  }

 private:
  static constexpr std::size_t tile_size = 512;
  struct Stretch {
    std::uint32_t voxel;
    std::uint32_t length;
  };
  /// Columns that are decoded together and stay in the fastest cache.
  struct Tile {
    std::vector<Stretch> stretches;
    bool still = true;
  };

  void add(std::uint32_t voxel, double value) {
    if (voxels_.size() % tile_size == 0) tiles_.emplace_back();
    std::vector<Stretch>& stretches = tiles_.back().stretches;
    if (stretches.empty() || voxels_.back() + 1 != voxel) stretches.push_back({voxel, 0});
    ++stretches.back().length;
    column_of_[voxel] = static_cast<std::uint32_t>(voxels_.size());
    voxels_.push_back(voxel);
    first_.push_back(value);
  }
  [[nodiscard]] bool is_usable(std::size_t column) const {
    return (keep_constant_ || spread_[column] > 0) && std::isfinite(spread_[column]);
  }

  Encoding encoding_;
  bool keep_constant_;
  std::size_t value_bytes_;
  std::vector<std::byte> first_frame_;
  std::vector<std::uint32_t> column_of_;
  std::vector<std::uint32_t> voxels_;
  std::vector<Tile> tiles_;
  std::vector<double> first_;
  std::vector<double> deviations_;
  std::vector<double> spread_;
};

/// One reading of a run. The rows of its matrix are the nodes, then the tissues.
class Pass {
 public:
  /// `settled` says that the candidates are known to be the usable voxels.
  Pass(const FrameSource& source, const PlacedAtlas& atlas, const ParcelOptions& options,
       const Mask& candidates, bool settled)
      : source_(source),
        atlas_(atlas),
        options_(options),
        sums_(atlas.sizes.n_elem + options.tissues.size(), source.frames),
        totals_(source.frames),
        squared_changes_(source.frames) {
    source.stream([&](const std::byte* frame) {
      if (frame_ == source.frames) throw std::logic_error("a run has more frames than announced");
      if (frame_ == 0) start(frame, candidates, settled);
      add(frame);
    });
    if (frame_ != source.frames) throw std::logic_error("a run has fewer frames than announced");
    usable_ = voxels_->usable();
  }

  [[nodiscard]] const Mask& usable() const { return usable_; }
  [[nodiscard]] bool guessed_right() const {
    return voxels_->stayed_finite() && !(smoothing_ && smoothing_->misses(usable_, atlas_.node_at));
  }

  [[nodiscard]] ParcelSignals finish() {
    const std::size_t nodes = atlas_.sizes.n_elem;
    arma::vec counts(sums_.n_rows);
    double usable_count = 0;
    for (const std::size_t voxel : voxels_->voxels()) {
      if (usable_[voxel] == 0) continue;
      ++usable_count;
      if (atlas_.node_at[voxel] != no_node) ++counts[atlas_.node_at[voxel]];
      for (std::size_t t = 0; t < options_.tissues.size(); ++t) {
        counts[nodes + t] += options_.tissues[t][voxel];
      }
    }
    const arma::vec baseline(voxels_->baseline());
    arma::vec baseline_sums(sums_.n_rows);
    rows_->multiply(baseline.memptr(), baseline_sums.memptr());
    sums_.each_col() += baseline_sums;

    arma::mat tissue_means = sums_.tail_rows(options_.tissues.size());
    tissue_means.each_col() /= counts.tail(options_.tissues.size());
    ParcelSignals signals = signals_from_sums({.nodes = sums_.head_rows(nodes).t(),
                                               .counts = counts.head(nodes),
                                               .all = totals_ + arma::accu(baseline),
                                               .squared_changes = squared_changes_,
                                               .usable = usable_count,
                                               .tissue_means = tissue_means.t()},
                                              atlas_.sizes, options_.min_coverage);
    signals.tissue_voxels = std::move(tissue_voxels_);
    return signals;
  }

 private:
  void start(const std::byte* frame, const Mask& candidates, bool settled) {
    voxels_.emplace(source_.encoding, candidates, frame, options_.keep_constant_voxels);
    for (const Mask& tissue : options_.tissues) {
      std::vector<std::size_t>& columns = tissue_columns_.emplace_back();
      for (const std::size_t voxel : voxels_->voxels()) {
        if (tissue[voxel] != 0) columns.push_back(voxels_->column_of(voxel));
      }
      if (options_.keep_tissue_voxels) tissue_voxels_.emplace_back(columns.size(), source_.frames);
    }
    // Plain sums do not depend on which voxels vary; the weights of smoothing do.
    if (options_.fwhm_mm == 0 || settled) build_rows(candidates);
  }

  void add(const std::byte* frame) {
    const FrameSums sums = voxels_->update(frame);
    totals_[frame_] = sums.deviations;
    squared_changes_[frame_] = sums.squared_changes;
    const std::vector<double>& deviations = voxels_->deviations();
    for (std::size_t t = 0; t < tissue_voxels_.size(); ++t) {
      std::ranges::transform(tissue_columns_[t], tissue_voxels_[t].colptr(frame_),
                             [&](std::size_t column) { return deviations[column]; });
    }
    if (rows_) {
      rows_->multiply(deviations.data(), sums_.colptr(frame_));
    } else {
      hold(deviations);
    }
    ++frame_;
  }

  /// Keeps the first frames until they are enough to guess which voxels vary.
  void hold(const std::vector<double>& deviations) {
    // A voxel of whole numbers with little noise often repeats its value a few times.
    constexpr std::size_t most_frames = 16;
    constexpr std::size_t most_held_values = std::size_t{1} << 23;
    held_.push_back(deviations);
    const bool full = held_.size() > 2 && held_.size() * deviations.size() >= most_held_values;
    if (!full && held_.size() < std::min(most_frames, source_.frames)) return;
    build_rows(voxels_->usable());
    for (std::size_t frame = 0; frame < held_.size(); ++frame) {
      rows_->multiply(held_[frame].data(), sums_.colptr(frame));
    }
    held_.clear();
  }

  void build_rows(const Mask& usable) {
    std::vector<std::vector<std::uint32_t>> members(atlas_.sizes.n_elem);
    for (const std::uint32_t voxel : voxels_->voxels()) {
      const std::int32_t node = atlas_.node_at[voxel];
      if (node != no_node && usable[voxel] != 0) members[node].push_back(voxel);
    }
    if (options_.fwhm_mm > 0) smoothing_.emplace(source_.grid, usable, options_.fwhm_mm);
    BlockRows& rows = rows_.emplace();
    const auto add_voxel = [&](std::size_t voxel, double weight) {
      rows.add(voxels_->column_of(voxel), static_cast<float>(weight));
    };
    for (const std::vector<std::uint32_t>& voxels : members) {
      if (smoothing_) {
        smoothing_->fold(voxels, add_voxel);
      } else {
        for (const std::size_t voxel : voxels) add_voxel(voxel, 1);
      }
      rows.end_row();
    }
    for (const std::vector<std::size_t>& columns : tissue_columns_) {
      for (const std::size_t column : columns) rows.add(column, 1);
      rows.end_row();
    }
  }

  const FrameSource& source_;
  const PlacedAtlas& atlas_;
  const ParcelOptions& options_;
  std::size_t frame_ = 0;
  std::optional<PackedVoxels> voxels_;
  std::optional<MaskedSmoothing> smoothing_;
  std::optional<BlockRows> rows_;
  std::vector<std::vector<double>> held_;
  std::vector<std::vector<std::size_t>> tissue_columns_;
  std::vector<arma::fmat> tissue_voxels_;
  arma::mat sums_;  ///< Rows x frames.
  arma::vec totals_;
  arma::vec squared_changes_;
  Mask usable_;
};

}  // namespace

ParcelSignals signals_from_sums(const ParcelSums& sums, const arma::vec& sizes,
                                double min_coverage) {
  ParcelSignals signals{.series = sums.nodes.each_row() / sums.counts.t(),
                        .coverage = sums.counts / arma::clamp(sizes, 1, arma::datum::inf),
                        .global = sums.all / sums.usable,
                        .dvars = arma::sqrt(sums.squared_changes / sums.usable),
                        .tissue_means = sums.tissue_means};
  signals.dvars[0] = arma::datum::nan;
  double largest_spread = 0;
  for (arma::uword node = 0; node < sizes.n_elem; ++node) {
    if (sums.counts[node] == 0 || signals.coverage[node] < min_coverage) {
      signals.series.col(node).fill(arma::datum::nan);
    } else {
      largest_spread = std::max(largest_spread, arma::stddev(signals.series.col(node), 1));
    }
  }
  // Data that are already centered have a grand mean near zero, of either sign.
  const double grand_mean = arma::mean(signals.global);
  const double scale = 10000 / grand_mean;
  signals.scaled = grand_mean > largest_spread && std::isnormal(scale);
  if (signals.scaled) {
    signals.scale = scale;
    signals.series *= scale;
    signals.global *= scale;
    signals.dvars *= scale;
    signals.tissue_means *= scale;
  }
  return signals;
}

ParcelSignals extract_parcels(const FrameSource& source, const PlacedAtlas& atlas,
                              const ParcelOptions& options) {
  const std::size_t voxels = source.grid.voxels();
  Mask candidates = options.brain.empty() ? Mask(voxels, 1) : options.brain;
  const auto fits = [&](const auto& map) { return map.size() == voxels; };
  if (source.frames == 0 || !fits(candidates) || !fits(atlas.node_at) ||
      !std::ranges::all_of(options.tissues, fits)) {
    throw std::invalid_argument("a run needs frames, and its atlas and masks must be on its grid");
  }
  {
    Pass pass(source, atlas, options, candidates, false);
    if (pass.guessed_right()) return pass.finish();
    candidates = pass.usable();
  }
  ParcelSignals signals = Pass(source, atlas, options, candidates, true).finish();
  signals.passes = 2;
  return signals;
}

}  // namespace numerus::imaging
