// A translator of any architecture, in the parts that runtime/engine_parts.py names. Threads may share it.
#pragma once

#include "branch.h"
#include "read_out.h"
#include "word_products.h"

namespace convnmt {

enum Special { kStart, kPad, kEnd, kUnknown, kSpecials };

using Sentences = std::vector<std::vector<int>>;

// The target words worth scoring.
struct Shortlist {
  std::vector<int> common;
  std::shared_ptr<const int32_t> aligned;  // [rows][width], read in place and checked as it is read
  Index rows = 0, width = 0;
};

struct Model {
  // Throws std::invalid_argument unless every shape fits. Without a shortlist, all words are scored.
  Model(const Reader& read, std::optional<Shortlist> shortlist);

  const Kernels& kernels;
  const Index width, source_words, target_words, longest;
  const float attention_scale;

  const Branch keys;
  std::optional<Branch> values;  // Without this branch, the keys are also the values.

  // The decoder's maps are regrouped by input, so that a step has one product for each h, one for c, and a row of a
  // table for g. The first cell takes c to [gates; read-out], and h to [gates; query].
  const std::vector<Cell> cells;
  const WordProducts from_word;  // g to [gates; query; read-out]
  const ReadOut read_out;
  Matrix first_state;  // W_0. Without it, the first state is zero.

  // Every sentence scores the common words, of which the specials come first, each at its own id.
  std::optional<Shortlist> shortlist;
  std::vector<int> common_words;
  Matrix common_output;  // With a shortlist, only their whole blocks: each sentence's own words go on from there.
  Weights output;        // only with a shortlist

 private:
  void read_output(const Reader& read);
};

}  // namespace convnmt
