#pragma once

#include "support/catch.hpp"
#include "tracefab/base/time/scheduler.hpp"

namespace tracefab::test {

/// For GENERATE: the ways of scheduling, which must all give the same results.
inline auto each_pace() {
    return Catch::Generators::values<SchedulerParams>({{Pace::Lockstep, 1}, {Pace::Sleep}, {Pace::RunAhead, 2}});
}

}  // namespace tracefab::test
