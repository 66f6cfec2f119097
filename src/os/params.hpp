// The parameters of the Linux model, which users reach as driver.NAME and os.NAME.
#pragma once

#include <cstdint>

#include "tracefab/base/parameters.hpp"

namespace tracefab::os {

struct DriverParams {
    enum class Stall : std::uint8_t { Off, Level0, Level1, Level2, Level3 };

    std::uint32_t poll_count = 100;
    Time poll_delay = microseconds(1);
    Time copy_time = microseconds(625);
    Stall etm_stall = Stall::Off;
    std::uint32_t etm_sync_period = 4096;
    bool dynamic_debug = true;

    static ParameterTable<DriverParams> table();
};

struct OsParams {
    CpuId cpu{0};
    Time trap_time = nanoseconds(500);
    Time cross_call_time = microseconds(2);

    static ParameterTable<OsParams> table();
};

}  // namespace tracefab::os
