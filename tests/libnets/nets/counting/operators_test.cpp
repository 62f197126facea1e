// Each operator and optimizer against its definition in LibTorch's own operators, on doubles.

#include "nets/operators.hpp"

#include "nets/counting/hcnn_model.hpp"
#include "nets/optimizers.hpp"
#include "twins.hpp"

namespace numerus::nets {
namespace {

using test::relative_gap;

// Sums of up to a few thousand floats.
constexpr double float_gap = 2e-5;

NamedTensors as_leaves(const NamedTensors& tensors, at::ScalarType type) {
  NamedTensors leaves;
  for (const auto& [name, tensor] : tensors) {
    leaves[name] = tensor.detach().to(type).clone().requires_grad_();
  }
  return leaves;
}

using Model = std::function<Tensor(const NamedTensors&)>;

void expect_twins(const Model& fast, const Model& plain, const NamedTensors& values) {
  const NamedTensors floats = as_leaves(values, at::kFloat);
  const NamedTensors doubles = as_leaves(values, at::kDouble);
  const Tensor actual = fast(floats);
  const Tensor expected = plain(doubles);
  EXPECT_LT(relative_gap(actual, expected), float_gap);

  RandomStream random(1, "slopes");
  // Off center, so that a gradient with one entry is not lost in cancellation.
  const Tensor slopes = normal_tensor(expected.sizes(), 1, random) + 1;
  const Gradients actual_gradients = gradients_of(actual, floats, slopes);
  const Gradients expected_gradients = gradients_of(expected, doubles, slopes.to(at::kDouble));
  std::size_t index = 0;
  for (const auto& [name, value] : values) {
    EXPECT_LT(relative_gap(actual_gradients[index], expected_gradients[index]), float_gap) << name;
    ++index;
  }
}

Tensor plain_block(const Tensor& maps, const Tensor& weights, const Tensor& bias) {
  const std::vector<std::int64_t> stride(2, 1);
  const std::vector<std::int64_t> padding(2, weights.size(2) / 2);
  return at::max_pool2d(at::conv2d(maps, weights, bias, stride, padding).relu(), 2);
}

TEST(NetOperators, ConvolutionAndItsGradientsMatchLibTorch) {
  // Counts of images that fill vectors, leave a tail, or are all tail; a kernel wider than the map.
  const std::vector<std::array<std::int64_t, 6>> shapes = {
      {32, 1, 8, 6, 8, 5}, {21, 3, 4, 10, 5, 3}, {1, 2, 2, 2, 1, 7}, {3, 1, 6, 4, 2, 1}};
  test::on_each_target([&] {
    for (const auto& [images, channels, height, width, filters, kernel] : shapes) {
      RandomStream random(1, "convolution", images);
      expect_twins(
          [](const NamedTensors& t) { return convolve_and_pool(t.at("x"), t.at("w"), t.at("b")); },
          [](const NamedTensors& t) { return plain_block(t.at("x"), t.at("w"), t.at("b")); },
          {{"x", normal_tensor({images, channels, height, width}, 1, random)},
           {"w", normal_tensor({filters, channels, kernel, kernel}, 1, random)},
           {"b", uniform_tensor({filters}, 0.5, random)}});
    }
  });
}

TEST(NetOperators, LinearMatchesLibTorchInAnyLayout) {
  on_one_thread([] {
    for (int layout = 0; layout < 32; ++layout) {
      SCOPED_TRACE(layout);
      const auto size = [&](int bit, std::int64_t many) { return (layout & bit) != 0 ? 1 : many; };
      const auto laid = [&](int bit, const Tensor& matrix) {
        return (layout & bit) != 0 ? matrix.t().contiguous().t() : matrix;
      };
      RandomStream random(1, "linear", layout);
      expect_twins(
          [&](const NamedTensors& t) {
            return linear(laid(8, t.at("x")), laid(16, t.at("w")), t.at("b"));
          },
          [](const NamedTensors& t) { return at::linear(t.at("x"), t.at("w"), t.at("b")); },
          {{"x", normal_tensor({size(1, 19), size(2, 70)}, 1, random)},
           {"w", normal_tensor({size(4, 33), size(2, 70)}, 1, random) + 1},
           {"b", normal_tensor({size(4, 33)}, 1, random)}});
    }
  });
}

TEST(NetOperators, HcnnAndItsGradientsMatchThePlainNetwork) {
  on_one_thread([] {
    // Binary images, whose equal maxima must go to the same corner as in LibTorch.
    const Tensor images = view_of(test::counting_examples("gradients", 7).inputs).clone();
    NamedTensors weights = first_hcnn_weights({});
    RandomStream random(1, "biases");
    for (auto& [name, tensor] : weights) {
      if (tensor.dim() == 1) tensor = uniform_tensor(tensor.sizes(), 0.1, random);
    }
    expect_twins(
        [&](const NamedTensors& w) { return hcnn_scores(w, hcnn_features(w, images, {})); },
        [&](const NamedTensors& w) {
          Tensor x = images.to(at::kDouble).view({-1, 1, 28, 28});
          x = plain_block(x, w.at("conv1.weight"), w.at("conv1.bias"));
          x = plain_block(x, w.at("conv2.weight"), w.at("conv2.bias")).flatten(1);
          x = at::linear(x, w.at("dense.weight"), w.at("dense.bias")).sigmoid();
          return at::linear(x, w.at("softmax.weight"), w.at("softmax.bias"));
        },
        weights);
  });
}

TEST(NetOperators, TheAuthorsHcnnMatchesItsPlainNetwork) {
  on_one_thread([] {
    const Tensor images = view_of(test::counting_examples("gradients", 7).inputs) / 100;
    const HcnnOptions options = {.authors_code = true};
    RandomStream random(1, "dropout");
    const Tensor kept = (uniform_tensor({21, 90}, 1, random) > -0.5) / 0.75;
    expect_twins(
        [&](const NamedTensors& w) {
          return hcnn_scores(w, hcnn_features(w, images, options, kept));
        },
        [&](const NamedTensors& w) {
          Tensor x = 255 * images.to(at::kDouble).view({-1, 1, 28, 28});
          x = plain_block(x, w.at("conv1.weight"), w.at("conv1.bias"));
          x = at::max_pool2d(at::conv2d(x, w.at("conv2.weight"), w.at("conv2.bias")).relu(), 2);
          x = at::linear(x.view({-1, 2304}), w.at("dense.weight"), w.at("dense.bias"));
          return at::linear((x * kept).sigmoid(), w.at("softmax.weight"), w.at("softmax.bias"));
        },
        first_hcnn_weights(options));
  });
}

TEST(NetOperators, LogisticAndRoundingMatchLibTorch) {
  test::on_each_target([] {
    RandomStream random(1, "logistic");
    const Tensor sums = normal_tensor({3, 23}, 4, random);
    sums[0].narrow(0, 0, 4).copy_(at::tensor({-1e4F, 1e4F, -95.0F, 95.0F}));
    const Tensor bias = normal_tensor({23}, 1, random);
    const Tensor expected = (sums.to(at::kDouble) + bias).sigmoid();
    const Tensor copy = at::empty(sums.sizes(), at::kBFloat16);
    apply_logistic(sums, bias, copy, -1);
    EXPECT_LT(relative_gap(sums, expected), 1e-6);
    EXPECT_TRUE(at::equal(copy, (-sums).to(at::kBFloat16)));
    EXPECT_TRUE(at::equal(rounded(bias, at::kBFloat16), bias.to(at::kBFloat16)));
  });
}

TEST(NetOperators, DrawsAreUniformIndependentAndTheSameOnEveryTarget) {
  const Tensor first = at::empty({100003}, at::kFloat);
  fill_uniform(first, RandomStream(1, "draws"));
  test::on_each_target([&] {
    const Tensor again = at::empty_like(first);
    fill_uniform(again, RandomStream(1, "draws"));
    EXPECT_TRUE(at::equal(again, first));
  });
  const Tensor other = at::empty_like(first);
  fill_uniform(other, RandomStream(1, "draws", 1));
  const auto correlation = [](const Tensor& a, const Tensor& b) {
    return 12 * ((a - 0.5) * (b - 0.5)).mean().item<double>();
  };
  // Four standard errors, and the 0.1% point of Kolmogorov's statistic.
  EXPECT_NEAR(correlation(first, other), 0, 0.013);
  EXPECT_NEAR(correlation(first.slice(0, 1), first.slice(0, 0, -1)), 0, 0.013);
  const Tensor ranks = at::linspace(0, 1, first.numel(), at::kFloat);
  EXPECT_LT((std::get<0>(first.sort()) - ranks).abs().max().item<double>(), 0.0062);
}

TEST(NetOptimizers, FollowTheirPublishedRules) {
  for (const bool is_adam : {false, true}) {
    RandomStream random(1, "optimizer");
    // Large enough to be updated in several slices.
    const NamedTensors parameters = {{"w", normal_tensor({301, 300}, 0.01, random)}};
    Optimizer optimizer =
        is_adam ? Optimizer::adam(parameters, 0.01) : Optimizer::rmsprop(parameters, 0.01, 0.7);
    Tensor expected = parameters.at("w").to(at::kDouble);
    Tensor mean = at::zeros_like(expected);
    Tensor square = at::full_like(expected, is_adam ? 0 : 1);
    for (int step = 1; step <= 4; ++step) {
      const Tensor first = normal_tensor(expected.sizes(), 1, random);
      const Tensor second = normal_tensor(expected.sizes(), 1, random);
      optimizer.step({{first}, {Tensor()}, {second}}, resolved({.threads = 2}));
      const Tensor gradient = (first + second).to(at::kDouble);
      if (is_adam) {
        mean = 0.9 * mean + 0.1 * gradient;
        square = 0.999 * square + 0.001 * gradient.square();
        expected -= 0.01 * (mean / (1 - std::pow(0.9, step))) /
                    ((square / (1 - std::pow(0.999, step))).sqrt() + 1e-8);
      } else {
        square = 0.7 * square + 0.3 * gradient.square();
        expected -= 0.01 * gradient / (square + 1e-10).sqrt();
      }
    }
    EXPECT_LT(relative_gap(parameters.at("w"), expected), float_gap) << is_adam;
  }
}

}  // namespace
}  // namespace numerus::nets
