#include "forcing.h"

#include <cmath>

namespace convnmt {

std::vector<Forced> force(const Model& model, const Sentences& sources, const Sentences& targets, bool attention) {
  require(sources.size() == targets.size(), "each source needs one target");
  Encoder encoder(model);
  Encoded encoded;
  Decoder decoder(model);
  Lane lane(model, true);
  const std::vector<Lane*> lanes{&lane};
  std::vector<Forced> results(sources.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    auto& [scores, weights] = results[i];
    encoder.encode(sources[i], encoded);
    decoder.start(lane, sources[i], encoded.memory);
    for (int word : targets[i]) {
      require(0 <= word && word < model.target_words, "a target holds a token that is not in the vocabulary");
      decoder.step(lanes);
      const float* logits = lane.logits();
      scores.push_back(logits[word] - model.kernels.log_sum_exp(logits, lane.stride()));
      require(std::isfinite(scores.back()), "its scores are not finite");
      if (attention) weights.insert(weights.end(), lane.attention(), lane.attention() + sources[i].size());
      lane.beam[0].word = word;
    }
  }
  return results;
}

}  // namespace convnmt
