// From a step's state, context and word to the features that the output layer scores.
#pragma once

#include "tensors.h"

namespace convnmt {

// A thread's space for the read-out.
struct ReadOutScratch {
  Scratch quantized;
  Buffer<float> wide, bent, narrow;
};

class ReadOut {
 public:
  ReadOut() = default;
  ReadOut(const Reader& read, Index width);

  // r [rows][width] holds W_r [h; c; g], and is used up.
  void run(const Kernels& kernels, float* r, Index rows, ReadOutScratch& scratch, float* features) const;

 private:
  void add_feed_forward(const Kernels& kernels, float* r, Index rows, ReadOutScratch& scratch) const;

  Index width_ = 0, inner_ = 0;  // Without an inner width, a tanh stands for the feed-forward layer.
  Norm enter_, leave_;
  Matrix up_, down_;
};

}  // namespace convnmt
