// AMD's Zen multiplies pairs of bfloat16 as fast as single numbers of float32. amx.h has the same interface.
#pragma once

#include "tiles.h"

struct Registers {};  // These need no shaping.

// Sets out = start + left · right, for two strips of each factor.
inline void multiply_tiles(const Tile* left, const Tile* right, Index steps, const Matrix& start, const Matrix& out) {
  constexpr Index kRows = 8;  // Their sums take half of the registers.
  for (Index first = 0; first < kTileRows; first += kRows) {
    __m512 sums[kRows][2];
#pragma GCC unroll 16
    for (Index i = 0; i < 2 * kRows; ++i)
      sums[i / 2][i % 2] = start.data ? _mm512_loadu_ps(start[first + i / 2] + i % 2 * 16) : _mm512_setzero_ps();
    for (Index step = 0; step < steps; ++step) {
      const __m512i* rows = left[first / Tile::kSide * steps + step].rows + first % Tile::kSide;
      const auto* pairs = reinterpret_cast<const std::int32_t*>(rows);
#pragma GCC unroll 4
      for (Index k = 0; k < Tile::kSide; ++k) {
        const __m512bh low = (__m512bh)right[step].rows[k], high = (__m512bh)right[steps + step].rows[k];
#pragma GCC unroll 8
        for (Index row = 0; row < kRows; ++row) {
          const __m512bh pair = (__m512bh)_mm512_set1_epi32(pairs[row * Tile::kSide + k]);
          sums[row][0] = _mm512_dpbf16_ps(sums[row][0], pair, low);
          sums[row][1] = _mm512_dpbf16_ps(sums[row][1], pair, high);
        }
      }
    }
#pragma GCC unroll 16
    for (Index i = 0; i < 2 * kRows; ++i) _mm512_storeu_ps(out[first + i / 2] + i % 2 * 16, sums[i / 2][i % 2]);
  }
}

// Intel's CPUs have these instructions too, but are no faster with them than in float32.
EXPORTED bool can_run() { return __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512bf16"); }
