#include "tracefab/links/pin_component.hpp"

#include <algorithm>

namespace tracefab {

PinComponent::PinComponent(const sc_core::sc_module_name& name, ClockDomain& clock)
    : Component(name, clock), ClockWatcher(clock.scheduler()) {
    SC_METHOD(step);
}

void PinComponent::step() {
    if (deltas_left_ != 0 && sc_core::sc_pending_activity_at_current_time()) {
        --deltas_left_;
        next_trigger(sc_core::SC_ZERO_TIME);
        return;
    }
    const std::span<PinPort* const> live_ports = resetn.read() ? ports_ : std::span<PinPort* const>{};
    switch (step_) {
        case Step::Start: await_edge(); break;
        case Step::Drive:
            settle();
            if (clock().time_of(edge_) != now()) {
                await_edge();
                break;
            }
            resetn.write(!std::exchange(owes_reset_, false) && !is_off());
            before_edge();
            std::ranges::for_each(ports_, [this](PinPort* port) { port->drive(now()); });
            await_settling(Step::Rise);
            break;
        case Step::Rise:
            std::ranges::for_each(live_ports, &PinPort::sample);
            clk.write(true);
            await_settling(Step::Redrive);
            break;
        case Step::Redrive:
            // The ports' own outputs are registers too, and logic that only passes one on must see it change.
            std::ranges::for_each(ports_, [this](PinPort* port) { port->drive(now() + Time{1}); });
            await_settling(Step::Look);
            break;
        case Step::Look:
            std::ranges::for_each(live_ports, &PinPort::look);
            // If the clock has been stopped on this very edge, it still falls.
            await_time(Step::Fall, now() + Time{clock().length_of(one_cycle).count() / 2});
            break;
        case Step::Fall:
            clk.write(false);
            resetn.write(!owes_reset_ && !is_off());
            edge_ += one_cycle;
            await_edge();
            break;
    }
}

void PinComponent::await_edge() {
    if (const Time time = clock().time_of(edge_); time != Time::never()) {
        await_time(Step::Drive, time);
    } else {
        step_ = Step::Start;
        next_trigger(clock_changed_);
    }
}

void PinComponent::on_reset(Loss cause) {
    for (const auto& [id, queue] : std::exchange(inside_, {})) {
        lose_all(queue.ranges(), cause);
    }
    owes_reset_ = true;
}

void PinComponent::await_settling(Step next) {
    // Two of these components each look like activity to the other, so the wait needs an end.
    constexpr unsigned most_deltas = 32;
    step_ = next;
    deltas_left_ = most_deltas;
    next_trigger(sc_core::SC_ZERO_TIME);
}

void PinComponent::await_time(Step next, Time time) {
    step_ = next;
    deltas_left_ = 0;
    next_trigger(scheduler().to_kernel(time - scheduler().kernel_time()));
}

ByteRange PinComponent::leave(TraceId id, std::uint32_t size) {
    NameQueue& queue = inside_[id];
    ByteRange names{.size = size};
    for (std::uint32_t left = size; left != 0 && !queue.ranges().empty();) {
        queue.pop(std::min(left, queue.ranges().front().size), [&](const ByteRange& range) {
            left -= range.size;
            if (range.size == size) {
                names = range;
            } else {
                append_range(untraceable_, range);
            }
        });
    }
    return names;
}

void PinComponent::list_held(std::vector<ByteRange>& held) const {
    for (const auto& [id, queue] : inside_) {
        held.insert(held.end(), queue.ranges().begin(), queue.ranges().end());
    }
    held.insert(held.end(), untraceable_.begin(), untraceable_.end());
}

}  // namespace tracefab
