#pragma once

#include <compare>
#include <cstdint>
#include <utility>
#include <vector>

#include "files/recording/recording.hpp"

namespace tracefab {

/// How far the tree has come when a task reaches some point: the longest chains of sleeps and of instructions that lead
/// there, through forks and waits. It owes nothing to the host's timing.
struct Distance {
    Time slept{};
    std::uint64_t instructions = 0;

    auto operator<=>(const Distance& other) const {
        return std::pair(slept.count(), instructions) <=> std::pair(other.slept.count(), other.instructions);
    }
};

/// A milestone that the capture has seen pass. Tasks await no others, so no replay can deadlock.
struct Mark {
    Milestone milestone;
    Distance distance;
};

using Marks = std::vector<Mark>;

/// Adds a mark that is later than any of its task's in the list, which it replaces.
inline void keep_latest(Marks& marks, const Mark& mark) {
    std::erase_if(marks, [&mark](const Mark& old) { return old.milestone.task == mark.milestone.task; });
    marks.push_back(mark);
}

}  // namespace tracefab
