// What a task's stack holds at any instruction: the truth, and what an unwinder can see.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab {

class RecordingReader;

/// A moment in one task of a recording.
struct TaskMoment {
    std::size_t task = 0;
    std::uint64_t retired = 0;
    std::uint64_t traps_left = 0;  ///< Those that it has come back from. In a trap, it is as it was on entry.
};

struct StackView {
    static constexpr std::size_t most_listed = 128;

    Address pc{};                 ///< Of the next instruction.
    Address link{};               ///< Zero where the instructions do not tell.
    std::vector<Address> frames;  ///< The return addresses that a walk of the frame records finds, innermost first.
    bool has_own_frame = false;   ///< The first record is that of the function at `pc`.
    bool is_cut_short = false;    ///< The walk met a value that the instructions do not tell.
    /// Where each open call truly returns to, innermost first. Under a signal handler, also the interrupted PC.
    std::vector<Address> callers;
};

class TaskStacks {
public:
    explicit TaskStacks(std::shared_ptr<RecordingReader> recording);
    ~TaskStacks();

    /// Valid until the next call. It is fastest when each task's moments are asked for in order.
    const StackView& at(const TaskMoment& moment);
    /// For a task that has ended. Should it run again, bookmarks are left along it, which make further rounds quick.
    void forget(std::size_t task);

private:
    struct State;

    std::unique_ptr<State> state_;
};

}  // namespace tracefab
