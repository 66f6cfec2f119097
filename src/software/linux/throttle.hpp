// How Linux keeps the interrupts of perf's counters from taking over a CPU.
#pragma once

#include <cstdint>
#include <map>

#include "machine/kernel_log.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::os {

/// kernel.perf_event_max_sample_rate. It falls when handlers at that rate would take over a quarter of a CPU.
class SampleRateLimit {
public:
    static constexpr std::uint64_t initial = 100'000;
    static constexpr std::uint64_t ticks_per_second = 250;
    static constexpr Time tick{seconds(1).count() / ticks_per_second};
    /// Handlers get one part of a CPU's time in so many.
    static constexpr std::uint64_t parts = 4;

    explicit SampleRateLimit(KernelLog& log) : log_(log) {}

    std::uint64_t per_tick() const { return per_tick_; }
    void note_handler(CpuId cpu, Time now, Time length);

private:
    KernelLog& log_;
    std::uint64_t per_tick_ = initial / ticks_per_second;
    Time allowed_{seconds(1).count() / initial / parts};  ///< For the average handler.
    std::map<CpuId, Time> recent_;                        ///< A decaying sum of the lengths of handlers.
};

/// Counts the interrupts of one event in each tick.
class Throttle {
public:
    /// Returns for how long from `now` the event is stopped, which within the limit is no time.
    Time count(const SampleRateLimit& limit, Time now, Time handler);

private:
    std::uint64_t tick_ = 0;
    std::uint64_t interrupts_ = 0;
};

}  // namespace tracefab::os
