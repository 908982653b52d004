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
  TowerScratch a, c;
  Buffer<float> e, e_sum, c_sum, mapped;
  std::vector<int> sorted;  // the text's tokens, if their repeats are damped
  float top, total;

  float repeats(int token) const {
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), token);
    return float(last - first);
  }
};

Embedder::Embedder(const Reader& read) : kernels_(read.kernels) {
  words_ = read.size("W.weight", 0), width_ = read.size("W.weight", 1);
  embedding_ = read.table("W.weight", words_, width_);
  log_weight_ = read.values("b", {words_});
  repeat_damping_ = read.has("repeat_damping") ? read.values("repeat_damping", {1})[0] : 0;
  require(read.has("cnn_a.enter.weight") && read.has("cnn_c.enter.weight"), "a tower's first map is missing");
  a_ = Tower(read, "cnn_a", width_);
  c_ = Tower(read, "cnn_c", width_);
  w_a_ = read.values("w_a.weight", {1, a_.outputs()});
  w_c_ = Reader{read.tensors, read.numbers, kernels_, false}.matrix("W_c", width_, c_.outputs());
}

void Embedder::embed(const std::vector<std::vector<int>>& texts, float* vectors) const {
  Space space{};
  for (const std::vector<int>& text : texts) {
    require(std::all_of(text.begin(), text.end(), [&](int token) { return 0 <= token && token < words_; }),
            "a token is not in the vocabulary");
    std::fill_n(room(space.e_sum, width_), width_, 0.f);
    std::fill_n(room(space.c_sum, c_.outputs()), c_.outputs(), 0.f);
    space.top = -INFINITY, space.total = 0;
    if (repeat_damping_ > 0) {
      space.sorted = text;
      std::sort(space.sorted.begin(), space.sorted.end());
    }
    const Index length = Index(text.size());
    for (Index first = 0; first < length; first += kWindow) pool(text, first, std::min(length, first + kWindow), space);
    std::fill_n(vectors, width_, 0.f);
    if (length) finish(space, vectors);
    vectors += width_;
  }
}

// Adds the tokens from `first` to before `last`. The towers also see those within their reach of them.
void Embedder::pool(const std::vector<int>& text, Index first, Index last, Space& space) const {
  const Index reach = std::max(a_.reach(), c_.reach()), d_a = a_.outputs(), d_c = c_.outputs();
  const Index from = std::max<Index>(0, first - reach), length = std::min(Index(text.size()), last + reach) - from;
  const Rows e = room(space.e, length, width_);
  embedding_.read(kernels_, &text[from], e);
  const Lengths lengths{length};
  const Rows a = a_.run(kernels_, e, lengths, space.a), c = c_.run(kernels_, e, lengths, space.c);
  for (Index j = first - from; j < last - from; ++j) {
    float score = log_weight_[text[from + j]] + kernels_.dot(a[j], w_a_.data(), d_a);
    if (repeat_damping_ > 0) score -= repeat_damping_ * std::log(space.repeats(text[from + j]));
    const float top = std::max(space.top, score), keep = std::exp(space.top - top), weight = std::exp(score - top);
    add_scaled(keep, weight, e[j], width_, space.e_sum.data());
    add_scaled(keep, weight, c[j], d_c, space.c_sum.data());
    space.top = top, space.total = keep * space.total + weight;
  }
}

void Embedder::finish(Space& space, float* vector) const {
  for (Index i = 0; i < c_.outputs(); ++i) space.c_sum[i] /= space.total;
  float* mapped = w_c_.apply(kernels_, {space.c_sum.data(), 1, c_.outputs()}, space.c.quantized, space.mapped).data;
  add_scaled(1, 1 / space.total, space.e_sum.data(), width_, mapped);
  const float size = std::sqrt(kernels_.dot(mapped, mapped, width_));
  require(std::isfinite(size), "its vectors are not finite");
  add_scaled(0, 1 / std::max(size, 1e-12f), mapped, width_, vector);
}

}  // namespace convnmt
