// How long a guest's instructions take.
#pragma once

#include "platform/description/description.hpp"

namespace tracefab::guest {

/// QEMU offers only 2^shift ns.
struct InstructionTime {
    unsigned shift = 0;

    Time length() const { return nanoseconds(1ULL << shift); }
};

/// The nearest to what an instruction takes on the platform's first CPU.
InstructionTime instruction_time_for(const PlatformDescription& platform);

}  // namespace tracefab::guest
