// A scripted source and a recording sink for ATB tests.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "tracefab/base/bus/atb.hpp"

namespace tracefab::test {

/// The byte that a ScriptedSource sends at some offset, so that a test can tell any byte out of place.
constexpr std::uint8_t pattern_byte(TraceId id, std::uint64_t offset) {
    return static_cast<std::uint8_t>(offset * 7 + offset / 251 + raw(id));
}

/// Sends queued beats as soon as it may, and answers a flush once the beats that were due before it have gone.
class ScriptedSource final : public Component {
public:
    ScriptedSource(const sc_core::sc_module_name& name, ClockDomain& clock) : Component(name, clock) {}

    AtbOutput out{"out", *this};
    std::vector<Cycle> sent_at;
    std::vector<Cycle> flush_seen_at;
    std::vector<Cycle> sync_seen_at;
    bool answers_flush = true;

    /// Queues `beats` beats of `size` pattern bytes, the first of which is due at `from`.
    void queue(TraceId id, unsigned beats, std::uint32_t size = 4, Cycle from = {});
    bool done() const { return queue_.empty(); }
    std::uint64_t bytes_queued() const { return offset_; }

    void attach(Ledger& ledger) override;
    void list_held(std::vector<ByteRange>& held) const override;

private:
    struct Entry {
        Beat beat;
        Cycle from;
    };

    Cycle tick(Cycle cycle) override;

    std::deque<Entry> queue_;
    std::uint64_t offset_ = 0;
    EncoderId encoder_ = no_encoder;
    std::optional<std::size_t> beats_to_flush_;
};

/// Takes a beat on each edge that `ready` allows, and delivers it.
class RecordingSink final : public Component {
public:
    struct Arrival {
        Cycle cycle;
        Beat beat;
    };

    RecordingSink(const sc_core::sc_module_name& name, ClockDomain& clock) : Component(name, clock) {}

    AtbInput in{"in", *this};
    std::function<bool(Cycle)> ready = [](Cycle /*cycle*/) { return true; };
    std::vector<Arrival> arrivals;
    std::vector<Cycle> flushed_at;

    /// Requests a flush now; the edge on which it is complete goes into flushed_at.
    void flush();
    std::vector<Cycle> cycles() const;
    std::vector<std::uint8_t> bytes_of(TraceId id) const;

private:
    Cycle tick(Cycle cycle) override;

    bool flushing_ = false;
};

/// What a ScriptedSource that uses one ID has sent after `count` bytes.
std::vector<std::uint8_t> pattern_bytes(TraceId id, std::uint64_t count);

/// The value of a component's counter. Throws if it has none of that name.
std::uint64_t counter(const Component& component, const std::string& name);

}  // namespace tracefab::test
