#include "tracefab/base/time/clock.hpp"

#include <stdexcept>

namespace tracefab {

ClockDomain::ClockDomain(Scheduler& scheduler, Frequency frequency) : scheduler_(scheduler) {
    set_period(seconds(1).count(), frequency.count());
}

ClockDomain::ClockDomain(Scheduler& scheduler, Time period) : scheduler_(scheduler) {
    set_period(period.count(), 1);
}

ClockDomain::ClockDomain(Scheduler& scheduler, const sc_core::sc_clock& clock)
    : ClockDomain(scheduler, scheduler.from_kernel(clock.period())) {
    const sc_core::sc_time low_time = clock.period() * (1 - clock.duty_cycle());
    const Time first_rise =
        scheduler.from_kernel(clock.posedge_first() ? clock.start_time() : clock.start_time() + low_time);
    phase_ = Time{first_rise.count() % period_.count()};
}

ClockDomain::~ClockDomain() {
    std::erase_if(scheduler_.wheels_, [this](const TickWheel* wheel) { return &wheel->clock == this; });
}

TickWheel& ClockDomain::spare_wheel(Sway sway) {
    for (TickWheel& wheel : wheels_) {
        if (wheel.sway == sway && ~wheel.members != 0) {
            return wheel;
        }
    }
    return wheels_.emplace_back(*this, sway);
}

void ClockDomain::set_period(std::uint64_t picoseconds, std::uint64_t divisor) {
    if (divisor == 0 || picoseconds / divisor < seconds(1).count() / fastest.count()) {
        throw std::invalid_argument("a clock must be faster than 0 Hz and no faster than 100 GHz");
    }
    frequency_ = Frequency{static_cast<std::uint64_t>(WideUnsigned{seconds(1).count()} * divisor / picoseconds)};
    picoseconds_ = picoseconds;
    divisor_ = divisor;
    period_ = Time{picoseconds / divisor};
    period_fraction_ =
        static_cast<std::uint64_t>(((WideUnsigned{picoseconds % divisor} << 64U) + divisor - 1) / divisor);
    edges_per_picosecond_ = static_cast<std::uint64_t>((WideUnsigned{divisor} << 64U) / picoseconds);
}

Cycle ClockDomain::edge_at(Time time) const {
    if (time < phase_) {
        return Cycle{0};
    }
    // A multiplication gives a slight underestimate at a fraction of a division's cost.
    Cycle edge{static_cast<std::uint64_t>((WideUnsigned{(time - phase_).count()} * edges_per_picosecond_) >> 64U)};
    while (time_of(edge + one_cycle) <= time) {
        edge += one_cycle;
    }
    return edge;
}

void ClockDomain::find_cycle() const {
    reach(edge_at(scheduler_.now()), scheduler_.now() + Time{1});
}

void ClockDomain::find_calm_edge() const {
    calm_until_ = scheduler_.calm_until_;
    calm_edge_ = edge_at(calm_until_);
}

Cycle ClockDomain::cycles_in(Time duration) const {
    return duration == Time{0} ? Cycle{0} : edge_at(phase_ + duration - Time{1}) + one_cycle;
}

}  // namespace tracefab
