#include <optional>

#include "numerus/core/threads.hpp"
#include "numerus/probes/number_units.hpp"
#include "probes/units/scan.hpp"

namespace numerus::probes {
namespace {

arma::uvec sample_sizes(arma::uword repeats) {
  std::vector<arma::uword> sizes;
  for (arma::uword decade = 1; decade < repeats; decade *= 10) {
    for (const arma::uword size : {2 * decade, 5 * decade, 10 * decade}) {
      if (size < repeats) sizes.push_back(size);
    }
  }
  sizes.push_back(repeats);
  return sizes;
}

/// For each deal, the cell that each image of the main sets gets, by its place in the design.
std::vector<std::vector<std::uint32_t>> random_deals(const UnitDesign& design, std::uint64_t seed) {
  const arma::uword cells = design.images.n_rows * design.main_sets();
  std::vector<std::vector<std::uint32_t>> deals(32);
  for (std::size_t index = 0; index < deals.size(); ++index) {
    std::vector<std::uint32_t> dealt(cells * design.images.n_slices);
    for (std::size_t k = 0; k < dealt.size(); ++k) dealt[k] = k % cells;
    RandomStream(seed, "shuffled labels", index).shuffle(dealt);
    deals[index].resize(design.images.n_elem);
    for (std::size_t k = 0; k < dealt.size(); ++k) {
      deals[index][k % cells + k / cells * design.images.n_elem_slice] = dealt[k];
    }
  }
  return deals;
}

/// The three analyses of one chunk of units.
class ChunkSearch {
 public:
  ChunkSearch(const UnitDesign& design, arma::uword units, const std::vector<std::uint32_t>& deal)
      : deal_(deal),
        main_(design.images.n_rows, design.main_sets(), units),
        shuffled_(design.images.n_rows, design.main_sets(), units) {
    if (design.has_control) all_.emplace(design.images.n_rows, design.images.n_cols, units);
  }

  void add(const arma::fmat& responses, const LabeledImages& images, arma::span run) {
    const arma::uvec numbers = images.numbers(run);
    const arma::uvec sets = images.sets(run);
    if (all_) all_->add(responses, numbers, sets, 1);
    // The control's images come last.
    const arma::uword count = arma::accu(sets < main_.counts().n_cols);
    if (count == 0) return;
    const arma::fmat head(const_cast<float*>(responses.memptr()), responses.n_rows, count, false);
    main_.add(head, numbers.head(count), sets.head(count), 1);
    arma::uvec cells(count);
    for (arma::uword k = 0; k < count; ++k) cells[k] = deal_[images.places[run.a + k]];
    const arma::uvec dealt_sets = cells / main_.counts().n_rows;
    shuffled_.add(head, cells - dealt_sets * main_.counts().n_rows, dealt_sets, 1);
  }

  /// Tests the images so far.
  void test(double alpha, bool is_last) {
    selective = number_selectivity(main_, alpha, 1);
    if (all_) controlled = number_selectivity(*all_, alpha, 1);
    if (is_last) shuffled = number_selectivity(shuffled_, alpha, 1).units.n_elem;
  }

  Selectivity selective;
  Selectivity controlled;
  arma::uword shuffled = 0;

 private:
  const std::vector<std::uint32_t>& deal_;
  stats::CellMoments main_;
  stats::CellMoments shuffled_;
  std::optional<stats::CellMoments> all_;
};

class GroupBuilder {
 public:
  explicit GroupBuilder(arma::uword numbers) : curves_(numbers, numbers) {}

  void add(const Selectivity& found, const UnitChunk& chunk) {
    for (const arma::uword unit : found.units) units_.push_back(chunk.first_in_layer + unit);
    preferred_.insert(preferred_.end(), found.preferred.begin(), found.preferred.end());
    curves_.add(found.tuning, found.preferred);
  }
  [[nodiscard]] UnitGroup group() const { return {units_, preferred_, curves_.means()}; }

 private:
  std::vector<arma::uword> units_;
  std::vector<arma::uword> preferred_;
  PreferenceMeans curves_;
};

/// Streams the design through `searches`, and stops at each sample size to count.
void search_block(UnitScan& scan, const UnitBlock& block, const UnitDesign& design,
                  const UnitOptions& options, std::vector<ChunkSearch>& searches,
                  std::vector<LayerUnits>& layers) {
  const arma::uvec sizes = layers.front().sizes;
  for (arma::uword step = 0; step < sizes.n_elem; ++step) {
    const LabeledImages images = images_of(design, step == 0 ? 0 : sizes[step - 1], sizes[step]);
    scan.visit(block, images.images, [&](std::size_t k, arma::span run, const arma::fmat& piece) {
      searches[k].add(piece, images, run);
    });
    parallel_for(block.size(), options.threads, [&](std::size_t k, unsigned) {
      searches[k].test(options.alpha, step + 1 == sizes.n_elem);
    });
    for (std::size_t k = 0; k < block.size(); ++k) {
      layers[block[k].layer].selective_by_size[step] += searches[k].selective.units.n_elem;
      layers[block[k].layer].controlled_by_size[step] += searches[k].controlled.units.n_elem;
    }
  }
}

}  // namespace

std::vector<LayerUnits> find_number_units(const UnitSource& source, const UnitDesign& design,
                                          const UnitOptions& options) {
  check_design(design);
  const arma::uword numbers = design.numbers.n_elem;
  const arma::uword doubles = numbers * (2 * design.main_sets() + design.images.n_cols) + 3;
  UnitScan scan(source, design.images.n_elem, doubles, options);
  const auto deals = random_deals(design, options.seed);
  const arma::uvec sizes = sample_sizes(design.images.n_slices);
  const arma::uvec zeros(sizes.n_elem);
  std::vector<LayerUnits> layers(
      source.layers.size(),
      {.sizes = sizes, .selective_by_size = zeros, .controlled_by_size = zeros});
  std::vector selective(layers.size(), GroupBuilder(numbers));
  std::vector controlled = selective;
  for (const UnitBlock& block : scan.blocks()) {
    std::vector<ChunkSearch> searches;
    searches.reserve(block.size());
    for (const UnitChunk& chunk : block) {
      searches.emplace_back(design, chunk.count,
                            deals[chunk.first_in_layer / UnitChunk::most % deals.size()]);
    }
    search_block(scan, block, design, options, searches, layers);
    for (std::size_t k = 0; k < block.size(); ++k) {
      LayerUnits& layer = layers[block[k].layer];
      layer.units += block[k].count;
      layer.constant += searches[k].selective.constant;
      layer.with_number_effect += searches[k].selective.with_number_effect;
      layer.shuffled += searches[k].shuffled;
      selective[block[k].layer].add(searches[k].selective, block[k]);
      controlled[block[k].layer].add(searches[k].controlled, block[k]);
    }
  }
  for (std::size_t k = 0; k < layers.size(); ++k) {
    layers[k].selective = selective[k].group();
    layers[k].controlled = controlled[k].group();
  }
  return layers;
}

}  // namespace numerus::probes
