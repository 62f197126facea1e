#include <algorithm>
#include <set>

#include "numerus/core/error.hpp"
#include "numerus/probes/number_units.hpp"
#include "probes/units/scan.hpp"

namespace numerus::probes {
namespace {

void check_found(const UnitSource& source, const std::vector<LayerUnits>& found) {
  const auto fits = [](const LayerUnits& layer, arma::uword units) {
    const UnitGroup& group = layer.selective;
    return layer.units == units && group.units.n_elem == group.preferred.n_elem &&
           arma::all(group.units < units) && arma::all(group.preferred < group.curves.n_rows);
  };
  if (!std::ranges::equal(found, source.layers, fits)) {
    throw InputError({.cause = "the units that were found belong to another network"});
  }
}

/// Up to UnitSample::most_units different values below `limit`, in rising order.
arma::uvec sampled_below(arma::uword limit, RandomStream& random) {
  std::set<arma::uword> chosen;
  while (chosen.size() < std::min(limit, UnitSample::most_units))
    chosen.insert(random.below(limit));
  return std::vector(chosen.begin(), chosen.end());
}

/// The part of a list of a layer's units that lies in one chunk.
struct ChunkPicks {
  ChunkPicks(const UnitChunk& chunk, const arma::uvec& units)
      : places(chunk.places_among(units)), rows(units(places) - chunk.first_in_layer) {}

  arma::uvec places;  ///< In the list.
  arma::uvec rows;    ///< In the chunk.
};

struct SampledUnits {
  arma::uvec selective;
  arma::uvec any;
};

class ChunkRetest {
 public:
  ChunkRetest(const UnitChunk& chunk, const UnitDesign& design, const UnitGroup& group,
              const SampledUnits& sampled)
      : selective_(chunk, group.units),
        sampled_selective_(chunk, sampled.selective),
        sampled_any_(chunk, sampled.any),
        preferred_(group.preferred(selective_.places)),
        moments_(design.images.n_rows, design.main_sets(), preferred_.n_elem) {}

  void add(const arma::fmat& responses, const LabeledImages& images, arma::span run,
           UnitSample& sample) {
    const arma::uvec numbers = images.numbers(run);
    const arma::uvec sets = images.sets(run);
    const arma::uvec places = images.places(run);
    const arma::uvec main = arma::find(sets < moments_.counts().n_cols);
    moments_.add(arma::fmat(responses(selective_.rows, main)), numbers(main), sets(main), 1);
    const arma::uvec kept = arma::find(places < sample.any.n_cols);
    const arma::uvec columns = places(kept);
    sample.selective(sampled_selective_.places, columns) = responses(sampled_selective_.rows, kept);
    sample.any(sampled_any_.places, columns) = responses(sampled_any_.rows, kept);
  }

  void finish(double alpha, Retest& retest, PreferenceMeans& curves) const {
    if (preferred_.is_empty()) return;
    const Selectivity again = number_selectivity(moments_, alpha, 1);
    retest.still_selective += again.units.n_elem;
    retest.same_preference += arma::accu(again.preferred == preferred_(again.units));
    curves.add(number_tuning(moments_, arma::regspace<arma::uvec>(0, preferred_.n_elem - 1)),
               preferred_);
  }

 private:
  ChunkPicks selective_;
  ChunkPicks sampled_selective_;
  ChunkPicks sampled_any_;
  arma::uvec preferred_;
  stats::CellMoments moments_;
};

}  // namespace

std::vector<Retest> retest_units(const UnitSource& source, const UnitDesign& fresh,
                                 const std::vector<LayerUnits>& found, const UnitOptions& options) {
  check_design(fresh);
  check_found(source, found);
  const arma::uword numbers = fresh.numbers.n_elem;
  const arma::uword kept =
      fresh.images.n_elem_slice * std::min(fresh.images.n_slices, UnitSample::most_repeats);
  std::vector<Retest> retests;
  std::vector<SampledUnits> sampled;
  for (const LayerUnits& layer : found) {
    RandomStream random(options.seed, "sampled units");
    const arma::uvec& units = layer.selective.units;
    sampled.push_back(
        {units(sampled_below(units.n_elem, random)), sampled_below(layer.units, random)});
    retests.push_back({.sample = {arma::fmat(sampled.back().selective.n_elem, kept),
                                  arma::fmat(sampled.back().any.n_elem, kept)}});
  }
  std::vector curves(found.size(), PreferenceMeans(numbers, numbers));
  const LabeledImages images = images_of(fresh, 0, fresh.images.n_slices);
  UnitScan scan(source, images.images.n_elem, numbers * fresh.main_sets() + 1, options);
  for (const UnitBlock& block : scan.blocks()) {
    std::vector<ChunkRetest> chunks;
    for (const UnitChunk& chunk : block) {
      chunks.emplace_back(chunk, fresh, found[chunk.layer].selective, sampled[chunk.layer]);
    }
    scan.visit(block, images.images, [&](std::size_t k, arma::span run, const arma::fmat& piece) {
      chunks[k].add(piece, images, run, retests[block[k].layer].sample);
    });
    for (std::size_t k = 0; k < block.size(); ++k) {
      chunks[k].finish(options.alpha, retests[block[k].layer], curves[block[k].layer]);
    }
  }
  for (std::size_t k = 0; k < retests.size(); ++k) retests[k].curves = curves[k].means();
  return retests;
}

std::vector<arma::mat> responses_by_preference(const UnitSource& source,
                                               const std::vector<arma::uvec>& levels,
                                               const std::vector<LayerUnits>& found,
                                               const UnitOptions& options) {
  check_found(source, found);
  if (levels.empty() || std::ranges::any_of(levels, &arma::uvec::is_empty)) {
    throw InputError({.cause = "every level needs an image"});
  }
  arma::uvec images;
  std::vector<arma::uword> level_of;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    images = arma::join_cols(images, levels[level]);
    level_of.resize(images.n_elem, level);
  }
  std::vector means(found.size(),
                    PreferenceMeans(found.front().selective.curves.n_rows, levels.size()));
  UnitScan scan(source, images.n_elem, levels.size(), options);
  for (const UnitBlock& block : scan.blocks()) {
    std::vector<ChunkPicks> picks;
    std::vector<arma::mat> sums;
    for (const UnitChunk& chunk : block) {
      picks.emplace_back(chunk, found[chunk.layer].selective.units);
      sums.emplace_back(picks.back().rows.n_elem, levels.size());
    }
    scan.visit(block, images, [&](std::size_t k, arma::span run, const arma::fmat& piece) {
      const auto picked = arma::conv_to<arma::mat>::from(piece.rows(picks[k].rows));
      for (arma::uword image = 0; image < piece.n_cols && !picked.is_empty(); ++image) {
        const arma::uword level = level_of[run.a + image];
        sums[k].col(level) += picked.col(image) / levels[level].n_elem;
      }
    });
    for (std::size_t k = 0; k < block.size(); ++k) {
      const std::size_t layer = block[k].layer;
      means[layer].add(sums[k], found[layer].selective.preferred(picks[k].places));
    }
  }
  std::vector<arma::mat> scaled;
  for (std::size_t layer = 0; layer < found.size(); ++layer) {
    const arma::mat& curves = found[layer].selective.curves;
    arma::mat& rows = scaled.emplace_back(means[layer].means());
    rows.each_col() -= arma::min(curves, 1);
    rows.each_col() /= arma::range(curves, 1);
  }
  return scaled;
}

}  // namespace numerus::probes
