// Takes many sentences through the encoder and the decoder. Some go side by side, and none affects another's result.
#pragma once

#include "decoder.h"

namespace convnmt {

// What is done with the sentences. `slot` numbers the lane, and `sentence` its source.
class Job {
 public:
  virtual ~Job() = default;
  virtual void start(size_t slot, size_t sentence, Lane& lane) = 0;
  // After each step. False once the sentence is done.
  virtual bool go_on(size_t slot, size_t sentence, Lane& lane) = 0;
};

// Uses at most so many `slots`. With `all_words`, the model's shortlist is not used.
void run_batch(const Model& model, const Sentences& sources, size_t slots, bool all_words, Job& job);

}  // namespace convnmt
