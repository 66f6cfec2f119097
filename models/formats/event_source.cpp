#include "tracefab/formats/event_source.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace tracefab {
namespace {

constexpr auto in_turn = [] {
    std::array<EventRun::Number, 1024> numbers{};
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}();

}  // namespace

EventRun EventRun::from_start_of(std::span<const CpuEvent> events, const Cycles* cycles) {
    const std::size_t most = std::min(events.size(), in_turn.size());
    std::size_t blocks = 0;
    while (blocks < most && std::holds_alternative<Block>(events[blocks])) {
        ++blocks;
    }
    return {events.data(), std::span(in_turn).first(blocks != 0 || most == 0 ? blocks : 1), cycles};
}

std::uint64_t EventRun::total_cycles() const {
    return std::accumulate(cycles, cycles + size(), std::uint64_t{0});
}

void EventSource::pop_instructions(std::uint32_t instructions, EventRun::Cycles cycles) {
    Block rest = std::get<Block>(*peek());
    rest.split_front(instructions);
    begun_cycles_ = is_timed() ? at_hand().work_of(0) - cycles : 0;
    begun_ = rest;
}

std::uint64_t EventSource::clear_stretch() const {
    return clear_stretch_from(unread_) - (unread_.block(0).count - at_hand().block(0).count);
}

std::uint64_t EventSource::skip(std::uint64_t most) {
    const std::uint64_t first = at_hand().block(0).count;
    if (first > most) {
        return 0;
    }
    pop();
    return first + skip_from(unread_, most - first);
}

std::uint64_t EventSource::clear_stretch_from(const EventRun& unread) const {
    std::uint64_t instructions = 0;
    for (std::size_t index = 0; index < unread.size(); ++index) {
        instructions += unread.block(index).count;
    }
    return instructions;
}

std::uint64_t EventSource::skip_from(EventRun& unread, std::uint64_t most) {
    std::uint64_t passed = 0;
    for (; passed + unread.block(0).count <= most; unread = unread.after(1)) {
        passed += unread.block(0).count;
    }
    return passed;
}

EventRun ListedEvents::refill() {
    if (listed_.empty()) {
        listed_ = list_more();
        listed_cycles_ = cycles_of_list();
    }
    const EventRun run = EventRun::from_start_of(listed_, listed_cycles_);
    listed_cycles_ = run.after(run.size()).cycles;
    listed_ = listed_.subspan(run.size());
    return run;
}

}  // namespace tracefab
