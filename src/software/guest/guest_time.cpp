#include "software/guest/guest_time.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstring>

#include "tracefab/cpu/cpu.hpp"

namespace tracefab::guest {
namespace {

/// How the vDSO's page has begun on arm64 since Linux 5.3.
struct VdsoClock {
    std::uint32_t sequence;
    std::uint32_t mode;
    std::uint64_t last_count;
    std::uint64_t count_mask;
    std::uint32_t multiplier;
    std::uint32_t shift;

    bool fits_counter() const {
        constexpr int least_counter_bits = 56;
        return last_count != 0 && std::countr_one(count_mask) >= least_counter_bits && shift < 32 &&
               std::lround(std::ldexp(multiplier, -static_cast<int>(shift))) == whole_nanoseconds(counter_period);
    }
};

}  // namespace

InstructionTime instruction_time_for(const PlatformDescription& platform) {
    constexpr double nanoseconds_in_thousand_seconds = 1e12;
    constexpr long largest_shift = 10;
    const ComponentDescription& cpu = *platform.with_role(Role::Cpu).front();
    const auto in_thousand_seconds =
        static_cast<double>(platform.frequency_of(cpu).count() * cpu.params<CpuParams>().ipc.count());
    const long shift = std::lround(std::log2(nanoseconds_in_thousand_seconds / in_thousand_seconds));
    return {static_cast<unsigned>(std::clamp(shift, 0L, largest_shift))};
}

std::optional<std::uint64_t> find_kernel_clock(std::span<const std::uint8_t> ram) {
    constexpr std::uint64_t page_size = 4 * kibibyte;
    constexpr std::uint64_t beyond_image = 128 * mebibyte;  // QEMU loads it near the start.
    for (std::uint64_t page = 0; page + page_size <= std::min(ram.size(), beyond_image); page += page_size) {
        VdsoClock clock{};
        std::memcpy(&clock, &ram[page], sizeof(clock));
        if (clock.fits_counter()) {
            return page + offsetof(VdsoClock, last_count);
        }
    }
    return std::nullopt;
}

}  // namespace tracefab::guest
