#include "numerus/nets/line.hpp"

#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "nets/line/model.hpp"
#include "nets/tensor_file.hpp"
#include "numerus/stats/correlation.hpp"
#include "numerus/stats/embeddings.hpp"
#include "numerus/stimuli/images.hpp"
#include "numerus/stimuli/walks.hpp"
#include "numerus/tables/files.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus::nets {
namespace {

arma::fmat drawn(const std::vector<stimuli::Stimulus>& images, std::size_t side,
                 const std::string& purpose, std::size_t first = 0) {
  arma::fmat pixels(side * side, images.size());
  stimuli::render_batch(images, {.purpose = purpose, .side = side, .threads = 1}, first,
                        pixels.memptr());
  return pixels;
}

Episode walked(std::size_t side, std::size_t actions, const std::string& purpose,
               std::size_t step = 0) {
  RandomStream random(1, purpose, step);
  const stimuli::Walk walk = stimuli::random_walk({.actions = actions}, random);
  Episode episode{drawn(walk.images, side, purpose, step * (actions + 1)),
                  arma::conv_to<arma::uvec>::from(walk.scenes), arma::uvec(actions)};
  for (std::size_t k = 0; k < actions; ++k) {
    episode.actions(k) = static_cast<arma::uword>(walk.actions[k]);
  }
  return episode;
}

Lessons small_lessons(std::size_t steps) {
  return {.episode = [](std::size_t step) { return walked(48, 16, "training", step); },
          .identity = "walks",
          .validation = walked(48, 16, "validation"),
          .steps_per_epoch = steps,
          .learning_rate = 1e-3,
          .average_last_epoch = true};
}

const LineOptions small_network{.side = 48, .width = 0.25};

std::filesystem::path fixture(const char* name) {
  return test::source_folder() / "tests/libnets/nets/line/fixtures" / name;
}

// The thesis's network as it is usually written, in doubles: three channels, every activation
// before its pool, and both images of every pair encoded.
struct PlainLine {
  NamedTensors weights;

  explicit PlainLine(const LineModel& model) {
    for (const auto& [name, parameter] : model.parameters()) {
      weights[name] = parameter.detach().to(at::kDouble).requires_grad_();
    }
  }

  [[nodiscard]] Tensor encode(const Tensor& images) const {
    const auto conv = [&](const Tensor& maps, const std::string& name, int stride, int padding) {
      return at::conv2d(maps, weights.at(name + ".weight").permute({0, 3, 1, 2}).contiguous(),
                        weights.at(name + ".bias"), stride, padding);
    };
    Tensor maps = at::max_pool2d(conv(images.repeat({1, 3, 1, 1}), "conv1", 4, 2).relu(), 3, 2);
    maps = conv(maps, "conv2", 1, 2).relu();
    maps = at::max_pool2d(prelu(conv(maps, "conv3", 1, 2), "conv3"), 2);
    maps = at::max_pool2d(prelu(conv(maps, "conv4", 1, 1), "conv4"), 2);
    return dense(prelu(dense(maps.flatten(1), "dense1"), "dense1"), "dense2");
  }

  [[nodiscard]] Tensor loss(const Tensor& scenes, const Tensor& actions,
                            ClassifierInput input) const {
    const Tensor before = encode(scenes.slice(0, 0, -1));
    const Tensor after = encode(scenes.slice(0, 1));
    Tensor seen = at::cat({before, after, before - after}, 1);
    if (input == ClassifierInput::no_difference) seen = at::cat({before, after}, 1);
    if (input == ClassifierInput::difference_only) seen = before - after;
    return at::cross_entropy_loss(dense(dense(prelu(seen, "input"), "classifier1"), "classifier2"),
                                  actions);
  }

