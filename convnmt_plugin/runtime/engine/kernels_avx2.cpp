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
#include "elementwise.h"

template <int Rows>
struct Tile {
  static void run(const Product& p, Index block, Index first) {
    const auto* w = reinterpret_cast<const __m256i*>(p.w + block * p.quads * kBlock * kQuad);
    const uint8_t* x = p.x + first * p.x_stride;
    const __m256i ones = _mm256_set1_epi16(1);
    __m256i low[Rows], high[Rows];
    for (int r = 0; r < Rows; ++r) low[r] = high[r] = _mm256_setzero_si256();
    for (Index q = 0; q < p.quads; ++q, x += kQuad, w += 2) {
      const __m256i w_low = _mm256_loadu_si256(w), w_high = _mm256_loadu_si256(w + 1);
      for (int r = 0; r < Rows; ++r) {
        const __m256i quad = _mm256_set1_epi32(quad_at(x + r * p.x_stride));
        low[r] = _mm256_add_epi32(low[r], _mm256_madd_epi16(_mm256_maddubs_epi16(quad, w_low), ones));
        high[r] = _mm256_add_epi32(high[r], _mm256_madd_epi16(_mm256_maddubs_epi16(quad, w_high), ones));
      }
    }
    for (int r = 0; r < Rows; ++r) {
      int32_t sums[kBlock];
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(sums), low[r]);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(sums + 8), high[r]);
      store(p, block, first + r, sums);
    }
  }
};
}  // namespace

const Kernels kAvx2 = kernels_with<Tile>("avx2");

}  // namespace convnmt

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
