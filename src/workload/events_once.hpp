#pragma once

#include <span>
#include <utility>

#include "tracefab/formats/event_source.hpp"

namespace tracefab {

/// Events that are all at hand.
class EventsOnce final : public ListedEvents {
public:
    explicit EventsOnce(std::span<const CpuEvent> events) : events_(events) {}

private:
    std::span<const CpuEvent> list_more() override { return std::exchange(events_, {}); }

    std::span<const CpuEvent> events_;
};

}  // namespace tracefab
