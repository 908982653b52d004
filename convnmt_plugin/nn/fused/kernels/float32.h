// Matrix products in float32, for AVX2 and AVX-512. bfloat16.h has the same interface.
#pragma once

#include "matrix.h"

#ifdef __AVX512F__
constexpr Index kLanes = 16, kTileRows = 12;
#else
constexpr Index kLanes = 8, kTileRows = 6;
#endif
constexpr bool kIsFloat32 = true;
constexpr Index kTileColumns = 2 * kLanes;  // A tile's sums stay in registers.
constexpr Index kDepth = 192;               // So many rows of a panel stay in the first cache.
constexpr Index kBlockRows = 96;            // So many rows of the left factor stay in the second.
constexpr Index kStepsOnGram = 4;  // Muon takes so many steps on x · xᵀ alone, which magnifies rounding errors.

using Vector = float __attribute__((vector_size(4 * kLanes), aligned(4), may_alias));

// Copies x into strips of `kWidth` columns, filled up with zeros. A strip has x.rows rows.
template <Index kWidth>
void copy_to_strips(const Matrix& x, float* strips) {
  const Index whole = x.columns / kWidth, rest = x.columns % kWidth;
  if (rest) std::fill_n(strips + whole * x.rows * kWidth, x.rows * kWidth, 0.0f);
  if (x.column_stride == 1) {
    for (Index k = 0; k < x.rows; ++k) {
      for (Index strip = 0; strip < whole; ++strip)
        std::memcpy(strips + (strip * x.rows + k) * kWidth, x[k] + strip * kWidth, kWidth * sizeof(float));
      if (rest) std::copy_n(x[k] + whole * kWidth, rest, strips + (whole * x.rows + k) * kWidth);
    }
    return;
  }
  in_blocks(0, x.columns, kWidth, [&](Index first, Index count) {
    const Matrix columns = x.transposed().some_rows(first, count);
    transpose(columns, {strips + first * x.rows, x.rows, count, kWidth, 1});
  });
}

// A right factor is laid out once, and then serves any number of products.
class Factor {
 public:
  Factor() = default;
  explicit Factor(const Matrix& b) { assign(b); }

  void assign(const Matrix& b) {
    depth_ = b.rows;
    copy_to_strips<kTileColumns>(b, panels_.reserve(blocks_of(b.columns, kTileColumns) * kTileColumns * depth_));
  }

  // Sets out = start + a · this. A `start` without data counts as zeros, and it may be `out` itself.
  void multiply(const Matrix& a, const Matrix& start, const Matrix& out) const {
    in_blocks(0, depth_, kDepth, [&](Index k, Index depth) {
      const Matrix part = a.some_columns(k, depth), so_far = k ? out : start;
      if (a.column_stride != 1) return multiply_columns(part, k, so_far, out);
      in_blocks(0, a.rows, kBlockRows, [&](Index i, Index rows) {
        multiply_rows(part.some_rows(i, rows), k, so_far.some_rows(i, rows), out.some_rows(i, rows));
      });
    });
  }

 private:
  static constexpr Index kPitch = kDepth + 16;  // This spreads the rows over the cache's sets.

  static float* left(Index count) {
    thread_local Scratch<float> memory;
    return memory.reserve(count);
  }

  void multiply_rows(const Matrix& a, Index k, const Matrix& start, const Matrix& out) const {
    float* rows = left(kBlockRows * kPitch);
    for (Index i = 0; i < a.rows; ++i) std::copy_n(a[i], a.columns, rows + i * kPitch);
    for (Index i = a.rows; i % kTileRows; ++i) std::fill_n(rows + i * kPitch, a.columns, 0.0f);
    tiles<kPitch, 1>(rows, kPitch, k, a.columns, start, out);
  }

  void multiply_columns(const Matrix& a, Index k, const Matrix& start, const Matrix& out) const {
    float* strips = left(blocks_of(a.rows, kTileRows) * kTileRows * a.columns);
    copy_to_strips<kTileRows>(a.transposed(), strips);
    in_blocks(0, a.rows, kBlockRows, [&](Index i, Index rows) {
      const float* block = strips + i * a.columns;
      tiles<1, kTileRows>(block, a.columns, k, a.columns, start.some_rows(i, rows), out.some_rows(i, rows));
    });
  }

  // The left factor's tile for row i begins at a + i * pitch, and has the two strides of the template.
  template <Index kRowStride, Index kColumnStride>
  void tiles(const float* a, Index pitch, Index k, Index depth, const Matrix& start, const Matrix& out) const {
    for (Index j = 0; j < out.columns; j += kTileColumns) {
      const Vector* panel = reinterpret_cast<const Vector*>(panels_.get() + j * depth_ + k * kTileColumns);
      for (Index i = 0; i < out.rows; i += kTileRows) {
        Vector sums[kTileRows][2] = {};
        const float* column = a + i * pitch;
#pragma GCC unroll 4
        for (Index step = 0; step < depth; ++step, column += kColumnStride) {
          const Vector low = panel[2 * step], high = panel[2 * step + 1];
#pragma GCC unroll 12
          for (Index row = 0; row < kTileRows; ++row) {
            sums[row][0] += column[row * kRowStride] * low;
            sums[row][1] += column[row * kRowStride] * high;
          }
        }
#pragma GCC unroll 12
        for (Index row = 0; row < kTileRows; ++row) {
          if (i + row >= out.rows) break;
          const float* from = start.data ? start[i + row] + j : nullptr;
          store(sums[row][0], sums[row][1], from, out[i + row] + j, out.columns - j);
        }
      }
    }
  }

  static void store(Vector low, Vector high, const float* start, float* out, Index room) {
    if (room < kTileColumns) {
      const Vector both[] = {low, high};
      for (Index j = 0; j < room; ++j) out[j] = both[j / kLanes][j % kLanes] + (start ? start[j] : 0);
      return;
    }
    if (start) {
      low += reinterpret_cast<const Vector*>(start)[0];
      high += reinterpret_cast<const Vector*>(start)[1];
    }
    reinterpret_cast<Vector*>(out)[0] = low;
    reinterpret_cast<Vector*>(out)[1] = high;
  }

  Scratch<float> panels_;
  Index depth_ = 0;
};

EXPORTED bool can_run() { return true; }
