#include "stats/cpm/tridiagonal.hpp"

#include <cmath>

#include "numerus/core/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/cpm/tridiagonal.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numerus::stats::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;
using Vector = hn::Vec<Doubles>;

constexpr Doubles tag;
constexpr std::size_t lanes = hn::MaxLanes(tag);
/// Four vectors at a time hide the latency of a running sum.
constexpr std::size_t tile = 4;

constexpr std::size_t reflection_start(std::size_t k) { return k * (k + 1) / 2; }

double sum_of_products(const double* x, const double* y, std::size_t count) {
  Vector sum = hn::Zero(tag);
  for (std::size_t i = 0; i < count; i += lanes)
    sum = hn::MulAdd(hn::Load(tag, x + i), hn::Load(tag, y + i), sum);
  return hn::GetLane(hn::SumOfLanes(tag, sum));
}

/// The vectors of one step, padded with zeros.
struct Step {
  Aligned<double> v, w;  ///< The last step left A - v w' - w v' to be made.
  Aligned<double> u, p;  ///< This one needs p = A u.
  Aligned<double>
      mirrored;  ///< A vector for each row, whose sum is the lower triangle's part of p.
};

/// Updates some rows of the first `end` columns, and multiplies them by u, in one pass.
void update_rows(SymmetricMatrix& matrix, std::size_t first, std::size_t row, std::size_t end,
                 Step& step) {
  Vector v[tile], w[tile], u[tile], p[tile];
  for (std::size_t t = 0; t < tile; ++t) {
    v[t] = hn::Load(tag, &step.v[row + t * lanes]);
    w[t] = hn::Load(tag, &step.w[row + t * lanes]);
    u[t] = hn::Load(tag, &step.u[row + t * lanes]);
    p[t] = hn::Zero(tag);
  }
  const double* const vs = step.v.data();
  const double* const ws = step.w.data();
  const double* const us = step.u.data();
  double* const mirrored = step.mirrored.data();
  double* values = matrix.at(first, first) + (row - first);
  for (std::size_t j = first; j < end; ++j, values += panel_columns) {
    const Vector vj = hn::Set(tag, vs[j]), wj = hn::Set(tag, ws[j]), uj = hn::Set(tag, us[j]);
    Vector across = hn::Load(tag, mirrored + j * lanes);
    for (std::size_t t = 0; t < tile; ++t) {
      const Vector a =
          hn::NegMulAdd(v[t], wj, hn::NegMulAdd(w[t], vj, hn::Load(tag, values + t * lanes)));
      hn::Store(a, tag, values + t * lanes);
      p[t] = hn::MulAdd(a, uj, p[t]);
      across = hn::MulAdd(a, u[t], across);
    }
    if (j >= first + panel_columns) hn::Store(across, tag, mirrored + j * lanes);
  }
  for (std::size_t t = 0; t < tile; ++t) hn::Store(p[t], tag, &step.p[row + t * lanes]);
}

/// Column k, with the update that is due, becomes the reflection that clears it.
void make_reflection(SymmetricMatrix& matrix, std::size_t k, Step& step, Tridiagonal& out) {
  for (std::size_t first = 0; first <= k; first += panel_columns) {
    const double* column = matrix.at(first, k);
    for (std::size_t i = 0; i < panel_columns; ++i)
      step.u[first + i] = column[i] - step.v[first + i] * step.w[k] - step.w[first + i] * step.v[k];
  }
  out.diagonal[k] = step.u[k];
  std::fill(step.u.begin() + k, step.u.end(), 0);
  if (k == 0) return;
  const double squares = sum_of_products(step.u.data(), step.u.data(), k);
  const double beside = out.beside[k] = -std::copysign(std::sqrt(squares), step.u[k - 1]);
  const double scale = squares > 1e-200 ? 1 / std::sqrt(squares - beside * step.u[k - 1]) : 0;
  step.u[k - 1] -= beside;
  for (std::size_t i = 0; i < k; ++i) step.u[i] *= scale;
  std::copy_n(step.u.begin(), k + 1, &out.reflections[reflection_start(k)]);
}

void reduce_matrix(SymmetricMatrix& matrix, Tridiagonal& out) {
  const Aligned<double> zeros(padded(matrix.size()));
  Step step = {zeros, zeros, zeros, zeros, Aligned<double>(lanes * zeros.size())};
  for (std::size_t k = matrix.size(); k-- > 0;) {
    make_reflection(matrix, k, step, out);
    for (std::size_t row = 0; row < k; row += tile * lanes)
      update_rows(matrix, row - row % panel_columns, row, k, step);
    for (std::size_t j = panel_columns; j < k; ++j) {
      step.p[j] += hn::GetLane(hn::SumOfLanes(tag, hn::Load(tag, &step.mirrored[j * lanes])));
      hn::Store(hn::Zero(tag), tag, &step.mirrored[j * lanes]);
    }
    const double half = sum_of_products(step.u.data(), step.p.data(), k) / 2;
    for (std::size_t i = 0; i < k; ++i) step.w[i] = step.p[i] - half * step.u[i];
    step.w[k] = 0;
    std::swap(step.u, step.v);
  }
}

