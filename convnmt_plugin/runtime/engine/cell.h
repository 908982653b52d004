// One layer of a GRU or an LSTM (nn/cells.py), for the decoder and for the recurrent encoders.
#pragma once

#include "tensors.h"

namespace convnmt {

// Its two matrices give the gates first. Their further rows, if any, are their owner's.
struct Cell {
  Cell(const Reader& read, const std::string& name, Index inputs);

  Index gates() const { return (is_lstm ? 4 : 3) * hidden; }
  // A state is h, or [h; c].
  Index state_size() const { return (is_lstm ? 2 : 1) * hidden; }

  // The gates are the sum of three products. `of_word` may be null.
  void step(const Kernels& kernels, const float* of_word, const float* of_input, const float* of_state,
            const float* before, float* after) const {
    (is_lstm ? kernels.lstm : kernels.gru)(of_word ? of_word : zeros_.data(), of_input, of_state, before, hidden,
                                           after);
  }

  bool is_lstm;
  Index hidden;
  Matrix from_input, from_state;

 private:
  Buffer<float> zeros_;
};

// Reads NAME.0, NAME.1 and so on, of which each takes the h of the one before.
std::vector<Cell> read_cells(const Reader& read, const std::string& name, Index inputs);

}  // namespace convnmt
