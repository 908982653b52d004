// The attention decoder, one step at a time for all beams of some sentences, which share each pass over the weights.
#pragma once

#include "lane.h"

namespace convnmt {

class Decoder {
 public:
  // With `all_words`, the model's shortlist is not used.
  Decoder(const Model& model, bool all_words);

  // After the source was encoded into the lane. Leaves a beam of one empty prefix.
  void start(Lane& lane, const std::vector<int>& source);

  // A lane that misses a step must be started anew.
  void step(const std::vector<Lane*>& lanes);

 private:
  Rows gather(const std::vector<Lane*>& lanes);
  Rows attend(const std::vector<Lane*>& lanes, Rows of_state);
  Rows read_out(Rows h, Rows of_context);
  void score(const std::vector<Lane*>& lanes, Rows features);

  const Model& model_;
  const Kernels& kernels_;
  const bool selects_words_;
  Index state_size_ = 0;         // A state is that of each cell, one after the other.
  Matrix whole_output_;          // only with `all_words` in spite of a shortlist
  std::vector<char> is_chosen_;  // by word

  // For each prefix of a step: its last word, that word's products, and the row of the state before that word.
  std::vector<int> words_;
  std::vector<const float*> of_word_;
  std::vector<Index> parents_;

  std::vector<Index> gathered_;  // by a lane's row
  Scratch scratch_;
  WordScratch word_scratch_;
  ReadOutScratch read_out_scratch_;
  Buffer<float> before_, after_, of_state_, context_, of_context_, of_below_, logits_;
};

}  // namespace convnmt
