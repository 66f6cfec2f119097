#pragma once

#include <utility>
#include <vector>

#include "tracefab/formats/event_source.hpp"

namespace tracefab::test {

class EventList final : public ListedEvents {
public:
    explicit EventList(std::vector<CpuEvent> events) : events_(std::move(events)) {}

private:
    std::span<const CpuEvent> list_more() override { return std::exchange(rest_, {}); }

    std::vector<CpuEvent> events_;
    std::span<const CpuEvent> rest_{events_};
};

/// Full-size instructions that do not branch.
constexpr Block straight_block(Address start, std::uint32_t count) {
    return {.start = start, .next = start + count * Block::full_size, .count = count};
}

}  // namespace tracefab::test
