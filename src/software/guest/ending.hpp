#pragma once

#include <cstdint>
#include <string>

#include "software/findings.hpp"

namespace tracefab::guest {

/// How a guest's run went.
struct Ending {
    enum class Kind : std::uint8_t { Exited, NotBooted, Oops, PoweredOff, Stopped, QemuDied };

    static constexpr std::string_view exit_status_path = "guest.exit_status";

    Kind kind = Kind::NotBooted;
    std::string cause;    ///< Unless the command exited.
    int exit_status = 0;  ///< If it did.
    std::uint64_t instructions = 0;
    Time time;
    Time instruction_time;

    /// Puts it as report.json, the summary and the page give it.
    void enter_in(Findings& findings) const;
};

}  // namespace tracefab::guest
