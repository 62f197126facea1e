#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace numerus::stats {

/// The R of a QR factorization, built from rows that are seen once. Rows wait in a block small
/// enough for the cache, which Householder reflections then fold into R.
class Triangle {
 public:
  static constexpr std::size_t block_rows = 128;

  explicit Triangle(std::size_t width);

  void add_row(std::span<const double> row);

  /// To add rows in bulk, write up to `block_rows` values to each column and call fold().
  [[nodiscard]] double* block_column(std::size_t column) { return &block_[column * block_rows]; }
  void fold(std::size_t rows);

  /// R, row by row, after the waiting rows. Its diagonal may have either sign.
  [[nodiscard]] std::vector<double> finish() &&;

 private:
  std::size_t width_;
  std::size_t waiting_ = 0;
  std::vector<double> r_;
  std::vector<double> block_;
};

}  // namespace numerus::stats
