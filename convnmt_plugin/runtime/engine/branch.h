// From source tokens to attention keys, or to values: embeddings, and then one of the encoders of nn/encoders.py.
#pragma once

#include <optional>

#include "recurrent.h"

namespace convnmt {

// A thread's space for running a branch.
struct BranchScratch {
  TowerScratch tower;
  RecurrentScratch recurrent;
  Buffer<float> e, pooled;
};

class Branch {
 public:
  // With the number NAME.directions it is recurrent, with NAME.window it pools, and otherwise it is a tower.
  Branch(const Reader& read, const std::string& name, Index words, Index width, Index longest);

  // Gives a row for each token, which lies in `scratch`.
  Rows run(const Kernels& kernels, const std::vector<int>& tokens, const Lengths& lengths,
           BranchScratch& scratch) const;

 private:
  Rows pool(const Kernels& kernels, Rows e, const Lengths& lengths, Buffer<float>& pooled) const;

  Table words_;
  Buffer<float> positions_;  // may be empty
  std::optional<Tower> tower_;
  std::optional<Recurrent> recurrent_;
  Index window_ = 0;
};

}  // namespace convnmt
