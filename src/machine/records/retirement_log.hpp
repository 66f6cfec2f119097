#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "host/spilled_list.hpp"
#include "machine/records/segment.hpp"

namespace tracefab {

struct RetiredBlock {
    Address start{};
    std::uint64_t short_mask = 0;  ///< As Block has it.
    Time time;
    std::uint32_t count = 0;
    TaskId task{};
    bool is_excluded = false;  ///< The tracer leaves out its level, so SyncPoint::position does not count it.
};

/// Every block that one CPU retired. Only a run that writes truth.csv keeps it.
struct RetirementLog {
    /// Instructions that a session asked for and did not have traced, counted among all that retired.
    struct Untraced {
        std::uint64_t first = 0;
        std::uint64_t end = 0;
        Coverage coverage{};
    };
    /// Instructions that an overflow left without packets, counted as SyncPoint::position is.
    struct Dropped {
        std::uint64_t first = 0;
        std::uint64_t end = 0;
    };

    SpilledList<RetiredBlock> blocks;
    SpilledList<Untraced> untraced;
    SpilledList<Dropped> dropped;
    std::shared_ptr<const HiddenLog> hidden;  ///< Null if the tracer can hide nothing.
    /// Whose the next blocks are. Software that does not set it has the context ID say so.
    std::optional<TaskId> task;
};

}  // namespace tracefab
