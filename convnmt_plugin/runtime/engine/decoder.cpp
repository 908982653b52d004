#include "decoder.h"

#include <algorithm>
#include <numeric>

namespace convnmt {

Decoder::Decoder(const Model& model, bool all_words)
    : model_(model), all_words_(all_words || model.shortlist.common.empty()), chosen_(model.target_words) {
  words_.resize(all_words_ ? model.target_words : 0);
  std::iota(words_.begin(), words_.end(), 0);
  if (all_words && !model.shortlist.common.empty()) selected_.select(model.output, words_);
}

void Decoder::select_words(const std::vector<int>& source) {
  const Shortlist& list = model_.shortlist;
  const auto choose = [&](int word) {
    if (!chosen_[word]) words_.push_back(word);
    chosen_[word] = 1;
  };
  const bool is_first = words_.empty();
  for (int word : words_) chosen_[word] = 0;
  words_.clear();
  for (int word = 0; word < kSpecials; ++word) choose(word);
  for (int word : list.common) choose(word);
  const Index same = is_first ? 0 : Index(words_.size());
  for (int token : source)
    for (Index i = 0; i < list.width; ++i) choose(list.aligned[token * list.width + i]);
  selected_.select(model_.output, words_, same);
}

void Decoder::start(const std::vector<int>& source, const Memory& memory) {
  memory_ = memory;
  if (!all_words_) select_words(source);
  const Index d = model_.width;
  float *mean = room(context_, d), *h = room(h_, model_.first_state.stride());
  const float share = 1 / float(memory.length);
  std::fill_n(mean, d, 0.f);
  for (Index j = 0; j < memory.length; ++j)
    for (Index c = 0; c < d; ++c) mean[c] += memory.values[j * d + c] * share;
  model_.first_state.apply(model_.kernels, mean, 1, scratch_, h);
  model_.kernels.squash(h, model_.hidden);
  model_.from_state.apply(model_.kernels, h, 1, scratch_, room(of_state_, model_.from_state.stride()));
}

float* Decoder::step(const std::vector<Extension>& beam) {
  const Kernels& kernels = model_.kernels;
  const Index rows = Index(beam.size()), d = model_.width, n = model_.hidden, gates = 3 * n;
  const Index wide = model_.from_state.stride(), narrow = model_.from_context.stride();
  const auto of_word = [&](Index r) { return &model_.from_word[beam[r].word * wide]; };
  float *of_state = room(of_state_, rows * wide), *of_context = room(of_context_, rows * narrow);

  float *c = room(context_, rows * d), *weights = room(weights_, memory_.length);
  for (Index r = 0; r < rows; ++r) prefetch(of_word(r), d);
  for (Index r = 0; r < rows; ++r) {
    prefetch(of_word(r) + d, wide - d);
    kernels.attend(memory_, of_state + beam[r].parent * wide, of_word(r), weights, c + r * d);
  }
  model_.from_context.apply(kernels, c, rows, scratch_, of_context);

  float* h = room(next_h_, rows * n);
  for (Index r = 0; r < rows; ++r) {
    const Index parent = beam[r].parent;
    kernels.gru(of_word(r) + d, of_context + r * narrow, of_state + parent * wide + d, &h_[parent * n], n, h + r * n);
  }
  h_.swap(next_h_);
  model_.from_state.apply(kernels, h, rows, scratch_, of_state);

  float *read = room(read_, rows * d), *features = room(features_, rows * d);
  for (Index r = 0; r < rows; ++r) {
    std::copy_n(of_state + r * wide + d + gates, d, read + r * d);
    kernels.add_to(of_context + r * narrow + gates, d, read + r * d);
    kernels.add_to(of_word(r) + d + gates, d, read + r * d);
  }
  model_.read_out.run(kernels, read, rows, read_out_scratch_, features);
  float* logits = room(logits_, rows * stride());
  output().apply(kernels, features, rows, scratch_, logits);
  return logits;
}

}  // namespace convnmt
