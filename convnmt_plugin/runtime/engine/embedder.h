// Sentence vectors (nn/pooling.py). Never changed once built, so threads may share it.
#pragma once

#include "tower.h"

namespace convnmt {

class Embedder {
 public:
  // Throws std::invalid_argument unless every shape fits.
  explicit Embedder(const Reader& read);

  Index width() const { return width_; }

  // Writes a unit vector for each text, or zeros for one without tokens.
  void embed(const std::vector<std::vector<int>>& texts, float* vectors) const;

 private:
  struct Space;

  void pool(const std::vector<int>& text, Index first, Index last, Space& space) const;
  void finish(Space& space, float* vector) const;

  const Kernels& kernels_;
  Index words_, width_;
  float repeat_damping_;
  Table embedding_;
  Buffer<float> log_weight_, w_a_;
  Tower a_, c_;
  Matrix w_c_;
};

}  // namespace convnmt
