#pragma once

#include <memory>

#include "files/recording/reader.hpp"
#include "software/bare/trace_files.hpp"
#include "software/bare/turns.hpp"

namespace tracefab::debug {

/// Has a CPU run the first task of a recording with no kernel, and start it over whenever it ends, until `turns` ends
/// the run. Call it during elaboration.
void run_endlessly(Machine& machine, CpuId cpu, const std::shared_ptr<RecordingReader>& recording, bare::Turns& turns,
                   bare::TraceFiles& files);

}  // namespace tracefab::debug
