#pragma once

#include <cstdint>
#include <vector>

#include "files/elf/mapping.hpp"
#include "tracefab/formats/execution.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

/// One path through code of our own, as the events that a CPU pulls.
using Routine = std::vector<CpuEvent>;

/// Just enough of a kernel for trace of it to decode. Every routine begins or ends at one place, the dispatcher, so any
/// may follow another; and each ends with a branch, so a tracer has reported all of it.
struct StandInKernel {
    Mapping image;  ///< Of an ELF file with symbols, such as perf takes for vmlinux. `start` is its `_text`.
    Address trap_vector{};
    Address interrupt_vector{};       ///< Taken from user code.
    Address idle_interrupt_vector{};  ///< Taken from the kernel.

    Routine trap_entry;       ///< From trap_vector, through a system call.
    Routine interrupt_entry;  ///< From interrupt_vector, through a handler.
    Routine switch_out;       ///< Into the scheduler, up to the branch after the write of the context ID.
    Routine switch_in;        ///< On from there. The one exception: it must follow switch_out.
    Routine idle_entry;       ///< Up to the instruction before the wait for an interrupt.
    Routine idle_wait;        ///< That wait, which must follow idle_entry; it ends with an interrupt's Trap.
    Routine idle_exit;        ///< From idle_interrupt_vector back into the idle loop, and out of it.
    Routine user_return;      ///< Ends with a TrapReturn, whose `next` is for the caller to set.
};

/// The perf tool's own code.
struct StandInTool {
    Mapping image;
    Routine round;  ///< About a thousand instructions that end with a system call's Trap, and lead to their own start.
};

/// The same bytes every time.
StandInKernel make_stand_in_kernel(const Isa& isa);
StandInTool make_stand_in_tool(const Isa& isa);

}  // namespace tracefab
