// The blocks that a CPU expects to retire, and when.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "tracefab/formats/event_source.hpp"

namespace tracefab {

/// When work is done, at a steady rate. The work of a block is its instructions. In a timed run it is the block's own
/// cycles, and the rate is one.
class Pacing {
public:
    static constexpr std::uint64_t ipc_scale = 1000;

    /// `rate` is in thousandths for each cycle, from 10 to 16,000.
    explicit Pacing(std::uint64_t rate)
        : rate_(rate), reciprocal_(std::numeric_limits<std::uint64_t>::max() / rate + 1) {}

    void restart(Cycle origin) {
        origin_ = origin;
        done_ = 0;
    }
    void delay(Cycle length) { origin_ += length; }
    void retire(std::uint64_t work) { done_ += work; }

    /// The edge on which the next `work` will be done.
    Cycle completion_of(std::uint64_t work) const {
        return origin_ + Cycle{static_cast<std::uint64_t>((WideUnsigned{scaled(work)} * reciprocal_) >> 64U)};
    }
    /// How much of the next work will be done by an edge.
    std::uint64_t work_by(Cycle edge) const {
        return std::max((edge - origin_).count() * rate_ / ipc_scale, done_) - done_;
    }

private:
    friend class Plan;

    std::uint64_t scaled(std::uint64_t work) const { return (done_ + work) * ipc_scale + rate_ - 1; }

    std::uint64_t rate_;
    std::uint64_t reciprocal_;  ///< 2^64 / rate, which saves a division for each block.
    Cycle origin_;
    std::uint64_t done_ = 0;
};

/// The start of a plan.
struct Planned {
    std::size_t blocks = 0;
    std::uint64_t instructions = 0;
};

/// Blocks that will retire after the edge `start`, unless something intervenes.
class Plan {
public:
    /// Of work, from the start of the plan.
    using Count = std::uint16_t;
    /// In work, and in cycles.
    static constexpr std::uint64_t longest = std::numeric_limits<Count>::max() - 1;

    /// Gives the edge on which so much of the plan's work will be done, in one multiplication.
    struct Timing {
        static constexpr unsigned fraction_bits = 46;

        Cycle base;
        std::uint64_t offset = 0;
        std::uint64_t step = 0;

        Cycle operator()(std::uint64_t work) const { return base + Cycle{(offset + work * step) >> fraction_bits}; }
    };

    /// It holds as many of the blocks as retire by the edge `last`.
    Plan(const EventRun& blocks, const Pacing& pacing, Cycle start, Cycle last)
        : blocks_(blocks),
          pacing_(pacing),
          start_(start),
          most_work_(std::min(longest, pacing.work_by(std::min(last, pacing.completion_of(0) + Cycle{longest})))) {}

    const EventRun& blocks() const { return blocks_; }
    Cycle start() const { return start_; }
    /// A block that takes the work beyond this is not part of the plan.
    std::uint64_t most_work() const { return most_work_; }
    std::uint64_t work_of(const Planned& start) const {
        return blocks_.is_timed() ? blocks_.first(start.blocks).total_cycles() : start.instructions;
    }
    Cycle cycle_of(std::uint64_t work) const { return pacing_.completion_of(work); }
    Timing timing() const {
        const std::uint64_t reciprocal = (pacing_.reciprocal_ >> (64 - Timing::fraction_bits)) + 1;
        const Cycle base = pacing_.completion_of(0);
        return {base, (pacing_.scaled(0) - (base - pacing_.origin_).count() * pacing_.rate_) * reciprocal,
                Pacing::ipc_scale * reciprocal};
    }

    void end_by(Cycle last) {
        if (last < start_ + Cycle{longest}) {
            most_work_ = std::min(most_work_, pacing_.work_by(last));
        }
    }
    void keep(std::size_t blocks) { blocks_ = blocks_.first(blocks); }

    /// Calls `take` with each block and the work up to its end, until that returns false.
    template <class Take>
    Planned walk(Take&& take) const {
        Planned done;
        for (std::uint64_t work = 0; done.blocks < blocks_.size(); ++done.blocks) {
            const Block& block = blocks_.block(done.blocks);
            work += blocks_.work_of(done.blocks);
            if (work > most_work_ || !take(block, work)) {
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
    std::uint64_t most_work_;
};

}  // namespace tracefab
