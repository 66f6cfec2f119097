#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "tracefab/formats/types.hpp"

namespace tracefab::etm4 {

/// A CPU shows its ETM whole blocks. This puts their instructions on cycles, by supposing a steady rate since the CPU
/// began to run. It needs only counts, so the answers are the same if blocks were skipped or planned. A timed block has
/// all its instructions on its own cycle.
class RetireTimes {
public:
    /// The times of one block.
    struct OfBlock {
        Cycle origin;
        Cycle end;
        std::uint64_t before = 0;  ///< Instructions from the origin to the block.
        std::uint64_t total = 0;   ///< The same with the block.

        Cycle operator()(std::uint32_t index) const {
            return end - Cycle{static_cast<std::uint64_t>(WideUnsigned{total - before - index - 1} *
                                                          (end - origin).count() / total)};
        }
    };

    /// `retired` is the CPU's count of instructions.
    void begin_run(Cycle cycle, std::uint64_t retired) {
        origin_ = cycle;
        retired_before_ = retired;
        stalled_since_ = Cycle::never();
    }
    void set_timed(bool is_timed) { is_timed_ = is_timed; }
    void stall(Cycle cycle) { stalled_since_ = std::min(stalled_since_, cycle); }
    void go_on(Cycle cycle) { origin_ += cycle - std::min(cycle, std::exchange(stalled_since_, Cycle::never())); }

    OfBlock of_block(Cycle end, std::uint64_t retired, std::uint32_t count) const {
        return {is_timed_ ? end : origin_, end, retired - retired_before_, retired - retired_before_ + count};
    }

private:
    Cycle origin_;  ///< Moved on by each stall.
    std::uint64_t retired_before_ = 0;
    Cycle stalled_since_ = Cycle::never();
    bool is_timed_ = false;
};

}  // namespace tracefab::etm4
