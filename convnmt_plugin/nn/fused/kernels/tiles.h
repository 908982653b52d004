// The factors of a product in bfloat16 are rounded as they are laid out in tiles.
#pragma once

#include "matrix.h"

constexpr Index kTileRows = 32, kTileColumns = 32;  // So many sums come of two strips of tiles from each factor.

// A tile holds 16 by 16 pairs of numbers, and a pair's two are neighbours along the axis that is summed over.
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
// strips. A left factor's tile has a row of x in each row, and a right factor's is transposed.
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
