#include "decoder.h"

#include <algorithm>

namespace convnmt {

Decoder::Decoder(const Model& model, bool all_words)
    : model_(model), kernels_(model.kernels), selects_words_(model.shortlist && !all_words) {
  for (const Cell& cell : model.cells) state_size_ += cell.state_size();
  if (model.shortlist && all_words) whole_output_ = Matrix(model.output);
  if (!selects_words_) return;
  is_chosen_.resize(model.target_words);
  for (int word : model.common_words) is_chosen_[word] = 1;
}

void Decoder::start(Lane& lane, const std::vector<int>& source) {
  lane.beam.assign(1, {0, kEnd, 0});
  if (selects_words_) lane.select_words(model_, source, is_chosen_);
  lane.stride_ = round_up(selects_words_ ? Index(lane.words_.size()) : model_.target_words, kBlock);
  lane.state_ = room(lane.first_state_, 1, state_size_);
  std::fill_n(lane.state_[0], state_size_, 0.f);
  if (!model_.first_state.outputs()) return;

  // h_0 = tanh(W_0 mean(v))
  const Memory& memory = lane.encoded.memory;
  const Index d = model_.width, n = model_.first_state.outputs();
  const float share = 1 / float(memory.length), *block = memory.values;
  float* mean = room(context_, d);
  for (Index c = 0; c < d; c += kBlock) {
    float sums[kBlock] = {};
    for (Index j = 0; j < memory.length; ++j, block += kBlock)
      for (Index l = 0; l < kBlock; ++l) sums[l] += block[l] * share;
    std::copy_n(sums, kBlock, mean + c);
  }
  std::copy_n(model_.first_state.apply(kernels_, {mean, 1, d}, scratch_, of_state_).data, n, lane.state_[0]);
  kernels_.squash(lane.state_[0], n);
}

void Decoder::step(const std::vector<Lane*>& lanes) {
  Rows before = gather(lanes);
  model_.from_word.look_up(kernels_, words_, word_scratch_, of_word_);
  const Rows state = room(after_, Index(words_.size()), state_size_);

  const Cell& first = model_.cells[0];
  for (const float* of_word : of_word_) prefetch(of_word + first.gates(), model_.width);
  const Rows of_state = first.from_state.apply(kernels_, before, scratch_, of_state_);
  const Rows of_context = first.from_input.apply(kernels_, attend(lanes, of_state), scratch_, of_context_);
  for (Index r = 0; r < state.count; ++r)
    first.step(kernels_, of_word_[r], of_context[r], of_state[parents_[r]], before[parents_[r]], state[r]);

  Rows h = state;
  for (size_t i = 1; i < model_.cells.size(); ++i) {
    const Cell& cell = model_.cells[i];
    const Rows of_below = cell.from_input.apply(kernels_, h, scratch_, of_below_);
    before = before.from_column(model_.cells[i - 1].state_size());
    h = h.from_column(model_.cells[i - 1].state_size());
    const Rows of_own = cell.from_state.apply(kernels_, before, scratch_, of_state_);
    for (Index r = 0; r < h.count; ++r)
      cell.step(kernels_, nullptr, of_below[r], of_own[parents_[r]], before[parents_[r]], h[r]);
  }

  score(lanes, read_out(h, of_context));
  Index row = 0;
  for (Lane* lane : lanes) {
    lane->state_ = state.part(row, Index(lane->beam.size()));
    row += lane->state_.count;
  }
}

// Lists the prefixes, and gives the states that they extend. Siblings share one, and so the products with it.
Rows Decoder::gather(const std::vector<Lane*>& lanes) {
  words_.clear(), parents_.clear();
  Index most = 0, count = 0;
  for (const Lane* lane : lanes) most += lane->state_.count;
  const Rows before = room(before_, most, state_size_);
  for (const Lane* lane : lanes) {
    gathered_.assign(lane->state_.count, -1);
    for (const Extension& prefix : lane->beam) {
      Index& row = gathered_[prefix.parent];
      if (row < 0) {
        row = count++;
        std::copy_n(lane->state_[prefix.parent], state_size_, before[row]);
      }
      words_.push_back(prefix.word);
      parents_.push_back(row);
    }
  }
  return before.part(0, count);
}

// Gives each prefix's context, in the place of its query.
Rows Decoder::attend(const std::vector<Lane*>& lanes, Rows of_state) {
  const Index gates = model_.cells[0].gates(), d = model_.width;
  const Rows context = room(context_, Index(words_.size()), round_up(d, kBlock));
  Index first = 0;
  for (Lane* lane : lanes) {
    const Index count = Index(lane->beam.size());
    for (Index r = first; r < first + count; ++r) {
      std::copy_n(of_state[parents_[r]] + gates, d, context[r]);
      kernels_.add_to(of_word_[r] + gates, d, context[r]);
      prefetch(of_word_[r], model_.from_word.outputs());
    }
    lane->attention = room(lane->attention_, count, round_up(lane->length(), kBlock));
    kernels_.attend(lane->encoded.memory, context.part(first, count), lane->attention);
    first += count;
  }
  return context;
}

Rows Decoder::read_out(Rows h, Rows of_context) {
  const ReadOut& read_out = model_.read_out;
  const Index gates = model_.cells[0].gates();
  const Rows r = read_out.start(kernels_, h, read_out_scratch_);
  for (Index i = 0; i < r.count && read_out.takes_inputs(); ++i) {
    kernels_.add_to(of_context[i] + gates, read_out.width(), r[i]);
    kernels_.add_to(of_word_[i] + gates + model_.width, read_out.width(), r[i]);
  }
  return read_out.finish(kernels_, r, read_out_scratch_);
}

// One product scores the words that all lanes share, and one for each lane the rest.
void Decoder::score(const std::vector<Lane*>& lanes, Rows features) {
  const Matrix& common = whole_output_.outputs() ? whole_output_ : model_.common_output;
  Index widest = 0, row = 0;
  for (const Lane* lane : lanes) widest = std::max(widest, lane->stride());
  const Rows logits = room(logits_, features.count, widest);
  common.quantize(kernels_, features, scratch_);
  common.multiply(kernels_, features, scratch_, 0, logits);
  for (Lane* lane : lanes) {
    lane->logits = logits.part(row, Index(lane->beam.size()));
    if (selects_words_)
      lane->own_output_.multiply(kernels_, features, scratch_, row, lane->logits.from_column(common.outputs()));
    row += lane->logits.count;
  }
}

}  // namespace convnmt
