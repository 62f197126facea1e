#include "numerus/nets/alexnet.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "nets/alexnet/layers.hpp"
#include "nets/tensor_file.hpp"
#include "numerus/stimuli/images.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus::nets {
namespace {

arma::fmat dot_images(std::size_t count) {
  arma::fmat images(227 * 227, count);
  for (std::size_t k = 0; k < count; ++k) {
    stimuli::render_image({stimuli::Set::size_contrast, 3 + 4 * k}, {}, k, images.colptr(k));
  }
  return images;
}

/// torchvision's definition, line by line, on three channels and in doubles.
arma::fmat plain_alexnet(const std::vector<AlexNetWeights>& weights, const arma::fmat& images) {
  Tensor responses;
  on_one_thread([&] {
    const auto layer = [&](const Tensor& input, int k, std::int64_t stride, std::int64_t padding) {
      return at::relu(at::conv2d(input, weights[k].weight.to(at::kDouble),
                                 weights[k].bias.to(at::kDouble), {stride, stride},
                                 {padding, padding}, {1, 1}));
    };
    const auto pool = [](const Tensor& input) { return at::max_pool2d(input, {3, 3}, {2, 2}); };
    const Tensor input = view_of(images).view({-1, 1, 227, 227}).repeat({1, 3, 1, 1});
    const Tensor conv2 = layer(pool(layer(input.to(at::kDouble), 0, 4, 2)), 1, 1, 2);
    const Tensor conv3 = layer(pool(conv2), 2, 1, 1);
    const Tensor conv4 = layer(conv3, 3, 1, 1);
    const Tensor conv5 = layer(conv4, 4, 1, 1);
    responses =
        at::cat({conv2.flatten(1), conv3.flatten(1), conv4.flatten(1), conv5.flatten(1)}, 1);
  });
  return to_matrix(responses);
}

arma::fmat responses_of(const AlexNet& network, const arma::fmat& images) {
  arma::fmat responses;
  network.respond(images, responses);
  return responses;
}

NamedTensors state_dict(const std::vector<AlexNetWeights>& weights) {
  NamedTensors tensors;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const std::string name = "features." + std::to_string(std::array{0, 3, 6, 8, 10}[k]);
    tensors[name + ".weight"] = weights[k].weight;
    tensors[name + ".bias"] = weights[k].bias;
  }
  return tensors;
}

TEST(AlexNet, MatchesItsPlainDefinitionInEachLayer) {
  const arma::fmat images = dot_images(2);
  const arma::fmat plain =
      plain_alexnet(random_alexnet_weights(Initialization::pytorch, 7), images);
  for (const Precision precision : {Precision::float32, Precision::automatic}) {
    const Compute compute = resolved({.precision = precision});
    const arma::fmat found = responses_of(AlexNet({.seed = 7}, compute), images);
    ASSERT_EQ(arma::size(found), arma::size(plain));
    arma::uword first = 0;
    for (const RecordedLayer& layer : AlexNet::layers()) {
      const arma::span rows(first, first + layer.units() - 1);
      // Each rounding to bfloat16 costs up to 0.4%.
      EXPECT_LT(arma::norm(found.rows(rows) - plain.rows(rows), "fro"),
                (compute.precision == Precision::float32 ? 1e-5 : 0.01) *
                    arma::norm(plain.rows(rows), "fro"))
          << layer.name;
      first += layer.units();
    }
  }
}

TEST(AlexNet, HasTheUnitsOfTheThesis) {
  std::vector<std::size_t> units;
  for (const RecordedLayer& layer : AlexNet::layers()) units.push_back(layer.units());
  EXPECT_THAT(units, testing::ElementsAre(139'968, 64'896, 43'264, 43'264));
}

TEST(AlexNet, RespondsAlikeInAnyBatchOnAnyThreads) {
  const arma::fmat images = dot_images(6);
  const arma::fmat together = responses_of(AlexNet({}, {.threads = 2}), images);
  const arma::fmat alone = responses_of(AlexNet({}, {.threads = 1}), images.col(5));
  EXPECT_TRUE(arma::approx_equal(together.col(5), alone, "absdiff", 0));
}

TEST(AlexNet, DrawsWeightsAtTheStatedScales) {
  const double fan_in = 192 * 3 * 3;
  const AlexNetWeights uniform = random_alexnet_weights(Initialization::pytorch, 1)[2];
  const AlexNetWeights normal = random_alexnet_weights(Initialization::he_normal, 1)[2];
  EXPECT_NEAR(uniform.weight.abs().max().item<double>() * std::sqrt(fan_in), 1, 1e-3);
  EXPECT_NEAR(uniform.bias.abs().max().item<double>() * std::sqrt(fan_in), 1, 0.03);
  EXPECT_NEAR(uniform.weight.var().item<double>() * fan_in, 1.0 / 3, 0.003);
  EXPECT_NEAR(normal.weight.var().item<double>() * fan_in, 2, 0.02);
  EXPECT_EQ(normal.bias.abs().max().item<double>(), 0);
  EXPECT_FALSE(uniform.weight.equal(random_alexnet_weights(Initialization::pytorch, 2)[2].weight));
}

TEST(AlexNet, TakesItsWeightsFromAFile) {
  const test::ScratchFolder folder;
  save_state(folder / "a.pt", state_dict(random_alexnet_weights(Initialization::he_normal, 3)));
  const arma::fmat images = dot_images(1);
  EXPECT_TRUE(arma::approx_equal(responses_of(AlexNet({.weights = folder / "a.pt"}), images),
                                 responses_of(AlexNet({Initialization::he_normal, 3}), images),
                                 "absdiff", 0));
}

TEST(AlexNet, RefusesWhatItCannotRun) {
  const auto from_pytorch = test::source_folder() / "tests/libnets/nets/line/fixtures";
  EXPECT_REFUSED(AlexNet({.weights = from_pytorch / "front.pt"}), "'features.6.weight' is missing");
  EXPECT_REFUSED(AlexNet({.weights = from_pytorch / "wrong_shape.pt"}),
                 "128 x 64 x 5 x 5, but AlexNet's is 192 x 64 x 5 x 5");
  EXPECT_REFUSED(AlexNet({.weights = from_pytorch / "ordered_dict.pt"}), "torch.save(dict(");

  const test::ScratchFolder folder;
  NamedTensors tensors = state_dict({{at::ones({64, 3, 11, 11}), at::zeros({64}) / 0.0}});
  save_state(folder / "nan.pt", tensors);
  EXPECT_REFUSED(read_alexnet_weights(folder / "nan.pt", 1), "'features.0.bias': it holds values");
  tensors["features.0.bias"] = at::zeros({64}, at::kLong);
  save_state(folder / "whole.pt", tensors);
  EXPECT_REFUSED(read_alexnet_weights(folder / "whole.pt", 1), "floating-point");
  EXPECT_REFUSED(responses_of(AlexNet(), arma::fmat(224 * 224, 1)), "227 x 227");
}

}  // namespace
}  // namespace numerus::nets
