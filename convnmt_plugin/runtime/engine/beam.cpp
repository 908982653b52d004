#include "beam.h"

#include <algorithm>
#include <cmath>

namespace convnmt {

void Beam::start(const Lane& lane) {
  step_ = 0, last_step_ = options_.length_a * lane.length() + options_.length_b;
  history_.resize((last_step_ + 1) * options_.beam);
  finished_.clear();
}

bool Beam::go_on(Lane& lane) {
  rank(lane);
  advance(lane);
  ++step_;
  if (!lane.beam.empty() && Index(finished_.size()) < options_.beam) return true;
  require(!finished_.empty(), "its scores are not finite");
  return false;
}

// Keeps the best 2 * beam extensions in order, so that `beam` go on even if each prefix also ends.
void Beam::rank(const Lane& lane) {
  const Index stride = lane.stride(), wanted = options_.beam == 1 ? 1 : 2 * options_.beam;
  const float margin = options_.beam == 1 ? 0 : options_.prune;
  float floor = finished_.empty() ? -INFINITY : finished_[0].mean * float(step_ + 1) - options_.prune;
  candidates_.clear();
  for (Index row = 0; row < Index(lane.beam.size()); ++row) {
    float* logits = lane.logits[row];
    const float base = lane.beam[row].score - model_.kernels.log_sum_exp(logits, stride) + options_.word_penalty;
    logits[kStart] = logits[kPad] = -INFINITY;
    logits[kEnd] = step_ == 0 ? -INFINITY : logits[kEnd] - options_.word_penalty;
    if (!options_.allows_unknown) logits[kUnknown] = -INFINITY;
    if (step_ == last_step_) std::fill(logits + kEnd + 1, logits + stride, -INFINITY);
    floor = std::max(floor, base + model_.kernels.maximum(logits, stride) - margin);
    int* places = room(places_, stride);
    for (Index k = 0, count = model_.kernels.at_least(logits, stride, base, floor, places); k < count; ++k) {
      const int i = places[k];
      const float score = base + logits[i];
      if (!(score >= floor) || !std::isfinite(score)) continue;
      const auto place = std::find_if(candidates_.begin(), candidates_.end(), [&](auto& c) { return c.score < score; });
      candidates_.insert(place, {int(row), lane.word(i), score});
      if (Index(candidates_.size()) > wanted) candidates_.pop_back();
      if (Index(candidates_.size()) == wanted) floor = std::max(floor, candidates_.back().score);
    }
  }
  while (!candidates_.empty() && candidates_.back().score < floor) candidates_.pop_back();
}

void Beam::advance(Lane& lane) {
  lane.beam.clear();
  for (Index rank = 0; rank < Index(candidates_.size()); ++rank) {
    const Extension& candidate = candidates_[rank];
    if (candidate.word != kEnd) {
      if (Index(lane.beam.size()) == options_.beam) continue;
      const int word = candidate.word == kUnknown ? pointer(lane, candidate.parent) : candidate.word;
      history_[step_ * options_.beam + lane.beam.size()] = {candidate.parent, word};
      lane.beam.push_back(candidate);
    } else if (rank < options_.beam && Index(finished_.size()) < options_.beam) {
      const float mean = candidate.score / float(step_ + 1);
      const auto place = std::find_if(finished_.begin(), finished_.end(), [&](auto& f) { return f.mean < mean; });
      finished_.insert(place, {mean, step_, candidate.parent});
    }
  }
}

// The source's end token is no word to point at.
int Beam::pointer(const Lane& lane, Index row) const {
  const Index last = std::max<Index>(0, lane.length() - 2);
  const Index attended = std::max_element(lane.attention[row], lane.attention[row] + last + 1) - lane.attention[row];
  return int(model_.target_words + std::clamp<Index>(attended + options_.unknown_offset, 0, last));
}

Hypothesis Beam::result(size_t place) const {
  const Finished& finished = finished_[place];
  std::vector<int> words(finished.step);
  for (Index step = finished.step - 1, row = finished.row; step >= 0; --step) {
    const Choice& last = history_[step * options_.beam + row];
    words[step] = last.word, row = last.parent;
  }
  return {std::move(words), finished.mean};
}

}  // namespace convnmt
