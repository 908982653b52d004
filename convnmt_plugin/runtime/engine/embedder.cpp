#include "embedder.h"

#include <algorithm>
#include <cmath>

namespace convnmt {
namespace {

constexpr Index kWindow = 512;  // tokens at a time, so that a text of any length stays in the cache

void add_scaled(float keep, float weight, const float* x, Index n, float* sum) {
  for (Index i = 0; i < n; ++i) sum[i] = keep * sum[i] + weight * x[i];
}

}  // namespace

// The sums are of exp(score - top), where top is the highest score so far.
struct Embedder::Space {
  TowerScratch towers;
  Buffer<float> e, entered, a, c, e_sum, c_sum, mapped;
  float top, total;
};

Embedder::Branch Embedder::branch(const Reader& read, const std::string& name, Index inputs, Index kernel_size) {
  const Index width = read.size(name + ".enter.weight", 0);
  return {Matrix(read.weights(name + ".enter", width, inputs)), Tower(read, name, width, kernel_size)};
}

Embedder::Embedder(const Tensors& tensors, Index kernel_size, bool int8, const Kernels& kernels) : kernels_(kernels) {
  const Reader read{tensors, int8};
  words_ = read.size("W.weight", 0), width_ = read.size("W.weight", 1);
  embedding_ = read.table("W.weight", words_, width_);
  const float* b = read.values("b", {words_});
  log_weight_.assign(b, b + words_);
  a_ = branch(read, "cnn_a", width_, kernel_size);
  c_ = branch(read, "cnn_c", width_, kernel_size);
  w_a_ = read.table("w_a.weight", 1, a_.tower.width());
  w_c_ = Matrix(Reader{tensors, false}.weights("W_c", width_, c_.tower.width()));
}

void Embedder::embed(const std::vector<std::vector<int>>& texts, float* vectors) const {
  Space space{};
  for (const std::vector<int>& text : texts) {
    require(std::all_of(text.begin(), text.end(), [&](int token) { return 0 <= token && token < words_; }),
            "a token is not in the vocabulary");
    std::fill_n(room(space.e_sum, width_), width_, 0.f);
    std::fill_n(room(space.c_sum, c_.tower.width()), c_.tower.width(), 0.f);
    space.top = -INFINITY, space.total = 0;
    const Index length = Index(text.size());
    for (Index first = 0; first < length; first += kWindow) pool(text, first, std::min(length, first + kWindow), space);
    std::fill_n(vectors, width_, 0.f);
    if (length) finish(space, vectors);
    vectors += width_;
  }
}

void Embedder::run(const Branch& branch, Index length, Space& space, Buffer<float>& result) const {
  const Index d = branch.tower.width(), stride = branch.enter.stride();
  float *entered = room(space.entered, length * stride), *u = room(result, length * d);
  branch.enter.apply(kernels_, space.e.data(), length, space.towers.quantized, entered);
  for (Index j = 0; j < length; ++j) std::copy_n(entered + j * stride, d, u + j * d);
  branch.tower.run(kernels_, u, length, space.towers);
}

// Adds the tokens from `first` to before `last`. The towers also see those within their reach of them.
void Embedder::pool(const std::vector<int>& text, Index first, Index last, Space& space) const {
  const Index reach = std::max(a_.tower.reach(), c_.tower.reach()), d_a = a_.tower.width(), d_c = c_.tower.width();
  const Index from = std::max<Index>(0, first - reach), length = std::min(Index(text.size()), last + reach) - from;
  float* e = room(space.e, length * width_);
  for (Index j = 0; j < length; ++j) prefetch(&embedding_[text[from + j] * width_], width_);
  for (Index j = 0; j < length; ++j) std::copy_n(&embedding_[text[from + j] * width_], width_, e + j * width_);
  run(a_, length, space, space.a);
  run(c_, length, space, space.c);
  for (Index j = first - from; j < last - from; ++j) {
    const float score = log_weight_[text[from + j]] + kernels_.dot(&space.a[j * d_a], w_a_.data(), d_a);
    const float top = std::max(space.top, score), keep = std::exp(space.top - top), weight = std::exp(score - top);
    add_scaled(keep, weight, e + j * width_, width_, space.e_sum.data());
    add_scaled(keep, weight, &space.c[j * d_c], d_c, space.c_sum.data());
    space.top = top, space.total = keep * space.total + weight;
  }
}

void Embedder::finish(Space& space, float* vector) const {
  float* mapped = room(space.mapped, w_c_.stride());
  for (Index i = 0; i < c_.tower.width(); ++i) space.c_sum[i] /= space.total;
  w_c_.apply(kernels_, space.c_sum.data(), 1, space.towers.quantized, mapped);
  add_scaled(1, 1 / space.total, space.e_sum.data(), width_, mapped);
  const float size = std::sqrt(kernels_.dot(mapped, mapped, width_));
  require(std::isfinite(size), "its vectors are not finite");
  add_scaled(0, 1 / std::max(size, 1e-12f), mapped, width_, vector);
}

}  // namespace convnmt
