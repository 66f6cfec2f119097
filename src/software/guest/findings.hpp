// How a guest's run went, for the report.
#pragma once

#include <cstdint>
#include <string>

#include "tracefab/formats/types.hpp"

namespace tracefab::guest {

struct Findings {
    enum class Ending : std::uint8_t { Exited, NotBooted, Oops, PoweredOff, Stopped, QemuDied };

    Ending ending = Ending::NotBooted;
    int exit_status = 0;  ///< The command's, if it exited.
    std::string cause;    ///< Otherwise, why not.
    std::uint64_t instructions = 0;
    Time time;
    Time instruction_time;
};

}  // namespace tracefab::guest