/// Applies reflections `from` to `to` in turn. Each pass finishes one and starts the next.
void reflect_panel(const double* reflections, std::size_t from, std::size_t to, double* panel) {
  for (std::size_t column = 0; column < panel_columns; column += tile * lanes) {
    Vector along[tile];
    for (Vector& sum : along) sum = hn::Zero(tag);
    for (std::size_t last = from, next = from, passes = std::max(from, to) - std::min(from, to) + 2;
         passes > 0; --passes) {
      const double* finished = reflections + reflection_start(last);
      const double* started = reflections + reflection_start(next);
      Vector sums[tile];
      for (Vector& sum : sums) sum = hn::Zero(tag);
      double* row = panel + column;
      for (std::size_t i = 0, rows = std::max(last, next); i < rows; ++i, row += panel_columns) {
        const Vector a = hn::Set(tag, finished[i]), b = hn::Set(tag, started[i]);
        for (std::size_t t = 0; t < tile; ++t) {
          const Vector x = hn::NegMulAdd(a, along[t], hn::Load(tag, row + t * lanes));
          hn::Store(x, tag, row + t * lanes);
          sums[t] = hn::MulAdd(b, x, sums[t]);
        }
      }
      std::ranges::copy(sums, along);
      last = next;
      if (next != to) next = next < to ? next + 1 : next - 1;
    }
  }
}

void sum_inverse_forms(const Pivots& pivots, const double* panel, double* forms) {
  for (std::size_t column = 0; column < panel_columns; column += tile * lanes) {
    Vector x[tile], sums[tile];
    for (std::size_t t = 0; t < tile; ++t) x[t] = sums[t] = hn::Zero(tag);
    for (std::size_t i = 0; i < pivots.ratios.size(); ++i) {
      for (std::size_t t = 0; t < tile; ++t) {
        x[t] = hn::NegMulAdd(hn::Set(tag, pivots.ratios[i]), x[t],
                             hn::Load(tag, panel + i * panel_columns + column + t * lanes));
        sums[t] = hn::MulAdd(x[t] * hn::Set(tag, pivots.inverses[i]), x[t], sums[t]);
      }
    }
    for (std::size_t t = 0; t < tile; ++t) hn::StoreU(sums[t], tag, forms + column + t * lanes);
  }
}

/// Thomas's algorithm.
void solve_panel(const Tridiagonal& matrix, const double* shifts, double* panel, double* ratios) {
  const std::size_t size = matrix.size();
  for (std::size_t i = 0; i < size; ++i) {
    const Vector left = hn::Set(tag, matrix.beside[i]);
    const Vector right = hn::Set(tag, i + 1 < size ? matrix.beside[i + 1] : 0);
    for (std::size_t column = 0, at = i * panel_columns; column < panel_columns;
         column += lanes, at += lanes) {
      Vector pivot = hn::Set(tag, matrix.diagonal[i]) + hn::LoadU(tag, shifts + column);
      Vector x = hn::Load(tag, panel + at);
      if (i > 0) {
        pivot = hn::NegMulAdd(left, hn::Load(tag, ratios + at - panel_columns), pivot);
        x = hn::NegMulAdd(left, hn::Load(tag, panel + at - panel_columns), x);
      }
      const Vector inverse = hn::Set(tag, 1) / pivot;
      hn::Store(right * inverse, tag, ratios + at);
      hn::Store(x * inverse, tag, panel + at);
    }
  }
  for (std::size_t at = (size - 1) * panel_columns; at > 0;) {
    at -= lanes;
    hn::Store(hn::NegMulAdd(hn::Load(tag, ratios + at), hn::Load(tag, panel + at + panel_columns),
                            hn::Load(tag, panel + at)),
              tag, panel + at);
  }
}

}  // namespace
}  // namespace numerus::stats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numerus::stats {

HWY_EXPORT(reduce_matrix);
HWY_EXPORT(reflect_panel);
HWY_EXPORT(sum_inverse_forms);
HWY_EXPORT(solve_panel);

void Tridiagonal::reduce(SymmetricMatrix& matrix) {
  const std::size_t size = matrix.size();
  diagonal.assign(size, 0);
  beside.assign(size, 0);
  reflections.resize(size * (size + 1) / 2);
  HWY_DYNAMIC_DISPATCH(reduce_matrix)(matrix, *this);
}

void Tridiagonal::to_basis(double* panel) const {
  HWY_DYNAMIC_DISPATCH(reflect_panel)(reflections.data(), size() - 1, 0, panel);
}

void Tridiagonal::from_basis(double* panel, std::size_t zero_rows) const {
  HWY_DYNAMIC_DISPATCH(reflect_panel)(reflections.data(), zero_rows, size() - 1, panel);
}

Pivots Tridiagonal::pivots(double shift) const {
  Pivots found = {std::vector<double>(size()), std::vector<double>(size())};
  for (std::size_t i = 0; i < size(); ++i) {
    found.ratios[i] = i == 0 ? 0 : beside[i] * found.inverses[i - 1];
    const double pivot = diagonal[i] + shift - found.ratios[i] * beside[i];
    found.inverses[i] = 1 / pivot;
    found.log_determinant += std::log(pivot);
  }
  return found;
}

PanelRow Tridiagonal::inverse_forms(const Pivots& pivots, const double* panel) {
  PanelRow forms;
  HWY_DYNAMIC_DISPATCH(sum_inverse_forms)(pivots, panel, forms.data());
  return forms;
}

void Tridiagonal::solve(const PanelRow& shifts, double* panel) const {
  Aligned<double> ratios(size() * panel_columns);
  HWY_DYNAMIC_DISPATCH(solve_panel)(*this, shifts.data(), panel, ratios.data());
}

}  // namespace numerus::stats
#endif
