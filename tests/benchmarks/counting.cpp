// For counting.py: times the HCNN, an RBM of each size and a readout, and saves their images.
// usage: counting_benchmark FOLDER TRAINING_IMAGES EPOCHS float32|automatic cpu|cuda

#include <chrono>
#include <cstdio>
#include <string>

#include "numerus/nets/hcnn.hpp"
#include "numerus/nets/rbm.hpp"
#include "numerus/stimuli/images.hpp"

namespace {

using namespace numerus;

nets::Examples saved_examples(const std::string& folder, const std::string& purpose,
                              std::size_t count) {
  const auto design = stimuli::balanced_design({stimuli::Set::squares},
                                               {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, count / 10);
  nets::Examples examples = {arma::fmat(784, design.size()), arma::uvec(design.size())};
  stimuli::render_batch(design, {.purpose = purpose}, 0, examples.inputs.memptr());
  for (arma::uword i = 0; i < design.size(); ++i) examples.labels(i) = design[i].number - 1;
  examples.inputs.save(folder + "/" + purpose + ".f32", arma::raw_binary);
  return examples;
}

/// Prints the job's name, its seconds, and the figure of quality that it returns.
template <class Job>
void timed(const char* name, Job job) {
  const auto began = std::chrono::steady_clock::now();
  const double quality = job();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  std::printf("%s\t%.4f\t%.5f\n", name, took.count(), quality);
}

double accuracy(const arma::uvec& answers, const arma::uvec& labels) {
  return static_cast<double>(arma::accu(answers == labels)) / labels.n_elem;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 6) return 2;
  const nets::Examples training = saved_examples(argv[1], "training", std::stoul(argv[2]));
  const nets::Examples validation = saved_examples(argv[1], "validation", 1000);
  const nets::Examples test = saved_examples(argv[1], "test", 15000);
  const nets::TrainOptions options = {.epochs = std::stoul(argv[3])};
  nets::Compute compute;
  if (std::string(argv[4]) == "float32") compute.precision = nets::Precision::float32;
  if (std::string(argv[5]) == "cuda") compute.device = nets::Device::cuda;

  nets::Hcnn hcnn({}, compute);
  timed("HCNN training",
        [&] { return hcnn.train(training, validation, options).back().training_loss; });
  timed("HCNN inference", [&] {
    return accuracy(nets::classify(hcnn.readout(), hcnn.features(test.inputs)), test.labels);
  });

  nets::Dbn dbn;
  timed("DBN training", [&] {
    dbn.grow({784, 200, {}, compute}, training.inputs, validation.inputs, options);
    return dbn.grow({200, 1000, {}, compute}, training.inputs, validation.inputs, options)
        .back()
        .training_loss;
  });
  const arma::fmat features = dbn.features(training.inputs);
  nets::Readout readout;
  timed("Readout", [&] {
    readout = nets::fit_readout(features, training.labels, {}, compute);
    return accuracy(nets::classify(readout, features), training.labels);
  });
  timed("DBN inference", [&] { return accuracy(dbn.classify(readout, test.inputs), test.labels); });
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
