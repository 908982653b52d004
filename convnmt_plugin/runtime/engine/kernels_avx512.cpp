// AVX-512 without VNNI: Intel's Skylake servers.
#include "kernels.h"

#ifdef CONVNMT_X86
#include <immintrin.h>
#include <math.h>
#include <string.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx512f,avx512bw")
#endif

namespace convnmt {
namespace {
#define LANES 16
#include "elementwise.h"

template <int Rows>
struct Tile {
  static void run(const Product& p, Index block, Index first) {
    const auto* w = reinterpret_cast<const __m512i*>(p.w + block * p.quads * kBlock * kQuad);
    const uint8_t* x = p.x + first * p.x_stride;
    const __m512i ones = _mm512_set1_epi16(1);
    __m512i totals[Rows];
    for (int r = 0; r < Rows; ++r) totals[r] = _mm512_setzero_si512();
    for (Index q = 0; q < p.quads; q += kGroup, x += kGroup * kQuad, w += kGroup) {
      for (int r = 0; r < Rows; ++r) {
        __m512i group = _mm512_setzero_si512();
        for (int i = 0; i < kGroup; ++i) {
          const __m512i quad = _mm512_set1_epi32(quad_at(x + r * p.x_stride + i * kQuad));
          group = _mm512_add_epi16(group, _mm512_maddubs_epi16(quad, _mm512_loadu_si512(w + i)));
        }
        totals[r] = _mm512_add_epi32(totals[r], _mm512_madd_epi16(group, ones));
      }
    }
    for (int r = 0; r < Rows; ++r) {
      int32_t sums[kBlock];
      _mm512_storeu_si512(sums, totals[r]);
      store(p, block, first + r, sums);
    }
  }
};
}  // namespace

const Kernels kAvx512 = kernels_with<Tile>("avx512");

}  // namespace convnmt

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
