// What the Linux model notes for the report.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab::os {

/// One move of trace from a sink towards the user.
struct HarvestRecord {
    Time time;
    CpuId cpu{};
    std::uint64_t size = 0;  ///< In bytes of frames.
    bool truncated = false;
};

/// All the times that a driver polled one component for one condition.
struct WaitRecord {
    std::string component;
    std::string name;
    std::uint64_t count = 0;
    Time longest;
    Time budget;  ///< The delays between the polls, and the polls themselves.
    std::uint64_t timeouts = 0;
};

struct Records {
    std::vector<HarvestRecord> harvests;
    std::vector<WaitRecord> waits;  ///< In order of first use.

    void add_wait(std::string_view component, std::string_view name, Time length, Time budget, bool timed_out);
};

}  // namespace tracefab::os
