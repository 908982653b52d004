#include "matrix.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace convnmt {
namespace {

constexpr Index kGroupSize = kGroup * kQuad;

// The smallest unit of one group's weights at which they keep to 127, and their sums to kHalfGroupSum.
inline float finest_step(const float* group) {
  float up[kGroupSize], down[kGroupSize], sizes[kQuad] = {}, sums[4] = {};  // sums by half of a quad, and by sign
  for (Index quad = 0; quad < kGroupSize; quad += kQuad) {
#pragma omp simd
    for (Index i = 0; i < kQuad; ++i) {
      const float share = group[quad + i] / kHalfGroupSum, size = std::abs(group[quad + i]);
      sizes[i] = sizes[i] > size ? sizes[i] : size;
      up[quad + i] = share > 0 ? share : 0, down[quad + i] = up[quad + i] - share;
    }
    for (Index i = quad; i < quad + 2; ++i)
      sums[0] += up[i], sums[1] += down[i], sums[2] += up[i + 2], sums[3] += down[i + 2];
  }
  return std::max({sums[0], sums[1], sums[2], sums[3], std::max({sizes[0], sizes[1], sizes[2], sizes[3]}) / 127});
}

float finest_step(const float* row, Index inputs) {
  const Index whole = inputs / kGroupSize * kGroupSize;
  float rest[kGroupSize] = {}, step = 1e-12f;
  std::copy(row + whole, row + inputs, rest);
  for (Index first = 0; first < inputs; first += kGroupSize)
    step = std::max(step, finest_step(first < whole ? row + first : rest));
  return step;
}

}  // namespace

Weights::Weights(Index outputs, Index inputs, bool int8)
    : outputs(outputs), inputs(inputs), quads(round_up(inputs, kGroup * kQuad) / kQuad), int8(int8), bias(outputs) {
  if (int8)
    rounded.resize(outputs * quads * kQuad), offset.resize(outputs), scale.resize(outputs);
  else
    exact.resize(outputs * inputs);
}

void Weights::set(Index output, const float* row, float its_bias) {
  bias[output] = its_bias;
  if (!int8) {
    std::copy_n(row, inputs, &exact[output * inputs]);
    return;
  }
  const Index n = inputs;
  const float step = finest_step(row, n);
  int8_t* out = &rounded[output * quads * kQuad];
  for (Index i = 0; i < n; ++i) out[i] = int8_t(int(row[i] / step + std::copysign(0.5f, row[i])));
  scale[output] = step;
  offset[output] = kZero * std::accumulate(out, out + n, 0);
}

Matrix::Matrix(const Weights& weights) {
  std::vector<int> all(weights.outputs);
  std::iota(all.begin(), all.end(), 0);
  select(weights, all.data(), weights.outputs);
}

void Matrix::select(const Weights& weights, const int* rows, Index count) {
  outputs_ = count, inputs_ = weights.inputs, quads_ = weights.quads, int8_ = weights.int8;
  bias_.assign(stride(), -INFINITY);
  for (Index o = 0; o < count; ++o) bias_[o] = weights.bias[rows[o]];
  if (!int8_) {
    exact_.assign(stride() * inputs_, 0);
    for (Index o = 0; o < count; ++o) std::copy_n(&weights.exact[rows[o] * inputs_], inputs_, &exact_[o * inputs_]);
    return;
  }
  scale_.assign(stride(), 0);
  offset_.assign(stride(), 0);
  const Index quads = quads_;
  int8_t* packed = room(packed_, stride() * quads * kQuad + kWeightSlack);
  for (Index o = 0; o < count; ++o) scale_[o] = weights.scale[rows[o]], offset_[o] = weights.offset[rows[o]];
  for (Index o = 0; o < count; ++o) prefetch(&weights.rounded[rows[o] * quads * kQuad], quads * kQuad);
  for (Index o = 0; o < count; ++o) {
    const int8_t* from = &weights.rounded[rows[o] * quads * kQuad];
    int8_t* to = packed + (o / kBlock * quads * kBlock + o % kBlock) * kQuad;
    for (Index q = 0; q < quads; q += kGroup, to += kGroup * kBlock * kQuad, from += kGroup * kQuad)
      for (Index i = 0; i < kGroup; ++i) std::memcpy(to + i * kBlock * kQuad, from + i * kQuad, kQuad);
  }
}

Rows Matrix::apply(const Kernels& kernels, Rows x, Scratch& scratch, Buffer<float>& y) const {
  const Rows result = room(y, x.count, stride());
  quantize(kernels, x, scratch);
  multiply(kernels, x, scratch, 0, result);
  return result;
}

Rows Matrix::convolve(const Kernels& kernels, Rows x, Scratch& scratch, Buffer<float>& y) const {
  const Rows result = room(y, x.count, stride());
  if (!int8_) {
    multiply_exactly(kernels, x, result);
    return result;
  }
  const Index size = (x.count - 1) * x.stride + inputs_;
  float scale;
  kernels.quantize({x.data, 1, size}, size, room(scratch.x, size), &scale);
  std::fill_n(room(scratch.scale, x.count), x.count, scale);
  multiply_rounded(kernels, scratch.x.data(), scratch.scale.data(), x.stride, result);
  return result;
}

void Matrix::quantize(const Kernels& kernels, Rows x, Scratch& scratch) const {
  if (int8_) kernels.quantize(x, inputs_, room(scratch.x, x.count * inputs_), room(scratch.scale, x.count));
}

void Matrix::multiply(const Kernels& kernels, Rows x, const Scratch& scratch, Index first, Rows y) const {
  if (int8_)
    multiply_rounded(kernels, scratch.x.data() + first * inputs_, scratch.scale.data() + first, inputs_, y);
  else
    multiply_exactly(kernels, x.part(first, y.count), y);
}

// Where the inputs do not fill the last quads, what follows them in x meets weights of zero.
void Matrix::multiply_rounded(const Kernels& kernels, const uint8_t* x, const float* scale, Index stride,
                              Rows y) const {
  kernels.product({x, scale, stride, y.count, packed_.data(), offset_.data(), scale_.data(), bias_.data(), quads_,
                   this->stride() / kBlock, y.data, y.stride});
}

void Matrix::multiply_exactly(const Kernels& kernels, Rows x, Rows y) const {
  kernels.exact_product(x, inputs_, exact_.data(), bias_.data(), stride(), y);
}

}  // namespace convnmt
