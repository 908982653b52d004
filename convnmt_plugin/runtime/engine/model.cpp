#include "model.h"

#include <algorithm>

namespace convnmt {
namespace {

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
    : kernels(kernels), shortlist(std::move(list)) {
  const Reader read{tensors, int8};
  width = read.size("embedding", 1), hidden = read.size("first_state.weight", 0);
  source_words = read.size("embedding", 0), target_words = read.size("output.weight", 0);
  longest = read.size("positions", 0);
  require(target_words > kSpecials, "the target vocabulary is empty");
  check(shortlist, source_words, target_words);

  embedding = read.table("embedding", source_words, width);
  positions = read.table("positions", longest, width);
  cnn_a = Tower(read, "cnn_a", width, kernel_size);
  cnn_c = Tower(read, "cnn_c", width, kernel_size);
  first_state = Matrix(read.weights("first_state", hidden, width));
  from_state = Matrix(read.weights("from_state", 2 * width + 3 * hidden, hidden));
  from_context = Matrix(read.weights("from_context", width + 3 * hidden, width));
  from_word = word_table(Matrix(read.weights("from_word", 2 * width + 3 * hidden, width)),
                         read.values("output.weight", {target_words, width}), target_words, width, kernels);
  read_out = ReadOut(read, width);
  output = read.weights("output", target_words, width);
  if (shortlist.common.empty()) whole_output = Matrix(output);
}

}  // namespace convnmt
