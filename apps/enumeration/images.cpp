#include "enumeration/images.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "enumeration/plan.hpp"
#include "numerus/core/error.hpp"
#include "numerus/stimuli/images.hpp"

namespace numerus::enumeration {
namespace {

void render(const Sample& sample, std::size_t first, std::size_t count, float* pixels,
            stimuli::ImageCues* cues) {
  std::vector<std::size_t> numbers(numbers_shown);
  std::iota(numbers.begin(), numbers.end(), 1);
  stimuli::render_batch(
      stimuli::balanced_design({set_lettered(sample.set)}, numbers, count / numbers_shown),
      {.seed = sample.seed, .purpose = sample.purpose, .threads = sample.threads}, first, pixels,
      cues);
}

}  // namespace

stimuli::Set set_lettered(const std::string& letter) {
  if (letter == "A") return stimuli::Set::squares;
  if (letter == "B") return stimuli::Set::equal_squares;
  if (letter == "C") return stimuli::Set::rectangles;
  if (letter == "D") return stimuli::Set::equal_area_rectangles;
  throw InputError({.cause = "the sets are A, B, C and D, not '" + letter + "'"});
}

std::string set_key(const std::string& letter) {
  return {static_cast<char>(std::tolower(letter.at(0)))};
}

arma::uvec Sample::labels() const {
  return arma::repmat(arma::regspace<arma::uvec>(0, numbers_shown - 1), count / numbers_shown, 1);
}

arma::vec Sample::numbers() const { return arma::conv_to<arma::vec>::from(labels()) + 1; }

arma::mat Sample::cues() const {
  std::vector<stimuli::ImageCues> measured(count);
  render(*this, 0, count, nullptr, measured.data());
  arma::mat table(count, cue_names.size());
  for (arma::uword i = 0; i < count; ++i) {
    table.row(i) = {measured[i].area, measured[i].perimeter, measured[i].hull, measured[i].density};
  }
  return table;
}

arma::fmat Sample::pixels(std::size_t first, std::size_t most) const {
  arma::fmat images(image_side * image_side, std::min(most, count - first), arma::fill::none);
  render(*this, first, images.n_cols, images.memptr(), nullptr);
  return images;
}

}  // namespace numerus::enumeration
