#include "read_out.h"

#include <algorithm>

namespace convnmt {

ReadOut::ReadOut(const Reader& read, Index hidden) : width_(hidden) {
  if (!read.has("read_out.weight")) return;
  width_ = read.size("read_out.weight", 0);
  from_state_ = read.matrix("read_out", width_, hidden);
  if (!read.has("norm.weight")) return;
  leave_ = read.norm("norm", width_);
  if (!read.has("bend.up.weight")) return;
  const Index inner = read.size("bend.up.weight", 0);
  enter_ = read.norm("bend.norm", width_);
  up_ = read.matrix("bend.up", inner, width_);
  down_ = read.matrix("bend.down", width_, inner);
}

Rows ReadOut::start(const Kernels& kernels, Rows h, ReadOutScratch& scratch) const {
  return from_state_.outputs() ? from_state_.apply(kernels, h, scratch.quantized, scratch.r) : h;
}

Rows ReadOut::finish(const Kernels& kernels, Rows r, ReadOutScratch& scratch) const {
  if (!takes_inputs()) return r;
  if (up_.outputs())
    add_feed_forward(kernels, r, scratch);
  else
    for (Index i = 0; i < r.count; ++i) kernels.squash(r[i], width_);
  const Rows features = room(scratch.normed, r.count, width_);
  for (Index i = 0; i < r.count; ++i) leave_.apply(kernels, r[i], features[i]);
  return features;
}

void ReadOut::add_feed_forward(const Kernels& kernels, Rows r, ReadOutScratch& scratch) const {
  const Rows normed = room(scratch.normed, r.count, width_), bent = room(scratch.bent, r.count, up_.outputs());
  for (Index i = 0; i < r.count; ++i) enter_.apply(kernels, r[i], normed[i]);
  const Rows wide = up_.apply(kernels, normed, scratch.quantized, scratch.wide);
  std::fill(bent[0], bent[r.count], 0.f);
  for (Index i = 0; i < r.count; ++i) kernels.add_gelu(wide[i], up_.outputs(), bent[i]);
  const Rows narrow = down_.apply(kernels, bent, scratch.quantized, scratch.narrow);
  for (Index i = 0; i < r.count; ++i) kernels.add_to(narrow[i], width_, r[i]);
}

}  // namespace convnmt
