// Runs the decoder along a given translation.
#pragma once

#include "model.h"

namespace convnmt {

// For each target token: its log-probability among all words, and its attention to each source token.
using Forced = std::pair<std::vector<float>, std::vector<float>>;

// Every sentence ends in kEnd. Throws std::invalid_argument on tokens that do not fit the model.
std::vector<Forced> force(const Model& model, const Sentences& sources, const Sentences& targets, bool attention);

}  // namespace convnmt
