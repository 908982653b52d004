// Matrix products on AMX. Both factors are rounded to bfloat16 as they are laid out, and the sums are float32.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include "matrix.h"

constexpr bool kIsFloat32 = false;
constexpr Index kTileRows = 32, kTileColumns = 32;  // Four of AMX's registers hold these sums.
constexpr Index kDepth = 512;
constexpr Index kBlockRows = 128;
constexpr Index kStepsOnGram = 1;

// A register holds 16 by 16 pairs of numbers, and a pair's two are neighbours along the axis that is summed over.
struct Tile {
  static constexpr Index kSide = 16, kNumbers = 32, kRowBytes = 64;
  __m512i rows[kSide];

  // Each round interleaves the first half of the rows with the second. Four of them swap the axes.
  void transpose() {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
#pragma GCC unroll 4
    for (int round = 0; round < 4; ++round) {
      const Tile old = *this;
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) {
        rows[2 * i] = _mm512_permutex2var_epi32(old.rows[i], low, old.rows[i + 8]);
        rows[2 * i + 1] = _mm512_permutex2var_epi32(old.rows[i], high, old.rows[i + 8]);
      }
    }
  }
};

// Reads 16 numbers of a row. Those outside the matrix are zeros.
inline __m512 load(const Matrix& x, Index row, Index column) {
  const Index count = row < x.rows ? std::clamp<Index>(x.columns - column, 0, 16) : 0;
  return _mm512_maskz_loadu_ps((1u << count) - 1, x[row] + column);
}

inline __m512i rounded(__m512 first, __m512 second) { return (__m512i)_mm512_cvtne2ps_pbh(second, first); }

// Lays out x, whose columns are summed over, with the tiles of 16 rows one after the other, and an even number of such
// strips. AMX wants a left factor's tile with a row of x in each row, and a right factor's transposed.
template <bool kIsLeft>
const Tile* lay_out(const Matrix& x, Scratch<Tile>& memory) {
  const Index strips = 2 * blocks_of(x.rows, kTileRows), steps = blocks_of(x.columns, Tile::kNumbers);
  Tile* tiles = memory.reserve(strips * steps);
  if (x.column_stride == 1) {
    for (Index strip = 0; strip < strips; ++strip) {
      for (Index i = 0, row = strip * Tile::kSide; i < Tile::kSide; ++i, ++row)
        for (Index step = 0, k = 0; step < steps; ++step, k += Tile::kNumbers)
          tiles[strip * steps + step].rows[i] = rounded(load(x, row, k), load(x, row, k + 16));
      for (Index step = 0; !kIsLeft && step < steps; ++step) tiles[strip * steps + step].transpose();
    }
    return tiles;
  }
  const Matrix stored = x.transposed();
  const __m512i interleave = _mm512_set_epi16(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8, 23, 7, 22,
                                              6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  for (Index step = 0; step < steps; ++step) {
    for (Index strip = 0, j = 0; strip < strips; ++strip, j += Tile::kSide) {
      Tile tile;
#pragma GCC unroll 16
      for (Index i = 0; i < Tile::kSide; ++i) {
        const Index k = step * Tile::kNumbers + 2 * i;
        tile.rows[i] = _mm512_permutexvar_epi16(interleave, rounded(load(stored, k, j), load(stored, k + 1, j)));
      }
      if (kIsLeft) tile.transpose();
      tiles[strip * steps + step] = tile;
    }
  }
  return tiles;
}

// A thread has AMX's registers in our shape while this lives. PyTorch shapes them anew when it needs them.
struct Registers {
  Registers() {
    struct alignas(64) {
      std::uint8_t palette = 1, unused[15] = {};
      std::uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      std::uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    } static const shape;
    _tile_loadconfig(&shape);
  }
  ~Registers() { _tile_release(); }
};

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
    const Registers registers;
    in_blocks(0, a.rows, a.column_stride == 1 ? kTileRows : a.rows, [&](Index first, Index count) {
      const Tile* left = lay_out<true>(a.some_rows(first, count), memory);
      in_blocks(first, count, kTileRows, [&](Index i, Index rows) {
        in_blocks(0, out.columns, kTileColumns, [&](Index j, Index columns) {
          const Matrix from = start.some_rows(i, rows).some_columns(j, columns);
          const Matrix to = out.some_rows(i, rows).some_columns(j, columns);
          const Tile* right = tiles_.get() + j / Tile::kSide * steps_;
          const bool is_whole = rows == kTileRows && columns == kTileColumns;
          (is_whole ? whole : partial)(left + (i - first) / Tile::kSide * steps_, right, steps_, from, to);
        });
      });
    });
  }

 private:
  static void whole(const Tile* left, const Tile* right, Index steps, const Matrix& start, const Matrix& out) {
    asm volatile("" ::: "memory");  // GCC does not know that loading a tile reads memory.
    if (start.data) {
      const Index stride = start.row_stride * sizeof(float);
      _tile_loadd(0, start[0], stride);
      _tile_loadd(1, start[0] + 16, stride);
      _tile_loadd(2, start[16], stride);
      _tile_loadd(3, start[16] + 16, stride);
    } else {
      _tile_zero(0);
      _tile_zero(1);
      _tile_zero(2);
      _tile_zero(3);
    }
    for (Index step = 0; step < steps; ++step) {
      _tile_loadd(4, left + step, Tile::kRowBytes);
      _tile_loadd(6, right + step, Tile::kRowBytes);
      _tile_dpbf16ps(0, 4, 6);
      _tile_loadd(7, right + steps + step, Tile::kRowBytes);
      _tile_dpbf16ps(1, 4, 7);
      _tile_loadd(5, left + steps + step, Tile::kRowBytes);
      _tile_dpbf16ps(2, 5, 6);
      _tile_dpbf16ps(3, 5, 7);
    }
    const Index stride = out.row_stride * sizeof(float);
    _tile_stored(0, out[0], stride);
    _tile_stored(1, out[0] + 16, stride);
    _tile_stored(2, out[16], stride);
    _tile_stored(3, out[16] + 16, stride);
  }

  static void partial(const Tile* left, const Tile* right, Index steps, const Matrix& start, const Matrix& out) {
    alignas(64) float sums[kTileRows][kTileColumns];
    whole(left, right, steps, {}, dense(sums[0], kTileRows, kTileColumns));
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

// Linux lets a process use AMX once it has asked, and refuses on a CPU without it.
EXPORTED bool can_run() {
  constexpr int kRequestPermission = 0x1023, kTileData = 18;
  return syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}
