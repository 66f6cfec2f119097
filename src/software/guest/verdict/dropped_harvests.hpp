// The harvests that were meant for a recording, and of which it says nothing.
#pragma once

#include "software/guest/verdict/kept_files.hpp"

namespace tracefab::guest {

/// Fills each recording's `dropped`.
void find_dropped_harvests(KeptFiles& files, const SinkWatch& watch);

}  // namespace tracefab::guest
