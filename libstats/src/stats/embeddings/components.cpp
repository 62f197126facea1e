#include <cmath>
#include <stdexcept>
#include <string>

#include "numerus/core/threads.hpp"
#include "numerus/stats/embeddings.hpp"
#include "stats/checks.hpp"
#include "stats/embeddings/pairs.hpp"

namespace numerus::stats {
namespace {

PrincipalComponents decompose(const arma::mat& points) {
  // Measured from the first point, a constant variable is exactly zero, whatever its mean rounds
  // to.
  arma::mat centered = points.each_row() - points.row(0);
  const arma::rowvec shift = arma::mean(centered);
  centered.each_row() -= shift;

  PrincipalComponents result{.mean = points.row(0) + shift};
  arma::mat unused;
  arma::vec sizes;
  if (!arma::svd_econ(unused, sizes, result.axes, centered, "right")) {
    throw std::runtime_error("the singular value decomposition did not converge");
  }
  result.axes.each_col([](arma::vec& axis) {
    if (axis(arma::abs(axis).index_max()) < 0) axis = -axis;
  });
  result.scores = centered * result.axes;
  result.variances = arma::square(sizes) / static_cast<double>(points.n_rows - 1);
  result.explained = result.variances / arma::accu(result.variances);
  return result;
}

}  // namespace

PrincipalComponents principal_components(const arma::mat& points) {
  check_count(points.n_rows, 2, "a principal component analysis");
  if (points.n_cols == 0) refuse("the points have no variables");
  check_finite(points, "a point");
  PrincipalComponents result;
  // Inside a task BLAS keeps to one thread, and so to one order of its sums.
  parallel_for(1, 1, [&](std::size_t, unsigned) { result = decompose(points); });
  return result;
}

double local_linearity(const arma::mat& points, arma::uword neighbors, unsigned threads) {
  if (neighbors < 2) refuse("local linearity needs at least 2 neighbors");
  check_count(points.n_rows, neighbors + 1, "local linearity");
  if (points.n_cols == 0) refuse("the points have no variables");
  check_finite(points, "a point");
  const arma::umat nearest = nearest_neighbors(points, neighbors, threads).indexes;
  arma::vec shares(points.n_rows);
  parallel_for(points.n_rows, threads, [&](std::size_t point, unsigned) {
    const arma::mat around = arma::join_cols(points.row(point), points.rows(nearest.col(point)));
    shares(point) = decompose(around).explained(0);
  });
  const arma::vec defined = shares(arma::find_finite(shares));
  return defined.empty() ? undefined : arma::mean(defined);
}

}  // namespace numerus::stats
