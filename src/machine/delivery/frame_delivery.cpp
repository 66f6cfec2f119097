#include "machine/delivery/frame_delivery.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "host/lists.hpp"
#include "tracefab/formats/frame_runs.hpp"

namespace tracefab {

FrameDelivery::FrameDelivery(Ledger& ledger, const Landmarks& landmarks, TraceForm form)
    : ledger_(ledger),
      buffer_(ledger.new_buffer()),
      is_framed_(form.is_framed),
      tracker_(landmarks, form.is_riscv ? Pickup::Uncertain : Pickup::AtAnySync) {}

void FrameDelivery::deliver(ByteView frames, const FrameNames& names) {
    names_.push_all(names);
    for (std::size_t index = 0; index < names.payloads.size(); ++index) {
        const std::uint32_t payload = names.payloads[index];
        has_frames_ = true;
        if (is_framed_) {
            deliver_frame(frames.subspan(index * frame_size).first<frame_size>(), payload);
        } else if (waiting_ += payload; payload != frame_size) {
            hand_over(std::nullopt, std::exchange(waiting_, 0));
            tracker_.add(std::nullopt, {.size = static_cast<std::uint32_t>(frame_size) - payload});
        }
    }
    hand_over(id_, std::exchange(waiting_, 0));
}

void FrameDelivery::deliver_frame(std::span<const std::uint8_t, frame_size> frame, std::uint32_t payload) {
    if (payload == frame_size - 1) {  // It has no room for an ID.
        waiting_ += payload;
        return;
    }
    const std::optional<TraceId> before = id_;
    const FrameRuns runs(frame, id_);
    const auto data = static_cast<std::uint32_t>(sum_of(runs, &FrameRuns::Run::size));
    if (data == payload && runs.count == 1 && runs.begin()->id == before && id_ == before) {
        waiting_ += payload;
        return;
    }
    hand_over(before, std::exchange(waiting_, 0));
    if (std::ranges::equal(frame, barrier_frame)) {
        hand_over(std::nullopt, payload);
        restart();
        return;
    }
    // Only the bytes before the frame's first ID can have been padding and seem data, or the reverse.
    std::uint32_t unnamed = data - std::min(data, payload);
    hand_over(padding_id, payload - std::min(data, payload));
    for (const FrameRuns::Run& run : runs) {
        const std::uint32_t strays = std::min<std::uint32_t>(unnamed, run.size);
        unnamed -= strays;
        if (strays != 0 && run.id && is_source_id(*run.id)) {
            tracker_.add_strays(run.id, strays);
        }
        hand_over(run.id, run.size - strays);
    }
}

void FrameDelivery::hand_over(std::optional<TraceId> id, std::uint32_t count) {
    const bool has_lane = !is_framed_ || (id && is_source_id(*id));
    names_.pop(count, [&](const ByteRange& range) {
        if (has_lane) {
            tracker_.add(id, range);
        } else if (range.encoder != no_encoder) {
            tracker_.note_unclaimed();
        }
        ledger_.deliver(range, has_lane, buffer_);
    });
}

void FrameDelivery::restart() {
    id_.reset();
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
