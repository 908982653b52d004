// The paper's baseline encoders (nn/encoders.py): an LSTM that reads forwards, and perhaps one that reads backwards.
#pragma once

#include "cell.h"
#include "tower.h"

namespace convnmt {

// A thread's space for running them.
struct RecurrentScratch {
  Scratch quantized;
  Buffer<float> of_input, of_state, before, after, joined, left;
};

class Recurrent {
 public:
  Recurrent(const Reader& read, const std::string& name, Index width);

  // The result lies in `scratch`.
  Rows run(const Kernels& kernels, Rows e, const Lengths& lengths, RecurrentScratch& scratch) const;

 private:
  std::vector<std::vector<Cell>> directions_;
  Matrix leave_;
};

}  // namespace convnmt
