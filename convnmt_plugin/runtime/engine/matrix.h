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

inline Rows room(Buffer<float>& buffer, Index count, Index stride) {
  return {room(buffer, count * stride), count, stride};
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
  Weights(Index outputs, Index inputs, bool int8);
  void set(Index output, const float* row, float its_bias);

  Index outputs = 0, inputs = 0, quads = 0;
  bool int8 = false;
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

  // Become the `count` given rows of `weights`.
  void select(const Weights& weights, const int* rows, Index count);

  Index inputs() const { return inputs_; }
  Index outputs() const { return outputs_; }
  // How many numbers it writes to each row of a result. Those past the last output are minus infinity.
  Index stride() const { return round_up(outputs_, kBlock); }

  // Maps each row of x. The result lies in y.
  Rows apply(const Kernels& kernels, Rows x, Scratch& scratch, Buffer<float>& y) const;

  // The same for rows that overlap. One scale then serves them all.
  Rows convolve(const Kernels& kernels, Rows x, Scratch& scratch, Buffer<float>& y) const;

  // The two halves of apply(), for matrices that share an input. The second maps the rows of x from `first` on.
  void quantize(const Kernels& kernels, Rows x, Scratch& scratch) const;
  void multiply(const Kernels& kernels, Rows x, const Scratch& scratch, Index first, Rows y) const;

 private:
  void multiply_rounded(const Kernels& kernels, const uint8_t* x, const float* scale, Index stride, Rows y) const;
  void multiply_exactly(const Kernels& kernels, Rows x, Rows y) const;

  Index outputs_ = 0, inputs_ = 0, quads_ = 0;
  bool int8_ = false;
  Buffer<int8_t> packed_;
  Buffer<int32_t> offset_;
  Buffer<float> scale_, bias_, exact_;
};

}  // namespace convnmt
