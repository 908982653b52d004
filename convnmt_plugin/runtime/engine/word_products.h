// A matrix times the embedding of a target word, which each step needs for each prefix.
#pragma once

#include <atomic>

#include "tensors.h"

namespace convnmt {

// A thread's space for the products that are not kept yet.
struct WordScratch {
  Scratch quantized;
  std::vector<int> missing;
  Buffer<float> g, products;
};

// A product is computed when it is first needed, and kept while there is room, which frequent words reach first.
// Threads share the table without a lock, so a fork cannot catch it locked.
class WordProducts {
 public:
  WordProducts(const Reader& read, Index words, Index width);
  ~WordProducts();

  Index outputs() const { return matrix_.outputs(); }

  // Gives a row for each word, which lasts until the next call with this `scratch`.
  void look_up(const Kernels& kernels, const std::vector<int>& words, WordScratch& scratch,
               std::vector<const float*>& rows) const;

 private:
  void keep(int word, const float* row) const;

  Table embeddings_;
  Matrix matrix_;
  Index capacity_;
  mutable std::vector<std::atomic<const float*>> row_of_;  // by word, or null
  mutable std::atomic<Index> used_{0};
  float* kept_;  // [capacity_][matrix_.stride()], untouched until it is used
};

}  // namespace convnmt
