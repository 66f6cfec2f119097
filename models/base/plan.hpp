// The blocks that a CPU expects to retire, and when.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "tracefab/formats/event_source.hpp"

namespace tracefab {

/// When instructions retire, at a steady rate.
class Pacing {
public:
    static constexpr std::uint64_t ipc_scale = 1000;

    /// `ipc` is in thousandths, from 10 to 16,000.
    explicit Pacing(std::uint64_t ipc) : ipc_(ipc), reciprocal_(std::numeric_limits<std::uint64_t>::max() / ipc + 1) {}

    void restart(Cycle origin) {
        origin_ = origin;
        retired_ = 0;
    }
    void delay(Cycle length) { origin_ += length; }
    void retire(std::uint64_t instructions) { retired_ += instructions; }

    /// The edge on which the next `instructions` will have retired.
    Cycle completion_of(std::uint64_t instructions) const {
        return origin_ + Cycle{static_cast<std::uint64_t>((WideUnsigned{work(instructions)} * reciprocal_) >> 64U)};
    }
    /// How many of the next instructions will have retired by an edge.
    std::uint64_t instructions_by(Cycle edge) const {
        return std::max((edge - origin_).count() * ipc_ / ipc_scale, retired_) - retired_;
    }

private:
    friend class Plan;

    std::uint64_t work(std::uint64_t instructions) const { return (retired_ + instructions) * ipc_scale + ipc_ - 1; }

    std::uint64_t ipc_;
    std::uint64_t reciprocal_;  ///< 2^64 / ipc, which saves a division for each block.
    Cycle origin_;
    std::uint64_t retired_ = 0;
};

/// The start of a plan.
struct Planned {
    std::size_t blocks = 0;
    std::uint64_t instructions = 0;
};

/// Blocks that will retire after the edge `start`, unless something intervenes.
class Plan {
public:
    /// Of instructions, from the start of the plan.
    using Count = std::uint16_t;
    /// In instructions, and in cycles.
    static constexpr std::uint64_t longest = std::numeric_limits<Count>::max() - 1;

    /// Gives the edge on which instructions of the plan will have retired, in one multiplication.
    struct Timing {
        static constexpr unsigned fraction_bits = 46;

        Cycle base;
        std::uint64_t offset = 0;
        std::uint64_t step = 0;

        Cycle operator()(std::uint64_t instructions) const {
            return base + Cycle{(offset + instructions * step) >> fraction_bits};
        }
    };

    /// It holds as many of the blocks as retire by the edge `last`.
    Plan(const EventRun& blocks, const Pacing& pacing, Cycle start, Cycle last)
        : blocks_(blocks),
          pacing_(pacing),
          start_(start),
          most_instructions_(
              std::min(longest, pacing.instructions_by(std::min(last, pacing.completion_of(0) + Cycle{longest})))) {}

    const EventRun& blocks() const { return blocks_; }
    Cycle start() const { return start_; }
    /// A block that takes the count beyond this is not part of the plan.
    std::uint64_t most_instructions() const { return most_instructions_; }
    Cycle cycle_of(std::uint64_t instructions) const { return pacing_.completion_of(instructions); }
    Timing timing() const {
        const std::uint64_t reciprocal = (pacing_.reciprocal_ >> (64 - Timing::fraction_bits)) + 1;
        const Cycle base = pacing_.completion_of(0);
        return {base, (pacing_.work(0) - (base - pacing_.origin_).count() * pacing_.ipc_) * reciprocal,
                Pacing::ipc_scale * reciprocal};
    }

    void end_by(Cycle last) {
        if (last < start_ + Cycle{longest}) {
            most_instructions_ = std::min(most_instructions_, pacing_.instructions_by(last));
        }
    }
    void keep(std::size_t blocks) { blocks_ = blocks_.first(blocks); }

    /// Calls `take` with each block and the count of instructions after it, until that returns false.
    template <class Take>
    Planned walk(Take&& take) const {
        Planned done;
        for (; done.blocks < blocks_.size(); ++done.blocks) {
            const Block& block = blocks_.block(done.blocks);
            if (done.instructions + block.count > most_instructions_ || !take(block, done.instructions + block.count)) {
                break;
            }
            done.instructions += block.count;
        }
        return done;
    }

private:
    EventRun blocks_;
    Pacing pacing_;
    Cycle start_;
    std::uint64_t most_instructions_;
};

}  // namespace tracefab
