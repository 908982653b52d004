// The arithmetic, once for each instruction set. All sets give the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#if defined(__x86_64__) || defined(_M_X64)
#define CONVNMT_X86 1
#elif defined(__aarch64__)
#define CONVNMT_ARM 1
#endif
// Older compilers do not know these instructions, and only Linux is asked for AMX.
#if defined(CONVNMT_X86) && !defined(_MSC_VER) && !defined(__APPLE__) && (__GNUC__ >= 11 || __clang_major__ >= 12)
#define CONVNMT_AVX_VNNI 1
#ifdef __linux__
#define CONVNMT_AMX 1
#endif
#endif

namespace convnmt {

using Index = std::ptrdiff_t;

// Weights are packed in blocks of 16 outputs. In a block, each output's next 4 inputs lie side by side.
constexpr Index kBlock = 16;
constexpr Index kQuad = 4;
// A kernel may read so many bytes after the last block.
constexpr Index kWeightSlack = 1024;
// Activations have 7 bits, around this zero.
constexpr int kZero = 64;
// AVX2 is fastest if it may add a group of quads in 16 bits, each half of a quad apart. So weights are scaled to keep
// the positive ones of such a half, and the negative ones, within kHalfGroupSum: 127 times that, rounded, still fits.
constexpr Index kGroup = 4;
constexpr float kHalfGroupSum = 254;
// Rounding an activation would hide the NaN that larger weights lead to.
constexpr float kHuge = 1e8f;

constexpr Index round_up(Index n, Index multiple) { return (n + multiple - 1) / multiple * multiple; }

// A view of `count` rows of numbers, each `stride` after the last.
struct Rows {
  float* data = nullptr;
  Index count = 0, stride = 0;

  float* operator[](Index row) const { return data + row * stride; }
  Rows part(Index first, Index rows) const { return {(*this)[first], rows, stride}; }
  Rows from_column(Index first) const { return {data + first, count, stride}; }
};

// y[r][o] = (sum_i x[r][i] w[o][i] - offset[o]) * (x_scale[r] * scale[o]) + bias[o]
struct Product {
  const uint8_t* x;
  const float* x_scale;
  Index x_stride, rows;
  const int8_t* w;
  const int32_t* offset;
  const float *scale, *bias;
  Index quads, blocks;  // quads is a multiple of kGroup
  float* y;             // blocks * kBlock of each row
  Index y_stride;
};

// One sentence's keys and values, which all of its beams share.
struct Memory {
  const float* keys;    // [blocks of tokens][width][kBlock], times the attention's scale
  const float* values;  // [blocks of channels][length][kBlock]
  Index length, width;
};

struct Kernels {
  const char* name;
  void (*product)(const Product&);
  // The same in float, with weights [outputs][n]. `outputs` is a multiple of kBlock.
  void (*exact_product)(Rows x, Index n, const float* w, const float* bias, Index outputs, Rows y);
  float (*dot)(const float* a, const float* b, Index n);
  void (*widen)(const uint16_t* float16, Index n, float* x);
  // x = x * scale * factor. Returns whether all results are smaller than kHuge.
  bool (*rescale)(float* x, Index n, float scale, float factor);
  // Rounds n numbers of each row into q [rows][n], so that x = (q - kZero) * the row's scale.
  void (*quantize)(Rows x, Index n, uint8_t* q, float* scales);
  void (*layer_norm)(const float* x, const float* gain, const float* bias, Index n, float* y);
  void (*add_gelu)(const float* x, Index n, float* sum);
  void (*add_to)(const float* x, Index n, float* sum);
  void (*squash)(float* x, Index n);  // by tanh
  // The gates r, z, n of PyTorch's GRU, whose input side is `word` + `context`.
  void (*gru)(const float* word, const float* context, const float* state, const float* h, Index n, float* next);
  // The same for the gates i, f, g, o of its LSTM. `before` and `next` are [h; c].
  void (*lstm)(const float* word, const float* context, const float* state, const float* before, Index n, float* next);
  // Each query becomes its context. The rows of both arguments must hold whole blocks.
  void (*attend)(const Memory&, Rows queries, Rows weights);
  // For these three, n is a multiple of kBlock.
  float (*maximum)(const float* x, Index n);
  float (*log_sum_exp)(const float* x, Index n);
  // Writes the places at which base + x >= floor, in order, and returns how many there are.
  Index (*at_least)(const float* x, Index n, float base, float floor, int* places);
};

// What this CPU can run, fastest first.
std::vector<const Kernels*> available_kernels();

extern const Kernels kPortable, kAvx2, kAvxVnni, kAvx512, kAvx512Vnni, kNeonDot;
bool has_avx_vnni();
const Kernels* amx_kernels();  // or null, unless both the CPU and the system allow them

}  // namespace convnmt
