#include "model.h"

#include <numeric>

namespace convnmt {

Model::Model(const Reader& read, std::optional<Shortlist> list)
    : kernels(read.kernels),
      width(read.size("keys.words", 1)),
      source_words(read.size("keys.words", 0)),
      target_words(read.size("output.weight", 0)),
      longest(read.count("longest")),
      attention_scale(read.number("attention_scale")),
      keys(read, "keys", source_words, width, longest),
      cells(read_cells(read, "cells", width)),
      from_word(read, target_words, width),
      read_out(read, cells[0].hidden),
      shortlist(std::move(list)) {
  if (read.has("values.words")) values.emplace(read, "values", source_words, width, longest);
  if (read.has("first_state.weight")) first_state = read.matrix("first_state", cells[0].hidden, width);
  const Index gates = cells[0].gates(), to_read_out = read_out.takes_inputs() ? read_out.width() : 0;
  require(cells[0].from_input.outputs() == gates + to_read_out && cells[0].from_state.outputs() == gates + width &&
              from_word.outputs() == gates + width + to_read_out,
          "the decoder's first layer has the wrong shape");
  read_output(read);
}

void Model::read_output(const Reader& read) {
  require(target_words > kSpecials, "the target vocabulary is empty");
  common_words.resize(shortlist ? Index(kSpecials) : target_words);
  std::iota(common_words.begin(), common_words.end(), 0);
  if (!shortlist) {
    common_output = read.matrix("output", target_words, read_out.width());
    return;
  }
  require(shortlist->rows == source_words, "the shortlist has the wrong shape");
  std::vector<char> is_common(target_words);
  for (int word : shortlist->common) {
    require(0 <= word && word < target_words, "the shortlist names a word that is not in the vocabulary");
    if (word >= kSpecials && !is_common[word]) common_words.push_back(word);
    is_common[word] = 1;
  }
  output = read.weights("output", target_words, read_out.width());
  common_output.select(output, common_words.data(), Index(common_words.size()) / kBlock * kBlock);
}

}  // namespace convnmt
