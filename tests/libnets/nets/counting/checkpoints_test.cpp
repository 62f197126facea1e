#include "nets/loop.hpp"
#include "nets/tensor_file.hpp"
#include "numerus/nets/hcnn.hpp"
#include "numerus/nets/rbm.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "twins.hpp"

namespace numerus::nets {
namespace {

struct Trained {
  History history;
  arma::fmat features;
};

/// Trains a new model. Both models take three steps an epoch, of two shards but for the last.
using Trainer = std::function<Trained(const TrainOptions&, unsigned threads)>;

Trained train_hcnn(const TrainOptions& options, unsigned threads) {
  const Examples examples = test::counting_examples("training", 45);
  Hcnn network({.dense_units = 12, .classes = 3, .batch = 60}, {.threads = threads});
  return {network.train(examples, examples, options), network.features(examples.inputs)};
}

Trained train_rbm(const TrainOptions& options, unsigned threads) {
  const arma::fmat images = test::counting_examples("training", 70).inputs;
  Rbm machine(784, 140, {.batch = 100, .first_epochs = 2}, {.threads = threads});
  return {machine.train(images, images, options), machine.features(images)};
}

void expect_identical(const Trained& actual, const Trained& expected) {
  ASSERT_EQ(actual.history.size(), expected.history.size());
  for (std::size_t epoch = 0; epoch < actual.history.size(); ++epoch) {
    EXPECT_EQ(actual.history[epoch].training_loss, expected.history[epoch].training_loss);
    EXPECT_EQ(actual.history[epoch].validation_loss, expected.history[epoch].validation_loss);
  }
  EXPECT_TRUE(arma::approx_equal(actual.features, expected.features, "absdiff", 0));
}

TEST(Checkpoints, AResumedRunEqualsAnUnbrokenOneOnAnyThreads) {
  for (const Trainer& train : {Trainer(train_hcnn), Trainer(train_rbm)}) {
    const Trained unbroken = train({.epochs = 4}, 1);
    const test::ScratchFolder folder;
    TrainOptions options = {.epochs = 2, .checkpoint = folder / "state.pt"};
    std::size_t steps = 0;
    options.progress = [&](std::size_t done, std::size_t) {
      EXPECT_EQ(done, ++steps);
      return done != 4 && done != 9;
    };
    EXPECT_THROW(train(options, 2), Canceled);  // Within an epoch.
    train(options, 3);
    options.epochs = 4;
    EXPECT_THROW(train(options, 2), Canceled);  // At the end of one.
    expect_identical(train(options, 2), unbroken);
    expect_identical(train(options, 2), unbroken);
    EXPECT_EQ(steps, 12);
  }
}

TEST(Checkpoints, OneThatDoesNotFitIsRefusedAndKept) {
  test::ScratchFolder folder;
  const TrainOptions options = {.epochs = 2, .checkpoint = folder / "state.pt"};
  train_rbm(options, 1);
  const std::string bytes = test::file_text(options.checkpoint);
  const arma::fmat others = test::counting_examples("other", 70).inputs;

  EXPECT_REFUSED(train_hcnn(options, 1), "not a checkpoint of this model");
  EXPECT_REFUSED(Rbm(784, 140, {.batch = 100, .first_epochs = 2}).train(others, others, options),
                 "not a checkpoint of this model");
  EXPECT_REFUSED(train_rbm({.epochs = 1, .checkpoint = options.checkpoint}, 1), "already past");
  EXPECT_EQ(test::file_text(options.checkpoint), bytes);

  std::string flipped = bytes;
  flipped[bytes.size() / 3] ^= 1;
  for (const std::string& damaged : {flipped, bytes.substr(0, bytes.size() / 2), std::string()}) {
    folder.write("state.pt", damaged);
    EXPECT_REFUSED(train_rbm(options, 1), "damaged");
  }
}

TEST(Checkpoints, SavedWeightsLoadOnlyIntoTheirOwnShape) {
  const test::ScratchFolder folder;
  const arma::fmat images = test::counting_examples("test", 2).inputs;
  const Hcnn saved({.seed = 2});
  saved.save(folder / "hcnn.pt");
  Hcnn loaded({.seed = 3});
  loaded.load(folder / "hcnn.pt");
  EXPECT_TRUE(arma::approx_equal(loaded.features(images), saved.features(images), "absdiff", 0));
  EXPECT_REFUSED(Hcnn({.dense_units = 30}).load(folder / "hcnn.pt"),
                 "shape [90], and this model's has [30]");
  EXPECT_REFUSED(Rbm(784, 10).load(folder / "hcnn.pt"), "another model");
  EXPECT_EQ(read_tensors(folder / "hcnn.pt").at("format_version").item<int>(), 1);
}

TEST(Training, StopsWhenTheLossIsNoLongerANumber) {
  struct Diverging : Learner {
    [[nodiscard]] std::string identity() const override { return ""; }
    [[nodiscard]] std::size_t steps_per_epoch() const override { return 3; }
    [[nodiscard]] NamedTensors state() const override { return {}; }
    double step(std::size_t epoch, std::size_t /*step*/) override { return 1 / (1.0 - epoch); }
    Validation end_epoch() override { return {}; }
  } learner;
  EXPECT_REFUSED(run_training(learner, {.epochs = 3}), "epoch 2, step 1: training diverged");
}

}  // namespace
}  // namespace numerus::nets
