// A guest's time: a fixed step for each instruction of any CPU, and jumps while all of them sleep.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "platform/description/description.hpp"

namespace tracefab::guest {

/// Of QEMU's system counter.
inline constexpr Time counter_period = nanoseconds(16);

/// QEMU offers only 2^shift ns.
struct InstructionTime {
    unsigned shift = 0;

    Time length() const { return nanoseconds(1ULL << shift); }
};

/// The nearest to what an instruction takes on the platform's first CPU.
InstructionTime instruction_time_for(const PlatformDescription& platform);

/// Where in RAM the kernel notes the counter at each tick, for its vDSO. A plugin can read neither the counter nor the
/// time, and without this would not know for how long the guest has slept.
std::optional<std::uint64_t> find_kernel_clock(std::span<const std::uint8_t> ram);

}  // namespace tracefab::guest
