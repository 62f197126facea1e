// For line_step.py: times training steps of the number line at full size, and saves their scenes.
// usage: line_step_benchmark FOLDER STEPS float32|bfloat16|automatic cpu|cuda

#include <chrono>
#include <cstdio>
#include <string>
#include <utility>

#include "numerus/nets/line.hpp"
#include "numerus/stimuli/images.hpp"
#include "numerus/stimuli/walks.hpp"

namespace {

using namespace numerus;

nets::Episode episode_of(std::size_t step, std::size_t actions) {
  constexpr std::size_t side = 227;
  RandomStream random(1, "walk", step);
  const stimuli::Walk walk = stimuli::random_walk({.actions = actions}, random);
  nets::Episode episode = {arma::fmat(side * side, walk.images.size(), arma::fill::none),
                           arma::conv_to<arma::uvec>::from(walk.scenes), arma::uvec(actions)};
  stimuli::render_batch(walk.images, {}, step * (actions + 1), episode.images.memptr());
  for (std::size_t k = 0; k < actions; ++k) {
    episode.actions(k) = static_cast<arma::uword>(walk.actions[k]);
  }
  return episode;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) return 2;
  const std::size_t steps = std::stoul(argv[2]);
  nets::Compute compute;
  if (std::string(argv[3]) == "float32") compute.precision = nets::Precision::float32;
  if (std::string(argv[3]) == "bfloat16") compute.precision = nets::Precision::bfloat16;
  if (std::string(argv[4]) == "cuda") compute.device = nets::Device::cuda;
  const auto episode = [](std::size_t step) { return episode_of(step, 180); };
  for (std::size_t step = 0; step < steps; ++step) {
    const nets::Episode saved = episode(step);
    const std::string stem = std::string(argv[1]) + "/" + std::to_string(step);
    saved.images.save(stem + ".images", arma::raw_binary);
    saved.scenes.save(stem + ".scenes", arma::raw_binary);
    saved.actions.save(stem + ".actions", arma::raw_binary);
  }

  std::puts(nets::resolved(compute).precision == nets::Precision::float32 ? "float32" : "bfloat16");
  auto last = std::chrono::steady_clock::now();
  const auto print_seconds = [&](std::size_t, std::size_t) {
    const auto began = std::exchange(last, std::chrono::steady_clock::now());
    std::printf("%.4f\n", std::chrono::duration<double>(last - began).count());
    return true;
  };
  (void)nets::LineNetwork({}, compute)
      .train({.episode = episode, .validation = episode_of(steps, 1), .steps_per_epoch = steps},
             {.epochs = 1, .progress = print_seconds});
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
