// The vectors of one instruction set, which have LANES numbers. elementwise.h includes this file.
//
// Each function takes a vector or a single number, and treats both alike, so no result depends on LANES.

#ifdef __GNUC__
#define UNROLLED _Pragma("GCC unroll 20")
constexpr Index kLanes = LANES;
typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t Bits __attribute__((vector_size(4 * LANES)));
inline Floats to_float(Ints x) { return __builtin_convertvector(x, Floats); }
#else  // MSVC has no such types.
#define UNROLLED
#undef LANES
constexpr Index kLanes = 1;
using Floats = float;
using Ints = int32_t;
using Bits = uint32_t;
inline Floats to_float(Ints x) { return float(x); }
#endif

constexpr Index kVectors = kBlock / kLanes;  // in a block

template <class T>
inline T load(const void* from) {
  T value;
  memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
inline void put(void* to, T value) {
  memcpy(to, &value, sizeof value);
}

template <class To, class From>
inline To same_bits(From from) {
  return load<To>(&from);
}

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == sizeof(float), uint32_t, Bits>;

template <class T>
inline T magnitude(T x) {
  return same_bits<T>(same_bits<BitsOf<T>>(x) & 0x7fffffff);
}

// `value` in each lane of a T.
template <class T>
inline T all(float value) {
  return value - T{};
}

// Both give b if either is NaN.
template <class T>
inline T larger(T a, T b) {
  return a > b ? a : b;
}

template <class T>
inline T smaller(T a, T b) {
  return a < b ? a : b;
}

// Stores numbers from 0 to 127, rounded down.
template <class T>
inline void put_bytes(uint8_t* to, T x) {
  float lanes[sizeof x / sizeof(float)];
  put(lanes, x);
  for (float lane : lanes) *to++ = uint8_t(int(lane));
}

// Sets a bit for each lane in which a >= b.
template <class T>
inline unsigned at_least_in(T a, T b) {
  float left[kLanes], right[kLanes];
  put(left, a), put(right, b);
  unsigned bits = 0;
  for (Index l = 0; l < kLanes; ++l) bits |= unsigned(left[l] >= right[l]) << l;
  return bits;
}

// Compilers do not find the single instructions for these.
#if LANES == 16
inline Floats larger(Floats a, Floats b) { return _mm512_maskz_max_ps(0xffff, a, b); }
inline Floats smaller(Floats a, Floats b) { return _mm512_maskz_min_ps(0xffff, a, b); }
inline unsigned at_least_in(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ); }
inline void put_bytes(uint8_t* to, Floats x) {
  typedef uint8_t Bytes __attribute__((vector_size(LANES)));
  put(to, __builtin_convertvector(__builtin_convertvector(x, Ints), Bytes));
}
#elif LANES == 8
inline Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }
inline Floats smaller(Floats a, Floats b) { return _mm256_min_ps(a, b); }
inline unsigned at_least_in(Floats a, Floats b) { return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GE_OQ)); }
inline void put_bytes(uint8_t* to, Floats x) {
  const __m256i ints = _mm256_cvttps_epi32(x);
  const __m128i shorts = _mm_packs_epi32(_mm256_castsi256_si128(ints), _mm256_extracti128_si256(ints, 1));
  put(to, _mm_cvtsi128_si64(_mm_packus_epi16(shorts, shorts)));
}
#endif

// A place in arrays, at which it reads a vector or a single number.
template <class T>
struct At {
  Index i;
  T operator()(const float* x) const { return load<T>(x + i); }
};

// Visits n places: whole vectors, and then the rest.
template <class Visit>
inline void each(Index n, Visit visit) {
  Index i = 0;
  for (; i + kLanes <= n; i += kLanes) visit(At<Floats>{i});
  for (; i < n; ++i) visit(At<float>{i});
}

template <class Term>
inline void fill(float* y, Index n, Term term) {
  each(n, [=](auto at) { put(y + at.i, term(at)); });
}

// Combines the lanes of a block.
template <class Combine>
inline float across(const Floats* block, Combine combine) {
  float lanes[kBlock], half[8];
  UNROLLED for (Index v = 0; v < kVectors; ++v) put(lanes + v * kLanes, block[v]);
  for (Index l = 0; l < 8; ++l) half[l] = combine(lanes[l], lanes[l + 8]);
  for (Index l = 0; l < 4; ++l) half[l] = combine(half[l], half[l + 4]);
  return combine(combine(half[0], half[2]), combine(half[1], half[3]));
}

// Combines n terms in kBlock lanes, whatever a vector holds, so that the order of a sum never varies.
template <class Combine, class Term>
inline float reduce(Index n, float start, Combine combine, Term term) {
  Floats block[kVectors];
  UNROLLED for (Floats& vector : block) vector = all<Floats>(start);
  Index i = 0;
  for (; i + kBlock <= n; i += kBlock)
    UNROLLED for (Index v = 0; v < kVectors; ++v) block[v] = combine(block[v], term(At<Floats>{i + v * kLanes}));
  for (; i < n; ++i) start = combine(start, term(At<float>{i}));
  return combine(start, across(block, combine));
}

template <class Term>
inline float sum_of(Index n, Term term) {
  return reduce(n, 0.f, [](auto a, auto b) { return a + b; }, term);
}

template <class Term>
inline float max_of(Index n, Term term) {
  return reduce(n, -INFINITY, [](auto a, auto b) { return larger(a, b); }, term);
}
