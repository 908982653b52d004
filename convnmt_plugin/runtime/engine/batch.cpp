#include "batch.h"

#include <algorithm>
#include <numeric>

namespace convnmt {
namespace {

// Hands out encoded sources, longest first, so that the last lanes end soon after each other.
class Queue {
 public:
  Queue(const Model& model, const Sentences& sources) : sources_(sources), order_(sources.size()), encoder_(model) {
    std::iota(order_.begin(), order_.end(), 0);
    std::sort(order_.begin(), order_.end(), [&](size_t a, size_t b) { return sources[a].size() > sources[b].size(); });
  }

  bool empty() const { return next_ == order_.size(); }

  // Returns the number of the source.
  size_t pop(Encoded& encoded) {
    if (next_ % kTogether == 0) {
      group_.clear();
      for (size_t i = next_; i < std::min(next_ + kTogether, order_.size()); ++i)
        group_.push_back(&sources_[order_[i]]);
      encoder_.encode(group_, waiting_);
    }
    std::swap(encoded, waiting_[next_ % kTogether]);
    return order_[next_++];
  }

 private:
  // Several are encoded in one go: the encoder's weights and the decoder's together do not fit a core's cache.
  static constexpr size_t kTogether = 8;

  const Sentences& sources_;
  std::vector<size_t> order_;
  size_t next_ = 0;
  Encoder encoder_;
  std::vector<const std::vector<int>*> group_;
  Encoded waiting_[kTogether];
};

}  // namespace

void run_batch(const Model& model, const Sentences& sources, size_t slots, bool all_words, Job& job) {
  Queue queue(model, sources);
  Decoder decoder(model, all_words);
  std::vector<Lane> lanes(std::min(slots, sources.size()));
  std::vector<size_t> sentences(lanes.size());
  const auto refill = [&](size_t slot) {
    sentences[slot] = queue.pop(lanes[slot].encoded);
    decoder.start(lanes[slot], sources[sentences[slot]]);
    job.start(slot, sentences[slot], lanes[slot]);
  };
  std::vector<Lane*> busy;
  for (size_t slot = 0; slot < lanes.size(); ++slot) {
    refill(slot);
    busy.push_back(&lanes[slot]);
  }
  while (!busy.empty()) {
    decoder.step(busy);
    for (Lane*& lane : busy) {
      const size_t slot = lane - lanes.data();
      if (job.go_on(slot, sentences[slot], *lane)) continue;
      if (queue.empty())
        lane = nullptr;
      else
        refill(slot);
    }
    busy.erase(std::remove(busy.begin(), busy.end(), nullptr), busy.end());
  }
}

}  // namespace convnmt
