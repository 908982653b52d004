// Affine maps, in int8 or, to check the rest of the engine against PyTorch, in float.
#pragma once

#include <new>

#include "kernels.h"

namespace convnmt {

// Memory that starts on a cache line, so that no vector load straddles two.
template <class T>
struct Aligned {
  using value_type = T;
  Aligned() = default;
  template <class U>
  Aligned(const Aligned<U>&) {}
  T* allocate(size_t n) { return static_cast<T*>(operator new(n * sizeof(T), std::align_val_t(64))); }
  void deallocate(T* p, size_t) { operator delete(p, std::align_val_t(64)); }
  bool operator==(const Aligned&) const { return true; }
  bool operator!=(const Aligned&) const { return false; }
};

template <class T>
using Buffer = std::vector<T, Aligned<T>>;

// Buffers only ever grow, so a sentence no longer than an earlier one allocates nothing. The slack lets kernels
// read and write whole blocks.
template <class T>
T* room(Buffer<T>& buffer, Index size) {
  if (Index(buffer.size()) < size + kBlock) buffer.resize(size + kBlock);
  return buffer.data();
}

// Asks for memory that is about to be read, so that its cache misses overlap.
template <class T>
void prefetch([[maybe_unused]] const T* data, [[maybe_unused]] Index size) {
#ifdef __GNUC__
  for (Index i = 0; i < size; i += 64 / sizeof(T)) __builtin_prefetch(data + i);
#endif
}

// One row for each output, rounded to int8 with a scale of its own unless it is `exact`.
struct Weights {
  Weights() = default;
  Weights(const float* matrix, const float* bias, Index outputs, Index inputs, bool int8);

  Index outputs = 0, inputs = 0, quads = 0;
  Buffer<int8_t> rounded;
  Buffer<int32_t> offset;
  Buffer<float> scale, bias, exact;
};

// A thread's space for quantised inputs.
struct Scratch {
  Buffer<uint8_t> x;
  Buffer<float> scale;
};

// Weights laid out for the kernels.
class Matrix {
 public:
  Matrix() = default;
  explicit Matrix(const Weights& weights);

  // Become the given rows of `weights`. The first `same` of them are those of the last call.
  void select(const Weights& weights, const std::vector<int>& rows, Index same = 0);

  // The distance between rows of a result. Outputs past the last real one are minus infinity.
  Index stride() const { return round_up(outputs_, kBlock); }

  // x [rows][inputs] to y [rows][stride].
  void apply(const Kernels& kernels, const float* x, Index rows, Scratch& scratch, float* y) const;

  // The same for rows that overlap: each starts `step` after the last. One scale then serves them all.
  void convolve(const Kernels& kernels, const float* x, Index rows, Index step, Scratch& scratch, float* y) const;

 private:
  void multiply(const Kernels& kernels, const Scratch& scratch, Index rows, Index step, float* y) const;
  void multiply_exactly(const Kernels& kernels, const float* x, Index rows, Index step, float* y) const;

  Index outputs_ = 0, inputs_ = 0, quads_ = 0;
  Buffer<int8_t> packed_;
  Buffer<int32_t> offset_;
  Buffer<float> scale_, bias_, exact_;
};

}  // namespace convnmt
