#include "word_products.h"

#include <algorithm>

namespace convnmt {

WordProducts::WordProducts(const Reader& read, Index words, Index width)
    : embeddings_(read.table("target_words", words, width)),
      matrix_(read.matrix("from_word", read.size("from_word.weight", 0), width)),
      capacity_(std::min(words, read.count("kept_kilobytes") * 1024 / Index(matrix_.stride() * sizeof(float)))),
      row_of_(words),
      kept_(Aligned<float>().allocate(capacity_ * matrix_.stride())) {}

WordProducts::~WordProducts() { Aligned<float>().deallocate(kept_, capacity_ * matrix_.stride()); }

void WordProducts::look_up(const Kernels& kernels, const std::vector<int>& words, WordScratch& scratch,
                           std::vector<const float*>& rows) const {
  rows.clear(), scratch.missing.clear();
  for (int word : words) {
    rows.push_back(row_of_[word].load(std::memory_order_acquire));
    if (!rows.back()) scratch.missing.push_back(word);
  }
  if (scratch.missing.empty()) return;
  const Rows g = room(scratch.g, Index(scratch.missing.size()), embeddings_.width());
  embeddings_.read(kernels, scratch.missing.data(), g);
  const Rows products = matrix_.apply(kernels, g, scratch.quantized, scratch.products);
  for (size_t i = 0, next = 0; i < words.size(); ++i) {
    if (rows[i]) continue;
    rows[i] = products[next++];
    keep(words[i], rows[i]);
  }
}

// Two threads may keep one word at once. Each then fills a place of its own with the same numbers.
void WordProducts::keep(int word, const float* row) const {
  if (used_ >= capacity_ || row_of_[word].load(std::memory_order_relaxed)) return;
  const Index place = used_++;
  if (place >= capacity_) return;
  std::copy_n(row, matrix_.stride(), kept_ + place * matrix_.stride());
  row_of_[word].store(kept_ + place * matrix_.stride(), std::memory_order_release);
}

}  // namespace convnmt
