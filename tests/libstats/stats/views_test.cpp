#include "numerus/stats/views.hpp"

#include <array>
#include <span>
#include <vector>

#include <Eigen/Core>

#include "support/errors.hpp"

namespace numerus::stats {
namespace {

// Armadillo keeps up to 16 values inside the object, so small sizes are where a copy would hide.
TEST(Views, ShareTheMemoryOfStandardContainers) {
  for (const std::size_t size : {1, 6, 600}) {
    const std::vector<double> values(size, 1.5);
    const arma::vec view = vector_view(values);
    EXPECT_EQ(view.memptr(), values.data());
    EXPECT_EQ(view.n_elem, size);
    EXPECT_EQ(vector_view(std::span(values)).memptr(), values.data());
  }
  const std::array<double, 6> values = {1, 2, 3, 4, 5, 6};
  EXPECT_EQ(matrix_view(values.data(), 2, 3)(0, 1), 3);
  EXPECT_TRUE(vector_view(std::vector<double>()).empty());
}

TEST(Views, ShareTheMemoryOfEigenObjects) {
  const Eigen::MatrixXd matrix{{1, 2, 3}, {4, 5, 6}};
  const arma::mat view = matrix_view(matrix);
  EXPECT_EQ(view.memptr(), matrix.data());
  EXPECT_EQ(view(1, 2), 6);
  EXPECT_EQ(vector_view(matrix.col(1)).memptr(), &matrix(0, 1));
  EXPECT_EQ(matrix_view(matrix.rightCols(2))(1, 0), 5);

  const Eigen::Matrix<double, 2, 3, Eigen::RowMajor> by_rows = matrix;
  EXPECT_EQ(matrix_view(by_rows.transpose())(2, 0), 3);
  EXPECT_EQ(vector_view(by_rows.row(1))[2], 6);
}

TEST(Views, RefuseValuesWithGaps) {
  const Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(3, 3);
  EXPECT_REFUSED(vector_view(matrix.row(0)), "not contiguous");
  EXPECT_REFUSED(vector_view(matrix.diagonal()), "not contiguous");
  EXPECT_REFUSED(matrix_view(matrix.topRows(2)), "not contiguous");
}

}  // namespace
}  // namespace numerus::stats
