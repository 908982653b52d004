#include "read_out.h"

#include <algorithm>

namespace convnmt {

ReadOut::ReadOut(const Reader& read, Index width) : width_(width), leave_(read.norm("read_out", width)) {
  if (!read.tensors.count("bend.up.weight")) return;
  inner_ = read.size("bend.up.weight", 0);
  enter_ = read.norm("bend.norm", width);
  up_ = Matrix(read.weights("bend.up", inner_, width));
  down_ = Matrix(read.weights("bend.down", width, inner_));
}

void ReadOut::run(const Kernels& kernels, float* r, Index rows, ReadOutScratch& scratch, float* features) const {
  if (inner_)
    add_feed_forward(kernels, r, rows, scratch);
  else
    for (Index i = 0; i < rows; ++i) kernels.squash(r + i * width_, width_);
  for (Index i = 0; i < rows; ++i)
    kernels.layer_norm(r + i * width_, leave_.gain.data(), leave_.bias.data(), width_, features + i * width_);
}

void ReadOut::add_feed_forward(const Kernels& kernels, float* r, Index rows, ReadOutScratch& scratch) const {
  const Index d = width_;
  float *narrow = room(scratch.narrow, rows * down_.stride()), *wide = room(scratch.wide, rows * up_.stride());
  float* bent = room(scratch.bent, rows * inner_);
  for (Index i = 0; i < rows; ++i)
    kernels.layer_norm(r + i * d, enter_.gain.data(), enter_.bias.data(), d, narrow + i * d);
  up_.apply(kernels, narrow, rows, scratch.quantized, wide);
  std::fill_n(bent, rows * inner_, 0.f);
  for (Index i = 0; i < rows; ++i) kernels.add_gelu(wide + i * up_.stride(), inner_, bent + i * inner_);
  down_.apply(kernels, bent, rows, scratch.quantized, narrow);
  for (Index i = 0; i < rows; ++i) kernels.add_to(narrow + i * down_.stride(), d, r + i * d);
}

}  // namespace convnmt
