#include "tracefab/base/time/clock.hpp"

#include <algorithm>
#include <stdexcept>

namespace tracefab {

ClockDomain::Rate::Rate(std::uint64_t numerator, std::uint64_t denominator)
    : picoseconds(numerator), divisor(denominator) {
    if (divisor == 0 || picoseconds / divisor < seconds(1).count() / fastest.count()) {
        throw std::invalid_argument("a clock must be faster than 0 Hz and no faster than 100 GHz");
    }
    frequency = Frequency{static_cast<std::uint64_t>(WideUnsigned{seconds(1).count()} * divisor / picoseconds)};
    period = Time{picoseconds / divisor};
    period_fraction =
        static_cast<std::uint64_t>(((WideUnsigned{picoseconds % divisor} << 64U) + divisor - 1) / divisor);
    edges_per_picosecond = static_cast<std::uint64_t>((WideUnsigned{divisor} << 64U) / picoseconds);
}

Cycle ClockDomain::Rate::whole_cycles_in(Time length) const {
    // A multiplication gives a slight underestimate at a fraction of a division's cost.
    Cycle cycles{static_cast<std::uint64_t>((WideUnsigned{length.count()} * edges_per_picosecond) >> 64U)};
    while (length_of(cycles + one_cycle) <= length) {
        cycles += one_cycle;
    }
    return cycles;
}

ClockDomain::ClockDomain(Scheduler& scheduler, Frequency frequency)
    : scheduler_(scheduler), rate_(seconds(1).count(), frequency.count()) {}

ClockDomain::ClockDomain(Scheduler& scheduler, Time period) : scheduler_(scheduler), rate_(period.count(), 1) {}

ClockDomain::ClockDomain(Scheduler& scheduler, const sc_core::sc_clock& clock)
    : ClockDomain(scheduler, scheduler.from_kernel(clock.period())) {
    const sc_core::sc_time low_time = clock.period() * (1 - clock.duty_cycle());
    const Time first_rise =
        scheduler.from_kernel(clock.posedge_first() ? clock.start_time() : clock.start_time() + low_time);
    start_ = Time{first_rise.count() % rate_.period.count()};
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

template <class Change>
void ClockDomain::begin_run(const Change& change) {
    scheduler_.begin_clock_change();
    if (const Cycle next = cycle() + one_cycle; next != first_) {
        earlier_.push_back({first_, start_, rate_});
        start_ = time_of(next);
        first_ = next;
    }
    change();

    calm_until_ = Time::never();
    for (TickWheel& wheel : wheels_) {
        wheel.next_time = time_of(wheel.next);
    }
    // What stirred the model for a few of this clock's edges may now take longer.
    constexpr Cycle longest_stir{16};
    scheduler_.end_clock_change(is_stopped() ? Time{} : time_of(first_ + longest_stir));
}

void ClockDomain::set_frequency(Frequency frequency) {
    const Rate rate(seconds(1).count(), frequency.count());
    begin_run([&] { rate_ = rate; });
}

void ClockDomain::stop() {
    if (!is_stopped()) {
        begin_run([this] {
            reach_ = 0;
            stopped_since_ = scheduler_.now();
        });
    }
}

void ClockDomain::start() {
    if (is_stopped()) {
        begin_run([this] {
            reach_ = endless;
            if (const Time now = scheduler_.now(); start_ <= now) {
                start_ += rate_.length_of(rate_.whole_cycles_in(now - start_) + one_cycle);
            }
        });
    }
}

Time ClockDomain::time_outside_run(Cycle edge) const {
    if (edge >= first_) {
        return Time::never();
    }
    const Run& run = std::ranges::upper_bound(earlier_, edge, {}, &Run::first)[-1];
    return run.start + run.rate.length_of(edge - run.first);
}

Cycle ClockDomain::edge_at(Time time) const {
    if (time < start_ || is_stopped()) [[unlikely]] {
        return edge_before_run(time);
    }
    return first_ + rate_.whole_cycles_in(time - start_);
}

Cycle ClockDomain::edge_before_run(Time time) const {
    const auto next = std::ranges::upper_bound(earlier_, time, {}, &Run::start);
    if (next == earlier_.begin()) {
        return {};
    }
    const Run& run = next[-1];
    const Cycle last = (next != earlier_.end() ? next->first : first_) - one_cycle;
    return time >= time_outside_run(last) ? last : run.first + run.rate.whole_cycles_in(time - run.start);
}

void ClockDomain::find_cycle() const {
    reach(edge_at(scheduler_.now()), scheduler_.now() + Time{1});
}

void ClockDomain::find_calm_edge() const {
    calm_until_ = scheduler_.calm_until_;
    calm_edge_ = edge_at(calm_until_);
}

Cycle ClockDomain::cycles_in(Time duration) const {
    return duration == Time{0} ? Cycle{0} : rate_.whole_cycles_in(duration - Time{1}) + one_cycle;
}

}  // namespace tracefab
