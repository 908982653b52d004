// A pre-norm residual layer, u + Drop(Down(GELU(Conv_k(Norm(u))))), forwards and backwards. A tower's layer has no
// Down, and the read-out has k = 1. A thread takes a few sentences through the whole layer, while they are in its
// cache.
#pragma once

#include "convolution.h"
#include "functions.h"

struct Residual {
  Index B, S, d, k, width;  // Without Down, the width is d.
  Index seed;
  double dropout, epsilon;
  float* u;                        // [B, S, d]
  bool* padding;                   // [B, S]
  float *gain, *shift;             // Norm's
  float *weight, *bias;            // [width, k·d] and [width]
  float *down_weight, *down_bias;  // [d, width] and [d], or absent
  float* y;                        // [B, S + k/2, width]: Conv_k's output, kept for the backward pass

  Blocks blocks() const { return {S, k}; }
  Matrix outputs(Index first, Index sentences) const {
    const Index pitch = blocks().pitch();
    return dense(y + first * pitch * width, sentences * pitch, width);
  }
};

struct ResidualGradients {
  float *d_out, *d_u;
  float *d_gain, *d_shift, *d_weight, *d_bias, *d_down_weight, *d_down_bias;  // They start as zeros.
};

struct Moments {
  float mean, scale;

  Moments(const float* u, Index d, float epsilon) {
    float sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum)
    for (Index j = 0; j < d; ++j) sum += u[j];
    const float centre = sum / d;
#pragma omp simd reduction(+ : squares)
    for (Index j = 0; j < d; ++j) squares += (u[j] - centre) * (u[j] - centre);
    mean = centre;
    scale = 1 / std::sqrt(squares / d + epsilon);
  }
};

inline void normalize(const Residual& r, Index token, float* x) {
  const Index d = r.d;
  if (r.padding[token]) return void(std::fill_n(x, d, 0.0f));
  const float *u = r.u + token * d, *gain = r.gain, *shift = r.shift;
  const Moments moments(u, d, r.epsilon);
#pragma omp simd
  for (Index j = 0; j < d; ++j) x[j] = (u[j] - moments.mean) * moments.scale * gain[j] + shift[j];
}

// Sets the token's d_u, which the skip and Norm share.
inline void normalize_backward(const Residual& r, const ResidualGradients& g, Index token, const float* d_x,
                               float* d_gain, float* d_shift) {
  const Index d = r.d;
  const float *u = r.u + token * d, *gain = r.gain, *d_out = g.d_out + token * d;
  float* d_u = g.d_u + token * d;
  if (r.padding[token]) return void(std::copy_n(d_out, d, d_u));
  const Moments moments(u, d, r.epsilon);
  float sum = 0, along = 0;
#pragma omp simd reduction(+ : sum, along)
  for (Index j = 0; j < d; ++j) {
    const float standard = (u[j] - moments.mean) * moments.scale;
    d_gain[j] += d_x[j] * standard;
    d_shift[j] += d_x[j];
    sum += d_x[j] * gain[j];
    along += d_x[j] * gain[j] * standard;
  }
  const float mean = sum / d, slope = along / d * moments.scale;
#pragma omp simd
  for (Index j = 0; j < d; ++j)
    d_u[j] = d_out[j] + moments.scale * (d_x[j] * gain[j] - mean - slope * (u[j] - moments.mean));
}

inline void activate(const float* y, float* hidden, Index width) {
#pragma omp simd
  for (Index j = 0; j < width; ++j) hidden[j] = Gelu(y[j]).value;
}

inline void activate_backward(const float* y, const float* d_hidden, float* hidden, float* d_y, Index width) {
#pragma omp simd
  for (Index j = 0; j < width; ++j) {
    const Gelu gelu(y[j]);
    hidden[j] = gelu.value;
    d_y[j] = d_hidden[j] * gelu.slope;
  }
}

