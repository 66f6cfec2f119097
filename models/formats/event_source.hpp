// Where a CPU gets its events from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tracefab/formats/execution.hpp"

namespace tracefab {

/// Blocks that follow one another, or a single event of another kind. They are read in place, by their numbers in a
/// table of the distinct ones.
struct EventRun {
    using Number = std::uint16_t;
    /// From the end of the block before to a block's own.
    using Cycles = std::uint32_t;

    const CpuEvent* distinct = nullptr;
    std::span<const Number> order;
    const Cycles* cycles = nullptr;  ///< One for each block if the run is timed. If not, the CPU sets the pace.

    /// The first run of a plain list.
    static EventRun from_start_of(std::span<const CpuEvent> events, const Cycles* cycles = nullptr);

    std::size_t size() const { return order.size(); }
    bool empty() const { return order.empty(); }
    const CpuEvent& operator[](std::size_t index) const { return distinct[order[index]]; }
    /// In a run of blocks.
    const Block& block(std::size_t index) const { return block_numbered(order[index]); }
    const Block& block_numbered(Number number) const {
        const Block* found = std::get_if<Block>(distinct + number);
        if (found == nullptr) {
            __builtin_unreachable();
        }
        return *found;
    }
    bool is_timed() const { return cycles != nullptr; }
    /// What paces a block: its cycles in a timed run, and otherwise its instructions.
    std::uint32_t work_of(std::size_t index) const { return is_timed() ? cycles[index] : block(index).count; }
    /// Of all the blocks of a timed run.
    std::uint64_t total_cycles() const;

    EventRun first(std::size_t count) const { return {distinct, order.first(count), cycles}; }
    EventRun after(std::size_t count) const {
        return {distinct, order.subspan(count), is_timed() ? cycles + count : nullptr};
    }
};

/// A thread of execution that a CPU pulls events from. It keeps its own place, so it can move between CPUs.
class EventSource {
public:
    virtual ~EventSource() = default;

    /// The next event, or null at the end.
    const CpuEvent* peek() {
        if (unread_.empty()) {
            unread_ = refill();
        }
        if (begun_) [[unlikely]] {
            return &*begun_;
        }
        return unread_.empty() ? nullptr : &unread_[0];
    }
    /// The events that are at hand, from the next on. They stay valid until they have all been popped.
    EventRun at_hand() const {
        return begun_ ? EventRun::from_start_of({&*begun_, 1}, unread_.is_timed() ? &begun_cycles_ : nullptr) : unread_;
    }
    /// Of the next event, once peek() has shown it.
    bool is_timed() const { return unread_.is_timed(); }
    void pop(std::size_t events = 1) {
        begun_.reset();
        unread_ = unread_.after(events);
    }
    /// Passes the first `instructions` of the next block, which must be fewer than all, and so many of its cycles.
    void pop_instructions(std::uint32_t instructions, EventRun::Cycles cycles = 0);

    /// What the latest Trap that has one has said. Before that, whoever runs the source decides.
    std::optional<Privilege> own_privilege() const { return privilege_; }
    void take_privilege(Privilege privilege) { privilege_ = privilege; }

    /// The instructions in the next blocks, up to another kind of event or as far as the source can tell at once.
    /// The next event must be a block that is not timed, and so must all that it counts.
    std::uint64_t clear_stretch() const;
    /// Passes the whole blocks within `most` instructions, which must be fewer than clear_stretch(), and counts them.
    std::uint64_t skip(std::uint64_t most);

protected:
    /// The next run, valid until the next call; an empty one at the end.
    virtual EventRun refill() = 0;
    /// The same two, from the start of what is left of the last run. A source that has an index can answer without
    /// reading it all, and go further; it then leaves `unread` empty.
    virtual std::uint64_t clear_stretch_from(const EventRun& unread) const;
    virtual std::uint64_t skip_from(EventRun& unread, std::uint64_t most);

private:
    EventRun unread_;
    std::optional<CpuEvent> begun_;  ///< The rest of the first unread block, if a CPU has stopped inside it.
    EventRun::Cycles begun_cycles_ = 0;
    std::optional<Privilege> privilege_;
};

/// A source that makes plain lists of events.
class ListedEvents : public EventSource {
protected:
    /// The next events, valid until the next call; none at the end.
    virtual std::span<const CpuEvent> list_more() = 0;
    /// One for each event of the latest list, or null if it is not timed.
    virtual const EventRun::Cycles* cycles_of_list() const { return nullptr; }

private:
    EventRun refill() final;

    std::span<const CpuEvent> listed_;
    const EventRun::Cycles* listed_cycles_ = nullptr;
};

}  // namespace tracefab
