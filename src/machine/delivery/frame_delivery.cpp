#include "machine/delivery/frame_delivery.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "tracefab/formats/etm4/packets.hpp"

namespace tracefab {
namespace {

/// Whether each byte that is no ID has a name. Those that are not have padding, or are no trace, as a barrier is.
bool is_full_frame(const std::uint8_t* frame, std::uint32_t payload) {
    const unsigned ids = count_ids(frame);
    return ids + payload == frame_slots && ids != frame_size / 2;
}

}  // namespace

FrameDelivery::FrameDelivery(Ledger& ledger, const Landmarks& landmarks, TraceForm form)
    : ledger_(ledger),
      buffer_(ledger.new_buffer()),
      form_(form),
      tracker_(landmarks, form.is_riscv ? Pickup::Uncertain : Pickup::AtAnySync) {}

void FrameDelivery::deliver(ByteView frames, const FrameNames& names) {
    NameReader reader(names.ranges);
    const ByteView payloads = names.payloads;
    if (!form_.is_framed) {
        has_frames_ |= !payloads.empty();
        deliver_bare(frames, payloads, reader);
        return;
    }
    for (std::size_t first = 0; first < payloads.size();) {
        std::size_t end = first;
        while (end != payloads.size() && is_full_frame(&frames[end * frame_size], payloads[end])) {
            ++end;
        }
        has_frames_ = true;
        deliver_full_frames(frames.subspan(first * frame_size, (end - first) * frame_size), reader);
        if (end != payloads.size()) {
            deliver_other_frame(frames.subspan(end * frame_size, frame_size), payloads[end], reader);
        }
        first = end + 1;
    }
}

void FrameDelivery::deliver_bare(ByteView bytes, ByteView payloads, NameReader& names) {
    std::uint32_t waiting = 0;
    std::size_t at = 0;
    const auto hand_over_waiting = [&] {
        names.read(std::exchange(waiting, 0), [&](const ByteRange& range) {
            if (range.encoder == no_encoder) {
                deliver_nameless(bytes.subspan(at, range.size));
            } else {
                tracker_.add(std::nullopt, range);
                ledger_.deliver(range, true, buffer_);
            }
            at += range.size;
        });
    };
    for (const std::uint32_t payload : payloads) {
        if (waiting += payload; payload != frame_size) {
            hand_over_waiting();
            const std::size_t rest = std::min(frame_size - payload, bytes.size() - at);
            deliver_nameless(bytes.subspan(std::exchange(at, at + rest), rest));
        }
    }
    hand_over_waiting();
}

void FrameDelivery::deliver_nameless(ByteView bytes) {
    const auto size = static_cast<std::uint32_t>(bytes.size());
    if (form_.is_riscv || std::ranges::count(bytes, etm4::ignore_packet) == size) {
        tracker_.add_padding(std::nullopt, size);
    } else {
        tracker_.add_strays(std::nullopt, size);
    }
}

[[gnu::flatten]] void FrameDelivery::deliver_full_frames(ByteView frames, NameReader& names) {
    NameReader reader = names;  // A local one can stay in registers.
    id_ = visit_runs(frames, id_, [&](const SourceRun& run) { hand_over(run.id, run.size, reader); });
    names = reader;
}

void FrameDelivery::deliver_other_frame(ByteView frame, std::uint32_t payload, NameReader& names) {
    if (payload == frame_slots) {  // It had no room for an ID, whatever has been written over it since.
        hand_over(id_, payload, names);
        return;
    }
    if (find_barrier(frame) == 0) {
        hand_over(unknown_id, payload, names);
        restart();
        return;
    }
    std::uint32_t data = 0;
    visit_runs(frame, id_, [&data](const SourceRun& run) { data += run.id != padding_id ? run.size : 0; });
    // Only the bytes before the frame's first ID can have been padding and seem data, or the reverse.
    std::uint32_t unnamed = data - std::min(data, payload);
    hand_over(padding_id, payload - std::min(data, payload), names);
    id_ = visit_runs(frame, id_, [&](const SourceRun& run) {
        const std::uint32_t size = run.id != padding_id ? run.size : 0;
        const std::uint32_t strays = std::min(unnamed, size);
        unnamed -= strays;
        if (strays != 0 && is_source_id(run.id)) {
            tracker_.add_strays(run.id, strays);
        }
        hand_over(run.id, size - strays, names);
    });
}

void FrameDelivery::hand_over(TraceId id, std::uint32_t count, NameReader& names) {
    if (is_source_id(id)) {
        hand_to(id, count, names);
        return;
    }
    names.read(count, [this](const ByteRange& range) {
        if (range.encoder != no_encoder) {
            tracker_.note_unclaimed();
        }
        ledger_.deliver(range, false, buffer_);
    });
}

void FrameDelivery::hand_to(Lane lane, std::uint32_t count, NameReader& names) {
    names.read(count, [this, lane](const ByteRange& range) {
        tracker_.add(lane, range);
        ledger_.deliver(range, true, buffer_);
    });
}

void FrameDelivery::restart() {
    id_ = unknown_id;
    has_frames_ = false;
    buffer_ = ledger_.new_buffer();
    tracker_.restart();
}

bool FrameDelivery::can_go_on_with(const FrameNames& names) const {
    std::set<EncoderId> seen;
    for (const ByteRange& range : names.ranges) {
        // A newcomer whose ID the piece gives harms no other source, wherever its bytes begin.
        if (range.encoder != no_encoder && seen.insert(range.encoder).second &&
            (seen.size() == 1 || tracker_.has_had(range.encoder)) && !tracker_.can_go_on_with(range)) {
            return false;
        }
    }
    return true;
}

}  // namespace tracefab
