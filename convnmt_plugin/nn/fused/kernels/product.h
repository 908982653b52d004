// Products of any two matrices, on top of the Factor of float32.h or bfloat16.h.
#pragma once

#include "matrix.h"

// Adds a · b to `sum`, a piece of the summed axis at a time. This suits a weight's gradient, a sum over all tokens.
inline void add_product(const Matrix& a, const Matrix& b, const Matrix& sum) {
  thread_local Factor factor;
  in_blocks(0, b.rows, kDepth, [&](Index k, Index depth) {
    factor.assign(b.some_rows(k, depth));
    factor.multiply(a.some_columns(k, depth), sum, sum);
  });
}

// Sets out = start + a · b. The rows of `start` and `out` are contiguous.
EXPORTED void product(const Matrix& a, const Matrix& b, const Matrix& start, const Matrix& out) {
  share_out(a.rows, 2 * kTileRows, [&](Index first, Index count) {
    thread_local Factor factor;
    factor.assign(b);
    factor.multiply(a.some_rows(first, count), start.some_rows(first, count), out.some_rows(first, count));
  });
}

inline void add_rows(const Matrix& x, float* sum) {
  for (Index i = 0; i < x.rows; ++i) add(x[i], sum, x.columns);
}

// For y = x · weightᵀ + bias, adds the gradients of weight and bias to theirs, which are contiguous.
EXPORTED void add_linear_gradients(const Matrix& x, const Matrix& d_y, float* d_weight, float* d_bias) {
  share_out(x.rows, kBlockRows, [&](Index first, Index count) {
    const Zeros weight_part(d_y.columns, x.columns), bias_part(1, d_y.columns);
    in_blocks(first, count, kDepth, [&](Index i, Index rows) {
      add_rows(d_y.some_rows(i, rows), bias_part.data);
      add_product(d_y.some_rows(i, rows).transposed(), x.some_rows(i, rows), weight_part);
    });
    add_parts(weight_part, d_weight);
    add_parts(bias_part, d_bias);
  });
}
