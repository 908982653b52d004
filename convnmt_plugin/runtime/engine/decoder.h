// The attention GRU, one step at a time for all of a sentence's beams.
#pragma once

#include "model.h"

namespace convnmt {

// A prefix: that of row `parent` in the step before, and then `word`.
struct Extension {
  int parent, word;
  float score;
};

class Decoder {
 public:
  // With `all_words`, the model's shortlist is not used.
  Decoder(const Model& model, bool all_words);

  // Leaves one row, to be extended by kEnd.
  void start(const std::vector<int>& source, const Memory& memory);

  // Logits [beam][stride()] over words(), which the caller may change.
  float* step(const std::vector<Extension>& beam);

  // The special words come first, each at its own id.
  const std::vector<int>& words() const { return words_; }
  Index stride() const { return output().stride(); }

  // Of the last step's last row, over the source's tokens.
  const float* attention() const { return weights_.data(); }

 private:
  const Matrix& output() const { return model_.shortlist.common.empty() ? model_.whole_output : selected_; }
  void select_words(const std::vector<int>& source);

  const Model& model_;
  const bool all_words_;
  Memory memory_{};
  Scratch scratch_;
  ReadOutScratch read_out_scratch_;
  Matrix selected_;
  std::vector<int> words_;
  std::vector<char> chosen_;
  Buffer<float> h_, next_h_, of_state_, of_context_, context_, weights_, read_, features_, logits_;
};

}  // namespace convnmt
