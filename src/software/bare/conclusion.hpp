#pragma once

#include "software/bare/trace_files.hpp"
#include "software/bare/turns.hpp"
#include "software/software.hpp"

namespace tracefab::bare {

/// Closes the files and finishes the stage, after a run in which each CPU ran the workload's first task from its
/// start, if at all, and perhaps again and again.
Findings conclude(Stage& stage, const Turns& turns, TraceFiles& files);

}  // namespace tracefab::bare
