#include "recurrent.h"

#include <algorithm>

namespace convnmt {
namespace {

// Writes each token's h, perhaps over its x. The sentences advance together, and share each pass over the weights.
void read_tokens(const Kernels& kernels, const Cell& cell, bool backwards, Rows x, const Lengths& lengths,
                 RecurrentScratch& scratch, Rows h) {
  const Rows of_input = cell.from_input.apply(kernels, x, scratch.quantized, scratch.of_input);
  Index going = Index(lengths.size());
  Rows before = room(scratch.before, going, cell.state_size()), after = room(scratch.after, going, cell.state_size());
  std::fill(before[0], before[going], 0.f);
  for (Index step = 0;; ++step, std::swap(before, after)) {
    while (going && lengths[going - 1] <= step) --going;
    if (!going) return;
    const Rows of_state = cell.from_state.apply(kernels, before.part(0, going), scratch.quantized, scratch.of_state);
    for (Index i = 0, first = 0; i < going; first += lengths[i++]) {
      if (lengths[i] <= step) continue;
      const Index token = first + (backwards ? lengths[i] - 1 - step : step);
      cell.step(kernels, nullptr, of_input[token], of_state[i], before[i], after[i]);
      std::copy_n(after[i], cell.hidden, h[token]);
    }
  }
}

}  // namespace

Recurrent::Recurrent(const Reader& read, const std::string& name, Index width) {
  Index joined = 0;
  for (Index i = 0; i < read.count(name + ".directions"); ++i) {
    directions_.push_back(read_cells(read, name + "." + std::to_string(i), width));
    joined += directions_.back()[0].hidden;
  }
  require(joined, name + " has no direction");
  leave_ = read.matrix(name + ".leave", width, joined);
}

Rows Recurrent::run(const Kernels& kernels, Rows e, const Lengths& lengths, RecurrentScratch& scratch) const {
  const Rows joined = room(scratch.joined, e.count, leave_.inputs());
  Rows h = joined;
  for (size_t i = 0; i < directions_.size(); ++i) {
    Rows x = e;
    for (const Cell& cell : directions_[i]) {
      read_tokens(kernels, cell, i == 1, x, lengths, scratch, h);
      x = h;
    }
    h = h.from_column(directions_[i][0].hidden);
  }
  return leave_.apply(kernels, joined, scratch.quantized, scratch.left);
}

}  // namespace convnmt
