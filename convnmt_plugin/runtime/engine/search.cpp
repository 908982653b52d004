#include "search.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace convnmt {

Search::Search(const Model& model, const SearchOptions& options)
    : model_(model), options_(options), encoder_(model), decoder_(model, false) {
  if (options.beam < 1 || options.length_a < 0 || options.length_b < 1 || !(options.prune >= 0))
    throw std::invalid_argument("the search's options are out of range");
}

// All towers first, and then all searches: the weights of both together do not fit a core's cache.
Sentences Search::translate(const Sentences& sources) {
  Sentences results;
  for (size_t first = 0; first < sources.size(); first += kTogether) {
    const size_t count = std::min(kTogether, sources.size() - first);
    for (size_t i = 0; i < count; ++i) encoder_.encode(sources[first + i], encoded_[i]);
    for (size_t i = 0; i < count; ++i) {
      search(sources[first + i], encoded_[i].memory);
      results.push_back(words_of(finished_[0]));
    }
  }
  return results;
}

std::vector<Hypothesis> Search::alternatives(const std::vector<int>& source) {
  encoder_.encode(source, encoded_[0]);
  search(source, encoded_[0].memory);
  std::vector<Hypothesis> results;
  for (const Finished& each : finished_) results.emplace_back(words_of(each), each.mean);
  return results;
}

void Search::search(const std::vector<int>& source, const Memory& memory) {
  decoder_.start(source, memory);
  const Index last_step = options_.length_a * Index(source.size()) + options_.length_b;
  history_.resize((last_step + 1) * options_.beam);
  beam_.assign(1, {0, kEnd, 0});
  finished_.clear();
  for (Index step = 0; !beam_.empty() && Index(finished_.size()) < options_.beam; ++step) {
    std::copy(beam_.begin(), beam_.end(), &history_[step * options_.beam]);
    rank(decoder_.step(beam_), step, last_step);
    advance(step);
  }
  require(!finished_.empty(), "its scores are not finite");
}

// Keeps the best 2 * beam extensions in order, so that `beam` go on even if each prefix also ends.
void Search::rank(float* logits, Index step, Index last_step) {
  const Index stride = decoder_.stride(), wanted = options_.beam == 1 ? 1 : 2 * options_.beam;
  const float margin = options_.beam == 1 ? 0 : options_.prune;
  const bool is_normalized = options_.beam > 1 || options_.scored;
  float floor = finished_.empty() ? -INFINITY : finished_[0].mean * float(step + 1) - options_.prune;
  candidates_.clear();
  for (Index row = 0; row < Index(beam_.size()); ++row, logits += stride) {
    const float base = is_normalized ? beam_[row].score - model_.kernels.log_sum_exp(logits, stride) : 0;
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
    } else if (rank < options_.beam && Index(finished_.size()) < options_.beam) {
      const float mean = candidate.score / float(step + 1);
      const auto place = std::find_if(finished_.begin(), finished_.end(), [&](auto& f) { return f.mean < mean; });
      finished_.insert(place, {mean, step, candidate.parent});
    }
  }
}

std::vector<int> Search::words_of(const Finished& finished) const {
  std::vector<int> words(finished.step);
  for (Index step = finished.step, row = finished.row; step > 0; --step) {
    const Extension& last = history_[step * options_.beam + row];
    words[step - 1] = last.word, row = last.parent;
  }
  return words;
}

}  // namespace convnmt
