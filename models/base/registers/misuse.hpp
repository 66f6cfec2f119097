// What software did that hardware would swallow in silence.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab {

enum class MisuseKind : std::uint8_t {
    WriteWhileLocked,
    ProgrammedWhileRunning,
    UnalignedPointer,
    DisabledWithoutFlush,
    DmaOutsideBuffer,
    BadTable,
    RestartedOverUnread,
    EnabledIntoStoppedSink,
    PointersWithoutFlush,
    AccessWhileOff,
};

/// In the order of MisuseKind.
inline constexpr std::array<std::string_view, 10> misuse_names{"write_while_locked",     "programmed_while_running",
                                                               "unaligned_pointer",      "disabled_without_flush",
                                                               "dma_outside_buffer",     "bad_table",
                                                               "restarted_over_unread",  "enabled_into_stopped_sink",
                                                               "pointers_without_flush", "access_while_off"};

/// All the misuses of one kind through one register. The time and the text are those of the first.
struct Misuse {
    Time time;
    std::string component;
    std::string register_name;
    MisuseKind kind{};
    std::string text;
    std::uint64_t count = 1;
};

class MisuseLog {
public:
    void add(Misuse misuse);
    /// Takes out the entries of that kind and register, and returns how many components had one.
    std::size_t excuse(MisuseKind kind, std::string_view register_name);
    /// In order of time, then of component.
    const std::vector<Misuse>& entries() const { return entries_; }

private:
    std::vector<Misuse> entries_;
};

}  // namespace tracefab
