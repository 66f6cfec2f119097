#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>

#include "qemu/capture/wire.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Works out how long a guest means to sleep, without looking at the host's clock.
class SleepTimer {
public:
    static Time duration(const qemu::GuestTime& length);
    /// How much of an interrupted sleep had passed. None if it was longer than Linux counts.
    static std::optional<Time> elapsed(const qemu::GuestTime& length, const qemu::GuestTime& remaining);

    /// The guest has read `clock`.
    void note_reading(std::uint64_t clock, const qemu::GuestTime& time);
    /// The time from the guest's latest reading of `clock`, or its latest deadline, to this one.
    Time until(std::uint64_t clock, const qemu::GuestTime& deadline);

private:
    std::map<std::uint64_t, std::chrono::nanoseconds> latest_;
};

}  // namespace tracefab
