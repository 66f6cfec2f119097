#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "tracefab/base/plan.hpp"

namespace tracefab {

/// When each byte that was made ahead of its time is really due in the FIFO: once so much work is done.
class Arrivals {
public:
    /// How many bytes stamp() covers.
    static constexpr std::size_t stamp_width = 8;

    /// A view that a loop can keep in the host's registers. It reaches from the first byte that had yet to leave, to
    /// some way past the last, where it gives any edge, but mostly a late one.
    struct Lookup {
        const Plan::Count* counts;
        std::uint64_t first;
        Plan::Timing timing;

        const Plan::Count* count_of(std::uint64_t offset) const { return counts + (offset - first); }
        std::uint64_t offset_of(const Plan::Count* count) const { return first + (count - counts); }
    };

    /// The bytes from `unsent` on are in the FIFO, and those from `produced` on will be the plan's.
    void begin(const Plan& plan, std::uint64_t unsent, std::uint64_t produced) {
        timing_ = plan.timing();
        first_ = unsent;
        earlier_ = produced - unsent;
        std::fill_n(room(0) - earlier_, earlier_, 0);
    }
    /// The counts of the plan's first `bytes`, with room for a stamp after them.
    Plan::Count* room(std::size_t bytes) {
        counts_.resize(std::max(counts_.size(), earlier_ + bytes + stamp_width));
        return &counts_[earlier_];
    }
    /// A block stamps more bytes than it makes, which needs no test, and the next block puts those right.
    static void stamp(Plan::Count* from, Plan::Count count) {
        using Stamp [[gnu::vector_size(stamp_width * sizeof count)]] = Plan::Count;
        const Stamp all = Stamp{} + count;
        std::memcpy(from, &all, sizeof all);
    }
    /// With the offset after the plan's last byte, and how far past that a Lookup must reach.
    void end(std::uint64_t produced, std::size_t reach) {
        end_ = produced;
        const std::size_t made = produced - first_ - earlier_;
        std::fill_n(room(made + reach) + made, reach + 1, std::numeric_limits<Plan::Count>::max());
    }

    Lookup lookup() const { return {counts_.data(), first_, timing_}; }
    /// The cycle of the block that makes a byte; one that has passed for an earlier byte, and never for a later one.
    Cycle cycle_of(std::uint64_t offset) const {
        return offset < end_ ? timing_(*lookup().count_of(offset)) : Cycle::never();
    }

private:
    Plan::Timing timing_;
    std::uint64_t first_ = 0;
    std::uint64_t earlier_ = 0;
    std::uint64_t end_ = 0;
    std::vector<Plan::Count> counts_;
};

}  // namespace tracefab
