#pragma once

// Matrix products on the CPU, by oneDNN. LibTorch's own go through whatever BLAS it was built with,
// which on a new processor may run old kernels, and round a product of bfloat16 to bfloat16.

#include <cstdint>

namespace numerus::nets {

[[nodiscard]] bool processor_has_bfloat16();

/// A matrix in memory. One of its two strides is 1.
struct MatrixView {
  void* values = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 1;
  bool is_bfloat16 = false;  ///< Or else float.

  [[nodiscard]] MatrixView transposed() const {
    return {values, columns, rows, column_stride, row_stride, is_bfloat16};
  }
};

enum class Into { overwrite, add };

/// `left` times `right`, which have one type, into floats. It runs on the calling thread.
void multiply_views(const MatrixView& product, const MatrixView& left, const MatrixView& right,
                    Into into = Into::overwrite);

}  // namespace numerus::nets
