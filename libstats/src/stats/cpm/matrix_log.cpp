// Let g(x) = log(1 + x (1 - s) / s), for shrinkage s. Cauchy's integral of g along the imaginary
// axis encloses just the positive eigenvalues, so it is g where they are positive and 0 elsewhere:
// the clipped logarithm, but for a constant. With t = exp(u), that is
//
//     1 / pi  x  the integral over u of  t Re[g(i t) (T - i t I)^-1],
//
// and the trapezoid rule's error is near exp(-pi^2 / step).

#include "stats/cpm/matrix_log.hpp"

#include <cmath>
#include <complex>
#include <numbers>

#include "numerus/core/vector_targets.hpp"
#include "numerus/stats/whole.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/cpm/matrix_log.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace numerus::stats::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;
using Vector = hn::Vec<Doubles>;

constexpr Doubles tag;
constexpr std::size_t lanes = hn::MaxLanes(tag);
constexpr std::size_t tile = 4;

/// These leave an error near 1e-8, which is under that of the floats that hold the result.
constexpr std::size_t shifts = 80;
constexpr double first_u = -17.5;
constexpr double step = 0.55;

struct Quadrature {
  Quadrature() {
    for (std::size_t k = 0; k < shifts; ++k) {
      t[k] = std::exp(first_u + step * k);
      const std::complex<double> g =
          std::log(std::complex(1.0, t[k] * (1 - whole_shrinkage) / whole_shrinkage));
      real[k] = step * t[k] / std::numbers::pi * g.real();
      imaginary[k] = step * t[k] / std::numbers::pi * g.imag();
    }
  }
  std::array<double, shifts> t{}, real{}, imaginary{};
};

/// The inverse of a tridiagonal matrix follows from its pivots, taken from the top and the bottom.
void invert_shifted(MatrixLog& log) {
  static const Quadrature rule;
  const std::vector<double>& diagonal = log.reduced.diagonal;
  const std::vector<double>& beside = log.reduced.beside;
  const std::size_t size = diagonal.size();
  for (std::size_t part = 0; part < 2; ++part) {
    log.diagonals[part].resize(size * shifts);
    log.ratios[part].resize(size * shifts);
  }
  double* HWY_RESTRICT real = log.diagonals[0].data();
  double* HWY_RESTRICT imaginary = log.diagonals[1].data();
  double* HWY_RESTRICT ratio_real = log.ratios[0].data();
  double* HWY_RESTRICT ratio_imaginary = log.ratios[1].data();
  // What the rows above, or below, take from a pivot.
  std::array<double, shifts> lost_real{}, lost_imaginary{};
  for (std::size_t i = 0; i < size; ++i) {
    const double square = i + 1 < size ? beside[i + 1] * beside[i + 1] : 0;
    const double own = diagonal[i];
    for (std::size_t k = 0; k < shifts; ++k) {
      const double x = real[i * shifts + k] = own - lost_real[k];
      const double y = imaginary[i * shifts + k] = -rule.t[k] - lost_imaginary[k];
      const double share = square / (x * x + y * y);
      lost_real[k] = share * x;
      lost_imaginary[k] = -share * y;
    }
  }
  for (std::size_t i = size; i-- > 0;) {
    const double own = diagonal[i], link = beside[i];
    for (std::size_t k = 0, at = i * shifts; k < shifts; ++k, ++at) {
      const double a = real[at] - lost_real[k], b = imaginary[at] - lost_imaginary[k];
      const double inverse = 1 / (a * a + b * b);
      real[at] = (rule.real[k] * a + rule.imaginary[k] * b) * inverse;
      imaginary[at] = (rule.imaginary[k] * a - rule.real[k] * b) * inverse;
      const double x = own - lost_real[k], y = -rule.t[k] - lost_imaginary[k];
      const double share = link / (x * x + y * y);
      ratio_real[at] = -share * x;
      ratio_imaginary[at] = share * y;
      lost_real[k] = link * share * x;
      lost_imaginary[k] = -link * share * y;
    }
  }
}

