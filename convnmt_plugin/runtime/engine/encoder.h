// The two towers.
#pragma once

#include "model.h"

namespace convnmt {

class Encoder {
 public:
  explicit Encoder(const Model& model) : model_(model) {}

  // The result holds until the next call.
  Memory encode(const std::vector<int>& source);

 private:
  void run(const Tower& tower, const std::vector<int>& source, float* result);

  const Model& model_;
  Scratch scratch_;
  Buffer<float> u_, normed_, convolved_, keys_, values_;
};

}  // namespace convnmt
