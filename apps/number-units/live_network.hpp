// A network that a front end lends as a function, and whose responses are never stored.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "number-units/results.hpp"

namespace numerus::units {

struct LayerResponses {
  std::string name;
  std::shared_ptr<const float> values;  ///< Image after image.
  std::size_t units = 0;
};

/// Each layer's responses to `pixels`, which has a column of side x side for each image.
using LiveNetwork =
    std::function<std::vector<LayerResponses>(const arma::fmat& pixels, std::size_t side)>;

struct LiveOptions {
  std::string responses;  ///< The name of a tables::Loan whose object is a LiveNetwork.
  std::vector<std::string> numbers;
  std::size_t images = quick_images;
  std::size_t side = 224;
  std::size_t batch = 16;
  bool noisy = false;
};

/// Sets the protocol and network of `results`, with the alpha that its protocol has.
///
/// Throws InputError if an image's responses vary between batches, unless `noisy`. The subject
/// throws it if the layers change, or a response is not finite.
[[nodiscard]] Subject live_subject(const LiveOptions& options, const networks::StudyOptions& study,
                                   Results& results);

}  // namespace numerus::units
