// A decoder's loop over target positions, forwards and backwards, under the names of nn/recurrence.py.
// A thread takes a few sentences through all positions, so that their keys and values stay in its cache.
#pragma once

#include "functions.h"
#include "product.h"

constexpr Index kSentencesAtOnce = kTileRows * blocks_of(32, kTileRows);

struct Recurrence {
  Index T, B, S, d, n;
  float* of_word;                                 // [T, B, d + m], where m is 3n for a GRU and 4n for an LSTM
  float *z, *v;                                   // [B, S, d]
  bool* padding;                                  // [B, S]
  float *from_state, *state_bias, *from_context;  // [d + m, n], [d + m] and [m, d]
  float *H, *C, *A, *Q;                           // [T + 1, B, n], [T, B, d], [T, B, S] and [T, B, d]
  // [T, B, 4n]. A GRU's are reset, keep, the new state, and what the old state offered to it. An LSTM's are its gates.
  float* gates;
  float* M;  // [T + 1, B, n]: an LSTM's cell memory. A GRU has none.

  Index m() const { return (M ? 4 : 3) * n; }
  // Gives the rows of some sentences at position i, of an array [T, B, width].
  Matrix at(float* array, Index width, Index i, Index first, Index count) const {
    return dense(array + (i * B + first) * width, count, width);
  }
  // Gives the rows of sentence b at all positions.
  Matrix of_sentence(float* array, Index width, Index b) const { return {array + b * width, T, width, B * width, 1}; }
};

struct RecurrenceGradients {
  float *d_H, *d_C, *d_A;  // given, as [T, B, …]. d_C gains what reaches c_i through the gates.
  float* d_word;           // [T, B, d + m]. It is also the gradient of the state's product,
  float* d_offered;        // [T, B, n], but that a GRU has these for that product's last n columns.
  float* d_scores;         // [T, B, S]
  float *d_h, *d_z, *d_v;  // They start as zeros.
  float* d_memory;         // [B, n]. It starts as that of an LSTM's last memory, and ends as that of its first.
};

inline void attend(const Recurrence& r, Index b, const float* query, float* a, float* c) {
  const Matrix z = dense(r.z + b * r.S * r.d, r.S, r.d), v = dense(r.v + b * r.S * r.d, r.S, r.d);
  const bool* padding = r.padding + b * r.S;
  for (Index j = 0; j < r.S; ++j) a[j] = padding[j] ? -INFINITY : dot(query, z[j], r.d);
  float largest;
  const float scale = 1 / exponentiate(a, r.S, largest);
  std::fill_n(c, r.d, 0.0f);
  for (Index j = 0; j < r.S; ++j) {
    a[j] = padding[j] ? 0 : a[j] * scale;
    add_scaled(a[j], v[j], c, r.d);
  }
}

inline void gru(Index n, const float* x, const float* s, const float* h, float* gates, float* next) {
#pragma omp simd
  for (Index j = 0; j < n; ++j) {
    const float reset = sigmoid(x[j] + s[j]), keep = sigmoid(x[n + j] + s[n + j]), offered = s[2 * n + j];
    const float fresh = hyperbolic_tangent(x[2 * n + j] + reset * offered);
    gates[j] = reset;
    gates[n + j] = keep;
    gates[2 * n + j] = fresh;
    gates[3 * n + j] = offered;
    next[j] = fresh + keep * (h[j] - fresh);
  }
}

inline void lstm(Index n, const float* x, const float* s, const float* memory, float* gates, float* next_memory,
                 float* next) {
#pragma omp simd
  for (Index j = 0; j < n; ++j) {
    const float enter = sigmoid(x[j] + s[j]), keep = sigmoid(x[n + j] + s[n + j]);
    const float fresh = hyperbolic_tangent(x[2 * n + j] + s[2 * n + j]), leave = sigmoid(x[3 * n + j] + s[3 * n + j]);
    gates[j] = enter;
    gates[n + j] = keep;
    gates[2 * n + j] = fresh;
    gates[3 * n + j] = leave;
    next_memory[j] = keep * memory[j] + enter * fresh;
    next[j] = leave * hyperbolic_tangent(next_memory[j]);
  }
}

EXPORTED void recurrence_forward(const Recurrence& r) {
  const Index d = r.d, n = r.n, m = r.m(), width = d + m, step = r.B * n;
  share_out(r.B, kTileRows / 2, [&](Index start, Index share) {
    const Factor from_state(dense(r.from_state, width, n).transposed());
    const Factor from_context(dense(r.from_context, m, d).transposed());
    const Zeros s(kSentencesAtOnce, width), x(kSentencesAtOnce, m);
    in_blocks(start, share, kSentencesAtOnce, [&](Index first, Index count) {
      for (Index i = 0; i < r.T; ++i) {
        const auto at = [&](float* array, Index width) { return r.at(array, width, i, first, count); };
        const Matrix of_word = at(r.of_word, width), h = at(r.H, n), c = at(r.C, d), query = at(r.Q, d);
        from_state.multiply(h, in_every_row(r.state_bias, width), s.some_rows(0, count));
        for (Index b = 0; b < count; ++b) {
          std::copy_n(s[b], d, query[b]);
          add(of_word[b], query[b], d);
          attend(r, first + b, query[b], at(r.A, r.S)[b], c[b]);
        }
        from_context.multiply(c, of_word.some_columns(d, m), x.some_rows(0, count));
        for (Index b = 0; b < count; ++b) {
          float* gates = at(r.gates, 4 * n)[b];
          if (r.M)
            lstm(n, x[b], s[b] + d, at(r.M, n)[b], gates, at(r.M, n)[b] + step, h[b] + step);
          else
            gru(n, x[b], s[b] + d, h[b], gates, h[b] + step);
        }
      }
    });
  });
}

