#include "model.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace convnmt {
namespace {

constexpr Index kMostInputs = 1 << 16;  // Sums of more int8 products could overflow.

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

struct Reader {
  const Tensors& tensors;
  bool int8;

  const Tensor& find(const std::string& name) const {
    require(tensors.count(name), name + " is missing");
    return tensors.at(name);
  }

  Index size(const std::string& name, size_t axis) const {
    require(find(name).shape.size() == 2 && find(name).shape[axis] > 0, name + " is not a matrix");
    return find(name).shape[axis];
  }

  const float* values(const std::string& name, const std::vector<Index>& shape) const {
    const Tensor& tensor = find(name);
    require(tensor.shape == shape, name + " has the wrong shape");
    const Index count = shape[0] * (shape.size() > 1 ? shape[1] : 1);
    require(std::all_of(tensor.data, tensor.data + count, [](float x) { return std::isfinite(x); }),
            name + " is not finite");
    return tensor.data;
  }

  Buffer<float> table(const std::string& name, Index rows, Index width) const {
    const float* data = values(name, {rows, width});
    return {data, data + rows * width};
  }

  Weights weights(const std::string& name, Index outputs, Index inputs) const {
    require(inputs <= kMostInputs, name + " is too wide");
    return {values(name + ".weight", {outputs, inputs}), values(name + ".bias", {outputs}), outputs, inputs, int8};
  }

  Norm norm(const std::string& name, Index width) const {
    const float *gain = values(name + ".weight", {width}), *bias = values(name + ".bias", {width});
    return {{gain, gain + width}, {bias, bias + width}};
  }

  Tower tower(const std::string& name, Index width, Index kernel_size) const {
    Tower tower{{}, norm(name + ".leave", width)};
    for (;;) {
      const std::string layer = name + ".layers." + std::to_string(tower.layers.size());
      if (!tensors.count(layer + ".conv.weight")) return tower;
      tower.layers.push_back(
          {norm(layer + ".norm", width), Matrix(weights(layer + ".conv", width, kernel_size * width))});
    }
  }
};

Buffer<float> word_table(const Matrix& matrix, const float* words, Index count, Index width, const Kernels& kernels) {
  constexpr Index kRows = 60;
  Buffer<float> table(count * matrix.stride());
  Scratch scratch;
  for (Index w = 0; w < count; w += kRows)
    matrix.apply(kernels, words + w * width, std::min(kRows, count - w), scratch, &table[w * matrix.stride()]);
  return table;
}

void check(const Shortlist& list, Index source_words, Index target_words) {
  require(Index(list.aligned.size()) == source_words * list.width, "the shortlist has the wrong shape");
  for (const auto* words : {&list.common, &list.aligned})
    require(std::all_of(words->begin(), words->end(), [&](int w) { return 0 <= w && w < target_words; }),
            "the shortlist names a word that is not in the vocabulary");
}

}  // namespace

Model::Model(const Tensors& tensors, Shortlist list, Index kernel_size, bool int8, const Kernels& kernels)
    : kernels(kernels), shortlist(std::move(list)), kernel_size(kernel_size) {
  const Reader read{tensors, int8};
  width = read.size("embedding", 1), hidden = read.size("first_state.weight", 0);
  source_words = read.size("embedding", 0), target_words = read.size("output.weight", 0);
  longest = read.size("positions", 0);
  require(kernel_size % 2 == 1 && kernel_size < kMostInputs, "the kernel size is not a small odd number");
  require(target_words > kSpecials, "the target vocabulary is empty");
  check(shortlist, source_words, target_words);

  embedding = read.table("embedding", source_words, width);
  positions = read.table("positions", longest, width);
  cnn_a = read.tower("cnn_a", width, kernel_size);
  cnn_c = read.tower("cnn_c", width, kernel_size);
  first_state = Matrix(read.weights("first_state", hidden, width));
  from_state = Matrix(read.weights("from_state", 2 * width + 3 * hidden, hidden));
  from_context = Matrix(read.weights("from_context", width + 3 * hidden, width));
  from_word = word_table(Matrix(read.weights("from_word", 2 * width + 3 * hidden, width)),
                         read.values("output.weight", {target_words, width}), target_words, width, kernels);
  read_out = read.norm("read_out", width);
  output = read.weights("output", target_words, width);
  if (shortlist.common.empty()) whole_output = Matrix(output);
}

}  // namespace convnmt
