// Arrays in npy files that are too large to hold.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <armadillo>

namespace numerus::tables {

/// A NumPy file that is read in pieces, and so may be larger than memory. Its first axis gives the
/// rows. The other axes are flattened as by numpy.reshape(), whichever order the file is stored in.
class NpyRows {
 public:
  /// Reads the header. Throws InputError unless this is a whole array of numbers in a real file.
  explicit NpyRows(std::filesystem::path file);

  [[nodiscard]] const std::vector<std::size_t>& shape() const { return shape_; }
  [[nodiscard]] std::size_t row_count() const { return shape_.front(); }
  [[nodiscard]] std::size_t column_count() const;

  /// Sets `values` to `count` x `rows`: columns `first` onward of each of the `rows`, which differ
  /// and may come in any order. A gzipped file is inflated anew by each call.
  void read(const arma::uvec& rows, std::size_t first, std::size_t count, arma::fmat& values) const;

 private:
  std::filesystem::path file_;
  std::vector<std::size_t> shape_;
};

/// The start of a NumPy file, for an array that is written piece by piece. `type` is such as "<f4",
/// and `shape` has two to four sizes. The last index runs fastest, unless in Fortran's order.
[[nodiscard]] std::string npy_header(std::string_view type, const std::vector<std::size_t>& shape,
                                     bool fortran_order = false);

}  // namespace numerus::tables
