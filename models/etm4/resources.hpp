#pragma once

#include <array>
#include <cstdint>

#include "tracefab/base/registers.hpp"
#include "tracefab/etm4/etm4_registers.hpp"

namespace tracefab::etm4 {

/// The part of the resource logic that Linux uses to request timestamps: counters that count every cycle, and
/// selectors that watch them reach zero. It is worked out from the cycle number, so it needs no ticks.
class Resources {
public:
    Resources() = default;
    /// Samples the registers. The counters hold their programmed values at `start`.
    Resources(const RegisterFile& registers, Cycle start);

    /// Whether the registers ask for nothing beyond that part.
    static bool can_follow(const RegisterFile& registers);

    /// The first cycle, at or after `from`, in which the event is true.
    Cycle next_true(std::uint32_t selector, Cycle from) const;
    std::uint32_t counter(unsigned number, Cycle cycle) const;

private:
    struct DownCounter {
        std::uint32_t initial = 0;
        std::uint32_t reload = 0;
        bool counts = false;
        bool reloads = false;
    };

    Cycle start_;
    std::array<DownCounter, cntvr.count> counters_{};
    std::array<std::uint32_t, rsctlr.first + rsctlr.count> selectors_{};
};

}  // namespace tracefab::etm4
