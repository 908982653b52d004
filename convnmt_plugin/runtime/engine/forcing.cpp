#include "forcing.h"

#include <algorithm>
#include <cmath>

#include "batch.h"

namespace convnmt {
namespace {

constexpr size_t kLanes = 15;  // They share each pass over the whole output layer.

class Forcing : public Job {
 public:
  Forcing(const Kernels& kernels, const Sentences& targets, bool attention)
      : results(targets.size()), kernels_(kernels), targets_(targets), attention_(attention) {}

  void start(size_t, size_t, Lane&) override {}

  bool go_on(size_t, size_t sentence, Lane& lane) override {
    auto& [scores, weights] = results[sentence];
    const int word = targets_[sentence][scores.size()];
    scores.push_back(lane.logits[0][word] - kernels_.log_sum_exp(lane.logits[0], lane.stride()));
    require(std::isfinite(scores.back()), "its scores are not finite");
    if (attention_) weights.insert(weights.end(), lane.attention[0], lane.attention[0] + lane.length());
    lane.beam[0].word = word;
    return scores.size() < targets_[sentence].size();
  }

  std::vector<Forced> results;

 private:
  const Kernels& kernels_;
  const Sentences& targets_;
  const bool attention_;
};

}  // namespace

std::vector<Forced> force(const Model& model, const Sentences& sources, const Sentences& targets, bool attention) {
  require(sources.size() == targets.size(), "each source needs one target");
  const auto known = [&](int word) { return 0 <= word && word < model.target_words; };
  for (const std::vector<int>& target : targets)
    require(!target.empty() && std::all_of(target.begin(), target.end(), known),
            "a target is empty, or holds a token that is not in the vocabulary");
  Forcing job(model.kernels, targets, attention);
  run_batch(model, sources, kLanes, true, job);
  return std::move(job.results);
}

}  // namespace convnmt
