// The weights of conv_encoder_gru_fast (nn/fast.py), as runtime/native.py groups them. Never changed once built.
#pragma once

#include "read_out.h"
#include "tower.h"

namespace convnmt {

enum Special { kStart, kPad, kEnd, kUnknown, kSpecials };

using Sentences = std::vector<std::vector<int>>;

// The target words worth scoring. Without `common` words, all are scored.
struct Shortlist {
  std::vector<int> common;
  std::vector<int> aligned;  // [source words][width]
  Index width = 0;
};

struct Model {
  // Throws std::invalid_argument unless every shape and id fits, so that nothing later needs checking.
  Model(const Tensors& tensors, Shortlist shortlist, Index kernel_size, bool int8, const Kernels& kernels);

  const Kernels& kernels;
  Shortlist shortlist;
  Index width, hidden, source_words, target_words, longest;

  Buffer<float> embedding, positions;
  Tower cnn_a, cnn_c;

  // W_d, the GRU and W_r are regrouped by input, so that a step has one product for h, one for c and none for g.
  Matrix first_state;       // W_0
  Matrix from_state;        // h to [query; gates; read-out]
  Matrix from_context;      // c to [gates; read-out]
  Buffer<float> from_word;  // for each word, g to [query; gates; read-out]
  ReadOut read_out;
  Weights output;
  Matrix whole_output;  // only without a shortlist
};

}  // namespace convnmt
