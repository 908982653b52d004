#include "encoder.h"

#include <algorithm>
#include <cmath>

namespace convnmt {

void Encoder::encode(const std::vector<int>& source, Encoded& result) {
  const Index length = Index(source.size()), padded = round_up(length, kBlock), d = model_.width;
  const auto known = [&](int token) { return 0 <= token && token < model_.source_words; };
  require(0 < length && length <= model_.longest && std::all_of(source.begin(), source.end(), known),
          "a source is empty, too long, or holds a token that is not in the vocabulary");
  float *keys = room(result.keys, d * padded), *values = room(result.values, length * d);
  run(model_.cnn_a, source, values);
  const float s = 1 / std::sqrt(float(d));
  for (Index j = 0; j < length; ++j)
    for (Index c = 0; c < d; ++c) keys[c * padded + j] = s * values[j * d + c];
  run(model_.cnn_c, source, values);
  result.memory = {keys, values, length, d};
}

void Encoder::run(const Tower& tower, const std::vector<int>& source, float* u) {
  const Index length = Index(source.size()), d = model_.width;
  for (Index j = 0; j < length; ++j) {
    const float *word = &model_.embedding[source[j] * d], *position = &model_.positions[j * d];
    for (Index c = 0; c < d; ++c) u[j * d + c] = word[c] + position[c];
  }
  tower.run(model_.kernels, u, length, scratch_);
}

}  // namespace convnmt
