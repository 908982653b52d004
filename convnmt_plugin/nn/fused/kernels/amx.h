// Intel's AMX multiplies whole tiles. zen.h has the same interface.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include "tiles.h"

// A thread has AMX's registers in our shape while this lives. PyTorch shapes them anew when it needs them.
struct Registers {
  Registers() {
    struct alignas(64) {
      std::uint8_t palette = 1, unused[15] = {};
      std::uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      std::uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    } static const shape;
    _tile_loadconfig(&shape);
  }
  ~Registers() { _tile_release(); }
};

// Sets out = start + left · right, for two strips of each factor. Four registers hold the sums.
inline void multiply_tiles(const Tile* left, const Tile* right, Index steps, const Matrix& start, const Matrix& out) {
  asm volatile("" ::: "memory");  // GCC does not know that loading a tile reads memory.
  if (start.data) {
    const Index stride = start.row_stride * sizeof(float);
    _tile_loadd(0, start[0], stride);
    _tile_loadd(1, start[0] + 16, stride);
    _tile_loadd(2, start[16], stride);
    _tile_loadd(3, start[16] + 16, stride);
  } else {
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
  }
  for (Index step = 0; step < steps; ++step) {
    _tile_loadd(4, left + step, Tile::kRowBytes);
    _tile_loadd(6, right + step, Tile::kRowBytes);
    _tile_dpbf16ps(0, 4, 6);
    _tile_loadd(7, right + steps + step, Tile::kRowBytes);
    _tile_dpbf16ps(1, 4, 7);
    _tile_loadd(5, left + steps + step, Tile::kRowBytes);
    _tile_dpbf16ps(2, 5, 6);
    _tile_dpbf16ps(3, 5, 7);
  }
  const Index stride = out.row_stride * sizeof(float);
  _tile_stored(0, out[0], stride);
  _tile_stored(1, out[0] + 16, stride);
  _tile_stored(2, out[16], stride);
  _tile_stored(3, out[16] + 16, stride);
}

// Linux lets a process use AMX once it has asked, and refuses on a CPU without it.
EXPORTED bool can_run() {
  constexpr int kRequestPermission = 0x1023, kTileData = 18;
  return syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}
