#pragma once

#include <optional>
#include <string>

#include "files/recording/reader.hpp"

namespace tracefab {

/// How a workload's first process ended. A recording holds neither the status nor the signal.
struct ProgramEnding {
    std::optional<int> exit_status;
    std::optional<int> signal;
    std::optional<Address> fault;  ///< Of the instruction that it died at.
    bool was_killed = false;

    bool is_bad() const { return was_killed || exit_status.value_or(0) != 0; }
    /// Such as "died of SIGSEGV at 0x400580". Only if it is bad.
    std::string text() const;
};

ProgramEnding recorded_ending(RecordingReader& recording);

}  // namespace tracefab
