// A source of whole messages, and what the tests of the RISC-V links share.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "models/links/link_bench.hpp"
#include "models/support/waiting.hpp"

namespace tracefab::test {

using Bytes = std::vector<std::uint8_t>;

// Values of a control register, from the specification.
inline constexpr std::uint32_t is_active = 0x1;
inline constexpr std::uint32_t is_enabled = 0x3;
inline constexpr std::uint32_t is_empty = 0x8;

/// A message with N-Trace's framing, of at least two bytes. Its first byte holds `tag`, which is below 64.
inline Bytes message(unsigned tag, std::size_t size) {
    Bytes bytes(size);
    for (std::size_t index = 0; index < size; ++index) {
        bytes[index] = static_cast<std::uint8_t>((tag + index * 5) << 2U);
    }
    bytes.back() |= 3U;
    return bytes;
}

inline Bytes slice(const Bytes& bytes, std::size_t from, std::size_t to) {
    return {bytes.begin() + static_cast<std::ptrdiff_t>(from), bytes.begin() + static_cast<std::ptrdiff_t>(to)};
}

/// Sends messages in beats of 8 bytes, and answers a flush once the messages that were due before it have gone.
class MessageSource final : public Component {
public:
    MessageSource(const sc_core::sc_module_name& name, ClockDomain& clock) : Component(name, clock) {}

    AtbOutput out{"out", *this};
    Bytes queued;
    std::vector<Cycle> sync_seen_at;
    bool answers_flush = true;

    /// The first beat is due at `from`, and each next one `gap` later.
    void queue(const Bytes& bytes, Cycle from = {}, Cycle gap = {}) {
        constexpr std::size_t width = 8;
        for (std::size_t done = 0; done < bytes.size(); done += width) {
            const auto size = static_cast<std::uint32_t>(std::min(width, bytes.size() - done));
            Beat beat{.names = {queued.size() + done, size, encoder_}, .continues = done + size != bytes.size()};
            std::copy_n(&bytes[done], size, beat.data.begin());
            queue_.push_back({beat, from, from + Cycle{gap.count() * (done / width)}});
        }
        queued.insert(queued.end(), bytes.begin(), bytes.end());
        ledger()->produce(encoder_, bytes.size(), 0);
        wake();
    }
    void queue_many(unsigned count, std::size_t size) {
        for (unsigned number = 0; number < count; ++number) {
            queue(message(number % 61, size));
        }
    }

    void attach(Ledger& ledger) override {
        Component::attach(ledger);
        encoder_ = ledger.add_encoder();
    }
    void list_held(std::vector<ByteRange>& held) const override {
        for (const Entry& entry : queue_) {
            held.push_back(entry.beat.names);
        }
    }

private:
    struct Entry {
        Beat beat;
        Cycle message_due;
        Cycle due;
    };

    Cycle tick(Cycle cycle) override {
        if (out.take_sync_request()) {
            sync_seen_at.push_back(cycle);
        }
        if (out.flush_requested() && !beats_to_flush_) {
            const auto is_later = [cycle](const Entry& entry) { return entry.message_due > cycle; };
            beats_to_flush_ = std::find_if(queue_.begin(), queue_.end(), is_later) - queue_.begin();
        }
        if (!queue_.empty() && queue_.front().due <= cycle && out.can_send()) {
            out.send(queue_.front().beat);
            queue_.pop_front();
            if (beats_to_flush_ > 0U) {
                --*beats_to_flush_;
            }
        }
        if (beats_to_flush_ == 0U && answers_flush) {
            beats_to_flush_.reset();
            out.acknowledge_flush();
        }
        return queue_.empty() || out.waiting() ? asleep : queue_.front().due;
    }

    std::deque<Entry> queue_;
    EncoderId encoder_ = no_encoder;
    std::optional<std::size_t> beats_to_flush_;
};

/// A bench with a ledger and a log of misuse, whose registers are reached by their offsets in the specification.
struct MessageBench : Bench {
    using Bench::Bench;

    /// Call it once everything is bound. It ends on edge 0.
    void begin(std::vector<Component*> all) {
        parts = std::move(all);
        for (Component* part : parts) {
            part->attach(ledger);
            if (RegisterFile* registers = part->registers()) {
                registers->report_misuse_to(misuse);
            }
        }
        run_to(Cycle{0});
    }
    static std::uint32_t read(Component& part, std::uint32_t offset) {
        return read_register(*part.registers(), {.offset = offset});
    }
    static void write(Component& part, std::uint32_t offset, std::uint32_t value) {
        write_register(*part.registers(), {.offset = offset}, value);
    }
    std::uint64_t lost(Loss cause) const { return ledger.audit().lost_to(cause); }
    /// Each as "KIND REGISTER".
    Texts misuses() const {
        Texts texts;
        for (const Misuse& each : misuse.entries()) {
            texts.push_back(std::string(misuse_names[raw(each.kind)]) + " " + each.register_name);
        }
        return texts;
    }

    Ledger ledger;
    MisuseLog misuse;
    std::vector<Component*> parts;
};

inline std::vector<std::uint32_t> beat_sizes(const RecordingSink& sink) {
    std::vector<std::uint32_t> sizes;
    sizes.reserve(sink.arrivals.size());
    for (const RecordingSink::Arrival& arrival : sink.arrivals) {
        sizes.push_back(arrival.beat.size());
    }
    return sizes;
}

}  // namespace tracefab::test
