// A stack of pre-norm convolutions (nn/towers.py), for translation and for sentence vectors.
#pragma once

#include "tensors.h"

namespace convnmt {

// A thread's space for running towers.
struct TowerScratch {
  Scratch quantized;
  Buffer<float> normed, convolved;
};

class Tower {
 public:
  Tower() = default;
  Tower(const Reader& read, const std::string& name, Index width, Index kernel_size);

  // u [length][width] becomes the tower's result.
  void run(const Kernels& kernels, float* u, Index length, TowerScratch& scratch) const;

  Index width() const { return width_; }
  // How many tokens to either side a result depends on.
  Index reach() const { return Index(layers_.size()) * (kernel_size_ / 2); }

 private:
  struct Layer {
    Norm norm;
    Matrix conv;
  };
  Index width_ = 0, kernel_size_ = 0;
  std::vector<Layer> layers_;
  Norm leave_;
};

}  // namespace convnmt
