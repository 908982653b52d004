// AVX2, which nearly every x86 CPU since 2013 has.
#include "kernels.h"

#ifdef CONVNMT_X86
#include <immintrin.h>
#include <math.h>
#include <string.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx2")
#endif

namespace convnmt {
namespace {
#define LANES 8
#include "elementwise.h"

// One row at a time: sixteen registers cannot also hold the weights, which the nearest cache serves as fast.
template <int Rows, int Blocks>
struct Tile {
  static void run(const Product& p, Index block, Index first) {
    for (Index row = first; row < first + Rows; ++row) one_row(p, block, row);
  }

  static void one_row(const Product& p, Index block, Index row) {
    const __m256i* w[Blocks];
    UNROLLED for (int b = 0; b < Blocks; ++b) w[b] =
        reinterpret_cast<const __m256i*>(p.w + (block + b) * p.quads * kBlock * kQuad);
    const __m256i ones = _mm256_set1_epi16(1);
    __m256i totals[2 * Blocks] = {};  // two for each block
    for (const uint8_t *x = p.x + row * p.x_stride, *end = x + p.quads * kQuad; x < end; x += kGroup * kQuad) {
      __m256i quads[kGroup];
      UNROLLED for (int i = 0; i < kGroup; ++i) quads[i] = _mm256_set1_epi32(quad_at(x + i * kQuad));
      UNROLLED for (int t = 0; t < 2 * Blocks; ++t) {
        __m256i group = _mm256_setzero_si256();
        UNROLLED for (int i = 0; i < kGroup; ++i) group =
            _mm256_add_epi16(group, _mm256_maddubs_epi16(quads[i], _mm256_load_si256(w[t / 2] + 2 * i + t % 2)));
        totals[t] = _mm256_add_epi32(totals[t], _mm256_madd_epi16(group, ones));
      }
      UNROLLED for (int b = 0; b < Blocks; ++b) w[b] += 2 * kGroup;
    }
    int32_t sums[Blocks][kBlock];
    UNROLLED for (int t = 0; t < 2 * Blocks; ++t) put(sums[t / 2] + t % 2 * 8, totals[t]);
    UNROLLED for (int b = 0; b < Blocks; ++b) store(p, block + b, row, sums[b]);
  }
};

template <int Rows>
using Narrow = Tile<Rows, 1>;
template <int Rows>
using Wide = Tile<Rows, 2>;
}  // namespace

const Kernels kAvx2 = kernels_with<Narrow, Wide, 2>("avx2");

}  // namespace convnmt

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
