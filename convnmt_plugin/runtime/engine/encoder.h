// A few sources at a time become keys and values.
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

  // Fills a result for each source. Throws std::invalid_argument on a source that does not fit the model.
  void encode(const std::vector<const std::vector<int>*>& sources, Encoded* results);

 private:
  const Model& model_;
  std::vector<int> tokens_;
  Lengths lengths_;
  BranchScratch scratch_;
};

}  // namespace convnmt
