// What the decoder keeps of one sentence. A lane takes one sentence after another.
#pragma once

#include "encoder.h"

namespace convnmt {

// A prefix: that of row `parent` in the step before, and then `word`.
struct Extension {
  int parent, word;
  float score;
};

class Lane {
 public:
  Encoded encoded;
  std::vector<Extension> beam;  // what the next step extends

  // Of the last step, with a row for each prefix. The logits are of word(0), word(1) and so on, and may be changed.
  Rows logits, attention;

  Index length() const { return encoded.memory.length; }
  int word(Index place) const { return words_.empty() ? int(place) : words_[place]; }
  // A row's logits end with minus infinity, up to this multiple of kBlock.
  Index stride() const { return stride_; }

 private:
  friend class Decoder;
  void select_words(const Model& model, const std::vector<int>& source, std::vector<char>& is_chosen);

  std::vector<int> words_;  // empty if all are scored
  Matrix own_output_;       // for the words after those of the model's common_output
  Index stride_ = 0;
  Buffer<float> first_state_, attention_;
  Rows state_;  // in first_state_, and then in the decoder's buffer
};

}  // namespace convnmt
