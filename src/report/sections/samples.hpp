// Samples, and their call chains against the true stack.
#pragma once

#include <string>

#include "config/json.hpp"
#include "machine/records/sample_tally.hpp"

namespace tracefab {

/// Adds "samples", and "callchains" if any sample has one.
void add_samples(Json& root, const SampleTally& tally);

std::string sample_lines(const SampleTally& tally);

}  // namespace tracefab
