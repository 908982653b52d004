// Beam search over many sentences.
#pragma once

#include "beam.h"

namespace convnmt {

// Gives up to `count` translations of each source, at most one for each beam, best first. Each source ends in kEnd.
// Throws std::invalid_argument on options or tokens that do not fit the model.
std::vector<std::vector<Hypothesis>> search(const Model& model, const Sentences& sources, const SearchOptions& options,
                                            size_t count);

}  // namespace convnmt
