// One sentence's beam. Without pruning it follows fairseq's rules, and finds the same translations.
#pragma once

#include "lane.h"

namespace convnmt {

// A translation without its kEnd, and its mean log-probability with it. A kUnknown that points at the source's token j
// stands as the number of target words plus j.
using Hypothesis = std::pair<std::vector<int>, float>;

struct SearchOptions {
  Index beam;
  float prune;               // Drop a prefix whose log-probability is so far behind the best.
  Index length_a, length_b;  // At most a * source tokens + b words.
  float word_penalty;        // Add this to the log-probability of every word but kEnd.
  bool allows_unknown;
  Index unknown_offset;  // A kUnknown points so far after the most attended source word.
  Index lanes;           // So many sentences share a step. No result depends on it.
};

class Beam {
 public:
  Beam(const Model& model, const SearchOptions& options) : model_(model), options_(options) {}

  // After a lane was started.
  void start(const Lane& lane);

  // After each of that lane's steps. False once the search is over.
  bool go_on(Lane& lane);

  // The finished translations, at most one for each beam, best first.
  size_t count() const { return finished_.size(); }
  Hypothesis result(size_t place) const;

 private:
  struct Finished {
    float mean;  // log-probability for each word
    Index step, row;
  };

  struct Choice {
    int parent, word;  // The word is as a Hypothesis has it.
  };

  void rank(const Lane& lane);
  void advance(Lane& lane);
  int pointer(const Lane& lane, Index row) const;

  const Model& model_;
  const SearchOptions options_;
  Index step_ = 0, last_step_ = 0;
  Buffer<int> places_;
  std::vector<Extension> candidates_;
  std::vector<Choice> history_;     // [step][beam]
  std::vector<Finished> finished_;  // best first
};

}  // namespace convnmt
