// Beam search. Without pruning it follows fairseq's rules, and finds the same translations.
#pragma once

#include "decoder.h"
#include "encoder.h"

namespace convnmt {

// A translation without its kEnd, and its mean log-probability with it.
using Hypothesis = std::pair<std::vector<int>, float>;

struct SearchOptions {
  Index beam;
  float prune;               // Drop a prefix whose log-probability is so far behind the best.
  Index length_a, length_b;  // At most a * source tokens + b words.
  bool scored = false;       // Greedy search needs no softmax, unless its score is wanted.
};

// One thread's search. Throws std::invalid_argument on options or tokens that do not fit the model.
class Search {
 public:
  Search(const Model& model, const SearchOptions& options);

  // Each source ends in kEnd, and no result does.
  Sentences translate(const Sentences& sources);

  // All that were finished, at most one for each beam, best first.
  std::vector<Hypothesis> alternatives(const std::vector<int>& source);

 private:
  static constexpr size_t kTogether = 8;

  struct Finished {
    float mean;  // log-probability for each word
    Index step, row;
  };

  void search(const std::vector<int>& source, const Memory& memory);
  void rank(float* logits, Index step, Index last_step);
  void advance(Index step);
  std::vector<int> words_of(const Finished& finished) const;

  const Model& model_;
  const SearchOptions options_;
  Encoder encoder_;
  Encoded encoded_[kTogether];
  Decoder decoder_;
  Buffer<int> places_;
  std::vector<Extension> beam_, candidates_, history_;  // history_ is [step][beam]
  std::vector<Finished> finished_;                      // best first
};

}  // namespace convnmt
