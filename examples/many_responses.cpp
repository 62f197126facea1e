#include <iostream>

#include <numerus/stats/cell_moments.hpp>

int main() {
  namespace stats = numerus::stats;
  constexpr arma::uword units = 10'000;
  const arma::uvec number = {0, 1, 2, 0, 1, 2};
  const arma::uvec image_set = {0, 0, 0, 1, 1, 1};
  numerus::RandomStream random(1, "example");

  stats::CellMoments moments(3, 2, units);
  for (int batch = 0; batch < 20; ++batch) {
    arma::fmat activity(units, number.n_elem);
    activity.imbue([&] { return random.normal(); });
    activity.head_rows(500).each_row() += arma::frowvec{0, 2, 0, 0, 2, 0};  // These are tuned.
    moments.add(activity, number, image_set);
  }
  const stats::TwoWayResult result = stats::two_way_anova(moments);
  const arma::uvec selective =
      arma::find(result.first.p < 0.01 && result.second.p >= 0.01 && result.interaction.p >= 0.01);
  std::cout << selective.n_elem << " of " << units << " units are selective\n";
}
