#include "search.h"

#include <algorithm>
#include <cmath>

#include "batch.h"

namespace convnmt {
namespace {

class Search : public Job {
 public:
  Search(const Model& model, const SearchOptions& options, size_t slots, size_t sentences, size_t count)
      : results(sentences), beams_(slots, Beam(model, options)), count_(count) {}

  void start(size_t slot, size_t, Lane& lane) override { beams_[slot].start(lane); }

  bool go_on(size_t slot, size_t sentence, Lane& lane) override {
    Beam& beam = beams_[slot];
    if (beam.go_on(lane)) return true;
    for (size_t i = 0; i < std::min(count_, beam.count()); ++i) results[sentence].push_back(beam.result(i));
    return false;
  }

  std::vector<std::vector<Hypothesis>> results;

 private:
  std::vector<Beam> beams_;
  const size_t count_;
};

}  // namespace

std::vector<std::vector<Hypothesis>> search(const Model& model, const Sentences& sources, const SearchOptions& options,
                                            size_t count) {
  require(options.beam >= 1 && options.lanes >= 1 && options.prune >= 0 && std::isfinite(options.word_penalty) &&
              std::min(options.length_a, options.length_b) >= 0 && options.length_a + options.length_b >= 1,
          "the search's options are out of range");
  const size_t slots = std::min(size_t(options.lanes), sources.size());
  Search job(model, options, slots, sources.size(), count);
  run_batch(model, sources, slots, false, job);
  return std::move(job.results);
}

}  // namespace convnmt
