// The output layer, the smoothed cross-entropy and their gradients, for a block of tokens at a time. See nn/losses.py.
#pragma once

#include "functions.h"
#include "product.h"

struct Loss {
  Index tokens, words, d;
  double right_word, each_word;           // the shares of the target distribution
  float *features, *weight, *bias;        // [tokens, d], [words, d] and [words]
  float* counts;                          // [words]: for how many words each one stands
  Index* targets;                         // [tokens]
  float *nll, *spread;                    // [tokens]: -log p of the target, and its sum over all words
  float *d_features, *d_weight, *d_bias;  // The last two start as zeros.
};

// Turns a token's logits into their gradient.
inline void score_token(const Loss& loss, Index token, float all_counts, float* logits) {
  const float right = logits[loss.targets[token]], every = dot(logits, loss.counts, loss.words);
  float largest;
  const float total = exponentiate(logits, loss.words, largest), normalizer = largest + std::log(total);
  loss.nll[token] = normalizer - right;
  loss.spread[token] = normalizer * all_counts - every;
  const float scale = 1 / total, each_word = loss.each_word, *counts = loss.counts;
  const Index words = loss.words;
#pragma omp simd
  for (Index word = 0; word < words; ++word) logits[word] = logits[word] * scale - each_word * counts[word];
  logits[loss.targets[token]] -= loss.right_word;
}

EXPORTED void cross_entropy(const Loss& loss) {
  const Matrix features = dense(loss.features, loss.tokens, loss.d), weight = dense(loss.weight, loss.words, loss.d);
  const Matrix d_features = dense(loss.d_features, loss.tokens, loss.d);
  double all_counts = 0;
  for (Index word = 0; word < loss.words; ++word) all_counts += loss.counts[word];
  share_out(loss.tokens, kBlockRows, [&](Index first, Index count) {
    const Factor to_words(weight.transposed()), from_words(weight);
    const Zeros block(kBlockRows, blocks_of(loss.words, 32) * 32 + 16);
    const Zeros weight_part(loss.words, loss.d), bias_part(1, loss.words);
    in_blocks(first, count, kBlockRows, [&](Index i, Index rows) {
      const Matrix logits = block.some_rows(0, rows).some_columns(0, loss.words);
      to_words.multiply(features.some_rows(i, rows), in_every_row(loss.bias, loss.words), logits);
      for (Index row = 0; row < rows; ++row) {
        score_token(loss, i + row, all_counts, logits[row]);
        add(logits[row], bias_part.data, loss.words);
      }
      from_words.multiply(logits, {}, d_features.some_rows(i, rows));
      add_product(logits.transposed(), features.some_rows(i, rows), weight_part);
    });
    add_parts(weight_part, loss.d_weight);
    add_parts(bias_part, loss.d_bias);
  });
}
