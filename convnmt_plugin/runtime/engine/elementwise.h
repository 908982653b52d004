// Everything but the int8 product, as loops for the compiler to vectorise. Each kernels_*.cpp includes this file
// inside its own unnamed namespace and instruction set. Sums run in kBlock fixed lanes, so their order never varies.

#ifdef _MSC_VER
#define LANES for (Index l = 0; l < kBlock; ++l)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 20")
#define LANES _Pragma("omp simd") for (Index l = 0; l < kBlock; ++l)
#endif

inline float larger(float a, float b) { return a > b ? a : b; }  // b if either is NaN
inline float smaller(float a, float b) { return a < b ? a : b; }
inline float add(float a, float b) { return a + b; }

template <class To, class From>
inline To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class Combine, class Term>
inline float reduce(Index n, float start, Combine combine, Term term) {
  float lanes[kBlock];
  LANES lanes[l] = start;
  Index i = 0;
  for (; i + kBlock <= n; i += kBlock) LANES lanes[l] = combine(lanes[l], term(i + l));
  for (; i < n; ++i) start = combine(start, term(i));
  float half[8];
  for (Index l = 0; l < 8; ++l) half[l] = combine(lanes[l], lanes[l + 8]);
  for (Index l = 0; l < 4; ++l) half[l] = combine(half[l], half[l + 4]);
  return combine(start, combine(combine(half[0], half[2]), combine(half[1], half[3])));
}

template <class Term>
inline float sum_of(Index n, Term term) {
  return reduce(n, 0.f, [](float a, float b) { return add(a, b); }, term);
}

template <class Term>
inline float max_of(Index n, Term term) {
  return reduce(n, -INFINITY, [](float a, float b) { return larger(a, b); }, term);
}

// e^x = 2^n e^r, to a relative 4e-6. The clamp keeps products of results clear of slow denormal numbers.
inline float exponential(float x) {
  x = smaller(larger(x, -40.f), 40.f);
  const float shifted = x * 1.44269504f + 12582912.f;  // leaves n, rounded, in the lowest bits
  const float r = x - (shifted - 12582912.f) * 0.693147181f;
  const float power = same_bits<float>((same_bits<uint32_t>(shifted) + 127) << 23);
  const float square = r * r;
  return power * ((1 + r) + square * ((1 / 2.f + r * (1 / 6.f)) + square * (1 / 24.f + r * (1 / 120.f))));
}

inline float logistic(float x) { return 1 / (1 + exponential(-x)); }
inline float hyperbolic(float x) { return 2 / (1 + exponential(-2 * x)) - 1; }

// x Phi(x), with the normal tail of Abramowitz and Stegun, 26.2.17.
inline float gelu(float x) {
  const float size = larger(x, -x), t = 1 / (1 + 0.2316419f * size);
  const float series =
      t * (0.31938153f + t * (-0.35656378f + t * (1.78147794f + t * (-1.82125598f + t * 1.33027443f))));
  return larger(x, 0) - size * 0.39894228f * exponential(-0.5f * x * x) * series;
}

float dot(const float* a, const float* b, Index n) {
  return sum_of(n, [=](Index i) { return a[i] * b[i]; });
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
  int all = 1;
  for (Index i = 0; i < n; ++i) x[i] = x[i] * scale * factor, all &= fabsf(x[i]) < kHuge;
  return all;
}

float quantize(const float* __restrict x, Index n, uint8_t* __restrict q) {
  const float scale = larger(max_of(n, [=](Index i) { return larger(x[i], -x[i]); }), 1e-10f) / (kZero - 1);
  const float inverse = 1 / scale;
  for (Index i = 0; i < n; ++i) q[i] = uint8_t(int(smaller(larger(x[i] * inverse + (kZero + 0.5f), 0), 127)));
  return scale;
}

void layer_norm(const float* __restrict x, const float* gain, const float* bias, Index n, float* __restrict y) {
  const float mean = sum_of(n, [=](Index i) { return x[i]; }) / float(n);
  const float variance = sum_of(n, [=](Index i) { return (x[i] - mean) * (x[i] - mean); }) / float(n);
  const float inverse = 1 / sqrtf(variance + 1e-5f);
  for (Index i = 0; i < n; ++i) y[i] = (x[i] - mean) * inverse * gain[i] + bias[i];
}

void add_gelu(const float* __restrict x, Index n, float* __restrict sum) {
  for (Index i = 0; i < n; ++i) sum[i] += gelu(x[i]);
}

void add_to(const float* __restrict x, Index n, float* __restrict sum) {
  for (Index i = 0; i < n; ++i) sum[i] += x[i];
}

void squash(float* x, Index n) {
  for (Index i = 0; i < n; ++i) x[i] = hyperbolic(x[i]);
}

