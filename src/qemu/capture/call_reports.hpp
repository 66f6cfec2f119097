// What the plugin does before and after each system call of the guest.
#pragma once

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <string>
#include <utility>

#include "qemu/capture/follow_exec.hpp"
#include "qemu/capture/plugin_state.hpp"

namespace tracefab::qemu {

/// Returns the total of all tasks.
inline std::uint64_t report_instructions() {
    return process.board->instructions += std::exchange(task.unreported, 0);
}

inline void stay_if_stopping() {
    task.writer.wait_until([] { return !process.board->stopping; });
}

inline std::string path_of_descriptor(std::uint64_t descriptor) {
    const std::string link = "/proc/thread-self/fd/" + std::to_string(static_cast<int>(descriptor));
    std::string path(PATH_MAX, '\0');
    path.resize(std::max<ssize_t>(readlink(link.c_str(), path.data(), path.size()), 0));
    return path;
}

/// The reader ends the capture at the sleep that passes the limit, so from there on each sleep waits for its word.
inline std::string begin_sleep(std::uint64_t request_address) {
    const auto time = process.memory.value<GuestTime>(request_address);
    if (!time) {
        return {};
    }
    Board& board = *process.board;
    const std::uint64_t limit = board.max_sleep.count();
    if (time->is_valid() && board.max_sleep != Time::never() && board.slept <= limit) {
        const std::uint64_t enough_seconds = limit / seconds(1).count() + 1;
        board.slept += (seconds(std::min(time->seconds, enough_seconds)) + nanoseconds(time->nanoseconds)).count();
    }
    task.may_sleep_past_limit = board.slept > limit;
    return {reinterpret_cast<const char*>(&*time), sizeof(*time)};
}

inline RingNumber take_free_ring() {
    for (RingNumber number = 0; number < process.board->ring_count; ++number) {
        if (!process.board->taken[number] && !process.board->taken[number].exchange(true)) {
            return number;
        }
    }
    return no_ring;
}

inline bool clone_has(std::uint64_t flag) {
    return (task.call.arguments[argument::clone_flags] & flag) != 0;
}

inline std::string begin_clone() {
    task.ring_of_child = take_free_ring();
    if (task.ring_of_child == no_ring) {
        task.writer.send(Progress{});
        task.writer.wait_for_reader();  // It frees the rings of tasks that have ended.
        task.ring_of_child = take_free_ring();
    }
    // The reader can be that far ahead of what the child has reported.
    process.board->instructions += 2 * Progress::period;
    // QEMU runs vfork as fork, and would let the parent go on.
    task.writer.ring().held = clone_has(CLONE_VFORK);
    if (clone_has(CLONE_THREAD)) {
        task.writer.wait_until([] {
            RingNumber none = no_ring;
            return process.ring_of_new_thread.compare_exchange_strong(none, task.ring_of_child);
        });
    }
    return {reinterpret_cast<const char*>(&task.ring_of_child), sizeof(task.ring_of_child)};
}

inline void end_clone(std::int64_t result) {
    if (result < 0) {
        RingNumber offered = task.ring_of_child;
        process.ring_of_new_thread.compare_exchange_strong(offered, no_ring);
    } else {
        task.writer.wait_until(
            [] { return process.ring_of_new_thread != task.ring_of_child && !task.writer.ring().held; });
    }
}

inline void begin_forked_child() {
    const RingNumber ring = task.ring_of_child;
    process.ring_of_new_thread = no_ring;
    task.known.clear();
    task.writer.attach(*process.board, ring);
}

inline void begin_thread() {
    task.writer.attach(*process.board, process.ring_of_new_thread);
    process.ring_of_new_thread = no_ring;
}

inline std::string begin_call(const SystemCall& call) {
    switch (call.number) {
        case Call::Nanosleep: return begin_sleep(call.arguments[argument::nanosleep_request]);
        case Call::ClockNanosleep: return begin_sleep(call.arguments[argument::clock_nanosleep_request]);
        case Call::Clone: return begin_clone();
        case Call::Execve: return describe_exec(call);
        case Call::Exit: task.known.clear(); return {};
        default: return {};
    }
}

inline void report_call(const SystemCall& call) {
    stay_if_stopping();
    task.call = call;
    task.may_sleep_past_limit = false;
    const bool may_be_past_limit = report_instructions() > process.board->max_instructions;
    task.writer.send(call, begin_call(call));
    const bool lacks_ring = call.number == Call::Clone && task.ring_of_child == no_ring;
    // The reader ends the capture at a limit; nothing from beyond it may reach the outside before then.
    if (may_be_past_limit || task.may_sleep_past_limit || lacks_ring || call.number == Call::Execve) {
        task.writer.wait_for_reader();
    }
    if (call.number == Call::Execve) {
        follow_exec(call);
    }
}

inline std::string note_signal_action(const SystemCall& call) {
    const std::uint64_t address = call.arguments[argument::sigaction_action];
    const std::uint64_t signal = call.arguments[argument::sigaction_signal];
    if (const auto action = process.memory.value<Address>(address); action && set_of_signal(signal) != 0) {
        process.handlers.set(signal, *action);
    }
    return process.memory.bytes(address, sizeof(SignalAction));
}

/// What SystemCallReturn attaches.
inline std::string outcome_of(const SystemCall& call, std::int64_t result) {
    const auto at = [&call](std::size_t argument, std::size_t size) {
        return process.memory.bytes(call.arguments[argument], size);
    };
    if (result == -EINTR && call.number == Call::Nanosleep) {
        return at(argument::nanosleep_remaining, sizeof(GuestTime));
    }
    if (result == -EINTR && call.number == Call::ClockNanosleep) {
        return at(argument::clock_nanosleep_remaining, sizeof(GuestTime));
    }
    if (result < 0) {
        return {};
    }
    switch (call.number) {
        case Call::ClockGettime: return at(argument::clock_gettime_result, sizeof(GuestTime));
        case Call::Pipe: return at(argument::pipe_ends, 2 * sizeof(int));
        case Call::Socketpair: return at(argument::socketpair_ends, 2 * sizeof(int));
        case Call::Wait4: return at(argument::wait4_status, sizeof(int));
        case Call::Waitid: return at(argument::waitid_info, sizeof(GuestChildInfo));
        case Call::Sigaction: return note_signal_action(call);
        case Call::Mmap: {
            const bool maps_code = (call.arguments[argument::mmap_protection] & PROT_EXEC) != 0 &&
                                   (call.arguments[argument::mmap_flags] & MAP_ANONYMOUS) == 0;
            return maps_code ? path_of_descriptor(call.arguments[argument::mmap_descriptor]) : std::string();
        }
        default: return {};
    }
}

inline void report_return(std::int64_t result) {
    const SystemCall& call = task.call;
    if (call.number == Call::Clone) {
        if (result == 0) {
            return begin_forked_child();
        }
        end_clone(result);
    }
    stay_if_stopping();
    const std::string attachment = outcome_of(call, result);
    task.writer.send(SystemCallReturn{result}, attachment);
    // After an mmap, the guest may be about to delete the file.
    if (task.may_sleep_past_limit || (call.number == Call::Mmap && !attachment.empty())) {
        task.writer.wait_for_reader();
    }
}

}  // namespace tracefab::qemu
