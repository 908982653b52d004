// Beam search. Without pruning it follows fairseq's rules, and finds the same translations.
#pragma once

#include "decoder.h"
#include "encoder.h"

namespace convnmt {

using Sentences = std::vector<std::vector<int>>;

struct SearchOptions {
  Index beam;
  float prune;               // Drop a prefix whose log-probability is so far behind the best.
  Index length_a, length_b;  // At most a * source tokens + b words.
};

// One thread's search. Throws std::invalid_argument on options or tokens that do not fit the model.
class Search {
 public:
  Search(const Model& model, const SearchOptions& options);

  // Each source ends in kEnd, and no result does.
  Sentences translate(const Sentences& sources);

 private:
  static constexpr size_t kTogether = 8;

  std::vector<int> search(const std::vector<int>& source, const Memory& memory);
  void rank(float* logits, Index step, Index last_step);
  void advance(Index step);
  std::vector<int> best_words() const;

  const Model& model_;
  const SearchOptions options_;
  Encoder encoder_;
  Encoded encoded_[kTogether];
  Decoder decoder_;
  Buffer<int> places_;
  std::vector<Extension> beam_, candidates_, history_;  // history_ is [step][beam]
  Index finished_ = 0, best_step_ = 0, best_row_ = 0;
  float best_mean_ = 0;  // the best finished translation's log-probability for each word
};

}  // namespace convnmt
