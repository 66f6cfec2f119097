#include "tracefab/etm4/lookahead.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace tracefab::etm4 {

[[gnu::flatten]] std::size_t Lookahead::begin(std::span<const PlannedBlock> plan) {
    if (plan.empty() || !generator_.is_routine(*plan.front().block, plan.front().cycle)) {
        return 0;
    }
    checkpoint_ = generator_;
    produced_before_ = fifo_.produced();
    arrivals_.resize(std::max(arrivals_.size(), plan.size() + 1));
    std::uint64_t produced = produced_before_;
    Arrival* arrival = arrivals_.data();
    std::size_t blocks = 0;
    for (; blocks < plan.size() && generator_.is_routine(*plan[blocks].block, plan[blocks].cycle); ++blocks) {
        generator_.retire_routine(*plan[blocks].block, plan[blocks].cycle);
        *arrival = {plan[blocks].cycle, fifo_.produced()};
        arrival += std::exchange(produced, arrival->produced) != arrival->produced ? 1 : 0;
    }
    *arrival = {Cycle::never(), std::numeric_limits<std::uint64_t>::max()};
    next_ = 0;
    plan_ = plan.first(blocks);
    return blocks;
}

std::span<const PlannedBlock> Lookahead::end(Cycle cycle) {
    const std::span<const PlannedBlock> plan = std::exchange(plan_, {});
    const auto unretired = std::partition_point(plan.begin(), plan.end(),
                                                [cycle](const PlannedBlock& entry) { return entry.cycle <= cycle; });
    const std::span<const PlannedBlock> retired(plan.begin(), unretired);
    if (unretired != plan.end()) {
        generator_ = checkpoint_;
        fifo_.rewind(produced_before_);
        for (const PlannedBlock& entry : retired) {
            generator_.retire_routine(*entry.block, entry.cycle);
        }
    }
    return retired;
}

}  // namespace tracefab::etm4
