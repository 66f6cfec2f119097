#pragma once

#include <cstdint>

#include "tracefab/formats/types.hpp"

namespace tracefab::os {

/// How far the workload's own tasks got, and how long that took, over all its runs.
struct WorkloadPace {
    Time time;  ///< From the start of the first task to the end of the last.
    std::uint64_t instructions = 0;
};

}  // namespace tracefab::os
