// The two towers.
#pragma once

#include "model.h"

namespace convnmt {

struct Encoded {
  Buffer<float> keys, values;
  Memory memory{};  // points into them
};

class Encoder {
 public:
  explicit Encoder(const Model& model) : model_(model) {}

  void encode(const std::vector<int>& source, Encoded& result);

 private:
  void run(const Tower& tower, const std::vector<int>& source, float* result);

  const Model& model_;
  Scratch scratch_;
  Buffer<float> u_, normed_, convolved_;
};

}  // namespace convnmt
