// NEON with the dot product of Armv8.2: Apple silicon, Graviton 2 and later.
#include "kernels.h"

#ifdef CONVNMT_ARM
#include <arm_neon.h>
#include <math.h>
#include <string.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("dotprod"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("arch=armv8.2-a+dotprod")
#endif

namespace convnmt {
namespace {
#define LANES 4
#include "elementwise.h"

template <int Rows>
struct Tile {
  static void run(const Product& p, Index block, Index first) {
    const int8_t* w = p.w + block * p.quads * kBlock * kQuad;
    const uint8_t* x = p.x + first * p.x_stride;
    int32x4_t parts[Rows][4];
    for (int r = 0; r < Rows; ++r)
      for (int i = 0; i < 4; ++i) parts[r][i] = vdupq_n_s32(0);
    for (Index q = 0; q < p.quads; ++q, x += kQuad, w += kBlock * kQuad) {
      for (int r = 0; r < Rows; ++r) {
        const int8x16_t quad = vreinterpretq_s8_s32(vdupq_n_s32(quad_at(x + r * p.x_stride)));  // 7 bits fit a sign
        for (int i = 0; i < 4; ++i) parts[r][i] = vdotq_s32(parts[r][i], quad, vld1q_s8(w + 16 * i));
      }
    }
    for (int r = 0; r < Rows; ++r) {
      int32_t sums[kBlock];
      for (int i = 0; i < 4; ++i) vst1q_s32(sums + 4 * i, parts[r][i]);
      store(p, block, first + r, sums);
    }
  }
};
}  // namespace

const Kernels kNeonDot = kernels_with<Tile>("neon_dot");

}  // namespace convnmt

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
