#include "tower.h"

#include <algorithm>

namespace convnmt {

Tower::Tower(const Reader& read, const std::string& name, Index inputs)
    : width_(inputs), kernel_size_(read.count("kernel_size")), is_pre_norm_(!read.has(name + ".skips")) {
  require(kernel_size_ % 2 == 1, "the kernel size is not odd");
  if (read.has(name + ".enter.weight")) {
    width_ = read.size(name + ".enter.weight", 0);
    enter_ = read.matrix(name + ".enter", width_, inputs);
  }
  for (Index i = 0;; ++i) {
    const std::string layer = name + ".layers." + std::to_string(i);
    if (!read.has(layer + ".conv.weight")) break;
    layers_.push_back({is_pre_norm_ ? read.norm(layer + ".norm", width_) : Norm(),
                       read.matrix(layer + ".conv", width_, kernel_size_ * width_),
                       is_pre_norm_ || i < read.count(name + ".skips")});
  }
  if (is_pre_norm_)
    last_norm_ = read.norm(name + ".leave", width_);
  else if (enter_.outputs())
    leave_ = read.matrix(name + ".leave", inputs, width_);
}

// All sentences pass a layer before the next one starts, since a deep tower does not fit a core's cache.
Rows Tower::run(const Kernels& kernels, Rows e, const Lengths& lengths, TowerScratch& scratch) const {
  const Rows u = enter_.outputs() ? enter_.apply(kernels, e, scratch.quantized, scratch.entered) : e;
  for (const Layer& layer : layers_) {
    Index first = 0;
    for (Index length : lengths) {
      run(kernels, layer, u.part(first, length), scratch);
      first += length;
    }
  }
  if (!is_pre_norm_) return leave_.outputs() ? leave_.apply(kernels, u, scratch.quantized, scratch.left) : u;
  const Rows normed = room(scratch.left, u.count, width_);
  for (Index j = 0; j < u.count; ++j) last_norm_.apply(kernels, u[j], normed[j]);
  return normed;
}

// u <- u + GELU(Conv(Norm(u))), or u <- tanh(Conv(u) + u), for one sentence.
void Tower::run(const Kernels& kernels, const Layer& layer, Rows u, TowerScratch& scratch) const {
  const Index d = width_, margin = kernel_size_ / 2;
  const Rows padded = room(scratch.padded, u.count + 2 * margin, d);
  std::fill_n(padded[0], margin * d, 0.f);
  std::fill_n(padded[margin + u.count], margin * d, 0.f);
  for (Index j = 0; j < u.count; ++j) {
    if (is_pre_norm_)
      layer.norm.apply(kernels, u[j], padded[margin + j]);
    else
      std::copy_n(u[j], d, padded[margin + j]);
  }
  const Rows convolved = layer.conv.convolve(kernels, padded.part(0, u.count), scratch.quantized, scratch.convolved);
  for (Index j = 0; j < u.count; ++j) {
    if (is_pre_norm_) {
      kernels.add_gelu(convolved[j], d, u[j]);
      continue;
    }
    if (layer.has_skip)
      kernels.add_to(convolved[j], d, u[j]);
    else
      std::copy_n(convolved[j], d, u[j]);
    kernels.squash(u[j], d);
  }
}

}  // namespace convnmt
