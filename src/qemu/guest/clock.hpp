// QEMU's virtual clock, and its round of the CPUs. The interface for plugins has neither, so these are internals of
// QEMU 7.2, the only release that runs a guest. A build with loadable modules exports them, as Debian's does; any other
// refuses to load the plugin.
#pragma once

#include <cstdint>
#include <utility>

#include "tracefab/formats/types.hpp"

namespace tracefab::qemu {
namespace internal {

struct CpuState;

/// The start of QEMU's TimersState.
struct Timers {
    std::int64_t not_needed[5];  // NOLINT(modernize-avoid-c-arrays)
    std::int64_t bias;           ///< The clock is this, plus the time of all instructions so far.
};

inline constexpr int virtual_clock = 1;

extern "C" {
extern __thread CpuState* current_cpu;
extern Timers timers_state;
std::int64_t qemu_clock_get_ns(int clock);
std::int64_t icount_to_ns(std::int64_t instructions);
void icount_update(CpuState* cpu);
void cpu_exit(CpuState* cpu);
}

}  // namespace internal

/// Call these only on behalf of a running CPU. QEMU counts a block's instructions as it enters it, so "now" is the end
/// of the present block.
struct VirtualClock {
    static Time now() {
        // QEMU aborts if a CPU reads the clock in the middle of a block, but not if nobody does.
        internal::icount_update(internal::current_cpu);
        internal::CpuState* const cpu = std::exchange(internal::current_cpu, nullptr);
        const std::int64_t time = internal::qemu_clock_get_ns(internal::virtual_clock);
        internal::current_cpu = cpu;
        return nanoseconds(time);
    }
    static void move(Time from, Time to) {
        internal::timers_state.bias += static_cast<std::int64_t>(whole_nanoseconds(to) - whole_nanoseconds(from));
    }
    /// Whether this QEMU is laid out as move() believes.
    static bool can_move() {
        const Time before = now();
        const Time after = before + nanoseconds(1);
        move(before, after);
        const bool has_moved = now() == after;
        move(after, before);
        return has_moved;
    }
    static Time instruction_time() { return nanoseconds(internal::icount_to_ns(1)); }
    /// The next CPU runs when this block has ended.
    static void end_turn() { internal::cpu_exit(internal::current_cpu); }
};

}  // namespace tracefab::qemu
