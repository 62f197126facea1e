#include "numerus/probes/similarity.hpp"

#include <cmath>

#include "numerus/core/threads.hpp"
#include "numerus/stats/correlation.hpp"
#include "probes/input_checks.hpp"

namespace numerus::probes {

Similarity representational_similarity(const arma::fmat& responses, const arma::uvec& classes) {
  expect_count("classes of images", classes.n_elem, responses.n_cols);
  if (classes.is_empty()) throw InputError({.cause = "similarity needs images"});
  Similarity similarity;
  // One task, so that BLAS starts no threads of its own.
  parallel_for(1, 1, [&](std::size_t, unsigned) {
    similarity.images = stats::correlation_matrix(arma::conv_to<arma::mat>::from(responses));
  });

  const arma::uword count = classes.max() + 1;
  arma::mat sums(count, count, arma::fill::zeros);
  arma::mat pairs(count, count, arma::fill::zeros);
  for (arma::uword j = 0; j < classes.n_elem; ++j) {
    for (arma::uword i = 0; i < classes.n_elem; ++i) {
      if (i == j || std::isnan(similarity.images(i, j))) continue;
      sums(classes[i], classes[j]) += similarity.images(i, j);
      pairs(classes[i], classes[j]) += 1;
    }
  }
  similarity.classes = sums / pairs;
  similarity.by_distance.set_size(count);
  for (arma::uword distance = 0; distance < count; ++distance) {
    similarity.by_distance[distance] =
        arma::mean(similarity.classes.diag(static_cast<arma::sword>(distance)));
  }
  return similarity;
}

}  // namespace numerus::probes
