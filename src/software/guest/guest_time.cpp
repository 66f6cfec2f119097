#include "software/guest/guest_time.hpp"

#include <algorithm>
#include <cmath>

#include "tracefab/cpu/cpu.hpp"

namespace tracefab::guest {

InstructionTime instruction_time_for(const PlatformDescription& platform) {
    constexpr double nanoseconds_in_thousand_seconds = 1e12;
    constexpr long largest_shift = 10;
    const ComponentDescription& cpu = *platform.with_role(Role::Cpu).front();
    const auto in_thousand_seconds =
        static_cast<double>(platform.frequency_of(cpu).count() * cpu.params<CpuParams>().ipc.count());
    const long shift = std::lround(std::log2(nanoseconds_in_thousand_seconds / in_thousand_seconds));
    return {static_cast<unsigned>(std::clamp(shift, 0L, largest_shift))};
}

}  // namespace tracefab::guest
