// How the plugin reports to the process that started QEMU: a ring of words for each task, in shared memory, which
// outlives a crash. Both ends come from one build, so this is not a file format and may change freely.
#pragma once

#include <linux/futex.h>
#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "qemu/capture/linux_calls.hpp"
#include "tracefab/formats/field.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::qemu {

// The plugin's two arguments: the path of the file that holds the Board, and the number of the task's ring.
inline constexpr std::string_view board_argument = "board=";
inline constexpr std::string_view ring_argument = "ring=";

/// A word without `is_message` is the ID of a translation that starts to run. With it, the word is followed by a
/// Stamp, the message's struct and its attachment, `message_bytes` in all, padded to whole words.
using Word = std::uint32_t;
inline constexpr Field is_message{31};
inline constexpr Field message_kind{24, 7};
inline constexpr Field message_bytes{0, 24};

/// Numbers the messages of all tasks together. A call is reported before it is made and after it returns, so a cause
/// always has a lower stamp than its effect.
using Stamp = std::uint64_t;

using RingNumber = std::uint32_t;
inline constexpr RingNumber most_rings = 4096;
inline constexpr RingNumber no_ring = most_rings;

enum class MessageKind : std::uint8_t {
    Started,
    Loaded,
    Entered,
    Progress,
    StoppedEarly,
    SystemCall,
    SystemCallReturn
};

/// A task's first message, and its first after an exec. The IDs are the host's, which the guest sees too.
struct Started {
    static constexpr MessageKind kind = MessageKind::Started;
    pid_t thread;
};

/// Comes before a program's first instruction.
struct Loaded {
    static constexpr MessageKind kind = MessageKind::Loaded;
    Address program_code;  ///< The program's lowest code segment.
    Address entry;         ///< In the loader, if there is one.
};

/// Stands for a translation's ID when the task first runs it, or when it is a signal handler. Attached: the code.
/// Each task has its own IDs, which count from zero and are reused.
struct Entered {
    static constexpr MessageKind kind = MessageKind::Entered;
    Address start;
    Word id;
    std::uint32_t instructions;
    SignalSet handles;
};

/// Keeps the reader from running far ahead in one task.
struct Progress {
    static constexpr MessageKind kind = MessageKind::Progress;
    static constexpr std::uint64_t period = 1U << 14U;  ///< In instructions.
};

/// The last translation was left before its end, by a fault or to try an instruction again.
struct StoppedEarly {
    static constexpr MessageKind kind = MessageKind::StoppedEarly;
    std::uint32_t not_started;
};

/// Attached, if it can be read: to a sleep, the GuestTime that it asks for; to clone, the child's RingNumber; to
/// execve, the path as given, a zero byte, and the path on the host.
struct SystemCall {
    static constexpr MessageKind kind = MessageKind::SystemCall;
    Call number;
    std::array<std::uint64_t, 6> arguments;
};

/// Attached is what the call wrote for the guest: a GuestTime, two descriptors, a wait status or a GuestChildInfo.
/// To sigaction: the new SignalAction. To an executable mmap of a file: the file's path on the host.
struct SystemCallReturn {
    static constexpr MessageKind kind = MessageKind::SystemCallReturn;
    std::int64_t result;
};

inline constexpr std::size_t largest_host_page = 64 * kibibyte;
/// Each part of the shared memory has pages of its own, so that it can be given back alone.
template <class Part>
inline constexpr std::size_t space_for = round_up(sizeof(Part), largest_host_page);

/// All zero while it is free.
struct Ring {
    static constexpr std::size_t capacity = 1U << 18U;

    /// Words written. It moves only over whole messages.
    std::atomic<std::uint64_t> head;
    /// How many instructions of the running translation come after the one that runs, or else after the next that can
    /// fail: where a crash happened.
    std::atomic<std::uint32_t> not_started;
    std::array<std::byte, 128> cache_line_gap;  ///< Keeps the writer's fields apart from the reader's.
    /// Words that the reader has acted on.
    std::atomic<std::uint64_t> tail;

    /// A robust futex: however the task's thread ends, Linux sets FUTEX_OWNER_DIED here.
    std::atomic<std::uint32_t> owner;
    robust_list_head owner_list;
    /// The signal of which this task, and so its process, has died, if that is one which would dump core.
    std::atomic<int> fatal_signal;
    /// The task has called vfork, and stays in it until the reader clears this.
    std::atomic<bool> held;
    /// The reader's answer to execve: QEMU, its options and the program, each ended by a zero byte. May be empty.
    std::array<char, 32 * kibibyte> exec_command;

    std::array<Word, capacity> words;
};

/// The start of the shared memory. The rings follow.
struct Board {
    // Set before QEMU starts.
    pid_t reader;  ///< SIGCHLD wakes it.
    RingNumber ring_count;
    std::uint64_t max_instructions;
    Time max_sleep;
    bool qemu_reverses_environment;
    bool qemu_has_vdso;

    /// Every task is about to be killed, and must neither begin nor finish a call.
    std::atomic<bool> stopping;
    std::atomic<Stamp> next_stamp;
    /// Those that tasks have reported, and a margin for each child. Never fewer than the reader has counted.
    std::atomic<std::uint64_t> instructions;
    /// The count of a Time. Never less than the reader counts, until it passes the limit.
    std::atomic<std::uint64_t> slept;
    std::array<std::atomic<bool>, most_rings> taken;

    static constexpr std::size_t size_with(RingNumber rings) { return space_for<Board> + rings * space_for<Ring>; }
    Ring& ring(RingNumber number) {
        return *reinterpret_cast<Ring*>(reinterpret_cast<std::byte*>(this) + size_with(number));
    }
};

static_assert(std::atomic<std::uint64_t>::is_always_lock_free, "processes share the board");

}  // namespace tracefab::qemu
