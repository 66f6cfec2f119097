#include "machine/delivery/period_tracker.hpp"

#include <algorithm>
#include <utility>

namespace tracefab {

bool PeriodTracker::is_start(EncoderId encoder, std::uint64_t offset) const {
    if (pickup_ == Pickup::Uncertain) {
        return landmarks_.flush_until(encoder, offset).offset == offset;
    }
    const SyncPoint* sync = landmarks_.sync_from(encoder, offset);
    return sync != nullptr && sync->offset == offset;
}

std::optional<std::uint64_t> PeriodTracker::traced_at_stop(EncoderId encoder, std::uint64_t offset) const {
    if (const FlushPoint flush = landmarks_.flush_until(encoder, offset); flush.offset == offset) {
        return flush.traced;
    }
    if (pickup_ == Pickup::AtAnySync && is_start(encoder, offset)) {
        return landmarks_.sync_from(encoder, offset)->traced;
    }
    return std::nullopt;
}

[[gnu::noinline]] void PeriodTracker::look_for_syncs(Lane lane, ByteRange range) {
    LaneState& state = state_of(lane);
    const std::uint64_t place = state.size - range.size;
    if (range.encoder == no_encoder) {
        return;
    }
    if (landmarks_.is_stm(range.encoder)) {
        add_messages(lane, state, range);
        return;
    }
    Run& run = run_for(state, range);
    while (run.clear_until < range.end()) {
        const SyncPoint* sync = landmarks_.sync_from(range.encoder, run.clear_until);
        if (sync == nullptr || sync->offset >= range.end()) {
            run.clear_until = sync != nullptr ? sync->offset : landmarks_.end_of(range.encoder).offset;
            break;
        }
        begin_period(lane, state, run, *sync, place + (sync->offset - range.offset));
        run.clear_until = sync->offset + 1;
    }
    run.end = range.end();
    run.end_place = state.size;
}

void PeriodTracker::add_messages(Lane name, LaneState& lane, const ByteRange& range) {
    if (!lane.runs.empty()) {
        end_runs(lane);
        note_hole(lane);
    }
    std::vector<MessageRun>& runs = buffer_.message_runs;
    const std::uint64_t place = lane.size - range.size;
    const auto goes_on = [&](const MessageRun& last) {
        return last.encoder == range.encoder && last.end == range.offset &&
               last.place + (last.end - last.begin) == place;
    };
    if (!lane.message_run || !goes_on(runs[*lane.message_run])) {
        runs.push_back({.encoder = range.encoder,
                        .lane = name,
                        .begin = range.offset,
                        .place = place,
                        .is_reached = !lane.message_run && !lane.in_hole});
        lane.message_run = runs.size() - 1;
    }
    MessageRun& run = runs[*lane.message_run];
    run.end = range.end();
    if (const SyncPoint* sync = run.sync ? nullptr : landmarks_.sync_from(range.encoder, range.offset);
        sync != nullptr && sync->offset < run.end) {
        run.sync = sync->offset;
    }
}

const MessageRun* PeriodTracker::open_run_of(EncoderId stm) const {
    for (const LaneState& lane : lanes_) {
        if (lane.message_run && buffer_.message_runs[*lane.message_run].encoder == stm) {
            return &buffer_.message_runs[*lane.message_run];
        }
    }
    return nullptr;
}

PeriodTracker::Run& PeriodTracker::run_for(LaneState& lane, const ByteRange& range) {
    const auto own = std::ranges::find(lane.runs, range.encoder, &Run::encoder);
    if (own != lane.runs.end() && own->end == range.offset) {
        return *own;
    }
    const bool starts_whole = is_start(range.encoder, range.offset);
    buffer_.has_cut_start |= !starts_whole;
    if (own != lane.runs.end()) {
        if (!end_run(*own) || !starts_whole) {
            note_hole(lane);
        }
        lane.runs.erase(own);
    } else if ((pickup_ == Pickup::AtAnySync && !lane.runs.empty()) || lane.message_run) {
        end_runs(lane);
        note_hole(lane);
    }
    return lane.runs.emplace_back(Run{.encoder = range.encoder, .clear_until = range.offset});
}

void PeriodTracker::begin_period(Lane name, LaneState& lane, Run& run, const SyncPoint& sync, std::uint64_t place) {
    if (run.sync) {
        DeliveredPeriod& last = run.periods.back();
        last.least = last.most = sync.traced - run.sync->traced;
        last.end_offset = sync.offset;
        last.end_place = place;
        last.is_settled = last.is_reached;
    }
    run.periods.push_back({.encoder = run.encoder,
                           .lane = name,
                           .is_reached = !std::exchange(lane.in_hole, false),
                           .follows_on = run.sync.has_value(),
                           .offset = sync.offset,
                           .place = place,
                           .position = sync.position,
                           .retired = sync.retired});
    run.sync = sync;
}

bool PeriodTracker::end_run(Run& run) {
    const std::optional<std::uint64_t> traced = traced_at_stop(run.encoder, run.end);
    buffer_.has_cut_end |= !traced;
    if (run.sync) {
        DeliveredPeriod& last = run.periods.back();
        last.end_offset = run.end;
        last.end_place = run.end_place;
        last.is_settled = traced && last.is_reached;
        const SyncPoint* next = landmarks_.sync_from(run.encoder, run.end);
        const std::uint64_t later = next != nullptr ? next->traced : landmarks_.end_of(run.encoder).traced;
        const std::uint64_t earlier = std::max(landmarks_.flush_until(run.encoder, run.end).traced, run.sync->traced);
        last.least = traced.value_or(earlier) - run.sync->traced;
        last.most = traced.value_or(later) - run.sync->traced;
        if (last.follows_on && run.end < run.sync->offset + run.sync->overlap) {
            run.periods[run.periods.size() - 2].least = 0;
        }
    }
    buffer_.periods.insert(buffer_.periods.end(), run.periods.begin(), run.periods.end());
    return traced.has_value();
}

void PeriodTracker::end_runs(LaneState& lane) {
    for (Run& run : lane.runs) {
        end_run(run);
    }
    lane.runs.clear();
}

void PeriodTracker::note_hole(LaneState& lane) {
    lane.in_hole = buffer_.has_hole = true;
}

void PeriodTracker::add_strays(Lane lane, std::uint32_t count) {
    LaneState& state = state_of(lane);
    state.size += count;
    end_runs(state);
    note_hole(state);
    buffer_.has_cut_end = true;
}

void PeriodTracker::restart() {
    for (LaneState& lane : lanes_) {
        end_runs(lane);
        lane.in_hole = false;
        lane.message_run.reset();
    }
}

bool PeriodTracker::has_had(EncoderId encoder) const {
    return open_run_of(encoder) != nullptr || std::ranges::any_of(lanes_, [encoder](const LaneState& lane) {
               return std::ranges::count(lane.runs, encoder, &Run::encoder) != 0;
           });
}

bool PeriodTracker::can_go_on_with(const ByteRange& range) const {
    if (const MessageRun* run = open_run_of(range.encoder)) {
        return run->end == range.offset;
    }
    for (const LaneState& lane : lanes_) {
        if (const auto own = std::ranges::find(lane.runs, range.encoder, &Run::encoder); own != lane.runs.end()) {
            return own->end == range.offset ||
                   (traced_at_stop(range.encoder, own->end) && is_start(range.encoder, range.offset));
        }
    }
    return is_start(range.encoder, range.offset);
}

DeliveredBuffer PeriodTracker::finish(bool keeps_periods) {
    restart();
    const bool has_lost_step = pickup_ == Pickup::Uncertain && (buffer_.has_hole || buffer_.has_cut_start);
    const bool is_cut = has_lost_step || (pickup_ == Pickup::Uncertain && buffer_.has_cut_end);
    for (DeliveredPeriod& period : buffer_.periods) {
        period.is_reached &= !has_lost_step;
        period.is_settled &= !is_cut;
    }
    buffer_.is_unpredictable = buffer_.has_hole || is_cut;
    if (!keeps_periods) {
        buffer_.merge_settled();
    }
    return std::move(buffer_);
}

}  // namespace tracefab
