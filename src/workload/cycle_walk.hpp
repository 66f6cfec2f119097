#pragma once

#include <cstdint>
#include <memory>

#include "workload/replay.hpp"

namespace tracefab {

/// Adds up how long a task's instructions take from one place on, where their count does not tell. It knows nothing of
/// stalls, or of the kernel's time.
class CycleWalk {
public:
    /// Of the CPU.
    struct Rates {
        std::uint64_t ipc_thousandths = 1000;
        Cycle unknown_code_time{};
    };
    enum class AtKernel : std::uint8_t { Stop, GoOn };

    static bool is_needed_for(const RecordingReader& recording);

    CycleWalk(std::shared_ptr<RecordingReader> recording, std::size_t task, std::uint64_t retired, const Rates& rates);

    /// Until so many instructions from that place have retired, which must be no fewer than at the last call. Never, if
    /// it has to stop before.
    Cycle until(std::uint64_t instructions, AtKernel at_kernel);

private:
    double cycles_of(const Block& block) const;

    Replay replay_;
    Rates rates_;
    std::uint64_t instructions_ = 0;  ///< Of the events that it has passed.
    double cycles_ = 0;
    bool follows_unknown_code_ = false;
};

}  // namespace tracefab
