// Passes Eigen data to the library without copying it.
#include <cstdio>

#include <Eigen/Core>
#include <numerus/stats/correlation.hpp>
#include <numerus/stats/views.hpp>

int main() {
  using namespace numerus::stats;
  const Eigen::MatrixXd series{{1, 2, 5}, {2, 1, 3}, {3, 4, 4}, {4, 3, 1}};

  const arma::mat r = correlation_matrix(matrix_view(series));
  const Eigen::Map<const Eigen::MatrixXd> back(r.memptr(), r.n_rows, r.n_cols);
  std::printf("r(0, 1) = %.3f\n", back(0, 1));
  std::printf("r(0, 2) = %.3f\n", pearson(vector_view(series.col(0)), vector_view(series.col(2))));
}
