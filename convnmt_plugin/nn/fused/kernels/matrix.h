// Views of PyTorch's float32 tensors, scratch memory, and the sharing of work between threads.
#pragma once

#include <immintrin.h>
#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>

#define EXPORTED extern "C" __attribute__((visibility("default")))

using Index = std::int64_t;

constexpr Index blocks_of(Index count, Index size) { return (count + size - 1) / size; }

// One of the two strides is 1. Rows may overlap, as a convolution's windows do, or all be the same, as a bias is.
struct Matrix {
  float* data = nullptr;
  Index rows = 0, columns = 0, row_stride = 0, column_stride = 1;

  float* operator[](Index row) const { return data + row * row_stride; }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  Matrix some_rows(Index first, Index count) const {
    return {data ? (*this)[first] : nullptr, count, columns, row_stride, column_stride};
  }
  Matrix some_columns(Index first, Index count) const { return transposed().some_rows(first, count).transposed(); }
};

inline Matrix dense(float* data, Index rows, Index columns) { return {data, rows, columns, columns, 1}; }
inline Matrix in_every_row(float* data, Index columns) { return {data, 1, columns, 0, 1}; }

// The memory starts on a cache line, and growing does not keep its content.
template <typename T>
class Scratch {
 public:
  T* reserve(Index count) {
    if (count > capacity_) {
      data_.reset(static_cast<T*>(::operator new(count * sizeof(T), kCacheLine)));
      capacity_ = count;
    }
    return data_.get();
  }
  T* get() const { return data_.get(); }

 private:
  static constexpr std::align_val_t kCacheLine{64};
  struct Release {
    void operator()(T* data) const { ::operator delete(data, kCacheLine); }
  };
  std::unique_ptr<T, Release> data_;
  Index capacity_ = 0;
};

// This matrix owns its memory, and starts as zeros.
struct Zeros : Matrix {
  Zeros(Index rows, Index columns) : Matrix(dense(nullptr, rows, columns)) {
    data = memory.reserve(rows * columns);
    std::fill_n(data, rows * columns, 0.0f);
  }
  Scratch<float> memory;
};

inline void add(const float* from, float* to, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) to[i] += from[i];
}

// Both matrices have contiguous rows.
inline void transpose(const Matrix& from, const Matrix& to) {
  const Index rows = from.rows / 4 * 4, columns = from.columns / 4 * 4;
  for (Index j = 0; j < columns; j += 4) {
    for (Index i = 0; i < rows; i += 4) {
      __m128 square[4];
      for (Index row = 0; row < 4; ++row) square[row] = _mm_loadu_ps(from[i + row] + j);
      _MM_TRANSPOSE4_PS(square[0], square[1], square[2], square[3]);
      for (Index row = 0; row < 4; ++row) _mm_storeu_ps(to[j + row] + i, square[row]);
    }
  }
  for (Index i = 0; i < from.rows; ++i)
    for (Index j = i < rows ? columns : 0; j < from.columns; ++j) to[j][i] = from[i][j];
}

// Every thread of a team calls this. They add their parts in a fixed order, so that a run can be repeated to the bit.
inline void add_parts(const Matrix& part, float* total) {
  const Index threads = omp_get_num_threads(), count = part.rows * part.columns;
  for (Index turn = 0; turn < threads; ++turn) {
    const Index piece = (omp_get_thread_num() + turn) % threads;
    const Index first = count * piece / threads, end = count * (piece + 1) / threads;
    add(part.data + first, total + first, end - first);
#pragma omp barrier
  }
}

// Calls work(first, count) in each thread, with its share of `count` items. A thread gets at least `fewest`.
// The threads are PyTorch's own, since both use the one OpenMP runtime in the process.
template <typename Work>
void share_out(Index count, Index fewest, Work work) {
  const int threads = std::clamp<Index>(count / fewest, 1, omp_get_max_threads());
#pragma omp parallel num_threads(threads)
  {
    const unsigned modes = _mm_getcsr();
    _mm_setcsr(modes | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);  // Subnormal numbers take a hundred cycles.
    const Index team = omp_get_num_threads(), thread = omp_get_thread_num();
    const Index first = count * thread / team;
    work(first, count * (thread + 1) / team - first);
    _mm_setcsr(modes);
  }
}

// Calls work(first, count) for consecutive blocks of `size` items, of which the last may be smaller.
template <typename Work>
void in_blocks(Index first, Index count, Index size, Work work) {
  for (Index done = 0; done < count; done += size) work(first + done, std::min(size, count - done));
}
