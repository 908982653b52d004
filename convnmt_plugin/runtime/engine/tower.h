// A stack of convolutions (nn/towers.py), for translation and for sentence vectors.
#pragma once

#include "tensors.h"

namespace convnmt {

// Sentences lie one after another in the rows of a matrix, with so many tokens each.
using Lengths = std::vector<Index>;

// A thread's space for running towers.
struct TowerScratch {
  Scratch quantized;
  Buffer<float> entered, padded, convolved, left;
};

class Tower {
 public:
  Tower() = default;

  // With a number NAME.skips, its layers are the paper's, of which the lowest so many have a skip connection, and it
  // may end in a linear map. Otherwise they are pre-norm layers, and it ends in a norm. Either may start with a map.
  Tower(const Reader& read, const std::string& name, Index inputs);

  // The result lies in e, which is used up, or in `scratch`.
  Rows run(const Kernels& kernels, Rows e, const Lengths& lengths, TowerScratch& scratch) const;

  Index outputs() const { return leave_.outputs() ? leave_.outputs() : width_; }
  // How many tokens to either side a result depends on.
  Index reach() const { return Index(layers_.size()) * (kernel_size_ / 2); }

 private:
  struct Layer {
    Norm norm;
    Matrix conv;
    bool has_skip;
  };

  void run(const Kernels& kernels, const Layer& layer, Rows u, TowerScratch& scratch) const;

  Index width_ = 0, kernel_size_ = 0;
  bool is_pre_norm_ = false;
  Matrix enter_, leave_;
  std::vector<Layer> layers_;
  Norm last_norm_;
};

}  // namespace convnmt
