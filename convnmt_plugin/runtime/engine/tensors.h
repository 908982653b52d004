// Named arrays from Python, and the checks on their way into a model.
#pragma once

#include <map>

#include "matrix.h"

namespace convnmt {

struct Tensor {
  const float* data;
  std::vector<Index> shape;
};
using Tensors = std::map<std::string, Tensor>;

struct Norm {
  Buffer<float> gain, bias;
};

// Throws std::invalid_argument.
void require(bool holds, const std::string& otherwise);
void require(bool holds, const char* otherwise);  // which allocates nothing while it holds

// Each method requires that what it reads is there, has the right shape and is finite.
struct Reader {
  const Tensors& tensors;
  bool int8;

  Index size(const std::string& name, size_t axis) const;
  const float* values(const std::string& name, const std::vector<Index>& shape) const;
  Buffer<float> table(const std::string& name, Index rows, Index width) const;
  Weights weights(const std::string& name, Index outputs, Index inputs) const;
  Norm norm(const std::string& name, Index width) const;
};

}  // namespace convnmt
