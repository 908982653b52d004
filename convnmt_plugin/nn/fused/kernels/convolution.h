// Conv_k with a weight [width, k·d], forwards and backwards, on a block of sentences at a time.
//
// There are two algorithms with one interface. A Forward sets y = Conv_k(x). A Backward sets d_x, and sums the weight's
// gradient over the blocks. x and d_y have k/2 more rows before and after them, as the matrices of a Blocks have.
#pragma once

#include "product.h"
#include "winograd.h"

// A block's sentences lie one after the other, with k/2 rows of zeros around each.
struct Blocks {
  static constexpr Index kTokensAtOnce = 384;
  Index S, k;

  Index gap() const { return k / 2; }
  Index pitch() const { return S + gap(); }
  Index sentences_at_once() const { return std::max<Index>(1, kTokensAtOnce / pitch()); }
  Index fewest_for_a_thread() const { return blocks_of(sentences_at_once(), 2); }
  Index rows() const { return sentences_at_once() * pitch() + 2 * gap(); }
  Matrix inner(const Matrix& block, Index sentences) const { return block.some_rows(gap(), sentences * pitch()); }
  // Calls work(token, row) with each token's place in the batch, and its row in the inner block.
  template <typename Work>
  void for_tokens(Index first, Index sentences, Work work) const {
    for (Index b = 0; b < sentences; ++b)
      for (Index j = 0; j < S; ++j) work((first + b) * S + j, b * pitch() + j);
  }
};

namespace direct {

// A token's window is k rows of the block, and needs no copy.
inline Matrix windows(const Matrix& x, Index k) { return {x[-(k / 2)], x.rows, k * x.columns, x.columns, 1}; }

class Forward {
 public:
  Forward(const Matrix& weight, Index k) : weight_(weight.transposed()), k_(k) {}

  void convolve(const Matrix& x, float* bias, const Matrix& y) const {
    weight_.multiply(windows(x, k_), in_every_row(bias, y.columns), y);
  }

 private:
  Factor weight_;
  Index k_;
};

class Backward {
 public:
  Backward(const Matrix& weight, Index k) : d_weight_(weight.rows, weight.columns), k_(k) {
    const Index d = weight.columns / k;
    const Zeros flipped(k * weight.rows, d);
    for (Index tap = 0; tap < k; ++tap)
      for (Index row = 0; row < weight.rows; ++row)
        std::copy_n(weight[row] + (k - 1 - tap) * d, d, flipped[tap * weight.rows + row]);
    flipped_.assign(flipped);
  }

  void take_back(const Matrix& x, const Matrix& d_y, const Matrix& d_x) const {
    add_product(d_y.transposed(), windows(x, k_), d_weight_);
    flipped_.multiply(windows(d_y, k_), {}, d_x);
  }

  void add_weight_gradient(float* total) const { add_parts(d_weight_, total); }

 private:
  Factor flipped_;  // [k·width, d]: the weight of the convolution that takes the gradient back
  Zeros d_weight_;
  Index k_;
};

}  // namespace direct

// Winograd's algorithm magnifies rounding errors some tenfold, which float32 can afford and bfloat16 cannot.
inline bool suits_winograd(Index k) { return kIsFloat32 && k == winograd::kTaps; }

template <typename Work>
void with_forward(const Matrix& weight, Index k, Work work) {
  suits_winograd(k) ? work(winograd::Forward(weight)) : work(direct::Forward(weight, k));
}

template <typename Work>
void with_backward(const Matrix& weight, Index k, Work work) {
  suits_winograd(k) ? work(winograd::Backward(weight)) : work(direct::Backward(weight, k));
}

// This is a convolution by itself, as the paper's towers have it.
struct Convolution {
  Index B, S, d, k;
  float* u;              // [B, S, d]
  bool* padding;         // [B, S]
  float *weight, *bias;  // [d, k·d] and [d]

  void gather(Index token, float* x) const {
    padding[token] ? std::fill_n(x, d, 0.0f) : std::copy_n(u + token * d, d, x);
  }
};

EXPORTED void convolution_forward(const Convolution& c, float* out) {
  const Blocks blocks{c.S, c.k};
  const Index d = c.d;
  share_out(c.B, blocks.fewest_for_a_thread(), [&](Index start, Index share) {
    const Zeros x_block(blocks.rows(), d), y_block(blocks.rows(), d);
    with_forward(dense(c.weight, d, c.k * d), c.k, [&](auto&& conv) {
      in_blocks(start, share, blocks.sentences_at_once(), [&](Index first, Index count) {
        const Matrix x = blocks.inner(x_block, count), y = blocks.inner(y_block, count);
        blocks.for_tokens(first, count, [&](Index token, Index row) { c.gather(token, x[row]); });
        conv.convolve(x, c.bias, y);
        blocks.for_tokens(first, count, [&](Index token, Index row) { std::copy_n(y[row], d, out + token * d); });
      });
    });
  });
}

// The gradients of weight and bias start as zeros.
EXPORTED void convolution_backward(const Convolution& c, const float* d_out, float* d_u, float* d_weight,
                                   float* d_bias) {
  const Blocks blocks{c.S, c.k};
  const Index d = c.d;
  share_out(c.B, blocks.fewest_for_a_thread(), [&](Index start, Index share) {
    const Zeros x_block(blocks.rows(), d), d_y_block(blocks.rows(), d), d_x_block(blocks.rows(), d), bias_part(1, d);
    with_backward(dense(c.weight, d, c.k * d), c.k, [&](auto&& conv) {
      in_blocks(start, share, blocks.sentences_at_once(), [&](Index first, Index count) {
        const Matrix x = blocks.inner(x_block, count), d_y = blocks.inner(d_y_block, count);
        const Matrix d_x = blocks.inner(d_x_block, count);
        blocks.for_tokens(first, count, [&](Index token, Index row) {
          c.gather(token, x[row]);
          std::copy_n(d_out + token * d, d, d_y[row]);
        });
        conv.take_back(x, d_y, d_x);
        add_rows(d_y, bias_part.data);
        blocks.for_tokens(first, count, [&](Index token, Index row) {
          c.padding[token] ? std::fill_n(d_u + token * d, d, 0.0f) : std::copy_n(d_x[row], d, d_u + token * d);
        });
      });
      conv.add_weight_gradient(d_weight);
    });
    add_parts(bias_part, d_bias);
  });
}
