// Named arrays and numbers from Python, and the checks on their way into a model.
#pragma once

#include <map>
#include <memory>

#include "matrix.h"

namespace convnmt {

// An array stays where Python has it, which may be a mapped file. `data` keeps it alive.
struct Tensor {
  enum Type { kFloat32, kFloat16, kInt8 };

  std::shared_ptr<const void> data;
  Type type = kFloat32;
  std::vector<Index> shape;
};
using Tensors = std::map<std::string, Tensor>;
using Numbers = std::map<std::string, float>;

struct Norm {
  Buffer<float> gain, bias;

  void apply(const Kernels& kernels, const float* x, float* y) const {
    kernels.layer_norm(x, gain.data(), bias.data(), Index(gain.size()), y);
  }
};

// Throws std::invalid_argument.
void require(bool holds, const std::string& otherwise);
void require(bool holds, const char* otherwise);  // which allocates nothing while it holds

// A matrix that is read in place, a row at a time. Rows that no text needs take no memory.
class Table {
 public:
  Index rows() const { return rows_; }
  Index width() const { return width_; }

  // Both throw std::invalid_argument if a row is huge or not finite.
  void read(const Kernels& kernels, Index row, float* x) const;
  void read(const Kernels& kernels, const int* rows, Rows x) const;

 private:
  friend struct Reader;
  const char* bytes(Index row) const { return static_cast<const char*>(tensor_.data.get()) + row * row_bytes_; }

  Tensor tensor_;
  Index rows_ = 0, width_ = 0, row_bytes_ = 0;
  Buffer<float> scales_;  // of the rows, in int8
  float factor_ = 1;
  std::string if_huge_;
};

// Each method requires that what it reads is there, has the right shape and is finite.
// The array NAME is multiplied by the number NAME.factor, if there is one, and in int8 by the column NAME.scale.
struct Reader {
  const Tensors& tensors;
  const Numbers& numbers;
  const Kernels& kernels;
  bool int8;

  bool has(const std::string& name) const { return tensors.count(name) || numbers.count(name); }
  float number(const std::string& name) const;
  Index count(const std::string& name) const;  // a small whole number
  Index size(const std::string& name, size_t axis) const;
  Buffer<float> values(const std::string& name, const std::vector<Index>& shape) const;
  Table table(const std::string& name, Index rows, Index width) const;
  Weights weights(const std::string& name, Index outputs, Index inputs) const;
  Matrix matrix(const std::string& name, Index outputs, Index inputs) const;
  Norm norm(const std::string& name, Index width) const;

 private:
  Table unchecked(const std::string& name, const std::vector<Index>& shape) const;
};

}  // namespace convnmt
