#include "matrix.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace convnmt {
namespace {

float finest_step(const float* row, Index inputs) {
  float step = 1e-12f;
  for (Index first = 0; first < inputs; first += kGroup * kQuad) {
    float sums[2][2] = {};  // by half of a quad, and by sign
    for (Index i = first; i < std::min(inputs, first + kGroup * kQuad); ++i) {
      const float size = std::abs(row[i]), sum = sums[i % kQuad / 2][row[i] < 0] += size / kHalfGroupSum;
      step = std::max({step, size / 127, sum});
    }
  }
  return step;
}

}  // namespace

Weights::Weights(const float* matrix, const float* bias, Index outputs, Index inputs, bool int8)
    : outputs(outputs), inputs(inputs), quads(round_up(inputs, kGroup * kQuad) / kQuad), bias(bias, bias + outputs) {
  if (!int8) {
    exact.assign(matrix, matrix + outputs * inputs);
    return;
  }
  rounded.resize(outputs * quads * kQuad);
  for (Index o = 0; o < outputs; ++o) {
    const float* row = matrix + o * inputs;
    const float step = finest_step(row, inputs);
    int8_t* out = &rounded[o * quads * kQuad];
    for (Index i = 0; i < inputs; ++i) out[i] = int8_t(int(row[i] / step + std::copysign(0.5f, row[i])));
    scale.push_back(step);
    offset.push_back(kZero * std::accumulate(out, out + inputs, 0));
  }
}

Matrix::Matrix(const Weights& weights) {
  std::vector<int> all(weights.outputs);
  std::iota(all.begin(), all.end(), 0);
  select(weights, all);
}

void Matrix::select(const Weights& weights, const std::vector<int>& rows, Index same) {
  outputs_ = Index(rows.size()), inputs_ = weights.inputs, quads_ = weights.quads;
  bias_.assign(stride(), -INFINITY);
  for (Index o = 0; o < outputs_; ++o) bias_[o] = weights.bias[rows[o]];
  if (!weights.exact.empty()) {
    exact_.assign(stride() * inputs_, 0);
    for (Index o = 0; o < outputs_; ++o) std::copy_n(&weights.exact[rows[o] * inputs_], inputs_, &exact_[o * inputs_]);
    return;
  }
  scale_.assign(stride(), 0);
  offset_.assign(stride(), 0);
  const Index quads = quads_;
  int8_t* packed = room(packed_, stride() * quads * kQuad);
  for (Index o = 0; o < outputs_; ++o) scale_[o] = weights.scale[rows[o]], offset_[o] = weights.offset[rows[o]];
  for (Index o = same; o < outputs_; ++o) prefetch(&weights.rounded[rows[o] * quads * kQuad], quads * kQuad);
  for (Index o = same; o < outputs_; ++o) {
    const int8_t* from = &weights.rounded[rows[o] * quads * kQuad];
    int8_t* to = packed + (o / kBlock * quads * kBlock + o % kBlock) * kQuad;
    for (Index q = 0; q < quads; q += kGroup, to += kGroup * kBlock * kQuad, from += kGroup * kQuad)
      for (Index i = 0; i < kGroup; ++i) std::memcpy(to + i * kBlock * kQuad, from + i * kQuad, kQuad);
  }
}

void Matrix::apply(const Kernels& kernels, const float* x, Index rows, Scratch& scratch, float* y) const {
  if (!exact_.empty()) return multiply_exactly(kernels, x, rows, inputs_, y);
  uint8_t* quantized = room(scratch.x, rows * inputs_);
  float* scale = room(scratch.scale, rows);
  for (Index r = 0; r < rows; ++r) scale[r] = kernels.quantize(x + r * inputs_, inputs_, quantized + r * inputs_);
  multiply(kernels, scratch, rows, inputs_, y);
}

void Matrix::convolve(const Kernels& kernels, const float* x, Index rows, Index step, Scratch& scratch,
                      float* y) const {
  if (!exact_.empty()) return multiply_exactly(kernels, x, rows, step, y);
  const Index size = (rows - 1) * step + inputs_;
  std::fill_n(room(scratch.scale, rows), rows, kernels.quantize(x, size, room(scratch.x, size)));
  multiply(kernels, scratch, rows, step, y);
}

// Where the inputs do not fill the last quads, what follows them in `scratch` meets weights of zero.
void Matrix::multiply(const Kernels& kernels, const Scratch& scratch, Index rows, Index step, float* y) const {
  kernels.product({scratch.x.data(), scratch.scale.data(), step, rows, packed_.data(), offset_.data(), scale_.data(),
                   bias_.data(), quads_, stride() / kBlock, y});
}

void Matrix::multiply_exactly(const Kernels& kernels, const float* x, Index rows, Index step, float* y) const {
  for (Index o = 0; o < stride(); ++o)
    for (Index r = 0; r < rows; ++r)
      y[r * stride() + o] = kernels.dot(x + r * step, &exact_[o * inputs_], inputs_) + bias_[o];
}

}  // namespace convnmt