// Three short loops, not one long one: the CPU then overlaps many rounds of each.
void gru(const float* word, const float* context, const float* state, const float* h, Index n, float* __restrict next) {
  for (Index i = 0; i < n; ++i) next[i] = logistic(word[i] + context[i] + state[i]) * state[2 * n + i];
  for (Index i = 0; i < n; ++i) next[i] = hyperbolic(word[2 * n + i] + context[2 * n + i] + next[i]);
  for (Index i = 0; i < n; ++i) next[i] += logistic(word[n + i] + context[n + i] + state[n + i]) * (h[i] - next[i]);
}

void lstm(const float* word, const float* context, const float* state, const float* before, Index n,
          float* __restrict next) {
  const auto gate = [=](Index which, Index i) {
    return word[which * n + i] + context[which * n + i] + state[which * n + i];
  };
  for (Index i = 0; i < n; ++i) next[i] = logistic(gate(0, i));
  for (Index i = 0; i < n; ++i) next[i] *= hyperbolic(gate(2, i));
  for (Index i = 0; i < n; ++i) next[n + i] = next[i] + logistic(gate(1, i)) * before[n + i];
  for (Index i = 0; i < n; ++i) next[i] = hyperbolic(next[n + i]);
  for (Index i = 0; i < n; ++i) next[i] *= logistic(gate(3, i));
}

float maximum(const float* x, Index n) {
  return max_of(n, [=](Index i) { return x[i]; });
}

float log_sum_exp(const float* x, Index n) {
  const float top = maximum(x, n);
  return top + logf(sum_of(n, [=](Index i) { return exponential(x[i] - top); }));
}

Index at_least(const float* x, Index n, float base, float floor, int* places) {
  Index count = 0;
  for (Index i = 0; i < n; i += kBlock) {
    int any = 0;
    for (Index l = 0; l < kBlock; ++l) any |= -int(base + x[i + l] >= floor);
    if (!any) continue;
    for (Index l = i; l < i + kBlock; ++l) places[count] = int(l), count += base + x[l] >= floor;
  }
  return count;
}

// result [kBlock] = sum_i weights[i] * rows[i * stride ...]. Four sums at once hide the time that an addition takes.
inline void mix(const float* weights, const float* rows, Index count, Index stride, float* result) {
  float a[kBlock] = {}, b[kBlock] = {}, c[kBlock] = {}, d[kBlock] = {};
  Index i = 0;
  for (; i + 4 <= count; i += 4, rows += 4 * stride) {
    LANES {
      a[l] += weights[i] * rows[l], b[l] += weights[i + 1] * rows[stride + l];
      c[l] += weights[i + 2] * rows[2 * stride + l], d[l] += weights[i + 3] * rows[3 * stride + l];
    }
  }
  for (; i < count; ++i, rows += stride) LANES a[l] += weights[i] * rows[l];
  LANES result[l] = (a[l] + b[l]) + (c[l] + d[l]);
}

void attend(const Memory& m, const float* a, const float* b, float* __restrict weights, float* __restrict context) {
  const Index padded = round_up(m.length, kBlock);
  float* query = context;
  for (Index c = 0; c < m.width; ++c) query[c] = a[c] + b[c];
  for (Index j = 0; j < padded; j += kBlock) mix(query, m.keys + j, m.width, padded, weights + j);
  for (int j = 0; j < int(padded); ++j) weights[j] = j < int(m.length) ? weights[j] : -INFINITY;
  const float top = maximum(weights, padded);
  for (Index j = 0; j < padded; ++j) weights[j] = exponential(weights[j] - top);
  const float inverse = 1 / sum_of(padded, [=](Index j) { return weights[j]; });
  for (Index j = 0; j < padded; ++j) weights[j] *= inverse;
  // The last block may run into the buffers' slack.
  for (Index c = 0; c < m.width; c += kBlock) mix(weights, m.values + c, m.length, m.width, context + c);
}

inline int32_t quad_at(const uint8_t* x) {
  int32_t quad;
  memcpy(&quad, x, sizeof quad);
  return quad;
}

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
  const Index o = block * kBlock;
  const float x_scale = p.x_scale[row], *scale = p.scale + o, *bias = p.bias + o;
  const int32_t* offset = p.offset + o;
  float* y = p.y + row * p.y_stride + o;
  LANES y[l] = float(sums[l] - offset[l]) * (x_scale * scale[l]) + bias[l];
}

template <template <int> class Tile, template <int> class Wide = Tile, int Blocks = 1>
constexpr Kernels kernels_with(const char* name) {
  constexpr auto product = tiled<Tile, Wide, Blocks>;
  return {name,   product, dot, widen, rescale, quantize, layer_norm,  add_gelu,
          add_to, squash,  gru, lstm,  attend,  maximum,  log_sum_exp, at_least};
}
