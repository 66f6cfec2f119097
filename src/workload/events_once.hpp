#pragma once

#include <span>
#include <utility>

#include "tracefab/formats/execution.hpp"

namespace tracefab {

/// Events that are all at hand.
class EventsOnce final : public EventSource {
public:
    explicit EventsOnce(std::span<CpuEvent> events) : events_(events) {}

private:
    std::span<CpuEvent> refill() override { return std::exchange(events_, {}); }

    std::span<CpuEvent> events_;
};

}  // namespace tracefab
