#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "workload/replay.hpp"

namespace tracefab::os {

class Daemon;

/// A thread: of the workload, or a daemon.
struct Task {
    enum class State : std::uint8_t { Unborn, Queued, OnCpu, Blocked, Ended };
    /// For one that begins together with the tasks of other CPUs.
    enum class Start : std::uint8_t { Free, OnItsWay, Waiting };

    TaskId id{};
    TaskId process{};
    TaskId parent_id{};
    TaskId parent_process{};
    std::string name;
    std::shared_ptr<CodeMap> code;

    std::size_t number = 0;  ///< In the recording.
    std::unique_ptr<Replay> replay;
    std::uint64_t retired = 0;
    std::uint64_t traps = 0;
    std::optional<KernelRequest> request;         ///< What is left to do of its last trap.
    std::multimap<std::uint64_t, Task*> waiters;  ///< By the count of traps that they wait for.

    Daemon* daemon = nullptr;
    Time work_left;

    State state = State::Unborn;
    Start start = Start::Free;
    CpuId cpu{};                  ///< Where it runs, or last ran.
    std::vector<CpuId> affinity;  ///< Sorted; empty for every CPU.
    std::uint64_t blockers = 0;   ///< What must still happen before it goes on.
    Time blocked_since;
    Time last_headway;                 ///< When it last left its own code, having got further.
    std::uint32_t barren_returns = 0;  ///< To its code since then: an interrupt took it straight out again.
    bool must_move = false;
    bool is_execing = false;
    bool has_execed = false;  ///< Since it last started over.
    bool is_killed = false;
    bool is_exiting = false;

    bool is_first() const { return daemon == nullptr && number == 0; }
    bool has_reached(const Milestone& milestone) const { return state == State::Ended || traps >= milestone.traps; }
    /// It has come to its exit, and waits to start over.
    bool is_between_rounds() const { return traps == Milestone::exit; }
};

}  // namespace tracefab::os
