// Sentence vectors (nn/pooling.py). Never changed once built, so threads may share it.
#pragma once

#include "tower.h"

namespace convnmt {

class Embedder {
 public:
  // Throws std::invalid_argument unless every shape fits.
  Embedder(const Tensors& tensors, Index kernel_size, bool int8, const Kernels& kernels);

  Index width() const { return width_; }

  // Writes a unit vector for each text, or zeros for one without tokens.
  void embed(const std::vector<std::vector<int>>& texts, float* vectors) const;

 private:
  struct Space;
  struct Branch {
    Matrix enter;
    Tower tower;
  };
  static Branch branch(const Reader& read, const std::string& name, Index inputs, Index kernel_size);

  void run(const Branch& branch, Index length, Space& space, Buffer<float>& u) const;
  void pool(const std::vector<int>& text, Index first, Index last, Space& space) const;
  void finish(Space& space, float* vector) const;

  const Kernels& kernels_;
  Index words_, width_;
  Buffer<float> embedding_, log_weight_, w_a_;
  Branch a_, c_;
  Matrix w_c_;
};

}  // namespace convnmt
