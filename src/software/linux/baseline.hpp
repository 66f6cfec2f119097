#pragma once

#include <chrono>
#include <optional>

#include "files/recording/reader.hpp"
#include "host/child_process.hpp"
#include "software/linux/kernel/workload_pace.hpp"
#include "software/linux/plan.hpp"

namespace tracefab::os {

/// The same workload on the same platform without any session, simulated in a child process. Nothing there
/// looks at the code, so it replays only the outline of the recording.
///
/// It trails the traced run in simulated time, so that it can be cut short at just the time at which that one is.
class Baseline {
public:
    /// Make it before this process has any SystemC module.
    Baseline(const Plan& plan, const RecordingReader& recording);

    /// The traced run will not be cut short before this time. Never waits.
    void follow_to(Time time);
    /// Lets it run to its end, or cuts it short at that time. Nothing if it failed, or lags so far that it
    /// would keep an interrupted run from ending. Call it once.
    std::optional<WorkloadPace> finish(std::optional<Time> cut_time) const;

private:
    SocketPair sockets_;
    ChildProcess process_;
    std::chrono::steady_clock::time_point latest_order_ = std::chrono::steady_clock::now();
};

}  // namespace tracefab::os
