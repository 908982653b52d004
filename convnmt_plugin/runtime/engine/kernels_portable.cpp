// Plain C++, and the definition that the other kernels are tested against.
#include <math.h>
#include <string.h>

#include "kernels.h"

namespace convnmt {
namespace {
#define LANES 4
#include "elementwise.h"

template <int Rows>
struct Tile {
  static void run(const Product& p, Index block, Index first) {
    for (Index row = first; row < first + Rows; ++row) {
      const int8_t* w = p.w + block * p.quads * kBlock * kQuad;
      const uint8_t* x = p.x + row * p.x_stride;
      int32_t sums[kBlock] = {};
      for (Index q = 0; q < p.quads; ++q, x += kQuad, w += kBlock * kQuad) {
        for (Index l = 0; l < kBlock; ++l)
          sums[l] += x[0] * w[4 * l] + x[1] * w[4 * l + 1] + x[2] * w[4 * l + 2] + x[3] * w[4 * l + 3];
      }
      store(p, block, row, sums);
    }
  }
};
}  // namespace

const Kernels kPortable = kernels_with<Tile>("portable");

}  // namespace convnmt
