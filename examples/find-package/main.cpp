#include <cstdio>
#include <vector>

#include <numerus/stats/correlation.hpp>
#include <numerus/stats/views.hpp>

int main() {
  using namespace numerus::stats;
  const std::vector<double> hours = {1, 2, 3, 4, 5};
  const std::vector<double> score = {52, 61, 58, 80, 74};
  std::printf("rho = %.2f\n", spearman(vector_view(hours), vector_view(score)));
}
