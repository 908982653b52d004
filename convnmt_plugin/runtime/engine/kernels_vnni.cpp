// AVX-512 with VNNI: Intel since Cascade Lake and Ice Lake, AMD since Zen 4.
#include "kernels.h"

#ifdef CONVNMT_X86
#include <immintrin.h>
#include <math.h>
#include <string.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512vnni"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx512f,avx512bw,avx512vnni")
#endif

namespace convnmt {
namespace {
#include "elementwise.h"

template <int Rows>
struct Tile {
  static void run(const Product& p, Index block, Index first) {
    const auto* w = reinterpret_cast<const __m512i*>(p.w + block * p.quads * kBlock * kQuad);
    const uint8_t* x = p.x + first * p.x_stride;
    // Two sums a row, so that one is worked on while the other waits for its result.
    __m512i even[Rows], odd[Rows];
    for (int r = 0; r < Rows; ++r) even[r] = odd[r] = _mm512_setzero_si512();
    for (Index q = 0; q < p.quads; q += 2, x += 2 * kQuad, w += 2) {
      const __m512i w_even = _mm512_loadu_si512(w), w_odd = _mm512_loadu_si512(w + 1);
      for (int r = 0; r < Rows; ++r) {
        even[r] = _mm512_dpbusd_epi32(even[r], _mm512_set1_epi32(quad_at(x + r * p.x_stride)), w_even);
        odd[r] = _mm512_dpbusd_epi32(odd[r], _mm512_set1_epi32(quad_at(x + r * p.x_stride + kQuad)), w_odd);
      }
    }
    for (int r = 0; r < Rows; ++r) {
      int32_t sums[kBlock];
      _mm512_storeu_si512(sums, _mm512_add_epi32(even[r], odd[r]));
      store(p, block, first + r, sums);
    }
  }
};
}  // namespace

const Kernels kAvx512Vnni = kernels_with<Tile>("avx512_vnni");

}  // namespace convnmt

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
