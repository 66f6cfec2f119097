#pragma once

#include <cstdint>

#include "tracefab/base/time/clock.hpp"

namespace tracefab {

/// Leads from an edge of one clock to the last edge of another at or before it. It holds until either changes.
class ClockRatio {
public:
    /// From a clock to itself.
    ClockRatio() = default;
    ClockRatio(const ClockDomain& from, const ClockDomain& to);

    bool is_one() const { return whole_ == 1 && fraction_ == 0; }

    Cycle operator()(Cycle edge) const {
        if (from_ != nullptr) [[unlikely]] {
            return by_way_of_time(*from_, *to_, edge);
        }
        return by_arithmetic(edge);
    }
    /// Whether a loop may call by_arithmetic(), which has no branch.
    bool is_arithmetic() const { return from_ == nullptr; }
    Cycle by_arithmetic(Cycle edge) const {
        return edge * whole_ + Cycle{static_cast<std::uint64_t>((WideUnsigned{edge.count()} * fraction_) >> 64U)};
    }

private:
    [[gnu::cold, gnu::pure]] static Cycle by_way_of_time(const ClockDomain& from, const ClockDomain& to, Cycle edge);

    std::uint64_t whole_ = 1;
    std::uint64_t fraction_ = 0;  ///< In units of 2^-64, rounded up.
    /// Set where edges can fall within a picosecond of each other without meeting, or a clock has changed.
    const ClockDomain* from_ = nullptr;
    const ClockDomain* to_ = nullptr;
};

}  // namespace tracefab
