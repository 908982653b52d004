#include "forcing.h"

#include <cmath>

namespace convnmt {

std::vector<Forced> force(const Model& model, const Sentences& sources, const Sentences& targets, bool attention) {
  require(sources.size() == targets.size(), "each source needs one target");
  Encoder encoder(model);
  Encoded encoded;
  Decoder decoder(model, true);
  std::vector<Forced> results(sources.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    auto& [scores, weights] = results[i];
    encoder.encode(sources[i], encoded);
    decoder.start(sources[i], encoded.memory);
    std::vector<Extension> prefix{{0, kEnd, 0}};
    for (int word : targets[i]) {
      require(0 <= word && word < model.target_words, "a target holds a token that is not in the vocabulary");
      const float* logits = decoder.step(prefix);
      scores.push_back(logits[word] - model.kernels.log_sum_exp(logits, decoder.stride()));
      require(std::isfinite(scores.back()), "its scores are not finite");
      if (attention) weights.insert(weights.end(), decoder.attention(), decoder.attention() + sources[i].size());
      prefix[0].word = word;
    }
  }
  return results;
}

}  // namespace convnmt
