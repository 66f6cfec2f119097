#pragma once

#include <string>
#include <vector>

#include "bridge/linux/guest_time.hpp"
#include "run/installation.hpp"
#include "run/run_config.hpp"

namespace tracefab {

/// A config's platform as a guest has it: with QEMU's memory, and with CPUs that keep QEMU's pace.
struct GuestPlatform {
    /// Throws InputError.
    GuestPlatform(RunConfig config, const Installation& installation);

    PlatformDescription description;
    guest::InstructionTime step;
    std::vector<std::string> warnings;
};

}  // namespace tracefab
