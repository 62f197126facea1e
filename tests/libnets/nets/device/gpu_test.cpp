// Each model on the device cuda, against the CPU. Without a GPU, a simulated one takes its place.

#include "../counting/twins.hpp"
#include "nets/operators.hpp"
#include "numerus/nets/alexnet.hpp"
#include "numerus/nets/hcnn.hpp"
#include "numerus/nets/line.hpp"
#include "numerus/nets/rbm.hpp"
#include "simulated_gpu.hpp"
#include "support/files.hpp"

namespace numerus::nets {
namespace {

class Gpu : public testing::Test {
 protected:
  void SetUp() override { gpu() = real_.value_or(test::simulated_gpu); }
  void TearDown() override { gpu() = real_; }

  /// A real GPU gets more room, since its convolutions round to 11 bits.
  void expect_as_on_cpu(const std::function<arma::fmat(const Compute&)>& model) const {
    const arma::fmat expected = model({.precision = Precision::float32});
    const std::size_t operators = test::simulated_operators();
    const arma::fmat found = model({.device = Device::cuda});
    EXPECT_TRUE(real_ || test::simulated_operators() > operators);
    ASSERT_EQ(arma::size(found), arma::size(expected));
    EXPECT_LT(
        arma::norm(found - expected, "fro"),
        (real_ ? 0.05 : 0.005) * arma::norm(expected.each_col() - arma::mean(expected, 1), "fro"));
    EXPECT_TRUE(model({.device = Device::cuda, .precision = Precision::bfloat16}).is_finite());
  }

  /// Two epochs, of which the second starts from a checkpoint. The network is then reloaded.
  template <class Network, class... Data>
  static void train_in_parts(Network& network, const Data&... lessons) {
    const test::ScratchFolder folder;
    for (const std::size_t epochs : {1, 2}) {
      (void)network.train(lessons..., {.epochs = epochs, .checkpoint = folder / "checkpoint.pt"});
    }
    network.save(folder / "weights.pt");
    network.load(folder / "weights.pt");
  }

  static arma::fmat dots(std::size_t side) {
    arma::fmat pixels(side * side, 5);
    stimuli::render_batch(stimuli::balanced_design({stimuli::Set::standard}, {1, 4, 9, 16, 30}, 1),
                          {.side = side}, 0, pixels.memptr());
    return pixels;
  }

  const Examples examples_ = test::counting_examples("gpu", 14);

 private:
  std::optional<at::Device> real_ = gpu();
};

TEST_F(Gpu, KeepsItsMemoryFromTheCpu) {
  const Tensor there = at::ones({2, 2}).to(device_of({.device = Device::cuda}));
  EXPECT_THROW((void)host_values(there), std::logic_error);
  EXPECT_THROW((void)(there + at::ones({2, 2})), c10::Error);
  EXPECT_THROW(multiply(at::empty({2, 2}), there, there), std::logic_error);
}

TEST_F(Gpu, TrainsTheHcnn) {
  for (const bool authors_code : {false, true}) {
    expect_as_on_cpu([&](const Compute& compute) {
      Hcnn network({.dense_units = 12, .classes = 3, .batch = 16, .authors_code = authors_code},
                   compute);
      train_in_parts(network, examples_, examples_);
      return arma::fmat(network.readout().weights * network.features(examples_.inputs));
    });
  }
}

TEST_F(Gpu, TrainsTheDbnAndItsReadout) {
  expect_as_on_cpu([&](const Compute& compute) {
    Dbn dbn;
    train_in_parts(dbn.layers.emplace_back(784, 12, RbmOptions{.batch = 16}, compute),
                   examples_.inputs, examples_.inputs);
    const arma::fmat features = dbn.features(examples_.inputs);
    const Readout readout = fit_readout(features, examples_.labels, {.iterations = 3}, compute);
    const arma::fmat scores = readout.weights * features;
    EXPECT_EQ(arma::accu(classify(readout, features, compute) !=
                         arma::index_max(scores.each_col() + readout.bias).t()),
              0U);
    EXPECT_EQ(dbn.classify(readout, examples_.inputs).n_elem, features.n_cols);
    return arma::fmat(arma::join_cols(features, scores));
  });
}

TEST_F(Gpu, TrainsTheNumberLine) {
  const Episode episode = {dots(48), {0, 1, 2, 1, 1, 4, 3}, {2, 2, 0, 1, 2, 0}};
  const Lessons lessons = {.episode = [&](std::size_t) -> const Episode& { return episode; },
                           .validation = episode,
                           .steps_per_epoch = 2,
                           .average_last_epoch = true};
  expect_as_on_cpu([&](const Compute& compute) {
    LineNetwork network({.side = 48, .width = 0.1}, compute);
    train_in_parts(network, lessons);
    const arma::mat embeddings = network.embed(episode.images);
    EXPECT_EQ(network.name_actions(embeddings, embeddings).n_elem, 5U);
    EXPECT_GT(network.maximize({1, 0}, {.steps = 4, .blur_sd = 1}).max(), 0.1);
    return arma::conv_to<arma::fmat>::from(embeddings.t());
  });
}

TEST_F(Gpu, RunsAlexNet) {
  expect_as_on_cpu([&](const Compute& compute) {
    arma::fmat responses;
    AlexNet({}, compute).respond(dots(AlexNet::image_side), responses);
    return responses;
  });
}

}  // namespace
}  // namespace numerus::nets
