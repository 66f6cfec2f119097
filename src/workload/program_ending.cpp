#include "workload/program_ending.hpp"

#include <fmt/core.h>

#include <cstring>

#include "qemu/capture/linux_calls.hpp"

namespace tracefab {

std::string ProgramEnding::text() const {
    if (!was_killed) {
        return fmt::format("exited with status {}", exit_status.value_or(0));
    }
    std::string cause = fault ? "a fault" : "a signal";
    if (signal) {
        const char* const name = sigabbrev_np(*signal);
        cause = name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", *signal);
    }
    return fmt::format("died of {}{}", cause, fault ? fmt::format(" at {:#x}", raw(*fault)) : "");
}

ProgramEnding recorded_ending(RecordingReader& recording) {
    const std::vector<RecordedTask>& tasks = recording.tasks();
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        if ((task != 0 && tasks[task].thread_of != tasks.front().id) || recording.chunk_count(task) == 0) {
            continue;
        }
        const std::vector<RecordedTrap> traps = recording.read_traps(task, recording.chunk_count(task) - 1);
        if (traps.empty() || traps.back().retired != tasks[task].instructions) {
            continue;
        }
        const auto& [retired, trap, request] = traps.back();
        if (!request.exits || trap.kind == TrapKind::Interrupt) {
            continue;
        }
        if (trap.kind != TrapKind::SystemCall) {
            return {.fault = trap.return_address, .was_killed = true};
        }
        // As abort() does. A thread that another's exit finds in such a call awaits that.
        const auto call = static_cast<qemu::Call>(request.system_call);
        if ((call == qemu::Call::Kill || call == qemu::Call::Tkill || call == qemu::Call::Tgkill) &&
            request.awaits.empty()) {
            return {.was_killed = true};
        }
    }
    return {};
}

}  // namespace tracefab
