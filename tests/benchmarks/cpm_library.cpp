// Times numerus::stats::cpm() alone, on the arrays that cpm_batched.py takes, and prints seconds.

#include <chrono>
#include <iostream>
#include <string>

#include "numerus/stats/cpm.hpp"
#include "numerus/tables/array.hpp"

int main(int argc, char** argv) try {
  using namespace numerus;
  if (argc < 5) {
    std::cerr << "usage: cpm_library EDGES.npy TARGET.npy FOLDS|loo PERMUTATIONS "
                 "[pearson|standardize]\n";
    return 2;
  }
  const std::string folds = argv[3];
  const std::string variant = argc > 5 ? argv[5] : "";
  const arma::mat edges = tables::read_array(argv[1]).values;
  const arma::vec scores = tables::read_array(argv[2]).values.as_col();
  const stats::CpmOptions options = {
      .select = variant == "pearson" ? stats::Correlation::pearson : stats::Correlation::spearman,
      .standardize_edges = variant == "standardize",
      .folds = folds == "loo" ? arma::umat() : stats::random_folds(edges.n_rows, std::stoul(folds)),
      .permutations = std::stoul(argv[4])};

  const auto began = std::chrono::steady_clock::now();
  const stats::CpmResult result = stats::cpm(edges, scores, options);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
  std::cout << taken.count() << " r " << result.models[0].r << " p " << result.models[0].p << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
