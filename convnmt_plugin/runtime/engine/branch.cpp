#include "branch.h"

#include <algorithm>

namespace convnmt {

Branch::Branch(const Reader& read, const std::string& name, Index words, Index width, Index longest)
    : words_(read.table(name + ".words", words, width)) {
  if (read.has(name + ".positions")) positions_ = read.values(name + ".positions", {longest, width});
  if (read.has(name + ".directions"))
    recurrent_.emplace(read, name, width);
  else if (read.has(name + ".window"))
    window_ = read.count(name + ".window");
  else
    tower_.emplace(read, name, width);
  require(!tower_ || tower_->outputs() == width, name + " has the wrong shape");
}

Rows Branch::run(const Kernels& kernels, const std::vector<int>& tokens, const Lengths& lengths,
                 BranchScratch& scratch) const {
  const Rows e = room(scratch.e, Index(tokens.size()), words_.width());
  words_.read(kernels, tokens.data(), e);
  if (!positions_.empty())
    for (Index i = 0, first = 0; i < Index(lengths.size()); first += lengths[i++])
      kernels.add_to(positions_.data(), lengths[i] * e.stride, e[first]);
  if (tower_) return tower_->run(kernels, e, lengths, scratch.tower);
  if (recurrent_) return recurrent_->run(kernels, e, lengths, scratch.recurrent);
  return pool(kernels, e, lengths, scratch.pooled);
}

// The mean of each token's window, with zeros beyond a sentence's ends.
Rows Branch::pool(const Kernels& kernels, Rows e, const Lengths& lengths, Buffer<float>& pooled) const {
  const Rows z = room(pooled, e.count, e.stride);
  std::fill(z[0], z[z.count], 0.f);
  for (Index i = 0, first = 0; i < Index(lengths.size()); first += lengths[i++])
    for (Index j = 0; j < lengths[i]; ++j)
      for (Index k = std::max<Index>(0, j - window_ / 2); k < std::min(lengths[i], j + window_ / 2 + 1); ++k)
        kernels.add_to(e[first + k], e.stride, z[first + j]);
  std::for_each(z[0], z[z.count], [&](float& sum) { sum /= float(window_); });
  return z;
}

}  // namespace convnmt
