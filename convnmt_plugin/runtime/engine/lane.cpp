#include "lane.h"

namespace convnmt {

// `is_chosen` marks the common words, before and afterwards.
void Lane::select_words(const Model& model, const std::vector<int>& source, std::vector<char>& is_chosen) {
  const Shortlist& list = *model.shortlist;
  words_ = model.common_words;
  for (int token : source) prefetch(list.aligned.get() + token * list.width, list.width);
  for (int token : source) {
    for (Index i = 0; i < list.width; ++i) {
      const int word = list.aligned.get()[token * list.width + i];
      require(0 <= word && word < model.target_words, "the shortlist names a word that is not in the vocabulary");
      if (!is_chosen[word]) words_.push_back(word);
      is_chosen[word] = 1;
    }
  }
  for (size_t i = model.common_words.size(); i < words_.size(); ++i) is_chosen[words_[i]] = 0;
  const Index shared = model.common_output.outputs();
  own_output_.select(model.output, words_.data() + shared, Index(words_.size()) - shared);
}

}  // namespace convnmt
