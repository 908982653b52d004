// Functions of one number, written without branches so that the compiler vectorises the loops around them.
// Each is exact to about one part in a million, and passes a NaN on.
#pragma once

#include <cmath>

#include "matrix.h"

inline float exponential(float x) {
  constexpr float kLimit = 80, kRounder = 1.5f * (1 << 23);  // Adding this leaves a whole number in the low bits.
  x = x < -kLimit ? -kLimit : x;
  x = x > kLimit ? kLimit : x;
  const float shifted = x * 1.44269504f + kRounder, twos = shifted - kRounder;
  const float r = x - twos * 0.693359375f + twos * 2.12194440e-4f;  // ln 2 comes in two parts, to keep r exact.
  const float series = 1 + r * (1 + r * (1 / 2.f + r * (1 / 6.f + r * (1 / 24.f + r * (1 / 120.f + r / 720)))));
  return series * __builtin_bit_cast(float, (__builtin_bit_cast(std::uint32_t, shifted) + 127) << 23);
}

inline float sigmoid(float x) { return 1 / (1 + exponential(-x)); }
inline float hyperbolic_tangent(float x) { return 2 * sigmoid(2 * x) - 1; }

// The normal distribution's tail is that of Abramowitz and Stegun, 26.2.17.
struct Gelu {
  float value, slope;

  explicit Gelu(float x) {
    const float density = 0.39894228f * exponential(-x * x / 2), t = 1 / (1 + 0.2316419f * std::fabs(x));
    const float tail =
        density * t * (0.31938153f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
    const float below = x < 0 ? tail : 1 - tail;
    value = x * below;
    slope = below + x * density;
  }
};

// A unit's fate is a hash of its place, so the backward pass needs no mask, and the threads' shares do not matter.
struct Dropout {
  std::uint32_t seed, threshold;
  float scale;

  Dropout(double rate, Index seed) : seed(seed), threshold(rate * 4294967296.0), scale(1 / (1 - rate)) {}

  float factor(std::uint32_t place) const {
    std::uint32_t bits = place * 0x9e3779b9u + seed;
    bits = (bits ^ bits >> 16) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return bits < threshold ? 0 : scale;
  }
};

inline float dot(const float* a, const float* b, Index count) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

inline void add_scaled(float scale, const float* from, float* to, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) to[i] += scale * from[i];
}

// Replaces each x by exp(x - largest), and returns their sum.
inline float exponentiate(float* x, Index count, float& largest) {
  float top = x[0], sum = 0;
#pragma omp simd reduction(max : top)
  for (Index i = 0; i < count; ++i) top = x[i] > top ? x[i] : top;
#pragma omp simd reduction(+ : sum)
  for (Index i = 0; i < count; ++i) sum += x[i] = exponential(x[i] - top);
  largest = top;
  return sum;
}
