// Everything but the int8 product. Each kernels_*.cpp defines LANES, and then includes this file inside its own unnamed
// namespace and instruction set.

#include "vectors.h"

// e^x = 2^n e^r, to a relative 4e-6. The clamp keeps products of results clear of slow denormal numbers.
template <class T>
inline T exponential(T x) {
  x = smaller(larger(x, all<T>(-40)), all<T>(40));
  const T shifted = x * 1.44269504f + 12582912.f;  // leaves n, rounded, in the lowest bits
  const T r = x - (shifted - 12582912.f) * 0.693147181f;
  const T power = same_bits<T>((same_bits<BitsOf<T>>(shifted) + 127) << 23);
  const T square = r * r;
  return power * ((1 + r) + square * ((1 / 2.f + r * (1 / 6.f)) + square * (1 / 24.f + r * (1 / 120.f))));
}

template <class T>
inline T logistic(T x) {
  return 1 / (1 + exponential(-x));
}

template <class T>
inline T hyperbolic(T x) {
  return 2 / (1 + exponential(-2 * x)) - 1;
}

// x Phi(x), with the normal tail of Abramowitz and Stegun, 26.2.17.
template <class T>
inline T gelu(T x) {
  const T size = magnitude(x), t = 1 / (1 + 0.2316419f * size);
  const T series = t * (0.31938153f + t * (-0.35656378f + t * (1.78147794f + t * (-1.82125598f + t * 1.33027443f))));
  return larger(x, T{}) - size * 0.39894228f * exponential(-0.5f * x * x) * series;
}

float dot(const float* a, const float* b, Index n) {
  return sum_of(n, [=](auto at) { return at(a) * at(b); });
}

// Each result has the bits that dot() would give. Four outputs at once hide the time that an addition takes.
void exact_product(Rows x, Index n, const float* w, const float* bias, Index outputs, Rows y) {
  const Index whole = n / kBlock * kBlock;
  for (Index o = 0; o < outputs; o += 4, w += 4 * n) {
    for (Index r = 0; r < x.count; ++r) {
      Floats sums[4][kVectors] = {};
      for (Index i = 0; i < whole; i += kBlock) UNROLLED for (Index j = 0; j < 4 * kVectors; ++j) {
          const At<Floats> at{i + j % kVectors * kLanes};
          sums[j / kVectors][j % kVectors] += at(x[r]) * at(w + j / kVectors * n);
        }
      UNROLLED for (Index k = 0; k < 4; ++k) {
        float rest = 0;
        for (Index i = whole; i < n; ++i) rest += x[r][i] * w[k * n + i];
        y[r][o + k] = rest + across(sums[k], [](float a, float b) { return a + b; }) + bias[o + k];
      }
    }
  }
}

// The exponent gains 112. A subnormal number is read with a leading 1, which is then taken off.
void widen(const uint16_t* __restrict float16, Index n, float* __restrict x) {
  for (Index i = 0; i < n; ++i) {
    const uint32_t bits = float16[i], exponent = bits >> 10 & 31, shifted = (bits & 0x7fff) << 13;
    const float normal = same_bits<float>(shifted + (exponent == 31 ? 224u << 23 : 112u << 23));
    const float subnormal = same_bits<float>(shifted + (113u << 23)) - 1.f / (1 << 14);
    x[i] = same_bits<float>(same_bits<uint32_t>(exponent ? normal : subnormal) | bits >> 15 << 31);
  }
}

bool rescale(float* x, Index n, float scale, float factor) {
  int fits = 1;
  for (Index i = 0; i < n; ++i) x[i] = x[i] * scale * factor, fits &= fabsf(x[i]) < kHuge;
  return fits;
}

// All scales come first, so that the CPU overlaps the waits of several rows.
void quantize(Rows rows, Index n, uint8_t* q, float* scales) {
  for (Index r = 0; r < rows.count; ++r) {
    const float* x = rows[r];
    scales[r] = larger(max_of(n, [=](auto at) { return magnitude(at(x)); }), 1e-10f) / (kZero - 1);
  }
  for (Index r = 0; r < rows.count; ++r, q += n) {
    const float *x = rows[r], inverse = 1 / scales[r];
    each(n, [=](auto at) {
      using T = decltype(at(x));
      put_bytes(q + at.i, smaller(larger(at(x) * inverse + (kZero + 0.5f), T{}), all<T>(127)));
    });
  }
}

void layer_norm(const float* x, const float* gain, const float* bias, Index n, float* y) {
  const float mean = sum_of(n, [=](auto at) { return at(x); }) / float(n);
  const float variance = sum_of(n, [=](auto at) { return (at(x) - mean) * (at(x) - mean); }) / float(n);
  const float inverse = 1 / sqrtf(variance + 1e-5f);
  fill(y, n, [=](auto at) { return (at(x) - mean) * inverse * at(gain) + at(bias); });
}

void add_gelu(const float* x, Index n, float* sum) {
  fill(sum, n, [=](auto at) { return at(sum) + gelu(at(x)); });
}

void add_to(const float* x, Index n, float* sum) {
  fill(sum, n, [=](auto at) { return at(sum) + at(x); });
}

void squash(float* x, Index n) {
  fill(x, n, [=](auto at) { return hyperbolic(at(x)); });
}

