// For two_way.sh: prints the seconds that a streamed 30 x 3 ANOVA of many responses takes.

#include <chrono>
#include <cstdio>

#include "numerus/stats/cell_moments.hpp"

int main() try {
  constexpr arma::uword responses = 200'000;
  constexpr arma::uword batch_size = 90;
  constexpr int batches = 20;
  const arma::fmat batch(responses, batch_size, arma::fill::randu);
  const arma::uvec cells = arma::regspace<arma::uvec>(0, batch_size - 1);
  const arma::uvec second = cells / 30;
  const arma::uvec first = cells - 30 * second;
  const arma::fmat shifted = arma::shift(batch, 1);

  const auto began = std::chrono::steady_clock::now();
  numerus::stats::CellMoments moments(30, 3, responses);
  for (int k = 0; k < batches; ++k) moments.add(k % 2 == 0 ? batch : shifted, first, second);
  const numerus::stats::TwoWayResult result = numerus::stats::two_way_anova(moments);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  std::printf("%.3f\n", took.count());
  return result.interaction.p.is_finite() ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
