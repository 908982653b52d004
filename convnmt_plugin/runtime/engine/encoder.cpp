#include "encoder.h"

#include <algorithm>

namespace convnmt {

void Encoder::encode(const std::vector<const std::vector<int>*>& sources, Encoded* results) {
  const auto known = [&](int token) { return 0 <= token && token < model_.source_words; };
  tokens_.clear(), lengths_.clear();
  for (const std::vector<int>* source : sources) {
    lengths_.push_back(Index(source->size()));
    tokens_.insert(tokens_.end(), source->begin(), source->end());
    require(!source->empty() && lengths_.back() <= model_.longest && std::all_of(source->begin(), source->end(), known),
            "a source is empty, too long, or holds a token that is not in the vocabulary");
  }
  const Index d = model_.width, count = Index(sources.size());
  const float s = model_.attention_scale;
  const Rows z = model_.keys.run(model_.kernels, tokens_, lengths_, scratch_);
  for (Index i = 0, first = 0; i < count; first += lengths_[i++]) {
    const Index length = lengths_[i], padded = round_up(length, kBlock);
    float* keys = room(results[i].keys, d * padded);
    for (Index j = 0; j < length; ++j)
      for (Index c = 0; c < d; ++c) keys[c * padded + j] = s * z[first + j][c];
  }
  const Rows v = model_.values ? model_.values->run(model_.kernels, tokens_, lengths_, scratch_) : z;
  for (Index i = 0, first = 0; i < count; first += lengths_[i++]) {
    const Rows values = room(results[i].values, lengths_[i], d);
    for (Index j = 0; j < values.count; ++j) std::copy_n(v[first + j], d, values[j]);
    results[i].memory = {results[i].keys.data(), values.data, values.count, d};
  }
}

}  // namespace convnmt
