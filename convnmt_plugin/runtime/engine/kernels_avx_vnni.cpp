// AVX2 with VNNI: Intel's laptops and desktops since Alder Lake, which have no AVX-512.
#include "kernels.h"

#ifdef CONVNMT_AVX_VNNI
#include <cpuid.h>
#include <immintrin.h>
#include <math.h>
#include <string.h>

namespace convnmt {

bool has_avx_vnni() {
  unsigned a, b, c, d;
  return __builtin_cpu_supports("avx2") && __get_cpuid_count(7, 1, &a, &b, &c, &d) && a >> 4 & 1;
}

}  // namespace convnmt

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,avxvnni"))), apply_to = function)
#else
#pragma GCC target("avx2,avxvnni")
#endif

namespace convnmt {
namespace {
#define LANES 8
#include "elementwise.h"

template <int Rows, int Blocks>
void multiply(const Product& p, Index block, Index first) {
  constexpr int kHalves = 2 * Blocks;  // Each half of a block has its own sums.
  const auto* w = reinterpret_cast<const __m256i*>(p.w + block * p.quads * kBlock * kQuad);
  __m256i totals[Rows][kHalves] = {};
  for (Index q = 0; q < p.quads; ++q, w += 2) {
    UNROLLED for (int r = 0; r < Rows; ++r) {
      const __m256i quad = _mm256_set1_epi32(quad_at(p.x + (first + r) * p.x_stride + q * kQuad));
      UNROLLED for (int h = 0; h < kHalves; ++h) totals[r][h] =
          _mm256_dpbusd_avx_epi32(totals[r][h], quad, w[h / 2 * 2 * p.quads + h % 2]);
    }
  }
  UNROLLED for (int i = 0; i < Rows * Blocks; ++i) {
    int32_t sums[kBlock];
    put(sums, totals[i / Blocks][i % Blocks * 2]), put(sums + kLanes, totals[i / Blocks][i % Blocks * 2 + 1]);
    store(p, block + i % Blocks, first + i / Blocks, sums);
  }
}

template <int Rows>
struct Narrow {
  static void run(const Product& p, Index block, Index first) { multiply<Rows, 1>(p, block, first); }
};

// Few rows need two blocks at once to hide the time that a sum takes. More leave no registers for that.
template <int Rows>
struct Wide {
  static void run(const Product& p, Index block, Index first) {
    if constexpr (Rows <= 2)
      multiply<Rows, 2>(p, block, first);
    else
      multiply<Rows, 1>(p, block, first), multiply<Rows, 1>(p, block + 1, first);
  }
};
}  // namespace

const Kernels kAvxVnni = kernels_with<Narrow, Wide, 2>("avx_vnni");

}  // namespace convnmt

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
