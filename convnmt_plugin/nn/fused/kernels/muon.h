// Muon's Newton-Schulz iteration, as nn/muon.py defines it. A thread takes whole matrices, which are too small to
// share.
#pragma once

#include <numeric>
#include <utility>

#include "functions.h"
#include "product.h"

struct NewtonSchulz {
  Index steps;
  double a, b, c;
};

// Returns a · b, which it writes to `out`.
inline Matrix times(const Matrix& a, const Matrix& b, const Matrix& out) {
  thread_local Factor factor;
  factor.assign(b);
  factor.multiply(a, {}, out);
  return out;
}

// The same for a result that is symmetric. Only the blocks up to its diagonal are multiplied.
inline Matrix symmetric_times(const Matrix& a, const Matrix& b, const Matrix& out) {
  thread_local Factor factor;
  factor.assign(b);
  in_blocks(0, out.rows, std::lcm(kTileRows, kTileColumns), [&](Index first, Index count) {
    const Matrix rows = out.some_rows(first, count);
    factor.multiply(a.some_rows(first, count), {}, rows.some_columns(0, first + count));
    transpose(rows.some_columns(0, first), out.some_rows(0, first).some_columns(first, count));
  });
  return out;
}

// All matrices but x are symmetric and commute, so their order matters only beside x.
inline void orthogonalize(const NewtonSchulz& rule, const Matrix& x) {
  const bool is_wide = x.rows <= x.columns;
  const Index side = std::min(x.rows, x.columns), size = x.rows * x.columns;
  const Zeros memory(4 * side, side), next(x.rows, x.columns);
  Matrix gram = memory.some_rows(0, side), factor = memory.some_rows(side, side);
  Matrix total = memory.some_rows(2 * side, side), spare = memory.some_rows(3 * side, side);
  Matrix from = x, to = next;
  const float scale = 1 / (std::sqrt(dot(x.data, x.data, size)) + 1e-7f), a = rule.a, b = rule.b, c = rule.c;
  for (Index i = 0; i < size; ++i) x.data[i] *= scale;
  in_blocks(0, rule.steps, kStepsOnGram, [&](Index, Index steps) {
    is_wide ? symmetric_times(from, from.transposed(), gram) : symmetric_times(from.transposed(), from, gram);
    for (Index step = 0; step < steps; ++step) {
      symmetric_times(gram, gram, factor);
      for (Index i = 0; i < side * side; ++i) factor.data[i] = b * gram.data[i] + c * factor.data[i];
      for (Index i = 0; i < side; ++i) factor[i][i] += a;
      if (step + 1 < steps) symmetric_times(symmetric_times(factor, gram, spare), factor, gram);
      if (step) symmetric_times(factor, total, spare);
      std::swap(total, step ? spare : factor);
    }
    is_wide ? times(total, from, to) : times(from, total, to);
    std::swap(from, to);
  });
  if (from.data != x.data) std::copy_n(from.data, size, x.data);
}

// Changes contiguous matrices in place. The costliest should come first.
EXPORTED void orthogonalize_all(const NewtonSchulz& rule, const Matrix* const* matrices, Index count) {
  share_out(count, 1, [&](Index, Index) {
#pragma omp for schedule(dynamic)
    for (Index i = 0; i < count; ++i) orthogonalize(rule, *matrices[i]);
  });
}
