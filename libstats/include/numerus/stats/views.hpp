#pragma once

#include <type_traits>

#include <armadillo>

#include "numerus/core/error.hpp"

// Armadillo objects over memory that the caller owns. Nothing is copied, so the data must outlive
// the view. Keep a view in a const variable: writing to it would write to the data.

namespace numerus::stats {

[[nodiscard]] inline arma::vec vector_view(const double* values, arma::uword size) {
  return arma::vec(const_cast<double*>(values), size, /*copy_aux_mem=*/false, /*strict=*/true);
}

/// `values` holds one column after another.
[[nodiscard]] inline arma::mat matrix_view(const double* values, arma::uword rows,
                                           arma::uword columns) {
  return arma::mat(const_cast<double*>(values), rows, columns, /*copy_aux_mem=*/false,
                   /*strict=*/true);
}

namespace detail {

template <class Values, class = void>
inline constexpr bool has_strides = false;
template <class Values>
inline constexpr bool has_strides<Values, std::void_t<decltype(Values::IsRowMajor)>> = true;

template <class Values>
void require_contiguous(const Values& values) {
  if constexpr (has_strides<Values>) {
    if ((values.innerSize() > 1 && values.innerStride() != 1) ||
        (values.outerSize() > 1 && values.outerStride() != values.innerSize())) {
      throw InputError({{}, {}, "the values are not contiguous in memory", "Copy them first."});
    }
  }
}

}  // namespace detail

/// Views a std::vector, std::array or std::span of doubles, or an Eigen vector or column.
///
/// Throws InputError if there are gaps between the values.
template <class Vector>
[[nodiscard]] arma::vec vector_view(const Vector& values) {
  detail::require_contiguous(values);
  return vector_view(values.data(), static_cast<arma::uword>(values.size()));
}

/// Views a column-major Eigen matrix, map or block of whole columns.
///
/// Throws InputError if there are gaps between the values.
template <class Matrix>
[[nodiscard]] arma::mat matrix_view(const Matrix& values) {
  static_assert(!Matrix::IsRowMajor, "Armadillo is column-major: view the transpose instead.");
  detail::require_contiguous(values);
  return matrix_view(values.data(), static_cast<arma::uword>(values.rows()),
                     static_cast<arma::uword>(values.cols()));
}

}  // namespace numerus::stats
