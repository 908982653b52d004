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

template <int Rows>
struct Tile {
  static void run(const Product& p, Index block, Index first) {
    const auto* w = reinterpret_cast<const __m256i*>(p.w + block * p.quads * kBlock * kQuad);
    const uint8_t* x = p.x + first * p.x_stride;
    const __m256i ones = _mm256_set1_epi16(1);
    alignas(32) int32_t sums[Rows][kBlock] = {};
    for (Index q = 0; q < p.quads; q += kGroup, x += kGroup * kQuad, w += 2 * kGroup) {
      __m256i group[2 * kGroup];  // The registers go to the weights, which all rows share.
      for (int i = 0; i < 2 * kGroup; ++i) group[i] = _mm256_loadu_si256(w + i);
      for (int r = 0; r < Rows; ++r) {
        __m256i low = _mm256_setzero_si256(), high = low;
        for (int i = 0; i < kGroup; ++i) {
          const __m256i quad = _mm256_set1_epi32(quad_at(x + r * p.x_stride + i * kQuad));
          low = _mm256_add_epi16(low, _mm256_maddubs_epi16(quad, group[2 * i]));
          high = _mm256_add_epi16(high, _mm256_maddubs_epi16(quad, group[2 * i + 1]));
        }
        auto* sum = reinterpret_cast<__m256i*>(sums[r]);
        _mm256_store_si256(sum, _mm256_add_epi32(_mm256_load_si256(sum), _mm256_madd_epi16(low, ones)));
        _mm256_store_si256(sum + 1, _mm256_add_epi32(_mm256_load_si256(sum + 1), _mm256_madd_epi16(high, ones)));
      }
    }
    for (int r = 0; r < Rows; ++r) store(p, block, first + r, sums[r]);
  }
};
}  // namespace

const Kernels kAvx2 = kernels_with<Tile>("avx2");

}  // namespace convnmt

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
