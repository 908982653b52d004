#include "encoder.h"

#include <algorithm>
#include <cmath>

namespace convnmt {

void Encoder::encode(const std::vector<int>& source, Encoded& result) {
  const Index length = Index(source.size()), padded = round_up(length, kBlock), d = model_.width;
  float *keys = room(result.keys, d * padded), *values = room(result.values, length * d);
  run(model_.cnn_a, source, values);
  const float s = 1 / std::sqrt(float(d));
  for (Index j = 0; j < length; ++j)
    for (Index c = 0; c < d; ++c) keys[c * padded + j] = s * values[j * d + c];
  run(model_.cnn_c, source, values);
  result.memory = {keys, values, length, d};
}

void Encoder::run(const Tower& tower, const std::vector<int>& source, float* result) {
  const Kernels& kernels = model_.kernels;
  const Index length = Index(source.size()), d = model_.width, margin = model_.kernel_size / 2 * d;
  float *u = room(u_, length * d), *normed = room(normed_, length * d + 2 * margin);
  for (Index j = 0; j < length; ++j) {
    const float *word = &model_.embedding[source[j] * d], *position = &model_.positions[j * d];
    for (Index c = 0; c < d; ++c) u[j * d + c] = word[c] + position[c];
  }
  const auto normalize = [&](const Norm& norm, float* y) {
    for (Index j = 0; j < length; ++j) kernels.layer_norm(u + j * d, norm.gain.data(), norm.bias.data(), d, y + j * d);
  };
  std::fill_n(normed + margin + length * d, margin, 0.f);  // The front margin is never written.
  for (const Tower::Layer& layer : tower.layers) {
    float* convolved = room(convolved_, length * layer.conv.stride());
    normalize(layer.norm, normed + margin);
    layer.conv.convolve(kernels, normed, length, d, scratch_, convolved);
    for (Index j = 0; j < length; ++j) kernels.add_gelu(convolved + j * layer.conv.stride(), d, u + j * d);
  }
  normalize(tower.leave, result);
}

}  // namespace convnmt