// Short loops, and not one long one: the CPU then overlaps many rounds of each.
void gru(const float* word, const float* context, const float* state, const float* h, Index n, float* next) {
  const auto input = [=](Index gate, auto at) { return at(word + gate * n) + at(context + gate * n); };
  fill(next, n, [=](auto at) { return logistic(input(0, at) + at(state)) * at(state + 2 * n); });
  fill(next, n, [=](auto at) { return hyperbolic(input(2, at) + at(next)); });
  fill(next, n, [=](auto at) { return at(next) + logistic(input(1, at) + at(state + n)) * (at(h) - at(next)); });
}

void lstm(const float* word, const float* context, const float* state, const float* before, Index n, float* next) {
  const auto sum = [=](Index gate, auto at) {
    return at(word + gate * n) + at(context + gate * n) + at(state + gate * n);
  };
  float *h = next, *c = next + n;
  fill(c, n, [=](auto at) { return logistic(sum(0, at)); });
  fill(c, n, [=](auto at) { return at(c) * hyperbolic(sum(2, at)); });
  fill(c, n, [=](auto at) { return at(c) + logistic(sum(1, at)) * at(before + n); });
  fill(h, n, [=](auto at) { return hyperbolic(at(c)); });
  fill(h, n, [=](auto at) { return at(h) * logistic(sum(3, at)); });
}

float maximum(const float* x, Index n) {
  return max_of(n, [=](auto at) { return at(x); });
}

float log_sum_exp(const float* x, Index n) {
  const float top = maximum(x, n);
  return top + logf(sum_of(n, [=](auto at) { return exponential(at(x) - top); }));
}

Index at_least(const float* x, Index n, float base, float floor, int* places) {
  Index count = 0;
  for (Index i = 0; i < n; i += kLanes) {
    const unsigned found = at_least_in(base + load<Floats>(x + i), all<Floats>(floor));
    if (!found) continue;
    for (Index l = 0; l < kLanes; ++l) places[count] = int(i + l), count += found >> l & 1;
  }
  return count;
}

// result [kBlock] = sum_i weights[i] * rows[i][kBlock]. Four sums at once hide the time that an addition takes.
inline void mix(const float* weights, const float* rows, Index count, float* result) {
  Floats sums[4][kVectors] = {};
  const auto add = [&](Floats* sum, Index i) {
    UNROLLED for (Index v = 0; v < kVectors; ++v) sum[v] += weights[i] * load<Floats>(rows + i * kBlock + v * kLanes);
  };
  Index i = 0;
  for (; i + 4 <= count; i += 4) add(sums[0], i), add(sums[1], i + 1), add(sums[2], i + 2), add(sums[3], i + 3);
  for (; i < count; ++i) add(sums[0], i);
  UNROLLED for (Index v = 0; v < kVectors; ++v)
      put(result + v * kLanes, (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]));
}

inline void softmax(float* x, Index length) {
  const Index padded = round_up(length, kBlock);
  for (Index j = length; j < padded; ++j) x[j] = -INFINITY;
  const float top = maximum(x, padded);
  fill(x, padded, [=](auto at) { return exponential(at(x) - top); });
  const float inverse = 1 / sum_of(padded, [=](auto at) { return at(x); });
  fill(x, padded, [=](auto at) { return at(x) * inverse; });
}

// A block of keys or values serves all rows while it is in the nearest cache.
void attend(const Memory& m, Rows queries, Rows weights) {
  for (Index j = 0; j < m.length; j += kBlock)
    for (Index r = 0; r < queries.count; ++r) mix(queries[r], m.keys + j * m.width, m.width, weights[r] + j);
  for (Index r = 0; r < queries.count; ++r) softmax(weights[r], m.length);
  for (Index c = 0; c < m.width; c += kBlock)
    for (Index r = 0; r < queries.count; ++r) mix(weights[r], m.values + c * m.length, m.length, queries[r] + c);
}

inline int32_t quad_at(const uint8_t* x) { return load<int32_t>(x); }

// Covers all rows of a product, from `block` on, with tiles of at most 5 rows.
template <template <int> class Tile>
void column(const Product& p, Index block) {
  Index row = 0;
  for (; row + 5 <= p.rows; row += 5) Tile<5>::run(p, block, row);
  switch (p.rows - row) {
    case 4: Tile<4>::run(p, block, row); break;
    case 3: Tile<3>::run(p, block, row); break;
    case 2: Tile<2>::run(p, block, row); break;
    case 1: Tile<1>::run(p, block, row); break;
    default: break;
  }
}

// A Tile is one block wide. Wide ones, of `Blocks`, come first.
template <template <int> class Tile, template <int> class Wide, int Blocks>
void tiled(const Product& p) {
  Index block = 0;
  for (; block + Blocks <= p.blocks; block += Blocks) column<Wide>(p, block);
  for (; block < p.blocks; ++block) column<Tile>(p, block);
}

inline void store(const Product& p, Index block, Index row, const int32_t* sums) {
  float* y = p.y + row * p.y_stride;
  const float x_scale = p.x_scale[row], *scale = p.scale, *bias = p.bias;
  const int32_t* offset = p.offset;
  UNROLLED for (Index l = 0; l < kBlock; l += kLanes) {
    const At<Floats> at{block * kBlock + l};
    put(y + at.i, to_float(load<Ints>(sums + l) - load<Ints>(offset + at.i)) * (x_scale * at(scale)) + at(bias));
  }
}

template <template <int> class Tile, template <int> class Wide = Tile, int Blocks = 1>
constexpr Kernels kernels_with(const char* name) {
  constexpr auto product = tiled<Tile, Wide, Blocks>;
  return {name,   product, exact_product, dot,  widen,  rescale, quantize,    layer_norm, add_gelu,
          add_to, squash,  gru,           lstm, attend, maximum, log_sum_exp, at_least};
}
