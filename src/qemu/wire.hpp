// How the plugin reports to the process that started QEMU: a ring of words in shared memory, which outlives a crash.
// Both ends come from one build, so this is not a file format and may change freely.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <ratio>
#include <string_view>

#include "tracefab/formats/field.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab::qemu {

/// The plugin's one argument, followed by the number of the descriptor that holds the Ring.
inline constexpr std::string_view ring_argument = "ring=";

/// A word without `is_message` is the ID of a translation that starts to run. With it, the word is followed by the
/// message's struct and then by its attachment, `message_bytes` in all, padded to whole words.
using Word = std::uint32_t;
inline constexpr Field is_message{31};
inline constexpr Field message_kind{24, 7};
inline constexpr Field message_bytes{0, 24};

enum class MessageKind : std::uint8_t { Loaded, Translated, StoppedEarly, SystemCall, SystemCallReturn };

/// The first message.
struct Loaded {
    static constexpr MessageKind kind = MessageKind::Loaded;
    Address program_code;  ///< The program's lowest code segment.
    Address entry;         ///< In the loader, if there is one.
};

/// Gives an ID its meaning before it first runs. IDs are reused. Attached: the code.
struct Translated {
    static constexpr MessageKind kind = MessageKind::Translated;
    Address start;
    Word id;
    std::uint32_t instructions;
};

/// The last translation was left before its end, by a fault or to try an instruction again.
struct StoppedEarly {
    static constexpr MessageKind kind = MessageKind::StoppedEarly;
    std::uint32_t not_started;
};

/// Attached to a sleep: the GuestTime that it asks for, if that can be read.
struct SystemCall {
    static constexpr MessageKind kind = MessageKind::SystemCall;
    std::uint64_t number;
    std::array<std::uint64_t, 6> arguments;
};

/// Attached to clock_gettime: the GuestTime. To an interrupted sleep: the GuestTime that remains, if the guest asked.
/// To an executable mmap of a file: the file's path on the host.
struct SystemCallReturn {
    static constexpr MessageKind kind = MessageKind::SystemCallReturn;
    std::int64_t result;
};

struct GuestTime {
    std::uint64_t seconds;
    std::uint64_t nanoseconds;

    /// Linux refuses to sleep for any other.
    bool is_valid() const { return static_cast<std::int64_t>(seconds) >= 0 && nanoseconds < std::nano::den; }
};

/// Positions in SystemCall::arguments.
namespace argument {
inline constexpr std::size_t clock = 0;
inline constexpr std::size_t clock_gettime_result = 1;
inline constexpr std::size_t clock_nanosleep_flags = 1;
inline constexpr std::size_t clock_nanosleep_request = 2;
inline constexpr std::size_t clock_nanosleep_remaining = 3;
inline constexpr std::size_t clone_flags = 0;
inline constexpr std::size_t mmap_size = 1;
inline constexpr std::size_t mmap_protection = 2;
inline constexpr std::size_t mmap_flags = 3;
inline constexpr std::size_t mmap_descriptor = 4;
inline constexpr std::size_t mmap_offset = 5;
inline constexpr std::size_t nanosleep_request = 0;
inline constexpr std::size_t nanosleep_remaining = 1;
}  // namespace argument

struct Ring {
    static constexpr std::size_t capacity = 1U << 18U;

    /// Words written. It moves only over whole messages.
    std::atomic<std::uint64_t> head;
    /// How many instructions of the running translation have not started: where a crash happened.
    std::atomic<std::uint32_t> not_started;

    // Set before QEMU starts.
    SystemCallNumbers system_calls;
    std::uint64_t max_instructions;
    Time max_sleep;

    std::array<Word, capacity> words;
    /// Words that the reader has acted on. It lies far from `head`, so that the two share no cache line.
    std::atomic<std::uint64_t> tail;
};

static_assert(std::atomic<std::uint64_t>::is_always_lock_free, "two processes share the ring");

}  // namespace tracefab::qemu
