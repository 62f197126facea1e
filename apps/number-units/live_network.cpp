#include "number-units/live_network.hpp"

#include <algorithm>
#include <any>

#include <fmt/format.h>

#include "number-units/drawn_design.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/tables/loan.hpp"

namespace numerus::units {
namespace {

class Caller {
 public:
  Caller(LiveNetwork network, const LiveOptions& options, unsigned threads)
      : network_(std::move(network)),
        side_(options.side),
        batch_(options.batch),
        threads_(threads) {
    for (const LayerResponses& layer : respond(arma::fmat(side_ * side_, 1))) {
      names.push_back(layer.name);
      units.push_back(layer.units);
    }
  }

  void operator()(const arma::fmat& pixels, arma::uword first, arma::uword count,
                  arma::fmat& responses) const {
    const std::vector<LayerResponses> layers = respond(pixels);
    if (!std::ranges::equal(layers, names, {}, &LayerResponses::name) ||
        !std::ranges::equal(layers, units, {}, &LayerResponses::units)) {
      throw InputError({.cause = "[[responses]] gave other layers, or other sizes, than at first"});
    }
    responses.set_size(count, pixels.n_cols);
    parallel_for(pixels.n_cols, threads_, [&](std::size_t image, unsigned) {
      arma::uword start = 0;
      for (const LayerResponses& layer : layers) {
        const arma::uword low = std::max(first, start);
        const arma::uword end = std::min<arma::uword>(first + count, start + layer.units);
        if (low < end) {
          const arma::fvec part(
              const_cast<float*>(layer.values.get()) + image * layer.units + (low - start),
              end - low, false);
          check_finite(part, layer.name);
          responses.col(image).rows(low - first, end - first - 1) = part;
        }
        start += layer.units;
      }
    });
  }

  std::vector<std::string> names;
  std::vector<arma::uword> units;

 private:
  /// Every batch has one size, since another could pick a kernel that rounds differently. A unit
  /// that sees only background would then seem to respond to the images of the last batch.
  [[nodiscard]] std::vector<LayerResponses> respond(const arma::fmat& pixels) const {
    if (pixels.n_cols == batch_) return network_(pixels, side_);
    return network_(arma::resize(pixels, pixels.n_rows, batch_), side_);
  }

  static void check_finite(const arma::fvec& responses, const std::string& layer) {
    // A sum is the quicker test, but may overflow.
    if (std::isfinite(arma::dot(responses, responses)) || responses.is_finite()) return;
    throw InputError({.place = "the layer " + layer,
                      .cause = "a response is not a finite 32-bit number",
                      .remedy = "If the network overflowed, run it in float32."});
  }

  LiveNetwork network_;
  std::size_t side_;
  std::size_t batch_;
  unsigned threads_;
};

/// A batch mostly shows one number, so statistics of the batch would tell every unit that number.
/// Noise could hide that, so it is refused too.
void check_independence(const Subject& subject, std::size_t batch, const Protocol& protocol) {
  const arma::ucube& design = protocol.design.images;
  const std::vector<arma::uword>& layers = subject.source.layers;
  // A batch of two must keep a place for the other image.
  const arma::uvec ends = {0, batch > 2 ? batch - 1 : 0};
  const auto at_ends_among = [&](arma::uword others) {
    arma::uvec images(batch, arma::fill::value(others));
    images(ends).fill(design.front());
    arma::fmat responses;
    subject.source.read(images, 0, arma::accu(arma::uvec(layers)), responses);
    return arma::fmat(responses.cols(ends));
  };
  const arma::fmat usual = at_ends_among(design.front());
  const arma::fmat sway = at_ends_among(design(design.n_rows - 1, 0, 0)) - usual;
  arma::uword first = 0;
  for (std::size_t k = 0; k < layers.size(); first += layers[k++]) {
    const arma::span rows(first, first + layers[k] - 1);
    if (arma::norm(sway.rows(rows), "fro") <= 1e-4F * arma::norm(usual.rows(rows), "fro")) continue;
    throw InputError(
        {.place = "the layer " + protocol.layers[k],
         .cause = "its response to an image is random, or depends on the other images of the batch",
         .remedy =
             "Keep the images along the first axis, and take dropout and batch normalization out "
             "of training, as model.eval() does. If the noise is meant, pass [[noisy]]."});
  }
}

}  // namespace

Subject live_subject(const LiveOptions& options, const networks::StudyOptions& study,
                     Results& results) {
  const auto lent = tables::find_loan(options.responses);
  const auto* network = lent ? std::any_cast<LiveNetwork>(&lent->object) : nullptr;
  if (network == nullptr) {
    throw UsageError(
        "[[responses]] takes a function of images. Give saved responses as [[activations]].");
  }
  const std::vector<std::size_t> numbers = chosen_numbers(options.numbers, false);
  results.protocol = drawn_protocol(numbers, options.images, results.protocol.alpha);
  const Caller caller(*network, options, study.compute.threads);
  results.protocol.layers = caller.names;
  results.network = fmt::format(
      "We showed a network gray images of {} pixels a side, with values from 0 to 1 and the seed "
      "{}",
      options.side, study.seed);
  Subject subject = drawn_subject(
      numbers, {.seed = study.seed, .side = options.side, .threads = study.compute.threads},
      caller);
  subject.source.layers = caller.units;
  subject.source.images_at_once = options.batch;
  if (!options.noisy) check_independence(subject, options.batch, results.protocol);
  return subject;
}

}  // namespace numerus::units
