#include "tensors.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace convnmt {
namespace {

constexpr Index kMostInputs = 1 << 16;  // Sums of more int8 products could overflow.
constexpr float kHuge = 1e8f;           // Rounding an activation would hide the NaN that larger weights lead to.

const Tensor& find(const Tensors& tensors, const std::string& name) {
  require(tensors.count(name), name + " is missing");
  return tensors.at(name);
}

}  // namespace

void require(bool holds, const std::string& otherwise) { require(holds, otherwise.c_str()); }

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

Index Reader::size(const std::string& name, size_t axis) const {
  const Tensor& tensor = find(tensors, name);
  require(tensor.shape.size() == 2 && tensor.shape[axis] > 0, name + " is not a matrix");
  return tensor.shape[axis];
}

const float* Reader::values(const std::string& name, const std::vector<Index>& shape) const {
  const Tensor& tensor = find(tensors, name);
  require(tensor.shape == shape, name + " has the wrong shape");
  const Index count = shape[0] * (shape.size() > 1 ? shape[1] : 1);
  require(std::all_of(tensor.data, tensor.data + count, [](float x) { return std::fabs(x) < kHuge; }),
          name + " is huge or not finite");
  return tensor.data;
}

Buffer<float> Reader::table(const std::string& name, Index rows, Index width) const {
  const float* data = values(name, {rows, width});
  return {data, data + rows * width};
}

Weights Reader::weights(const std::string& name, Index outputs, Index inputs) const {
  require(inputs <= kMostInputs, name + " is too wide");
  return {values(name + ".weight", {outputs, inputs}), values(name + ".bias", {outputs}), outputs, inputs, int8};
}

Norm Reader::norm(const std::string& name, Index width) const {
  const float *gain = values(name + ".weight", {width}), *bias = values(name + ".bias", {width});
  return {{gain, gain + width}, {bias, bias + width}};
}

}  // namespace convnmt
