#include <cstdio>

#include <numerus/nets/hcnn.hpp>
#include <numerus/probes/answers.hpp>
#include <numerus/stimuli/images.hpp>

int main() try {
  using namespace numerus;
  const auto examples = [](const char* purpose, std::size_t repeats) {
    const auto design = stimuli::balanced_design({stimuli::Set::equal_squares}, {1, 5, 9}, repeats);
    nets::Examples made = {arma::fmat(28 * 28, design.size()), arma::uvec(design.size())};
    stimuli::render_batch(design, {.purpose = purpose}, 0, made.inputs.memptr());
    for (arma::uword i = 0; i < design.size(); ++i) made.labels(i) = i % 3;
    return made;
  };
  nets::Hcnn network({.classes = 3});
  network.train(examples("training", 2000), examples("validation", 100), {.epochs = 8});

  const nets::Examples test = examples("test", 100);
  const arma::uvec answers = nets::classify(network.readout(), network.features(test.inputs));
  const arma::vec accuracy = probes::response_distribution(test.labels, answers, 3).diag();
  std::printf("accuracy for 1, 5 and 9: %.1f %.1f %.1f\n", accuracy(0), accuracy(1), accuracy(2));
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
