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
#define LANES 16
#include "elementwise.h"

constexpr int kWide = 4;  // Its 20 sums hide the time that one takes, and share each load.

template <int Rows, int Blocks>
struct Tile {
  static void run(const Product& p, Index block, Index first) {
    const auto* w = reinterpret_cast<const __m512i*>(p.w + block * p.quads * kBlock * kQuad);
    const uint8_t* x = p.x + first * p.x_stride;
    __m512i totals[Rows * Blocks];
    UNROLLED for (__m512i& total : totals) total = _mm512_setzero_si512();
    for (Index q = 0; q < p.quads; ++q, x += kQuad, ++w) {
      UNROLLED for (int i = 0; i < Rows * Blocks; ++i) {
        const __m512i quad = _mm512_set1_epi32(quad_at(x + i / Blocks * p.x_stride));
        totals[i] = _mm512_dpbusd_epi32(totals[i], quad, _mm512_loadu_si512(w + i % Blocks * p.quads));
      }
    }
    int32_t sums[Rows * Blocks][kBlock];
    UNROLLED for (int i = 0; i < Rows * Blocks; ++i) _mm512_storeu_si512(sums[i], totals[i]);
    for (int i = 0; i < Rows * Blocks; ++i) store(p, block + i % Blocks, first + i / Blocks, sums[i]);
  }
};

template <int Rows>
using Narrow = Tile<Rows, 1>;
template <int Rows>
using Wide = Tile<Rows, kWide>;
}  // namespace

const Kernels kAvx512Vnni = kernels_with<Narrow, Wide, kWide>("avx512_vnni");

}  // namespace convnmt

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
