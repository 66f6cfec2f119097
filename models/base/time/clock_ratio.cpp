#include "tracefab/base/time/clock_ratio.hpp"

#include <utility>

namespace tracefab {

ClockRatio::ClockRatio(const ClockDomain& from, const ClockDomain& to) {
    WideUnsigned numerator = WideUnsigned{from.rate_.picoseconds} * to.rate_.divisor;
    WideUnsigned denominator = WideUnsigned{from.rate_.divisor} * to.rate_.picoseconds;
    WideUnsigned common = numerator;
    for (WideUnsigned rest = denominator; rest != 0;) {
        common = std::exchange(rest, common % rest);
    }
    numerator /= common;
    denominator /= common;
    // Beyond this, the fraction's rounding could show within the range of Time.
    constexpr std::uint64_t largest_denominator = 1024;
    const bool began_together = &from == &to || (!from.has_changed() && !to.has_changed() && from.start_ == to.start_);
    if (began_together && denominator <= std::min(largest_denominator, to.rate_.period.count())) {
        whole_ = static_cast<std::uint64_t>(numerator / denominator);
        fraction_ = static_cast<std::uint64_t>(((numerator % denominator << 64U) + denominator - 1) / denominator);
    } else {
        whole_ = 0;
        from_ = &from;
        to_ = &to;
    }
}

Cycle ClockRatio::by_way_of_time(const ClockDomain& from, const ClockDomain& to, Cycle edge) {
    return to.edge_at(from.time_of(edge));
}

}  // namespace tracefab
