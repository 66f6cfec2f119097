#pragma once

#include <utility>
#include <vector>

#include "tracefab/formats/execution.hpp"

namespace tracefab::test {

class EventList final : public EventSource {
public:
    explicit EventList(std::vector<CpuEvent> events) : events_(std::move(events)) {}

private:
    std::span<CpuEvent> refill() override { return std::exchange(rest_, {}); }

    std::vector<CpuEvent> events_;
    std::span<CpuEvent> rest_{events_};
};

/// Full-size instructions that do not branch.
constexpr Block straight_block(Address start, std::uint32_t count) {
    return {.start = start, .next = start + count * Block::full_size, .count = count};
}

}  // namespace tracefab::test
