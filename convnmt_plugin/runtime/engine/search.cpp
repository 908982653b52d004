#include "search.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace convnmt {

Search::Search(const Model& model, const SearchOptions& options)
    : model_(model), options_(options), encoder_(model), decoder_(model) {
  if (options.beam < 1 || options.length_a < 0 || options.length_b < 1 || !(options.prune >= 0))
    throw std::invalid_argument("the search's options are out of range");
}

// All towers first, and then all searches: the weights of both together do not fit a core's cache.
Sentences Search::translate(const Sentences& sources) {
  const auto unknown = [&](int token) { return token < 0 || token >= model_.source_words; };
  Sentences results;
  for (size_t first = 0; first < sources.size(); first += kTogether) {
    const size_t count = std::min(kTogether, sources.size() - first);
    for (size_t i = 0; i < count; ++i) {
      const std::vector<int>& source = sources[first + i];
      if (source.empty() || Index(source.size()) > model_.longest || std::any_of(source.begin(), source.end(), unknown))
        throw std::invalid_argument("a source is empty, too long, or holds a token that is not in the vocabulary");
      encoder_.encode(source, encoded_[i]);
    }
    for (size_t i = 0; i < count; ++i) results.push_back(search(sources[first + i], encoded_[i].memory));
  }
  return results;
}

std::vector<int> Search::search(const std::vector<int>& source, const Memory& memory) {
  decoder_.start(source, memory);
  const Index last_step = options_.length_a * Index(source.size()) + options_.length_b;
  history_.resize((last_step + 1) * options_.beam);
  beam_.assign(1, {0, kEnd, 0});
  finished_ = 0, best_mean_ = -INFINITY;
  for (Index step = 0; !beam_.empty() && finished_ < options_.beam; ++step) {
    std::copy(beam_.begin(), beam_.end(), &history_[step * options_.beam]);
    rank(decoder_.step(beam_), step, last_step);
    advance(step);
  }
  if (!finished_) throw std::invalid_argument("its scores are not finite");
  return best_words();
}

// Keeps the best 2 * beam extensions in order, so that `beam` go on even if each prefix also ends.
void Search::rank(float* logits, Index step, Index last_step) {
  const Index stride = decoder_.stride(), wanted = options_.beam == 1 ? 1 : 2 * options_.beam;
  const float margin = options_.beam == 1 ? 0 : options_.prune;
  float floor = best_mean_ * float(step + 1) - options_.prune;
  candidates_.clear();
  for (Index row = 0; row < Index(beam_.size()); ++row, logits += stride) {
    // One prefix has no rivals, so greedy search needs no softmax.
    const float base = options_.beam == 1 ? 0 : beam_[row].score - model_.kernels.log_sum_exp(logits, stride);
    logits[kStart] = logits[kPad] = logits[kUnknown] = -INFINITY;
    if (step == 0) logits[kEnd] = -INFINITY;
    if (step == last_step) std::fill(logits + kSpecials, logits + stride, -INFINITY);
    floor = std::max(floor, base + model_.kernels.maximum(logits, stride) - margin);
    int* places = room(places_, stride);
    for (Index k = 0, count = model_.kernels.at_least(logits, stride, base, floor, places); k < count; ++k) {
      const int i = places[k];
      const float score = base + logits[i];
      if (!(score >= floor) || !std::isfinite(score)) continue;
      const auto place = std::find_if(candidates_.begin(), candidates_.end(), [&](auto& c) { return c.score < score; });
      candidates_.insert(place, {int(row), decoder_.words()[i], score});
      if (Index(candidates_.size()) > wanted) candidates_.pop_back();
      if (Index(candidates_.size()) == wanted) floor = std::max(floor, candidates_.back().score);
    }
  }
  while (!candidates_.empty() && candidates_.back().score < floor) candidates_.pop_back();
}

void Search::advance(Index step) {
  beam_.clear();
  for (Index rank = 0; rank < Index(candidates_.size()); ++rank) {
    const Extension& candidate = candidates_[rank];
    if (candidate.word != kEnd) {
      if (Index(beam_.size()) < options_.beam) beam_.push_back(candidate);
    } else if (rank < options_.beam && finished_ < options_.beam) {
      ++finished_;
      const float mean = candidate.score / float(step + 1);
      if (mean > best_mean_) best_mean_ = mean, best_step_ = step, best_row_ = candidate.parent;
    }
  }
}

std::vector<int> Search::best_words() const {
  std::vector<int> words(best_step_);
  for (Index step = best_step_, row = best_row_; step > 0; --step) {
    const Extension& last = history_[step * options_.beam + row];
    words[step - 1] = last.word, row = last.parent;
  }
  return words;
}

}  // namespace convnmt
