// Prints billions of int8 multiply-adds a second: this CPU's peak, from registers, and then the engine's products.
#include <chrono>
#include <cstdio>

#include "matrix.h"

#ifdef CONVNMT_X86
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

using namespace convnmt;

template <class Job>
double billions(double each, Job job) {
  const int repeats = int(1e9 / each) + 1;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) job();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  return each * repeats / seconds.count() / 1e9;
}

// The multiplying instruction of the fastest kernel that -march=native allows, with nothing to load and nothing to wait
// for.
#if defined(__AVX512VNNI__)
using Lanes = __m512i;
inline Lanes step(Lanes sum, Lanes x) { return _mm512_dpbusd_epi32(sum, x, x); }
#define OPAQUE(x) asm volatile("" : "+v"(x))
#elif defined(__AVX512BW__)
using Lanes = __m512i;
inline Lanes step(Lanes sum, Lanes x) { return _mm512_add_epi16(sum, _mm512_maddubs_epi16(x, x)); }
#define OPAQUE(x) asm volatile("" : "+v"(x))
#elif defined(CONVNMT_X86)
using Lanes = __m256i;
inline Lanes step(Lanes sum, Lanes x) { return _mm256_add_epi16(sum, _mm256_maddubs_epi16(x, x)); }
#define OPAQUE(x) asm volatile("" : "+x"(x))
#else
using Lanes = int32x4_t;
inline Lanes step(Lanes sum, Lanes x) { return vdotq_s32(sum, int8x16_t(x), int8x16_t(x)); }
#define OPAQUE(x) asm volatile("" : "+w"(x))
#endif

// The sums are arguments, as the compiler keeps an array of them in memory, and then its stores set the pace.
template <class... Sums>
void spin(int steps, Lanes x, Sums... sums) {
  const auto advance = [](Lanes sum, Lanes& by) {
    OPAQUE(by);
    sum = step(sum, by);
    OPAQUE(sum);
    return sum;
  };
  for (int i = 0; i < steps; ++i) ((sums = advance(sums, x)), ...);
}

double peak_speed() {
  const Lanes z = {};
  return billions(10'000.0 * 10 * sizeof(Lanes), [=] { spin(10'000, z, z, z, z, z, z, z, z, z, z, z); });
}

double product_speed(Index rows, Index inputs, Index outputs) {
  Buffer<float> w(inputs, 0.5f), x(rows * inputs, 0.25f), y;
  Weights weights(outputs, inputs, true);
  for (Index o = 0; o < outputs; ++o) weights.set(o, w.data(), 0);
  const Matrix matrix(weights);
  const Kernels& kernels = *available_kernels()[0];
  Scratch scratch;
  return billions(double(rows * inputs * outputs),
                  [&] { matrix.apply(kernels, {x.data(), rows, inputs}, scratch, y); });
}

// All take turns, and the best of each counts, so that a slow second of the machine cannot hit only one of them.
int main() {
  struct {
    Index rows, inputs, outputs;
    double best;
  } products[] = {{15, 480, 160, 0}, {5, 160, 800, 0}, {1, 160, 800, 0}};
  double peak = 0;
  for (int turn = 0; turn < 200; ++turn) {
    peak = std::max(peak, peak_speed());
    for (auto& p : products) p.best = std::max(p.best, product_speed(p.rows, p.inputs, p.outputs));
  }
  std::printf("%.1f\n", peak);
  for (const auto& p : products) std::printf("%tdx%tdx%td %.1f\n", p.rows, p.inputs, p.outputs, p.best);
}
