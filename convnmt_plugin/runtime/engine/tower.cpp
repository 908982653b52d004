#include "tower.h"

#include <algorithm>

namespace convnmt {

Tower::Tower(const Reader& read, const std::string& name, Index width, Index kernel_size)
    : width_(width), kernel_size_(kernel_size), leave_(read.norm(name + ".leave", width)) {
  require(kernel_size % 2 == 1 && kernel_size < 1 << 16, "the kernel size is not a small odd number");
  for (;;) {
    const std::string layer = name + ".layers." + std::to_string(layers_.size());
    if (!read.tensors.count(layer + ".conv.weight")) return;
    layers_.push_back(
        {read.norm(layer + ".norm", width), Matrix(read.weights(layer + ".conv", width, kernel_size * width))});
  }
}

void Tower::run(const Kernels& kernels, float* u, Index length, TowerScratch& scratch) const {
  const Index d = width_, margin = kernel_size_ / 2 * d;
  float *padded = room(scratch.normed, length * d + 2 * margin), *normed = padded + margin;
  const auto normalize = [&](const Norm& norm) {
    for (Index j = 0; j < length; ++j)
      kernels.layer_norm(u + j * d, norm.gain.data(), norm.bias.data(), d, normed + j * d);
  };
  std::fill_n(padded, margin, 0.f);
  std::fill_n(normed + length * d, margin, 0.f);
  for (const Layer& layer : layers_) {
    float* convolved = room(scratch.convolved, length * layer.conv.stride());
    normalize(layer.norm);
    layer.conv.convolve(kernels, padded, length, d, scratch.quantized, convolved);
    for (Index j = 0; j < length; ++j) kernels.add_gelu(convolved + j * layer.conv.stride(), d, u + j * d);
  }
  normalize(leave_);
  std::copy_n(normed, length * d, u);
}

}  // namespace convnmt
