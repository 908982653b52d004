// The attention GRU, one step at a time for all beams of a few sentences, which share each pass over the weights.
#pragma once

#include "model.h"

namespace convnmt {

// A prefix: that of row `parent` in the step before, and then `word`.
struct Extension {
  int parent, word;
  float score;
};

// What the decoder keeps of one sentence. A lane takes one sentence after another.
class Lane {
 public:
  // With `all_words`, the model's shortlist is not used.
  Lane(const Model& model, bool all_words);

  std::vector<Extension> beam;  // what the next step extends

  // Of the last step: [beam][stride()] over words(). The caller may change them.
  float* logits() { return logits_.data(); }

  // The special words come first, each at its own id.
  const std::vector<int>& words() const { return words_; }
  Index stride() const { return output().stride(); }

  // Of the last step's last row, over the source's tokens.
  const float* attention() const { return weights_.data(); }

 private:
  friend class Decoder;
  const Matrix& output() const { return model_.shortlist.common.empty() ? model_.whole_output : selected_; }
  void select_words(const std::vector<int>& source);

  const Model& model_;
  const bool all_words_;
  Memory memory_{};
  Matrix selected_;
  std::vector<int> words_;
  std::vector<char> chosen_;
  Buffer<float> first_h_, first_of_state_, weights_, logits_;
  const float *h_ = nullptr, *of_state_ = nullptr;  // its rows: in the two buffers above, and then in the decoder's
};

class Decoder {
 public:
  explicit Decoder(const Model& model) : model_(model) {}

  // Leaves a beam of one empty prefix.
  void start(Lane& lane, const std::vector<int>& source, const Memory& memory);

  // A lane that misses a step must be started anew.
  void step(const std::vector<Lane*>& lanes);

 private:
  const Model& model_;
  Scratch scratch_;
  ReadOutScratch read_out_scratch_;
  Buffer<float> h_, next_h_, of_state_, of_context_, context_, read_, features_;
};

}  // namespace convnmt
