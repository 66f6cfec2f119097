// The system calls that a capture looks into or generated code makes, as Linux's table for every recent architecture
// numbers them. Their flags, error numbers and signals are the host's too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ratio>

namespace tracefab::qemu {

enum class Call : std::uint32_t {
    Eventfd = 19,
    Dup = 23,
    Dup3 = 24,
    Fcntl = 25,
    Close = 57,
    Pipe = 59,
    Read = 63,
    Write = 64,
    Readv = 65,
    Writev = 66,
    Exit = 93,
    ExitGroup = 94,
    Waitid = 95,
    SetTidAddress = 96,
    Futex = 98,
    Nanosleep = 101,
    ClockGettime = 113,
    ClockNanosleep = 115,
    SchedSetaffinity = 122,
    Kill = 129,
    Tkill = 130,
    Tgkill = 131,
    Sigaction = 134,
    Sigtimedwait = 137,
    Sigqueueinfo = 138,
    Sigreturn = 139,
    Socketpair = 199,
    Sendto = 206,
    Recvfrom = 207,
    Shutdown = 210,
    Sendmsg = 211,
    Recvmsg = 212,
    Clone = 220,
    Execve = 221,
    Mmap = 222,
    Tgsigqueueinfo = 240,
    Wait4 = 260,
    CloseRange = 436,
};

/// Positions among a call's arguments.
namespace argument {
inline constexpr std::size_t clock = 0;
inline constexpr std::size_t clock_gettime_result = 1;
inline constexpr std::size_t clock_nanosleep_flags = 1;
inline constexpr std::size_t clock_nanosleep_request = 2;
inline constexpr std::size_t clock_nanosleep_remaining = 3;
inline constexpr std::size_t clone_flags = 0;
inline constexpr std::size_t clone_child_tid = 4;
inline constexpr std::size_t close_range_last = 1;
inline constexpr std::size_t close_range_flags = 2;
inline constexpr std::size_t descriptor = 0;
inline constexpr std::size_t dup3_target = 1;
inline constexpr std::size_t dup3_flags = 2;
inline constexpr std::size_t eventfd_flags = 1;
inline constexpr std::size_t execve_path = 0;
inline constexpr std::size_t execve_arguments = 1;
inline constexpr std::size_t execve_environment = 2;
inline constexpr std::size_t fcntl_command = 1;
inline constexpr std::size_t fcntl_value = 2;
inline constexpr std::size_t futex_address = 0;
inline constexpr std::size_t futex_operation = 1;
inline constexpr std::size_t kill_target = 0;
inline constexpr std::size_t kill_signal = 1;
inline constexpr std::size_t mmap_size = 1;
inline constexpr std::size_t mmap_protection = 2;
inline constexpr std::size_t mmap_flags = 3;
inline constexpr std::size_t mmap_descriptor = 4;
inline constexpr std::size_t mmap_offset = 5;
inline constexpr std::size_t nanosleep_request = 0;
inline constexpr std::size_t nanosleep_remaining = 1;
inline constexpr std::size_t pipe_ends = 0;
inline constexpr std::size_t pipe_flags = 1;
inline constexpr std::size_t recvfrom_flags = 3;
inline constexpr std::size_t recvmsg_flags = 2;
inline constexpr std::size_t sigaction_signal = 0;
inline constexpr std::size_t sigaction_action = 1;
inline constexpr std::size_t socketpair_type = 1;
inline constexpr std::size_t socketpair_ends = 3;
inline constexpr std::size_t tgkill_thread = 1;
inline constexpr std::size_t tgkill_signal = 2;
inline constexpr std::size_t tid_address = 0;
inline constexpr std::size_t transfer_size = 2;
inline constexpr std::size_t wait4_status = 1;
inline constexpr std::size_t wait4_options = 2;
inline constexpr std::size_t waitid_info = 2;
}  // namespace argument

struct GuestTime {
    std::uint64_t seconds;
    std::uint64_t nanoseconds;

    /// Linux refuses to sleep for any other.
    bool is_valid() const { return static_cast<std::int64_t>(seconds) >= 0 && nanoseconds < std::nano::den; }
};

/// The start of the siginfo_t that waitid fills in.
struct GuestChildInfo {
    std::int32_t signal;
    std::int32_t error;
    std::int32_t code;
    std::int32_t padding;
    std::int32_t pid;
    std::uint32_t user;
    std::int32_t status;
};

inline constexpr int highest_signal = 64;
/// The start of a struct sigaction: one of these two, or the handler's address.
enum class SignalAction : std::uint64_t { Default, Ignore };

/// Bit n stands for signal n + 1.
using SignalSet = std::uint64_t;
constexpr SignalSet set_of_signal(std::uint64_t signal) {
    return signal >= 1 && signal <= highest_signal ? SignalSet{1} << (signal - 1) : 0;
}

}  // namespace tracefab::qemu
