#include "decoder.h"

#include <algorithm>
#include <numeric>

namespace convnmt {

Lane::Lane(const Model& model, bool all_words)
    : model_(model), all_words_(all_words || model.shortlist.common.empty()), chosen_(model.target_words) {
  words_.resize(all_words_ ? model.target_words : 0);
  std::iota(words_.begin(), words_.end(), 0);
  if (all_words && !model.shortlist.common.empty()) selected_.select(model.output, words_);
}

void Lane::select_words(const std::vector<int>& source) {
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

void Decoder::start(Lane& lane, const std::vector<int>& source, const Memory& memory) {
  lane.memory_ = memory;
  lane.beam.assign(1, {0, kEnd, 0});
  if (!lane.all_words_) lane.select_words(source);
  const Index d = model_.width;
  float *mean = room(context_, d), *h = room(lane.first_h_, model_.first_state.stride());
  float* of_state = room(lane.first_of_state_, model_.from_state.stride());
  const float share = 1 / float(memory.length);
  std::fill_n(mean, d, 0.f);
  for (Index j = 0; j < memory.length; ++j)
    for (Index c = 0; c < d; ++c) mean[c] += memory.values[j * d + c] * share;
  model_.first_state.apply(model_.kernels, mean, 1, scratch_, h);
  model_.kernels.squash(h, model_.hidden);
  model_.from_state.apply(model_.kernels, h, 1, scratch_, of_state);
  lane.h_ = h, lane.of_state_ = of_state;
}

void Decoder::step(const std::vector<Lane*>& lanes) {
  const Kernels& kernels = model_.kernels;
  const Index d = model_.width, n = model_.hidden, gates = 3 * n;
  const Index wide = model_.from_state.stride(), narrow = model_.from_context.stride();
  const auto each_row = [&](auto job) {
    Index r = 0;
    for (Lane* lane : lanes)
      for (const Extension& prefix : lane->beam) job(r++, *lane, prefix.parent, &model_.from_word[prefix.word * wide]);
    return r;
  };
  const Index rows = each_row([&](Index, Lane&, Index, const float* of_word) { prefetch(of_word, d); });

  float *c = room(context_, rows * d), *of_context = room(of_context_, rows * narrow);
  each_row([&](Index r, Lane& lane, Index parent, const float* of_word) {
    prefetch(of_word + d, wide - d);
    float* weights = room(lane.weights_, lane.memory_.length);
    kernels.attend(lane.memory_, lane.of_state_ + parent * wide, of_word, weights, c + r * d);
  });
  model_.from_context.apply(kernels, c, rows, scratch_, of_context);

  float* h = room(next_h_, rows * n);
  each_row([&](Index r, Lane& lane, Index parent, const float* of_word) {
    const float* of_state = lane.of_state_ + parent * wide;
    kernels.gru(of_word + d, of_context + r * narrow, of_state + d, lane.h_ + parent * n, n, h + r * n);
  });
  h_.swap(next_h_);
  float* of_state = room(of_state_, rows * wide);
  model_.from_state.apply(kernels, h, rows, scratch_, of_state);

  float *read = room(read_, rows * d), *features = room(features_, rows * d);
  each_row([&](Index r, Lane&, Index, const float* of_word) {
    std::copy_n(of_state + r * wide + d + gates, d, read + r * d);
    kernels.add_to(of_context + r * narrow + gates, d, read + r * d);
    kernels.add_to(of_word + d + gates, d, read + r * d);
  });
  model_.read_out.run(kernels, read, rows, read_out_scratch_, features);

  for (Lane* lane : lanes) {
    const Index count = Index(lane->beam.size());
    lane->output().apply(kernels, features, count, scratch_, room(lane->logits_, count * lane->stride()));
    lane->h_ = h, lane->of_state_ = of_state;
    h += count * n, of_state += count * wide, features += count * d;
  }
}

}  // namespace convnmt
