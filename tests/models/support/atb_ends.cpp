#include "models/support/atb_ends.hpp"

#include <algorithm>
#include <stdexcept>

namespace tracefab::test {

void ScriptedSource::queue(TraceId id, unsigned beats, std::uint32_t size, Cycle from) {
    for (unsigned count = 0; count < beats; ++count) {
        Beat beat{.names = {offset_, size, encoder_}, .id = id};
        for (std::uint32_t index = 0; index < size; ++index) {
            beat.data[index] = pattern_byte(id, offset_++);
        }
        queue_.push_back({beat, from});
    }
    if (ledger() != nullptr) {
        ledger()->produce(encoder_, std::uint64_t{beats} * size, 0);
    }
    wake();
}

void ScriptedSource::attach(Ledger& ledger) {
    Component::attach(ledger);
    encoder_ = ledger.add_encoder();
}

void ScriptedSource::list_held(std::vector<ByteRange>& held) const {
    for (const Entry& entry : queue_) {
        held.push_back(entry.beat.names);
    }
}

Cycle ScriptedSource::tick(Cycle cycle) {
    if (out.take_sync_request()) {
        sync_seen_at.push_back(cycle);
    }
    if (out.flush_requested() && !beats_to_flush_) {
        flush_seen_at.push_back(cycle);
        const auto is_later = [cycle](const Entry& entry) { return entry.from > cycle; };
        beats_to_flush_ = std::find_if(queue_.begin(), queue_.end(), is_later) - queue_.begin();
    }
    if (!queue_.empty() && queue_.front().from <= cycle && out.can_send()) {
        out.send(queue_.front().beat);
        queue_.pop_front();
        sent_at.push_back(cycle);
        if (beats_to_flush_ > 0U) {
            --*beats_to_flush_;
        }
    }
    if (beats_to_flush_ == 0U && answers_flush) {
        beats_to_flush_.reset();
        out.acknowledge_flush();
    }
    return queue_.empty() || out.waiting() ? asleep : queue_.front().from;
}

void RecordingSink::flush() {
    flushing_ = true;
    in.request_flush();
    wake();
}

std::vector<Cycle> RecordingSink::cycles() const {
    std::vector<Cycle> all;
    all.reserve(arrivals.size());
    for (const Arrival& arrival : arrivals) {
        all.push_back(arrival.cycle);
    }
    return all;
}

std::vector<std::uint8_t> RecordingSink::bytes_of(TraceId id) const {
    std::vector<std::uint8_t> bytes;
    for (const Arrival& arrival : arrivals) {
        if (arrival.beat.id == id) {
            bytes.insert(bytes.end(), arrival.beat.bytes().begin(), arrival.beat.bytes().end());
        }
    }
    return bytes;
}

Cycle RecordingSink::tick(Cycle cycle) {
    if (const Beat* beat = in.front(); beat != nullptr && ready(cycle)) {
        arrivals.push_back({cycle, *beat});
        if (ledger() != nullptr) {
            ledger()->deliver(beat->names);
        }
        in.pop();
    }
    if (flushing_ && in.flushed()) {
        flushing_ = false;
        flushed_at.push_back(cycle);
    }
    return in.empty() ? asleep : cycle + one_cycle;
}

std::vector<std::uint8_t> pattern_bytes(TraceId id, std::uint64_t count) {
    std::vector<std::uint8_t> bytes(count);
    for (std::uint64_t offset = 0; offset < count; ++offset) {
        bytes[offset] = pattern_byte(id, offset);
    }
    return bytes;
}

std::uint64_t counter(const Component& component, const std::string& name) {
    for (const Counter& entry : component.counters()) {
        if (entry.name == name) {
            return entry.value;
        }
    }
    throw std::out_of_range(std::string(component.name()) + " has no counter " + name);
}

}  // namespace tracefab::test
