#pragma once

#include "catalogue/installation.hpp"
#include "run/run_config.hpp"

namespace tracefab {

/// The config with its platform as a guest has it: with QEMU's memory, and with CPUs that keep QEMU's pace.
/// Throws InputError.
RunConfig fitted_to_guest(RunConfig config, const Installation& installation);

}  // namespace tracefab
