// A convolution of width 3 by Winograd's minimal filtering, F(4, 3) in Lavin and Gray (2016): a tile of four outputs
// takes six products, and not twelve. y = Aᵀ[(G w) ⊙ (Bᵀ x)], and the gradients go back through the same three maps.
#pragma once

#include <iterator>

#include "product.h"

namespace winograd {

constexpr Index kTaps = 3, kOutputs = 4, kPoints = kOutputs + kTaps - 1;

constexpr float kInput[kPoints][kPoints] = {{4, 0, -5, 0, 1, 0},  {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0},
                                            {0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}};  // Bᵀ
constexpr float kFilter[kPoints][kTaps] = {{1 / 4.f, 0, 0},
                                           {-1 / 6.f, -1 / 6.f, -1 / 6.f},
                                           {-1 / 6.f, 1 / 6.f, -1 / 6.f},
                                           {1 / 24.f, 1 / 12.f, 1 / 6.f},
                                           {1 / 24.f, -1 / 12.f, 1 / 6.f},
                                           {0, 0, 1}};  // G
constexpr float kOutput[kPoints][kOutputs] = {{1, 0, 0, 0}, {1, 1, 1, 1},   {1, -1, 1, -1},
                                              {1, 2, 4, 8}, {1, -2, 4, -8}, {0, 0, 0, 1}};  // A

template <const auto& kMap>
constexpr Index kRowsOf = std::size(kMap[0]);

// Sets each of the six points to its mix of the rows, which `row_at(i)` gives. A point has `stride` to the next.
template <const auto& kMap, typename RowAt>
void to_points(RowAt row_at, float* points, Index stride, Index columns) {
  const float* rows[kRowsOf<kMap>];
  for (Index i = 0; i < kRowsOf<kMap>; ++i) rows[i] = row_at(i);
#pragma GCC ivdep
  for (Index j = 0; j < columns; ++j) {
    float values[kRowsOf<kMap>];
#pragma GCC unroll 6
    for (Index i = 0; i < kRowsOf<kMap>; ++i) values[i] = rows[i][j];
#pragma GCC unroll 6
    for (Index point = 0; point < kPoints; ++point) {
      float sum = -0.0f;  // The compiler may drop an addition to this zero.
#pragma GCC unroll 6
      for (Index i = 0; i < kRowsOf<kMap>; ++i)
        if (kMap[point][i]) sum += kMap[point][i] * values[i];
      points[point * stride + j] = sum;
    }
  }
}

// Adds to each row its mix of the six points, by the transpose of the same map.
template <const auto& kMap, typename RowAt>
void add_points(const float* points, Index stride, Index columns, RowAt row_at) {
  float* rows[kRowsOf<kMap>];
  for (Index i = 0; i < kRowsOf<kMap>; ++i) rows[i] = row_at(i);
#pragma GCC ivdep
  for (Index j = 0; j < columns; ++j) {
    float values[kPoints];
#pragma GCC unroll 6
    for (Index point = 0; point < kPoints; ++point) values[point] = points[point * stride + j];
#pragma GCC unroll 6
    for (Index i = 0; i < kRowsOf<kMap>; ++i) {
      float sum = rows[i][j];
#pragma GCC unroll 6
      for (Index point = 0; point < kPoints; ++point)
        if (kMap[point][i]) sum += kMap[point][i] * values[point];
      rows[i][j] = sum;
    }
  }
}

// This holds one matrix for each point. The six rows of a tile lie side by side.
class Points {
 public:
  void resize(Index rows, Index columns) {
    const Index pitch = kPoints * columns + 16;  // This spreads the rows over the cache's sets.
    first_ = {memory_.reserve(rows * pitch), rows, columns, pitch, 1};
  }
  void clear() const { std::fill_n(first_.data, first_.rows * first_.row_stride, 0.0f); }
  Matrix operator[](Index point) const { return first_.some_columns(point * first_.columns, first_.columns); }

