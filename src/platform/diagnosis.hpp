// What a person would want to know of a hung fabric, as plain data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/platform.hpp"
#include "tracefab/base/bus/axi.hpp"

namespace tracefab {

struct Diagnosis {
    struct Blockage {
        std::string component;
        std::vector<std::string> waits_for;  ///< Components; none at a dead end.
        std::string text;
        Time since;
        bool is_root = false;
    };
    struct Burst {
        std::string initiator;
        AxiTransaction transaction;
    };
    struct RegisterDump {
        std::string component;
        std::vector<std::pair<std::string, std::uint32_t>> values;
    };

    Time time;
    Time since;                    ///< When the last of the root waits began.
    bool is_deadlock = false;      ///< The roots form a cycle; otherwise they are dead ends.
    bool is_of_workload = false;   ///< It is tasks that wait, not components.
    bool is_switched_off = false;  ///< A root is a part that is off, or has no clock.
    std::vector<Blockage> blockages;
    std::vector<Burst> bursts;
    std::vector<RegisterDump> registers;
};

/// Nothing unless some work can never finish. It changes nothing and takes no simulated time.
std::optional<Diagnosis> diagnose(const Platform& platform);

}  // namespace tracefab
