#pragma once

#include <cstdint>

#include "files/elf/mapping.hpp"
#include "tracefab/base/ledger/hidden_log.hpp"
#include "tracefab/base/ledger/loss.hpp"
#include "workload/cycle_walk.hpp"
#include "workload/generate/stand_ins.hpp"

namespace tracefab {

/// Whether an event that should be tracing is.
enum class Coverage : std::uint8_t {
    Traced,
    Disabled,     ///< After a truncated harvest, until the tool enables it again.
    Refused,      ///< Its start failed, as when another session has the sink or the ETM.
    NoPath,       ///< The CPU has no trace ID, or no way to the sink.
    Snapshot,     ///< The tool has disabled it, to save the rings.
    Unplugged,    ///< It ended when its CPU went offline.
    PoweredDown,  ///< The tracer has lost its settings with its power.
    Reset,
};

constexpr Coverage coverage_after(Loss reset) {
    return reset == Loss::Reset ? Coverage::Reset : Coverage::PoweredDown;
}

/// Where the instructions that a tracer hid lie among those of a segment.
struct HiddenPart {
    const HiddenLog* log = nullptr;  ///< Null if the tracer can hide none.
    std::uint64_t first = 0;         ///< That log's number for the segment's first instruction.
    std::uint64_t before = 0;        ///< How many it had hidden when the segment began.
    std::uint64_t count = 0;
};

/// Consecutive instructions of one task on one CPU, less those that the tracer's windows and address filters hid.
struct Segment {
    std::uint64_t position = 0;  ///< Of the first, as SyncPoint::position counts.
    std::uint64_t count = 0;
    Time start;
    Time end;
    TaskId task{};
    Coverage coverage = Coverage::Traced;
    const CodeMap* code = nullptr;
    const Routine* routine = nullptr;  ///< The whole of this; or else, of the recording:
    std::size_t task_number = 0;
    std::uint64_t task_offset = 0;
    HiddenPart hidden;
    bool goes_round = false;  ///< Its task starts over at its end.
    CycleWalk::Rates rates{};

    std::uint64_t retired() const { return count + hidden.count; }
    /// How many instructions had retired in it, hidden ones too, before the one at `index`.
    std::uint64_t retired_before(std::uint64_t index) const {
        return hidden.count == 0 ? index : index + hidden.log->total_before(hidden.first + index) - hidden.before;
    }

    /// Takes in a segment that goes straight on from this one, and returns whether it did.
    bool join(const Segment& next) {
        const bool hides_alike = (hidden.log == nullptr && next.hidden.log == nullptr) ||
                                 (hidden.log == next.hidden.log && hidden.before + hidden.count == next.hidden.before &&
                                  hidden.first + count == next.hidden.first);
        if (next.routine != nullptr || routine != nullptr || task != next.task || coverage != next.coverage ||
            code != next.code || !hides_alike || position + count != next.position ||
            task_offset + retired() != next.task_offset) {
            return false;
        }
        count += next.count;
        hidden.count += next.hidden.count;
        end = next.end;
        return true;
    }
};

}  // namespace tracefab
