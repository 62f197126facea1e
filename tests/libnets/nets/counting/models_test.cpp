#include "nets/counting/divergence.hpp"
#include "nets/operators.hpp"
#include "numerus/nets/hcnn.hpp"
#include "numerus/nets/rbm.hpp"
#include "numerus/nets/readout.hpp"
#include "support/errors.hpp"
#include "twins.hpp"

namespace numerus::nets {
namespace {

double accuracy_of(const Readout& readout, const arma::fmat& features, const arma::uvec& labels) {
  return static_cast<double>(arma::accu(classify(readout, features) == labels)) / labels.n_elem;
}

TEST(Hcnn, LearnsToCountAndKeepsItsBestEpoch) {
  const Examples validation = test::counting_examples("validation", 50);
  const Examples held_out = test::counting_examples("test", 50);
  Hcnn network({.dense_units = 20, .classes = 3, .batch = 32, .learning_rate = 2e-3});
  const auto accuracy = [&](const Examples& examples) {
    return accuracy_of(network.readout(), network.features(examples.inputs), examples.labels);
  };
  EXPECT_LT(accuracy(held_out), 0.6);

  const History history =
      network.train(test::counting_examples("training", 300), validation, {.epochs = 5});

  ASSERT_EQ(history.size(), 5);
  EXPECT_LT(history.back().training_loss, history.front().training_loss / 2);
  EXPECT_GT(accuracy(held_out), 0.9);
  double best = 0;
  for (const Epoch& epoch : history) best = std::max(best, epoch.validation_accuracy);
  EXPECT_DOUBLE_EQ(accuracy(validation), best);
}

/// Hinton's update, as written in his guide, in doubles.
void plain_divergence(Machine& machine, Machine& velocities, const Tensor& v0, const Tensor& draws,
                      const RbmOptions& options) {
  const Tensor h0 = (v0.mm(machine.weights.t()) + machine.hidden_bias).sigmoid();
  const Tensor v1 =
      ((draws < h0).to(at::kDouble).mm(machine.weights) + machine.visible_bias).sigmoid();
  const Tensor h1 = (v1.mm(machine.weights.t()) + machine.hidden_bias).sigmoid();
  const auto move = [&](Tensor& value, Tensor& velocity, const Tensor& slope) {
    velocity = options.momentum * velocity + options.learning_rate * slope;
    value = value + velocity;
  };
  move(machine.weights, velocities.weights,
       (h0.t().mm(v0) - h1.t().mm(v1)) / v0.size(0) - options.weight_cost * machine.weights);
  move(machine.hidden_bias, velocities.hidden_bias, (h0 - h1).mean(0));
  move(machine.visible_bias, velocities.visible_bias, (v0 - v1).mean(0));
}

void expect_plain_divergence(const Compute& compute, double tolerance) {
  const RbmOptions options = {.batch = 70, .weight_cost = 0.05};
  RandomStream random(1, "divergence");
  // Large enough for two shards of examples and two of weights.
  const Machine machine = {normal_tensor({251, 405}, 0.05, random), normal_tensor({251}, 1, random),
                           normal_tensor({405}, 1, random)};
  Machine plain = {machine.weights.to(at::kDouble), machine.hidden_bias.to(at::kDouble),
                   machine.visible_bias.to(at::kDouble)};
  Machine velocities = {plain.weights * 0, plain.hidden_bias * 0, plain.visible_bias * 0};
  const Tensor data = (uniform_tensor({200, 405}, 1, random) > 0.5).to(at::kFloat);
  Divergence divergence(machine, options, compute);
  for (const std::int64_t count : {70, 70, 9}) {
    const Tensor examples = at::arange(count, at::kLong) * 2 + count % 7;
    const Tensor v0 = data.index_select(0, examples).to(at::kDouble);
    // Draws close to their probability would let rounding decide the state.
    const Tensor h0 = (v0.mm(plain.weights.t()) + plain.hidden_bias).sigmoid();
    Tensor draws = uniform_tensor({count, 251}, 0.5, random) + 0.5;
    draws = at::where((draws - h0).abs() < 0.05, (draws > h0).to(at::kFloat) * 3 - 1, draws);
    divergence.step(data.to(product_type(compute)), examples, draws, options.momentum);
    plain_divergence(plain, velocities, v0, draws, options);
  }
  for (const auto& [name, tensor] : divergence.velocities().named()) {
    EXPECT_LT(test::relative_gap(tensor, velocities.named()[name]), tolerance) << name;
    EXPECT_LT(test::relative_gap(machine.named()[name], plain.named()[name]), tolerance) << name;
  }
}

TEST(Rbm, UpdateMatchesThePlainOne) {
  test::on_each_target(
      [] { expect_plain_divergence(resolved({.precision = Precision::float32}), 1e-5); });
}

TEST(Rbm, UpdateInBfloat16MatchesThePlainOne) {
  if (resolved({}).precision != Precision::bfloat16) GTEST_SKIP() << "The processor lacks it.";
  // bfloat16 keeps 8 bits.
  test::on_each_target([] { expect_plain_divergence(resolved({}), 1e-2); });
}

TEST(Dbn, LearnsToReconstructAndCarriesNumber) {
  const Examples training = test::counting_examples("training", 400);
  const Examples held_out = test::counting_examples("test", 100);
  Dbn network;
  const History first =
      network.grow(Rbm(784, 100, {.batch = 50}), training.inputs, held_out.inputs, {.epochs = 20});
  const History second =
      network.grow(Rbm(100, 60, {.batch = 50}), training.inputs, held_out.inputs, {.epochs = 10});

  // Guessing each pixel's mean would leave its variance.
  EXPECT_LT(first.back().validation_loss, 0.6 * arma::mean(arma::var(held_out.inputs, 0, 1)));
  EXPECT_LT(second.back().validation_loss, second.front().validation_loss);
  EXPECT_EQ(network.features(held_out.inputs, 1).n_rows, 100);
  const Readout readout = fit_readout(network.features(training.inputs), training.labels);
  EXPECT_GT(accuracy_of(readout, network.features(held_out.inputs), held_out.labels), 0.8);
  const arma::fmat top = network.layers[1].features(network.layers[0].features(held_out.inputs));
  EXPECT_TRUE(arma::all(network.classify(readout, held_out.inputs) == classify(readout, top)));
}

TEST(Readout, ReachesTheMaximumOfTheLikelihood) {
  RandomStream random(1, "readout");
  // Several shards of features that are correlated, off center and of very different sizes.
  const arma::uword count = 30001;
  arma::fmat features(6, count);
  arma::uvec labels(count);
  for (arma::uword i = 0; i < count; ++i) {
    labels(i) = random.below(3);
    const double shared = random.normal();
    for (arma::uword j = 0; j < 6; ++j) {
      const double signal = j == labels(i) ? 0.5 : 0;
      features(j, i) = (2 + shared + signal + 0.5 * random.normal()) * std::pow(0.5, j);
    }
  }

  const Readout readout = fit_readout(features, labels, {}, {.threads = 2});

  // At the maximum, the errors are orthogonal to every feature and to the constant.
  const arma::mat x = arma::conv_to<arma::mat>::from(features);
  arma::mat errors = arma::conv_to<arma::mat>::from(readout.weights) * x;
  errors.each_col() += arma::conv_to<arma::vec>::from(readout.bias);
  const arma::uvec plain_classes = arma::index_max(errors, 0).t();
  errors = arma::exp(errors);
  errors.each_row() /= arma::sum(errors, 0);
  for (arma::uword i = 0; i < count; ++i) errors(labels(i), i) -= 1;
  EXPECT_LT(arma::abs(errors * x.t()).max() / count, 3e-4);
  EXPECT_LT(arma::abs(arma::mean(errors, 1)).max(), 3e-4);
  EXPECT_LE(arma::accu(classify(readout, features) != plain_classes), 2);
  const Readout alone = fit_readout(features, labels, {}, {.threads = 1});
  EXPECT_TRUE(arma::approx_equal(alone.weights, readout.weights, "absdiff", 0));
}

TEST(Nets, RefuseBadInput) {
  const Examples good = test::counting_examples("training", 2);
  Examples bad = good;
  bad.inputs(783, 4) = arma::fdatum::nan;
  EXPECT_REFUSED(Hcnn().train(bad, good, {}), "example 5: the training images hold a value");
  EXPECT_REFUSED(Hcnn({.classes = 2}).train(good, good, {}), "label 2 is past");
  EXPECT_REFUSED(Hcnn().train(good, {good.inputs, {0}}, {}), "1 labels for 6 examples");
  EXPECT_REFUSED(Hcnn().train(good, good, {.epochs = 0}), "at least one epoch");
  EXPECT_REFUSED(Hcnn().features(good.inputs.t()), "6 values each, and the model takes 784");
  EXPECT_REFUSED(Hcnn().features(bad.inputs), "example 5");
  EXPECT_REFUSED(Hcnn({.side = 30}), "multiple of 4");
  EXPECT_REFUSED(Hcnn({.dropout = 1}), "dropout is 1");
  EXPECT_REFUSED(Rbm(784, 0), "hidden units is 0");
  EXPECT_REFUSED(Rbm(784, 5).train(255 * good.inputs, good.inputs, {}), "run from 0 to 255");
  EXPECT_REFUSED(Dbn().features(good.inputs), "the depth");
  EXPECT_REFUSED(fit_readout(bad.inputs, bad.labels), "not a finite number");
  if (!at::hasCUDA()) {
    EXPECT_REFUSED(Hcnn({}, {.device = Device::cuda}), "finds no GPU");
  }
}

}  // namespace
}  // namespace numerus::nets
