// AMX, Intel's tiles since Sapphire Rapids, for products of many rows. All else is that of AVX-512 with VNNI.
#include "kernels.h"

#ifdef CONVNMT_AMX
#include <cpuid.h>
#include <immintrin.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#define WITH_TILES __attribute__((target("avx512f,avx512bw,amx-tile,amx-int8")))

namespace convnmt {
namespace {

constexpr Index kRows = 16, kBytes = 64;  // of a tile. A tile of weights is 16 quads of one block, as they are packed.
constexpr Index kFewestRows = 6;          // VNNI is as fast for fewer.

// The compiler does not know that tile instructions touch memory.
inline void settle(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

// Tiles 0 to 3 are the sums of two stripes of rows and two blocks, 4 and 5 are the stripes, and 6 and 7 the blocks.
WITH_TILES void configure(Index upper, Index lower) {
  alignas(64) struct {
    uint8_t palette = 1, reserved[15] = {};
    uint16_t bytes[16] = {};
    uint8_t rows[16] = {};
  } config;
  const Index rows[] = {upper, upper, lower, lower, upper, lower, kRows, kRows};
  for (int tile = 0; tile < 8; ++tile)
    config.rows[tile] = uint8_t(rows[tile]), config.bytes[tile] = rows[tile] ? kBytes : 0;
  settle(&config);
  _tile_loadconfig(&config);
}

// The sums of up to two stripes and two blocks, on their way from tiles to the result.
struct Sums {
  alignas(64) int32_t of[2][2 * kRows][kBlock];

  WITH_TILES void store(const Product p, Index first, Index rows, Index block) const {
    for (Index b = 0; b < std::min<Index>(2, p.blocks - block); ++b) {
      const Index o = (block + b) * kBlock;
      const __m512i offset = _mm512_loadu_si512(p.offset + o);
      const __m512 scale = _mm512_loadu_ps(p.scale + o), bias = _mm512_loadu_ps(p.bias + o);
      for (Index r = 0; r < rows; ++r) {
        const __m512 sum = _mm512_maskz_cvtepi32_ps(0xffff, _mm512_sub_epi32(_mm512_load_si512(of[b][r]), offset));
        _mm512_storeu_ps(p.y + (first + r) * p.y_stride + o, sum * (p.x_scale[first + r] * scale) + bias);
      }
    }
  }
};

// Multiplies up to 32 rows. One pair of blocks is stored while the tiles work on the next.
WITH_TILES void stripes(const Product p, Index first, Index rows) {
  const Index size = p.quads * kQuad, whole = size / kBytes * kBytes, upper = std::min(rows, kRows);
  const uint8_t* x = p.x + first * p.x_stride;
  // The last inputs may not fill a tile. They are padded with zeros, which meet whatever follows the block's weights.
  alignas(64) uint8_t rest[2 * kRows][kBytes];
  for (Index r = 0; r < rows; ++r)
    _mm512_store_si512(rest[r], _mm512_maskz_loadu_epi8((1ull << (size - whole)) - 1, x + r * p.x_stride + whole));
  settle(rest);
  configure(upper, rows - upper);
  Sums sums;
  for (Index block = 0; block < p.blocks; block += 2) {
    const int8_t *left = p.w + block * size * kBlock, *right = block + 1 < p.blocks ? left + size * kBlock : left;
    _tile_zero(0);
    _tile_zero(1);
    if (rows > upper) {
      _tile_zero(2);
      _tile_zero(3);
    }
    for (Index i = 0; i < size; i += kBytes) {
      const uint8_t* inputs = i < whole ? x + i : rest[0];
      const Index stride = i < whole ? p.x_stride : kBytes;
      _tile_loadd(4, inputs, stride);
      _tile_loadd(6, left + i * kBlock, kBytes);
      _tile_dpbusd(0, 4, 6);
      _tile_loadd(7, right + i * kBlock, kBytes);
      _tile_dpbusd(1, 4, 7);
      if (rows == upper) continue;
      _tile_loadd(5, inputs + kRows * stride, stride);
      _tile_dpbusd(2, 5, 6);
      _tile_dpbusd(3, 5, 7);
    }
    if (block) sums.store(p, first, rows, block - 2);
    settle(&sums);
    _tile_stored(0, sums.of[0], kBytes);
    _tile_stored(1, sums.of[1], kBytes);
    if (rows > upper) {
      _tile_stored(2, sums.of[0][kRows], kBytes);
      _tile_stored(3, sums.of[1][kRows], kBytes);
    }
    settle(&sums);
  }
  sums.store(p, first, rows, (p.blocks - 1) / 2 * 2);
}

// A short stripe takes nearly as long as a whole one, so the last few rows are left to VNNI.
WITH_TILES void product(const Product& p) {
  const Index left_over = p.rows % kRows < kFewestRows ? p.rows % kRows : 0, tiled = p.blocks ? p.rows - left_over : 0;
  for (Index first = 0; first < tiled; first += 2 * kRows) stripes(p, first, std::min(2 * kRows, tiled - first));
  if (tiled) _tile_release();  // Other code in this thread, such as PyTorch's, may use the tiles too.
  Product rest = p;
  rest.x += tiled * p.x_stride, rest.x_scale += tiled, rest.y += tiled * p.y_stride, rest.rows = left_over;
  if (left_over) kAvx512Vnni.product(rest);
}

// Linux gives a process the tiles only on request.
bool may_use_tiles() {
  constexpr unsigned kTileAndInt8 = 3u << 24;
  constexpr long kRequestPermission = 0x1023, kTileData = 18;
  unsigned a, b, c, d;
  return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (d & kTileAndInt8) == kTileAndInt8 &&
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni") &&
         syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}

Kernels with_tiles(Kernels kernels) {
  kernels.name = "amx";
  kernels.product = product;
  return kernels;
}

}  // namespace

const Kernels* amx_kernels() {
  static const Kernels kernels = with_tiles(kAvx512Vnni);
  static const bool is_allowed = may_use_tiles();
  return is_allowed ? &kernels : nullptr;
}

}  // namespace convnmt

#endif
