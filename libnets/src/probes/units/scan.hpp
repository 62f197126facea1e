#pragma once

// Walks over a source's responses in pieces that stay in the cache.

#include <cstddef>
#include <functional>
#include <vector>

#include "numerus/probes/number_units.hpp"

namespace numerus::probes {

/// A run of one layer's units. Their bounds depend on the layers alone, and sums are taken chunk
/// after chunk, so neither the threads nor the source's pieces change a result.
struct UnitChunk {
  static constexpr arma::uword most = 1024;

  std::size_t layer = 0;
  arma::uword first = 0;  ///< In the source.
  arma::uword first_in_layer = 0;
  arma::uword count = 0;

  /// Where those of a layer's `units`, which rise, that lie in this chunk stand among them.
  [[nodiscard]] arma::uvec places_among(const arma::uvec& units) const;
};

/// Chunks that are read together.
using UnitBlock = std::vector<UnitChunk>;

/// Images, each with the levels of its number and set.
struct LabeledImages {
  arma::uvec images;
  arma::uvec numbers;
  arma::uvec sets;
  arma::uvec places;  ///< In UnitDesign::images.
};

/// The repeats from `first` to before `end`, cell after cell, which keeps a cell's means in cache.
[[nodiscard]] LabeledImages images_of(const UnitDesign& design, arma::uword first, arma::uword end);

void check_design(const UnitDesign& design);

class UnitScan {
 public:
  /// Every block is to see `images` images in all, and to keep so many doubles for each unit.
  UnitScan(const UnitSource& source, arma::uword images, arma::uword doubles_per_unit,
           const UnitOptions& options);

  [[nodiscard]] const std::vector<UnitBlock>& blocks() const { return blocks_; }

  /// Given a chunk's place in its block, a run of the images, and its responses to those.
  using Visit = std::function<void(std::size_t k, arma::span run, const arma::fmat& responses)>;
  /// Chunks are visited side by side, and each sees the images in order.
  void visit(const UnitBlock& block, const arma::uvec& images, const Visit& visit);

 private:
  const UnitSource& source_;
  const UnitOptions& options_;
  std::vector<UnitBlock> blocks_;
  arma::fmat responses_;
  std::size_t done_ = 0;
  std::size_t total_ = 0;
};

/// Sums rows of values by their units' preferred numbers.
class PreferenceMeans {
 public:
  PreferenceMeans(arma::uword numbers, arma::uword columns)
      : sums_(numbers, columns), counts_(numbers) {}

  void add(const arma::mat& rows, const arma::uvec& preferred);
  /// NaN for a number that no unit prefers.
  [[nodiscard]] arma::mat means() const { return sums_.each_col() / counts_; }

 private:
  arma::mat sums_;
  arma::vec counts_;
};

}  // namespace numerus::probes
