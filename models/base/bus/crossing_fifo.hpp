// What carries data and events from one clock to another. With a `delay` of n, what one side does shows from the
// other side's n-th edge after that time; n is at least 1.
#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "tracefab/base/time/clocked.hpp"

namespace tracefab {

/// A FIFO whose pointers are each seen late by the other side. A side is woken when its wait gets a known end,
/// and from then on its tick must return room_from() or item_from() itself.
template <class Item>
class CrossingFifo {
public:
    CrossingFifo(Clocked& writer, Clocked& reader, std::size_t depth, Cycle delay)
        : writer_(writer), reader_(reader), delay_(delay), slots_(depth) {}

    /// The writer's first edge on which it may push; never while the FIFO is full.
    Cycle room_from() const { return count_ == slots_.size() ? Cycle::never() : slots_[tail_].usable_from; }
    void push(const Item& item) {
        Slot& slot = slots_[tail_];
        slot = {item, reader_.clock().cycle() + delay_};
        tail_ = after(tail_);
        if (count_++ == 0) {
            reader_.wake_at(slot.usable_from);
        }
    }

    /// The reader's first edge on which it may take the oldest item; never while the FIFO is empty.
    Cycle item_from() const { return count_ == 0 ? Cycle::never() : slots_[head_].usable_from; }
    const Item& front() const { return slots_[head_].item; }
    void pop() {
        Slot& slot = slots_[head_];
        slot.usable_from = writer_.clock().cycle() + delay_;
        head_ = after(head_);
        if (count_-- == slots_.size()) {
            writer_.wake_at(slot.usable_from);
        }
    }

    void reset() {
        slots_.assign(slots_.size(), {});
        head_ = tail_ = count_ = 0;
    }

    /// What is truly inside, which neither side can see.
    std::size_t size() const { return count_; }
    const Item& operator[](std::size_t index) const { return slots_[(head_ + index) % slots_.size()].item; }

private:
    struct Slot {
        Item item{};
        Cycle usable_from;  ///< An edge of the reader's clock while it is full, and of the writer's while it is free.
    };

    std::size_t after(std::size_t index) const { return index + 1 == slots_.size() ? 0 : index + 1; }

    Clocked& writer_;
    Clocked& reader_;
    Cycle delay_;
    std::vector<Slot> slots_;
    std::size_t head_ = 0;
    std::size_t tail_ = 0;
    std::size_t count_ = 0;
};

/// Pulses on their way to another clock. Those that arrive on the same edge merge.
/// The receiver is woken for each, and its tick must return due().
class CrossingPulse {
public:
    CrossingPulse(Clocked& receiver, Cycle delay) : receiver_(receiver), delay_(delay) {}

    void fire() {
        const Cycle arrival = receiver_.clock().cycle() + delay_;
        if (arrivals_.empty() || arrivals_.back() != arrival) {
            arrivals_.push_back(arrival);
            receiver_.wake_at(arrival);
            receiver_.stir(delay_);
        }
    }

    /// The receiver's edge on which the next one arrives.
    Cycle due() const { return arrivals_.empty() ? Cycle::never() : arrivals_.front(); }
    void reset() { arrivals_.clear(); }
    bool take(Cycle cycle) {
        if (due() > cycle) {
            return false;
        }
        arrivals_.pop_front();
        return true;
    }

private:
    Clocked& receiver_;
    Cycle delay_;
    std::deque<Cycle> arrivals_;
};

}  // namespace tracefab
