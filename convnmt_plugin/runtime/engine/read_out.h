// From the decoder's top state to the features that the output layer scores.
#pragma once

#include "tensors.h"

namespace convnmt {

// A thread's space for the read-out.
struct ReadOutScratch {
  Scratch quantized;
  Buffer<float> r, normed, wide, bent, narrow;
};

// The features are h itself, or a linear map of h (nn/decoder.py), or Norm(bend(W_r [h; c; g])) (nn/fast.py).
class ReadOut {
 public:
  ReadOut(const Reader& read, Index hidden);

  Index width() const { return width_; }
  // Whether c and g count, whose products the caller then adds between the two calls below.
  bool takes_inputs() const { return !leave_.gain.empty(); }

  Rows start(const Kernels& kernels, Rows h, ReadOutScratch& scratch) const;
  Rows finish(const Kernels& kernels, Rows r, ReadOutScratch& scratch) const;

 private:
  void add_feed_forward(const Kernels& kernels, Rows r, ReadOutScratch& scratch) const;

  Index width_;
  Matrix from_state_;
  Norm enter_, leave_;
  Matrix up_, down_;  // Without them, a tanh stands for the feed-forward layer.
};

}  // namespace convnmt