// d_h comes in as what later positions owe to h_{i+1}, and goes out as what the keep gate passes on to h_i.
inline void gru_backward(Index n, const float* gates, const float* h, const float* d_output, float* d_h, float* d_x,
                         float* d_offered) {
#pragma omp simd
  for (Index j = 0; j < n; ++j) {
    const float reset = gates[j], keep = gates[n + j], fresh = gates[2 * n + j], offered = gates[3 * n + j];
    const float d_next = d_h[j] + d_output[j], d_fresh = d_next * (1 - keep) * (1 - fresh * fresh);
    d_x[j] = d_fresh * offered * reset * (1 - reset);
    d_x[n + j] = d_next * (h[j] - fresh) * keep * (1 - keep);
    d_x[2 * n + j] = d_fresh;
    d_offered[j] = d_fresh * reset;
    d_h[j] = d_next * keep;
  }
}

// d_memory goes from the next memory's gradient to this one's. No gate passes d_h on, so it goes out as zeros.
inline void lstm_backward(Index n, const float* gates, const float* memory, const float* next_memory,
                          const float* d_output, float* d_h, float* d_memory, float* d_x) {
#pragma omp simd
  for (Index j = 0; j < n; ++j) {
    const float enter = gates[j], keep = gates[n + j], fresh = gates[2 * n + j], leave = gates[3 * n + j];
    const float squashed = hyperbolic_tangent(next_memory[j]), d_next = d_h[j] + d_output[j];
    const float d_next_memory = d_memory[j] + d_next * leave * (1 - squashed * squashed);
    d_x[j] = d_next_memory * fresh * enter * (1 - enter);
    d_x[n + j] = d_next_memory * memory[j] * keep * (1 - keep);
    d_x[2 * n + j] = d_next_memory * enter * (1 - fresh * fresh);
    d_x[3 * n + j] = d_next * squashed * leave * (1 - leave);
    d_memory[j] = d_next_memory * keep;
    d_h[j] = 0;
  }
}

inline void attend_backward(const Recurrence& r, Index b, const float* a, const float* d_a, const float* d_c,
                            float* d_scores, float* d_query) {
  const Matrix z = dense(r.z + b * r.S * r.d, r.S, r.d), v = dense(r.v + b * r.S * r.d, r.S, r.d);
  for (Index j = 0; j < r.S; ++j) d_scores[j] = d_a[j] + dot(d_c, v[j], r.d);
  const float mean = dot(a, d_scores, r.S);
  std::fill_n(d_query, r.d, 0.0f);
  for (Index j = 0; j < r.S; ++j) {
    d_scores[j] = a[j] * (d_scores[j] - mean);
    add_scaled(d_scores[j], z[j], d_query, r.d);
  }
}

EXPORTED void recurrence_backward(const Recurrence& r, const RecurrenceGradients& g) {
  const Index d = r.d, n = r.n, S = r.S, m = r.m(), width = d + m;
  share_out(r.B, kTileRows / 2, [&](Index start, Index share) {
    const Matrix from_state = dense(r.from_state, width, n);
    const Factor of_gates(from_state.some_rows(0, width - n)), of_last(from_state.some_rows(width - n, n));
    const Factor from_context(dense(r.from_context, m, d));
    in_blocks(start, share, kSentencesAtOnce, [&](Index first, Index count) {
      const Matrix d_h = r.at(g.d_h, n, 0, first, count);
      for (Index i = r.T - 1; i >= 0; --i) {
        const auto at = [&](float* array, Index width) { return r.at(array, width, i, first, count); };
        const Matrix d_word = at(g.d_word, width), d_c = at(g.d_C, d);
        const Matrix d_last = r.M ? d_word.some_columns(width - n, n) : at(g.d_offered, n);
        const Matrix gates = at(r.gates, 4 * n), d_output = at(g.d_H, n);
        for (Index b = 0; b < count; ++b) {
          if (r.M) {
            float *memory = at(r.M, n)[b], *d_memory = g.d_memory + (first + b) * n;
            lstm_backward(n, gates[b], memory, memory + r.B * n, d_output[b], d_h[b], d_memory, d_word[b] + d);
          } else {
            gru_backward(n, gates[b], at(r.H, n)[b], d_output[b], d_h[b], d_word[b] + d, d_last[b]);
          }
        }
        from_context.multiply(d_word.some_columns(d, m), d_c, d_c);
        const Matrix a = at(r.A, S), d_a = at(g.d_A, S), d_scores = at(g.d_scores, S);
        for (Index b = 0; b < count; ++b) attend_backward(r, first + b, a[b], d_a[b], d_c[b], d_scores[b], d_word[b]);
        of_gates.multiply(d_word.some_columns(0, width - n), d_h, d_h);
        of_last.multiply(d_last, d_h, d_h);
      }
      for (Index b = first; b < first + count; ++b) {
        const Matrix d_z = dense(g.d_z + b * S * d, S, d), d_v = dense(g.d_v + b * S * d, S, d);
        add_product(r.of_sentence(g.d_scores, S, b).transposed(), r.of_sentence(r.Q, d, b), d_z);
        add_product(r.of_sentence(r.A, S, b).transposed(), r.of_sentence(g.d_C, d, b), d_v);
      }
    });
  });
}