inline void drop(const Residual& r, Index token, const float* from, float* to) {
  const Dropout dropout(r.dropout, r.seed);
  const std::uint32_t d = r.d, place = token * d;
  if (!r.dropout) return void(std::copy_n(from, d, to));
#pragma omp simd
  for (std::uint32_t j = 0; j < d; ++j) to[j] = from[j] * dropout.factor(place + j);
}

EXPORTED void residual_forward(const Residual& r, float* out) {
  const Blocks blocks = r.blocks();
  const Index d = r.d, width = r.width, down_rows = r.down_weight ? d : 0, most = blocks.rows();
  share_out(r.B, blocks.fewest_for_a_thread(), [&](Index start, Index share) {
    const Factor down(dense(r.down_weight, down_rows, width).transposed());
    const Zeros x_block(most, d), hidden(most, width), lowered(most, down_rows);
    with_forward(dense(r.weight, width, r.k * d), r.k, [&](auto&& conv) {
      in_blocks(start, share, blocks.sentences_at_once(), [&](Index first, Index count) {
        const Matrix x = blocks.inner(x_block, count), y = r.outputs(first, count);
        blocks.for_tokens(first, count, [&](Index token, Index row) { normalize(r, token, x[row]); });
        conv.convolve(x, r.bias, y);
        activate(y.data, hidden.data, y.rows * width);
        if (r.down_weight)
          down.multiply(hidden.some_rows(0, y.rows), in_every_row(r.down_bias, d), lowered.some_rows(0, y.rows));
        blocks.for_tokens(first, count, [&](Index token, Index row) {
          drop(r, token, r.down_weight ? lowered[row] : hidden[row], out + token * d);
          add(r.u + token * d, out + token * d, d);
        });
      });
    });
  });
}

EXPORTED void residual_backward(const Residual& r, const ResidualGradients& g) {
  const Blocks blocks = r.blocks();
  const Index d = r.d, width = r.width, down_rows = r.down_weight ? d : 0, most = blocks.rows();
  share_out(r.B, blocks.fewest_for_a_thread(), [&](Index start, Index share) {
    const Factor up(dense(r.down_weight, down_rows, width));
    const Zeros x_block(most, d), d_x(most, d), d_branch(most, d), hidden(most, width), d_y_block(most, width);
    const Zeros d_gain(1, d), d_shift(1, d), d_bias(1, width);
    const Zeros d_down_weight(down_rows, width), d_down_bias(1, down_rows);
    with_backward(dense(r.weight, width, r.k * d), r.k, [&](auto&& conv) {
      in_blocks(start, share, blocks.sentences_at_once(), [&](Index first, Index count) {
        const Matrix x = blocks.inner(x_block, count), y = r.outputs(first, count);
        const Matrix d_y = blocks.inner(d_y_block, count);
        const Matrix d_lowered = d_branch.some_rows(0, y.rows);  // The rows between sentences stay zeros.
        blocks.for_tokens(first, count, [&](Index token, Index row) {
          normalize(r, token, x[row]);
          drop(r, token, g.d_out + token * d, d_lowered[row]);
        });
        if (r.down_weight) up.multiply(d_lowered, {}, d_y);
        activate_backward(y.data, r.down_weight ? d_y.data : d_lowered.data, hidden.data, d_y.data, y.rows * width);
        if (r.down_weight) {
          add_product(d_lowered.transposed(), hidden.some_rows(0, y.rows), d_down_weight);
          add_rows(d_lowered, d_down_bias.data);
        }
        conv.take_back(x, d_y, d_x.some_rows(0, y.rows));
        add_rows(d_y, d_bias.data);
        blocks.for_tokens(first, count, [&](Index token, Index row) {
          normalize_backward(r, g, token, d_x[row], d_gain.data, d_shift.data);
        });
      });
      conv.add_weight_gradient(g.d_weight);
    });
    add_parts(d_gain, g.d_gain);
    add_parts(d_shift, g.d_shift);
    add_parts(d_bias, g.d_bias);
    add_parts(d_down_weight, g.d_down_weight);
    add_parts(d_down_bias, g.d_down_bias);
  });
}
