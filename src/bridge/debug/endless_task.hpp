#pragma once

#include <memory>

#include "bridge/script/trace_files.hpp"
#include "bridge/script/turns.hpp"
#include "files/recording_reader.hpp"

namespace tracefab::debug {

/// Has a CPU run the first task of a recording with no kernel, and start it over whenever it ends, until `turns` ends
/// the run. Call it during elaboration.
void run_endlessly(os::Machine& machine, CpuId cpu, const std::shared_ptr<RecordingReader>& recording,
                   script::Turns& turns, script::TraceFiles& files);

}  // namespace tracefab::debug