/// Adds one shift's part to the columns of the lower triangle from `first` on.
void add_shift(const MatrixLog& log, std::size_t shift, std::size_t first, double* columns) {
  // It keeps a dying column clear of subnormal numbers, which are slow.
  const Vector floor = hn::Set(tag, 1e-100);
  const double* const ratio_real = log.ratios[0].data() + shift;
  const double* const ratio_imaginary = log.ratios[1].data() + shift;
  const double* const real = log.diagonals[0].data() + shift;
  const double* const imaginary = log.diagonals[1].data() + shift;
  Vector x[tile], y[tile];
  for (std::size_t t = 0; t < tile; ++t) x[t] = y[t] = hn::Zero(tag);
  for (std::size_t i = first, size = log.reduced.size(); i < size; ++i) {
    const Vector a = hn::Set(tag, ratio_real[i * shifts]);
    const Vector b = hn::Set(tag, ratio_imaginary[i * shifts]);
    for (std::size_t t = 0; t < tile; ++t) {
      const Vector turned = hn::NegMulAdd(b, y[t], hn::MulAdd(a, x[t], floor));
      y[t] = hn::MulAdd(b, x[t], hn::MulAdd(a, y[t], floor));
      x[t] = turned;
    }
    for (std::size_t t = 0; t < tile && i < first + tile * lanes; ++t) {
      const auto starts = hn::Iota(tag, 1.0 * t * lanes) == hn::Set(tag, 1.0 * (i - first));
      x[t] = hn::IfThenElse(starts, hn::Set(tag, real[i * shifts]), x[t]);
      y[t] = hn::IfThenElse(starts, hn::Set(tag, imaginary[i * shifts]), y[t]);
    }
    double* row = columns + i * panel_columns;
    for (std::size_t t = 0; t < tile; ++t)
      hn::Store(hn::Load(tag, row + t * lanes) + x[t], tag, row + t * lanes);
  }
}

/// The logarithm of T is L + L', where L is its lower triangle with half its diagonal.
void take_log(MatrixLog& log, std::size_t nodes, double* z, float* logs) {
  for (std::size_t i = 0; i < nodes * (nodes - 1) / 2; i += lanes)
    hn::Store(hn::Tanh(tag, hn::Load(tag, z + i)), tag, z + i);
  log.correlations.fill(nodes, [=](std::size_t i, std::size_t j) {
    return i == j ? 1 : z[i * nodes - i * (i + 1) / 2 + j - i - 1];
  });
  log.reduced.reduce(log.correlations);
  invert_shifted(log);
  const std::size_t side = groups_of(panel_columns, nodes) * panel_columns;
  const auto place = [side](std::size_t row, std::size_t column) {
    return (column - column % panel_columns) * side + row * panel_columns + column % panel_columns;
  };
  auto& [left, both] = log.products;
  left.assign(side * side, 0);
  both.resize(side * side);
  for (std::size_t first = 0; first < nodes; first += panel_columns) {
    for (std::size_t column = first; column < first + panel_columns; column += tile * lanes) {
      for (std::size_t k = 0; k < shifts; ++k) add_shift(log, k, column, &left[place(0, column)]);
    }
    for (std::size_t i = first; i < first + panel_columns; ++i) left[place(i, i)] /= 2;
    log.reduced.from_basis(&left[place(0, first)], first);
  }
  for (std::size_t first = 0; first < nodes; first += panel_columns) {
    for (std::size_t i = 0; i < nodes; ++i) {
      for (std::size_t j = 0; j < panel_columns; ++j)
        both[place(i, first) + j] = left[place(first, i) + j * panel_columns];
    }
    log.reduced.from_basis(&both[place(0, first)]);
  }
  for (std::size_t i = 0; i < nodes; ++i) {
    for (std::size_t j = i + 1; j < nodes; ++j) *logs++ = both[place(i, j)] + both[place(j, i)];
  }
}

}  // namespace
}  // namespace numerus::stats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numerus::stats {

HWY_EXPORT(take_log);

void MatrixLog::take(std::size_t nodes, double* z, float* logs) {
  HWY_DYNAMIC_DISPATCH(take_log)(*this, nodes, z, logs);
}

}  // namespace numerus::stats
#endif
