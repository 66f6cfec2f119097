#include "software/linux/throttle.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tracefab::os {

void SampleRateLimit::note_handler(CpuId cpu, Time now, Time length) {
    constexpr std::uint64_t remembered = 128;
    Time& recent = recent_[cpu];
    recent = recent - Time{recent.count() / remembered} + length;
    const Time average{recent.count() / remembered};
    if (average <= allowed_) {
        return;
    }
    const Time exceeded = std::exchange(allowed_, average + Time{average.count() / 4});
    per_tick_ = std::max<std::uint64_t>(1, tick.count() / parts / allowed_.count());
    const std::uint64_t nanosecond = nanoseconds(1).count();
    log_.write_line(
        now, fmt::format("perf: interrupt took too long ({} > {}), lowering kernel.perf_event_max_sample_rate to {}",
                         average.count() / nanosecond, exceeded.count() / nanosecond, per_tick_ * ticks_per_second));
}

Time Throttle::count(const SampleRateLimit& limit, Time now, Time handler) {
    constexpr std::uint64_t tick = SampleRateLimit::tick.count();
    const std::uint64_t present = now.count() / tick;
    interrupts_ = std::exchange(tick_, present) == present ? interrupts_ + 1 : 1;
    if (interrupts_ < limit.per_tick()) {
        return {};
    }
    // Linux waits for the next tick. A handler that is as long as a tick needs more to keep to its share.
    const Time rest = handler * (SampleRateLimit::parts - 1);
    return Time{round_down((now + rest).count(), tick) + tick} - now;
}

}  // namespace tracefab::os
