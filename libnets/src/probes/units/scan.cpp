#include "probes/units/scan.hpp"

#include <algorithm>

#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"

namespace numerus::probes {

arma::uvec UnitChunk::places_among(const arma::uvec& units) const {
  const auto* begin = std::lower_bound(units.begin(), units.end(), first_in_layer);
  const auto* end = std::lower_bound(begin, units.end(), first_in_layer + count);
  if (begin == end) return {};
  return arma::regspace<arma::uvec>(begin - units.begin(), end - units.begin() - 1);
}

LabeledImages images_of(const UnitDesign& design, arma::uword first, arma::uword end) {
  const arma::uword cells = design.images.n_elem_slice;
  const arma::uword repeats = end - first;
  const arma::uvec room(cells * repeats);
  LabeledImages labeled = {room, room, room, room};
  for (arma::uword k = 0; k < room.n_elem; ++k) {
    const arma::uword cell = k / repeats;
    labeled.places[k] = cell + cells * (first + k % repeats);
    labeled.images[k] = design.images[labeled.places[k]];
    labeled.numbers[k] = cell % design.images.n_rows;
    labeled.sets[k] = cell / design.images.n_rows;
  }
  return labeled;
}

void check_design(const UnitDesign& design) {
  const arma::vec& numbers = design.numbers;
  if (numbers.n_elem < 2 || design.images.n_cols < (design.has_control ? 3 : 2) ||
      design.images.n_slices < 2) {
    throw InputError({.cause = "the design needs two or more numbers, main sets and repeats"});
  }
  if (numbers.n_elem != design.images.n_rows || !numbers.is_finite() || numbers[0] <= 0 ||
      !numbers.is_sorted("strictascend")) {
    throw InputError({.cause = "the design needs a positive number for each row, in rising order"});
  }
}

UnitScan::UnitScan(const UnitSource& source, arma::uword images, arma::uword doubles_per_unit,
                   const UnitOptions& options)
    : source_(source), options_(options) {
  if (source.layers.empty() || std::ranges::count(source.layers, 0) > 0 ||
      source.images_at_once == 0) {
    throw InputError({.cause = "a source needs layers with units, and room for an image"});
  }
  constexpr arma::uword most_doubles = 100'000'000;
  const arma::uword most_units = std::min(source.units_at_once, most_doubles / doubles_per_unit);
  arma::uword first = 0;
  for (std::size_t layer = 0; layer < source.layers.size(); ++layer) {
    for (arma::uword unit = 0; unit < source.layers[layer]; unit += UnitChunk::most) {
      const arma::uword count = std::min(UnitChunk::most, source.layers[layer] - unit);
      if (blocks_.empty() || first - blocks_.back().front().first >= most_units) {
        blocks_.emplace_back();
      }
      blocks_.back().push_back({layer, first, unit, count});
      first += count;
    }
  }
  total_ = first * images;
}

void UnitScan::visit(const UnitBlock& block, const arma::uvec& images, const Visit& visit) {
  constexpr arma::uword piece_images = 64;
  const arma::uword first = block.front().first;
  const arma::uword units = block.back().first + block.back().count - first;
  for (arma::uword start = 0; start < images.n_elem; start += source_.images_at_once) {
    const arma::uword count = std::min(source_.images_at_once, images.n_elem - start);
    source_.read(images.subvec(start, start + count - 1), first, units, responses_);
    if (responses_.n_rows != units || responses_.n_cols != count) {
      throw InputError({.cause = "the source gave responses of another shape than was asked for"});
    }
    parallel_for(block.size(), options_.threads, [&](std::size_t k, unsigned) {
      const arma::span rows(block[k].first - first, block[k].first - first + block[k].count - 1);
      for (arma::uword image = 0; image < count; image += piece_images) {
        const arma::uword last = std::min(image + piece_images, count) - 1;
        visit(k, arma::span(start + image, start + last),
              responses_(rows, arma::span(image, last)));
      }
    });
    done_ += units * count;
    if (options_.progress && !options_.progress(done_, total_)) throw Canceled();
  }
}

void PreferenceMeans::add(const arma::mat& rows, const arma::uvec& preferred) {
  for (arma::uword k = 0; k < preferred.n_elem; ++k) {
    sums_.row(preferred[k]) += rows.row(k);
    ++counts_(preferred[k]);
  }
}

}  // namespace numerus::probes
