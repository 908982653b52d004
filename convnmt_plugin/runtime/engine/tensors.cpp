#include "tensors.h"

#include <algorithm>
#include <stdexcept>

namespace convnmt {
namespace {

constexpr Index kMostInputs = 1 << 16;  // Sums of more int8 products could overflow.
constexpr Index kBytes[] = {4, 2, 1};   // by Tensor::Type

template <class Value>
const Value& find(const std::map<std::string, Value>& all, const std::string& name) {
  require(all.count(name), name + " is missing");
  return all.at(name);
}

}  // namespace

void require(bool holds, const std::string& otherwise) { require(holds, otherwise.c_str()); }

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

void Table::read(const Kernels& kernels, Index row, float* x) const {
  switch (tensor_.type) {
    case Tensor::kFloat32: std::copy_n(reinterpret_cast<const float*>(bytes(row)), width_, x); break;
    case Tensor::kFloat16: kernels.widen(reinterpret_cast<const uint16_t*>(bytes(row)), width_, x); break;
    case Tensor::kInt8: std::copy_n(reinterpret_cast<const int8_t*>(bytes(row)), width_, x); break;
  }
  require(kernels.rescale(x, width_, scales_.empty() ? 1 : scales_[row], factor_), if_huge_);
}

void Table::read(const Kernels& kernels, const int* rows, Rows x) const {
  for (Index i = 0; i < x.count; ++i) prefetch(bytes(rows[i]), row_bytes_);
  for (Index i = 0; i < x.count; ++i) read(kernels, rows[i], x[i]);
}

float Reader::number(const std::string& name) const { return find(numbers, name); }

Index Reader::count(const std::string& name) const {
  require(0 <= number(name) && number(name) < kMostInputs, name + " is out of range");
  return Index(number(name));
}

Index Reader::size(const std::string& name, size_t axis) const {
  const Tensor& tensor = find(tensors, name);
  require(tensor.shape.size() == 2 && tensor.shape[axis] > 0, name + " is not a matrix");
  return tensor.shape[axis];
}

// A vector counts as one row.
Table Reader::unchecked(const std::string& name, const std::vector<Index>& shape) const {
  Table table;
  table.tensor_ = find(tensors, name);
  require(table.tensor_.shape == shape, name + " has the wrong shape");
  table.rows_ = shape.size() > 1 ? shape[0] : 1, table.width_ = shape.back();
  table.row_bytes_ = table.width_ * kBytes[table.tensor_.type];
  if (table.tensor_.type == Tensor::kInt8) table.scales_ = values(name + ".scale", {table.rows_, 1});
  if (has(name + ".factor")) table.factor_ = number(name + ".factor");
  table.if_huge_ = name + " is huge or not finite";
  return table;
}

Buffer<float> Reader::values(const std::string& name, const std::vector<Index>& shape) const {
  const Table table = unchecked(name, shape);
  Buffer<float> all(table.rows() * table.width());
  for (Index row = 0; row < table.rows(); ++row) table.read(kernels, row, &all[row * table.width()]);
  return all;
}

// No file holds float32, so such a table is in memory already, and is checked at once.
Table Reader::table(const std::string& name, Index rows, Index width) const {
  const Table table = unchecked(name, {rows, width});
  Buffer<float> row(width);
  if (table.tensor_.type == Tensor::kFloat32)
    for (Index i = 0; i < rows; ++i) table.read(kernels, i, row.data());
  return table;
}

Weights Reader::weights(const std::string& name, Index outputs, Index inputs) const {
  require(inputs <= kMostInputs, name + " is too wide");
  const Table matrix = unchecked(name + ".weight", {outputs, inputs});
  const Buffer<float> bias = values(name + ".bias", {outputs});
  Weights weights(outputs, inputs, int8);
  Buffer<float> row(inputs);
  for (Index o = 0; o < outputs; ++o) {
    matrix.read(kernels, o, row.data());
    weights.set(o, row.data(), bias[o]);
  }
  return weights;
}

Matrix Reader::matrix(const std::string& name, Index outputs, Index inputs) const {
  return Matrix(weights(name, outputs, inputs));
}

Norm Reader::norm(const std::string& name, Index width) const {
  return {values(name + ".weight", {width}), values(name + ".bias", {width})};
}

}  // namespace convnmt
