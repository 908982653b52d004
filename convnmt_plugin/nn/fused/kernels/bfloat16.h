// Matrix products whose factors are rounded to bfloat16, and whose sums are float32.
#pragma once

#ifdef __AMX_BF16__
#include "amx.h"
#else
#include "zen.h"
#endif

constexpr bool kIsFloat32 = false;
constexpr Index kDepth = 512;
constexpr Index kBlockRows = 128;
constexpr Index kStepsOnGram = 1;

// A right factor is laid out once, and then serves any number of products.
class Factor {
 public:
  Factor() = default;
  explicit Factor(const Matrix& b) { assign(b); }

  void assign(const Matrix& b) {
    steps_ = blocks_of(b.rows, Tile::kNumbers);
    lay_out<false>(b.transposed(), tiles_);
  }

  // Sets out = start + a · this. A `start` without data counts as zeros, and it may be `out` itself.
  void multiply(const Matrix& a, const Matrix& start, const Matrix& out) const {
    thread_local Scratch<Tile> memory;
    [[maybe_unused]] const Registers registers;
    in_blocks(0, a.rows, a.column_stride == 1 ? kTileRows : a.rows, [&](Index first, Index count) {
      const Tile* left = lay_out<true>(a.some_rows(first, count), memory);
      in_blocks(first, count, kTileRows, [&](Index i, Index rows) {
        in_blocks(0, out.columns, kTileColumns, [&](Index j, Index columns) {
          const Matrix from = start.some_rows(i, rows).some_columns(j, columns);
          const Matrix to = out.some_rows(i, rows).some_columns(j, columns);
          const Tile* right = tiles_.get() + j / Tile::kSide * steps_;
          const bool is_whole = rows == kTileRows && columns == kTileColumns;
          (is_whole ? multiply_tiles : partial)(left + (i - first) / Tile::kSide * steps_, right, steps_, from, to);
        });
      });
    });
  }

 private:
  static void partial(const Tile* left, const Tile* right, Index steps, const Matrix& start, const Matrix& out) {
    alignas(64) float sums[kTileRows][kTileColumns];
    multiply_tiles(left, right, steps, {}, dense(sums[0], kTileRows, kTileColumns));
    for (Index i = 0; i < out.rows; ++i) {
      for (Index j = 0; j < out.columns; j += 16) {
        __m512 sum = _mm512_load_ps(sums[i] + j);
        if (start.data) sum += load(start, i, j);
        _mm512_mask_storeu_ps(out[i] + j, (1u << std::min<Index>(out.columns - j, 16)) - 1, sum);
      }
    }
  }

  Scratch<Tile> tiles_;
  Index steps_ = 0;
};
