// The parameters of the Linux model, which users reach as driver.NAME and os.NAME.
#pragma once

#include <array>
#include <cstdint>

#include "tracefab/base/parameters.hpp"

namespace tracefab::os {

struct DriverParams {
    enum class Stall : std::uint8_t { Off, Level0, Level1, Level2, Level3 };
    enum class Version : std::uint8_t { Linux61, Linux612 };
    enum class EtrBuffer : std::uint8_t { Auto, Flat, ScatterGather, Catu };

    static constexpr std::array<std::string_view, 4> etr_buffer_names{"auto", "flat", "sg", "catu"};

    std::uint32_t poll_count = 100;
    Time poll_delay = microseconds(1);
    Time copy_time = microseconds(625);
    Stall etm_stall = Stall::Off;
    std::uint32_t etm_sync_period = 4096;
    bool dynamic_debug = true;
    Version version = Version::Linux61;
    EtrBuffer etr_buffer = EtrBuffer::Auto;

    static ParameterTable<DriverParams> table();
};

struct OsParams {
    CpuId cpu{0};
    Time trap_time = nanoseconds(500);
    Time cross_call_time = microseconds(2);
    std::uint64_t page_size = 4 * kibibyte;
    Time hang_patience = milliseconds(10);

    static ParameterTable<OsParams> table();
};

}  // namespace tracefab::os
