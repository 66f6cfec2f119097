#include "workload/capture/sleep_timer.hpp"

#include <algorithm>

#include "files/recording/recording.hpp"

namespace tracefab {
namespace {

// Programs sleep "for ever" by asking for the largest number; this one still fits in nanoseconds.
constexpr std::uint64_t most_seconds = 1ULL << 33U;

std::chrono::nanoseconds as_duration(const qemu::GuestTime& time) {
    return std::chrono::seconds(std::min(time.seconds, most_seconds)) +
           std::chrono::nanoseconds(time.nanoseconds % std::nano::den);
}

Time as_sleep(std::chrono::nanoseconds length) {
    const std::uint64_t count = std::max<std::int64_t>(length.count(), 0);
    return nanoseconds(std::min(count, whole_nanoseconds(KernelRequest::longest_sleep)));
}

}  // namespace

Time SleepTimer::duration(const qemu::GuestTime& length) {
    return as_sleep(as_duration(length));
}

std::optional<Time> SleepTimer::elapsed(const qemu::GuestTime& length, const qemu::GuestTime& remaining) {
    if (length.seconds > most_seconds) {
        return std::nullopt;
    }
    return as_sleep(as_duration(length) - as_duration(remaining));
}

void SleepTimer::note_reading(std::uint64_t clock, const qemu::GuestTime& time) {
    latest_[clock] = as_duration(time);
}

Time SleepTimer::until(std::uint64_t clock, const qemu::GuestTime& deadline) {
    const std::chrono::nanoseconds end = as_duration(deadline);
    std::chrono::nanoseconds& latest = latest_.try_emplace(clock, end).first->second;
    const Time length = as_sleep(end - latest);
    latest = std::max(latest, end);
    return length;
}

}  // namespace tracefab
