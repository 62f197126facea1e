// Predicts a score from simulated edges, of which the first 20 carry it.
#include <cstdio>

#include <numerus/stats/cpm.hpp>

int main() {
  using namespace numerus::stats;
  numerus::RandomStream random(1, "example");
  arma::vec scores(80);
  arma::mat edges(80, 2000);  // Subjects x edges.
  scores.imbue([&] { return random.normal(); });
  edges.imbue([&] { return random.normal(); });
  edges.head_cols(20).each_col() += 0.5 * scores;

  CpmOptions options;
  options.permutations = 999;
  const CpmResult result = cpm(edges, scores, options);

  const CpmModelResult& positive = result.models[0];
  std::printf("r = %.3f, p = %.3f, %zu edges in every fold\n", positive.r, positive.p,
              static_cast<std::size_t>(positive.consensus_edges.n_elem));
}