  [[nodiscard]] Tensor prelu(const Tensor& values, const std::string& name) const {
    return at::where(values > 0, values, values * weights.at(name + ".slope"));
  }
  [[nodiscard]] Tensor dense(const Tensor& values, const std::string& name) const {
    return values.mm(weights.at(name + ".weight").t()) + weights.at(name + ".bias");
  }
};

// Each gradient may be off by `tolerance` of its norm.
void expect_plain_gradients(const LineModel& model, std::size_t actions, double tolerance,
                            bool noisy = true) {
  const auto side = static_cast<std::int64_t>(model.options().side);
  Episode episode = walked(side, actions, "gradients");
  // Noise breaks the ties of flat regions, at which a pool's gradient is a matter of choice.
  RandomStream random(1, "noise");
  episode.images.transform(
      [&](float pixel) { return noisy || pixel > 0 ? pixel + random.uniform() : 0; });
  const EpisodeGradients found = model.gradients(episode);

  const PlainLine plain(model);
  const Tensor scenes = view_of(episode.images).index_select(0, model.on_device(episode.scenes));
  const Tensor loss = plain.loss(scenes.to(at::kDouble).view({-1, 1, side, side}),
                                 model.on_device(episode.actions), model.options().input);
  EXPECT_NEAR(found.loss, loss.item<double>(), tolerance / 10);
  std::size_t index = 0;
  NamedTensors wanted;
  for (const auto& entry : model.trainable()) wanted[entry.first] = plain.weights.at(entry.first);
  const Gradients expected = gradients_of(loss, wanted);
  for (const auto& entry : wanted) {
    Tensor error = -expected[index];
    for (const Gradients& shard : found.shards) {
      if (shard[index].defined()) error += shard[index];
    }
    EXPECT_LE(error.norm().item<double>(), tolerance * expected[index].norm().item<double>() + 1e-7)
        << entry.first;
    ++index;
  }
}

const Compute in_floats{.precision = Precision::float32, .threads = 2};

TEST(LineModel, HasTheGradientsOfThePlainNetwork) {
  for (const ClassifierInput input :
       {ClassifierInput::all, ClassifierInput::no_difference, ClassifierInput::difference_only}) {
    for (const std::size_t dimensions : {1, 5}) {
      SCOPED_TRACE(testing::Message() << static_cast<int>(input) << ", " << dimensions);
      const LineModel model({.side = 75, .width = 0.1, .dimensions = dimensions, .input = input},
                            in_floats);
      // 35 actions make four shards, and one action makes shards of one image.
      expect_plain_gradients(model, dimensions == 1 ? 1 : 35, 1e-3);
    }
  }
}

TEST(LineModel, HasThoseGradientsWhereItSkipsTheBackground) {
  for (const std::size_t side : {150, 227}) {
    expect_plain_gradients(LineModel({.side = side, .width = 0.1}, in_floats), 9, 1e-3, false);
  }
  const LineModel model({.width = 0.1}, in_floats);
  // Each corner's pixel reaches the edge of the maps, and the last image is black.
  arma::fmat images(227 * 227, 5);
  images
      .elem(arma::uvec{0, 226, 227 * 226, 227 * 227 - 1} +
            227 * 227 * arma::regspace<arma::uvec>(0, 3))
      .fill(50);
  on_one_thread([&] {
    const Tensor whole = model.encode(view_of(images));
    const Tensor skipped = model.encode(view_of(images), true);
    EXPECT_LT((skipped - whole).abs().max().item<double>(),
              1e-3 * whole.std(0).min().item<double>());
  });
}

TEST(LineModel, PoolsAfterAnActivationThatFalls) {
  const LineModel model(small_network, in_floats);
  for (const char* name : {"conv3.slope", "conv4.slope"}) {
    model.parameters().at(name).detach().fill_(-0.8);
  }
  expect_plain_gradients(model, 9, 1e-3);
}

TEST(LineModel, HasNearlyThoseGradientsAtTheDefaultPrecision) {
  // With 8 bits, close values in a pool change places, and send their slope to another pixel.
  expect_plain_gradients(LineModel(small_network, resolved({})), 16, 0.25);
}

TEST(LineModel, TakesItsFrontFromPyTorchAndKeepsItFrozen) {
  const LineModel model(
      {.side = 48, .width = 0.1, .front = read_pretrained_front(fixture("front.pt"))}, in_floats);
  // Filter 9, input 2, row 4 and column 1, by the strides in make_fixtures.py.
  const auto weight = [&](const char* name) {
    return model.parameters().at(name)[9][4][1][2].item<double>();
  };
  EXPECT_NEAR(weight("conv1.weight"), std::sin(9 * 7 + 2 * 5 + 4 * 3 + 1) / 20, 1e-7);
  EXPECT_NEAR(weight("conv2.weight"), std::sin(9 * 2 + 2 * 3 + 4 * 7 + 1) / 20, 1e-7);
  EXPECT_NEAR(model.parameters().at("conv2.bias")[9].item<double>(), std::sin(10) / 20, 1e-7);
  EXPECT_EQ(model.trainable().size(), model.parameters().size() - 4);
  EXPECT_EQ(model.trainable().count("conv2.weight"), 0U);
  expect_plain_gradients(model, 4, 1e-3);
}

TEST(WeightsFile, ReadsSafetensorsOfEachFloatingType) {
  const NamedTensors tensors = read_tensors(fixture("types.safetensors"));
  EXPECT_EQ(tensors.size(), 4U);
  for (const char* name : {"float16", "bfloat16", "float32", "float64"}) {
    EXPECT_TRUE(tensors.at(name).to(at::kFloat).equal(at::arange(6.0).view({2, 3}) / 4 - 1))
        << name;
  }
  EXPECT_REFUSED(read_pretrained_front(fixture("types.safetensors")),
                 "'features.0.weight' is missing");

  const test::ScratchFolder folder;
  const std::string whole = tables::read_file(fixture("types.safetensors"));
  std::string reshaped = whole;
  reshaped.replace(whole.rfind("[2,3]"), 5, "[9,3]");
  for (const std::string& bytes :
       {whole.substr(0, 20), whole.substr(0, whole.size() - 1), reshaped}) {
    tables::write_file(folder / "damaged", bytes);
    EXPECT_REFUSED(read_tensors(folder / "damaged"), "cut short or damaged");
  }
}

TEST(LineNetwork, OrdersNumbersThatItNeverSawAfterTraining) {
  std::vector<std::size_t> numbers(31);
  std::iota(numbers.begin(), numbers.end(), 0);
  const arma::fmat images =
      drawn(stimuli::balanced_design({stimuli::Set::standard}, numbers, 20), 48, "test");
  const Episode walk = walked(48, 500, "test walk");
  const auto error_of = [&](const LineNetwork& network) {
    const arma::mat scenes = network.embed(walk.images).rows(walk.scenes);
    const arma::uvec named = network.name_actions(scenes.head_rows(500), scenes.tail_rows(500));
    return static_cast<double>(arma::accu(named != walk.actions)) / 500;
  };
  LineNetwork network(small_network);
  EXPECT_GT(error_of(network), 0.5);

  (void)network.train(small_lessons(200), {.epochs = 3});

  // PyTorch reached 16%, r = 0.96 and 29 rising steps with half as many pairs.
  EXPECT_LT(error_of(network), 0.2);
  arma::vec line = stats::principal_components(network.embed(images)).scores.col(0);
  const double r = stats::pearson(line, arma::repmat(arma::regspace(0, 30), 20, 1));
  EXPECT_GT(std::abs(r), 0.95);
  const arma::vec means = arma::mean(arma::reshape(line, 31, 20), 1) * r;
  EXPECT_GE(arma::accu(arma::diff(means) > 0), 28U);

  const arma::rowvec more = arma::diff(network.embed(images.cols(arma::uvec{0, 30})));
  const arma::fvec dreamed = network.maximize(more.t(), {.steps = 50});
  EXPECT_GT(arma::dot(network.embed(dreamed), more),
            arma::dot(network.embed(images.col(30)), more));
}

TEST(LineNetwork, IsTheSameForAnyThreadsResumedOrReloaded) {
  const test::ScratchFolder folder;
  const Lessons lessons = small_lessons(3);
  const auto embedded = [&](const LineNetwork& network) {
    return arma::conv_to<std::vector<double>>::from(
        arma::vectorise(network.embed(lessons.validation.images)));
  };
  LineNetwork unbroken(small_network, {.threads = 1});
  const History history = unbroken.train(lessons, {.epochs = 3});

  LineNetwork resumed(small_network, {.threads = 3});
  TrainOptions options{.epochs = 3, .checkpoint = folder / "checkpoint.pt"};
  options.progress = [](std::size_t done, std::size_t) { return done < 5; };
  EXPECT_THROW(resumed.train(lessons, options), Canceled);
  std::size_t steps = 0;
  options.progress = [&](std::size_t, std::size_t) { return ++steps > 0; };
  EXPECT_EQ(resumed.train(lessons, options).back().training_loss, history.back().training_loss);
  EXPECT_LT(steps, 9U);
  EXPECT_EQ(embedded(resumed), embedded(unbroken));

  unbroken.save(folder / "weights.pt");
  LineNetwork reloaded(small_network);
  EXPECT_NE(embedded(reloaded), embedded(unbroken));
  reloaded.load(folder / "weights.pt");
  EXPECT_EQ(embedded(reloaded), embedded(unbroken));
  EXPECT_THROW(LineNetwork({.side = 48, .width = 0.5}).load(folder / "weights.pt"), InputError);
}

TEST(LineNetwork, AveragesTheWeightsOfTheLastEpochAlone) {
  const test::ScratchFolder folder;
  const auto weights_after = [&](std::size_t epochs, std::size_t steps, bool average) {
    Lessons lessons = small_lessons(steps);
    lessons.average_last_epoch = average;
    LineNetwork network(small_network);
    (void)network.train(lessons, {.epochs = epochs});
    network.save(folder / "weights.pt");
    return read_tensors(folder / "weights.pt").at("conv3.weight").detach();
  };
  const Tensor mean = (weights_after(1, 3, false) + weights_after(1, 4, false)) / 2;
  // A step moves a weight by about 1e-3.
  EXPECT_LT((weights_after(2, 2, true) - mean).abs().max().item<double>(), 1e-7);
}

TEST(LineNetwork, RefusesWrongShapes) {
  EXPECT_REFUSED(read_pretrained_front(fixture("wrong_shape.pt")), "128 x 64 x 5 x 5");
  EXPECT_REFUSED(read_pretrained_front(fixture("ordered_dict.pt")),
                 "torch.save(dict(model.state_dict()), FILE)");
  EXPECT_REFUSED(LineNetwork({.front = PretrainedFront{}}), "AlexNet's shape");
  EXPECT_REFUSED(LineNetwork({.side = 39}), "40 to 512");
  EXPECT_REFUSED(LineNetwork({.dimensions = 0}), "1 to 1024");

  LineNetwork network(small_network);
  EXPECT_REFUSED(network.embed(arma::fmat(50, 2)), "48 x 48");
  EXPECT_REFUSED(network.name_actions(arma::mat(2, 3), arma::mat(2, 3)), "2 dimensions, not 3");
  EXPECT_REFUSED(network.name_actions(arma::mat(2, 2), arma::mat(3, 2)), "but 3 after");
  Lessons lessons = small_lessons(1);
  lessons.validation.actions(0) = 3;
  EXPECT_REFUSED(network.train(lessons, {}), "0, 1 or 2");
  lessons.validation.scenes(0) = 99;
  EXPECT_REFUSED(network.train(lessons, {}), "does not have");
  lessons.validation.actions.shed_row(0);
  EXPECT_REFUSED(network.train(lessons, {}), "17 scenes and 15 actions");
}

}  // namespace
}  // namespace numerus::nets
