#pragma once

#include <cstdint>

#include "tracefab/base/parameters.hpp"

namespace tracefab {

struct InterconnectParams {
    enum class Ordering : std::uint8_t { PerChannel, InOrder };
    enum class Arbitration : std::uint8_t { RoundRobin, WritesFirst, ReadsFirst };
    enum class Overlap : std::uint8_t { Allowed, LocksUp };
    enum class HoleResponse : std::uint8_t { Error, Silence };

    std::uint32_t width = 128;
    std::uint32_t slots = 16;
    std::uint32_t read_slots = 0;
    Ordering ordering = Ordering::PerChannel;
    Arbitration arbitration = Arbitration::RoundRobin;
    Overlap read_write_overlap = Overlap::Allowed;

    Time write_latency = nanoseconds(50);
    Time read_latency = nanoseconds(50);
    Time jitter;
    std::uint32_t seed = 1;

    Time traffic_period;
    std::uint32_t traffic_burst = 64;
    Thousandths traffic_reads{500};

    Time stall_at;
    Time stall_time;
    Time stall_period;

    Address hole_base{};
    std::uint64_t hole_size = 0;
    HoleResponse hole_response = HoleResponse::Error;

    static ParameterTable<InterconnectParams> table();
};

}  // namespace tracefab