  // Transforms the tiles of x, each of which begins `before` rows before its first output. Beyond x lie zeros.
  template <const auto& kMap>
  void take_tiles(const Matrix& x, Index before) {
    const Zeros outside(1, x.columns);
    resize(blocks_of(x.rows, kOutputs), x.columns);
    for (Index tile = 0; tile < first_.rows; ++tile)
      to_points<kMap>(rows_of(x, tile * kOutputs - before, outside), first_[tile], x.columns, x.columns);
  }

  template <const auto& kMap>
  void add_to_tiles(const Matrix& x, Index before) const {
    const Zeros outside(1, x.columns);
    for (Index tile = 0; tile < first_.rows; ++tile)
      add_points<kMap>(first_[tile], x.columns, x.columns, rows_of(x, tile * kOutputs - before, outside));
  }

  // Transforms a weight [width, 3·d].
  void take_weight(const Matrix& weight) {
    const Index d = weight.columns / kTaps;
    resize(weight.rows, d);
    for (Index row = 0; row < weight.rows; ++row)
      to_points<kFilter>([&](Index tap) { return weight[row] + tap * d; }, first_[row], d, d);
  }

  void add_to_weight(const Matrix& weight) const {
    const Index d = first_.columns;
    for (Index row = 0; row < weight.rows; ++row)
      add_points<kFilter>(first_[row], d, d, [&](Index tap) { return weight[row] + tap * d; });
  }

 private:
  struct Rows {
    Matrix x;
    Index first;
    float* outside;
    float* operator()(Index i) const { return first + i >= 0 && first + i < x.rows ? x[first + i] : outside; }
  };
  static Rows rows_of(const Matrix& x, Index first, const Matrix& outside) { return {x, first, outside.data}; }

  Scratch<float> memory_;
  Matrix first_;
};

class Forward {
 public:
  explicit Forward(const Matrix& weight) {
    products_.take_weight(weight);
    for (Index point = 0; point < kPoints; ++point) weights_[point].assign(products_[point].transposed());
  }

  void convolve(const Matrix& x, float* bias, const Matrix& y) {
    inputs_.take_tiles<kInput>(x, kTaps / 2);
    products_.resize(inputs_[0].rows, y.columns);
    for (Index point = 0; point < kPoints; ++point) weights_[point].multiply(inputs_[point], {}, products_[point]);
    for (Index row = 0; row < y.rows; ++row) std::copy_n(bias, y.columns, y[row]);
    products_.add_to_tiles<kOutput>(y, 0);
  }

 private:
  Factor weights_[kPoints];
  Points inputs_, products_;
};

class Backward {
 public:
  explicit Backward(const Matrix& weight) : d_weight_(weight.rows, weight.columns) {
    d_weights_.take_weight(weight);
    for (Index point = 0; point < kPoints; ++point) weights_[point].assign(d_weights_[point]);
    d_weights_.clear();
  }

  void take_back(const Matrix& x, const Matrix& d_y, const Matrix& d_x) {
    inputs_.take_tiles<kInput>(x, kTaps / 2);
    d_products_.take_tiles<kOutput>(d_y, 0);
    for (Index point = 0; point < kPoints; ++point) {
      add_product(d_products_[point].transposed(), inputs_[point], d_weights_[point]);
      weights_[point].multiply(d_products_[point], {}, inputs_[point]);  // The inputs give way to their gradients.
    }
    std::fill_n(d_x.data, d_x.rows * d_x.columns, 0.0f);
    inputs_.add_to_tiles<kInput>(d_x, kTaps / 2);
  }

  void add_weight_gradient(float* total) const {
    d_weights_.add_to_weight(d_weight_);
    add_parts(d_weight_, total);
  }

 private:
  Factor weights_[kPoints];
  Points inputs_, d_products_, d_weights_;
  Zeros d_weight_;
};

}  // namespace winograd
