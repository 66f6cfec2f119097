#pragma once

#include "run/run_config.hpp"

namespace tracefab::cli {

/// If the command is `taskset MASK PROGRAM...` or `taskset -c LIST PROGRAM...`, sets os.cpu_mask and keeps the rest.
/// The real one would pin QEMU to the host's CPUs, and the program to none of the platform's.
void take_taskset(RunConfig& config);

}  // namespace tracefab::cli
