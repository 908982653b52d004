#include "encoder.h"

#include <algorithm>
#include <cstring>

namespace convnmt {
namespace {

const float* lay_out_keys(Rows z, Index width, float scale, Buffer<float>& buffer) {
  float* keys = room(buffer, round_up(z.count, kBlock) * width);
  for (Index j = 0; j < z.count; ++j) {
    float* column = keys + (j - j % kBlock) * width + j % kBlock;
    for (Index c = 0; c < width; ++c) column[c * kBlock] = scale * z[j][c];
  }
  return keys;
}

// The last block of a row may run into the next row, or into its buffer's slack.
const float* lay_out_values(Rows v, Index width, Buffer<float>& buffer) {
  float* values = room(buffer, round_up(width, kBlock) * v.count);
  for (Index c = 0; c < width; c += kBlock)
    for (Index j = 0; j < v.count; ++j)
      std::memcpy(values + c * v.count + j * kBlock, v[j] + c, kBlock * sizeof(float));
  return values;
}

}  // namespace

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
  const Rows z = model_.keys.run(model_.kernels, tokens_, lengths_, scratch_);
  for (Index i = 0, first = 0; i < count; first += lengths_[i++])
    results[i].memory = {lay_out_keys(z.part(first, lengths_[i]), d, model_.attention_scale, results[i].keys), nullptr,
                         lengths_[i], d};
  const Rows v = model_.values ? model_.values->run(model_.kernels, tokens_, lengths_, scratch_) : z;
  for (Index i = 0, first = 0; i < count; first += lengths_[i++])
    results[i].memory.values = lay_out_values(v.part(first, lengths_[i]), d, results[i].values);
}

}  // namespace convnmt
