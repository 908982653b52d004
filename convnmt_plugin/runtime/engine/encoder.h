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

  // Throws std::invalid_argument on a source that does not fit the model.
  void encode(const std::vector<int>& source, Encoded& result);

 private:
  void run(const Tower& tower, const std::vector<int>& source, float* u);

  const Model& model_;
  TowerScratch scratch_;
};

}  // namespace convnmt
