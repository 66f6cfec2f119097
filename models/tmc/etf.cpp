#include "tracefab/tmc/etf.hpp"

#include <algorithm>

namespace tracefab {
namespace {

// clang-format off
constexpr IntegrationRegister output_ready{.declaration = {.name = "ITATBMCTR2", .offset = 0xED4, .access = Access::ReadOnly, .meaning = "Integration: senses the output's ATREADY"}, .senses_ready = {integration::handshake.mask()}};
constexpr IntegrationRegister output_valid{.declaration = {.name = "ITATBMCTR0", .offset = 0xEDC, .access = Access::WriteOnly, .meaning = "Integration: drives the output's ATVALID"}, .drives_valid = {integration::handshake.mask()}};
// clang-format on

}  // namespace

Etf::Etf(const sc_core::sc_module_name& name, const EtfParams& params, ClockDomain& clock)
    : Etb(name, params, tmc::Configuration::Etf, clock),
      beat_size_(params.width / 8),
      beats_in_frame_(static_cast<std::uint32_t>(divide_up(frame_size - 1, beat_size_))) {
    add_integration_register(output_ready);
    add_integration_register(output_valid);
}

void Etf::list_held(std::vector<ByteRange>& held) const {
    Etb::list_held(held);
    for (std::size_t index = sent_; index < piece_count_; ++index) {
        held.push_back(pieces_[index].names);
    }
}

std::vector<Cause> Etf::output_causes() const {
    return has_beat() && out.waiting() ? std::vector{*out.back_pressure()} : std::vector<Cause>{};
}

void Etf::list_waits(std::vector<Wait>& waits) const {
    Etb::list_waits(waits);
    if (flush_seen_) {
        add_wait(waits, out.answering_flush(), flush_left_ ? std::nullopt : in.open_flush());
        for (const Cause& cause : output_causes()) {
            waits.push_back({out.answering_flush(), cause});
        }
    }
}

void Etf::on_reset(Loss cause) {
    Etb::on_reset(cause);
    while (has_beat()) {
        lose(pieces_[sent_++].names, cause);
    }
    leaving_id_.reset();
    unnoted_.clear();
    flush_seen_ = false;
    flush_left_.reset();
}

Address Etf::begin_capture() {
    leaving_id_.reset();
    return Etb::begin_capture();
}

void Etf::abandon_capture() {
    while (has_beat()) {
        lose(pieces_[sent_++].names, Loss::DisabledEarly);
    }
    Etb::abandon_capture();
}

std::size_t Etf::store(const std::uint8_t* frames, std::span<const FrameStamp> stamps) {
    if (mode() != tmc::Mode::HardwareFifo) {
        return Etb::store(frames, stamps);
    }
    // As a FIFO, the RAM needs no shadow: the names wait in their order.
    const std::size_t count = write_frames(frames, stamps.size());
    claim_unnoted(count * frame_size);
    unnoted_.push_all(stamps.first(count));
    const Cycle earliest = std::max(clock().cycle(), takes_from());
    for (FrameStamp* stamp = unnoted_.end() - count; stamp != unnoted_.end() && stamp->edge < earliest; ++stamp) {
        stamp->edge = earliest;
    }
    return count;
}

Cycle Etf::step(Cycle cycle) {
    if (out.has_request()) [[unlikely]] {
        follow_downstream();
    }
    send(cycle, cycle);
    if (flush_left_ && (!has_data() || (*flush_left_ == 0 && !has_beat()))) [[unlikely]] {
        flush_left_.reset();
        flush_seen_ = false;
        out.acknowledge_flush();
    }
    take_in(cycle);
    note_stores_before(cycle + one_cycle);
    return next_edge();
}

Cycle Etf::advance(Cycle first, Cycle last) {
    bool was_full = false;
    do {
        while (take_ahead(first, last)) {
        }
        was_full = has_waiting_frame();
        if (has_data() && out.connected()) {
            send(first, last);
        }
    } while (was_full && !has_waiting_frame() && !out.has_spent_promise());
    const Cycle load = has_data() ? next_load(first) : Cycle::never();
    note_stores_before(std::min(load, last + one_cycle));
    const bool may_get_data = forwards() && in.next_due() != Cycle::never();
    out.rest_until(has_beat() ? first : std::min(load, may_get_data ? in.next_due() : Cycle::never()), last);
    return next_edge();
}

Cycle Etf::next_edge() const {
    Cycle next = std::min(next_to_take_in(), unnoted_.empty() ? asleep : unnoted_.front().edge);
    if (has_data()) {
        return std::min(next, has_beat() ? out.next_try(loaded_at_) : next_load(next_cycle()));
    }
    return flush_left_ ? next_cycle() : next;
}

void Etf::drain() {
    leaving_id_.reset();
    enter_draining();
}

bool Etf::forwards() const {
    const bool is_fifo = mode() == tmc::Mode::HardwareFifo && (state() == State::Running || state() == State::Stopping);
    return is_fifo || state() == State::Draining;
}

Cycle Etf::next_load(Cycle first) const {
    const bool is_unnoted = !unnoted_.empty() && unnoted_.size() * frame_size >= level();
    return greatest_of(first, out.free_from(), loads_from_, is_unnoted ? unnoted_.front().edge + one_cycle : first);
}

void Etf::note_stores_before(Cycle edge) {
    if (!unnoted_.empty() && unnoted_.front().edge < edge) {
        do {
            unnoted_.pop();
        } while (!unnoted_.empty() && unnoted_.front().edge < edge);
        loads_from_ = std::max(loads_from_, edge);
        note_level(level() - unnoted_.size() * frame_size);
    }
}

[[gnu::flatten]] void Etf::send(Cycle first, Cycle last) {
    const Cycle free_before = out.free_from();
    while (has_data()) {
        if (!has_beat()) {
            const bool is_taking_ahead = is_ahead(first) && !has_waiting_frame();
            const Cycle last_load = is_taking_ahead ? std::min(last, std::max(in.next_due(), takes_from())) : last;
            Cycle load = next_load(first);
            if (is_taking_ahead && load + Cycle{beats_in_frame_} <= last_load) {
                send_plain_frames(first, last, last_load);
                load = next_load(first);
            }
            if (!has_data() || load > last_load || (out.free_from() != free_before && out.has_spent_promise())) {
                return;
            }
            note_stores_before(load);
            loaded_at_ = load;
            loads_from_ = load + one_cycle;
            load_frame();
            if (is_ahead(first) && has_waiting_frame()) {
                store_waiting_frames(load);
            }
        }
        for (; has_beat(); ++sent_) {
            if (!send_piece(pieces_[sent_], std::max(first, loaded_at_), last)) {
                return;
            }
        }
    }
}

bool Etf::send_piece(Piece& piece, Cycle first, Cycle last) {
    const std::uint32_t width = piece.id == trigger_id ? 1 : beat_size_;
    BeatTimer& timer = out.begin(last);
    std::uint32_t sent = 0;
    for (Cycle edge; sent != piece.names.size && (edge = timer.chance(first)) != Cycle::never();) {
        const std::uint32_t size = std::min(width, piece.names.size - sent);
        timer.add(edge, size);
        sent += size;
    }
    out.finish(piece.id, piece.names.part(0, sent), &leaving_[piece.from]);
    piece.names.offset += sent;
    piece.names.size -= sent;
    piece.from += sent;
    return piece.names.size == 0;
}

void Etf::send_plain_frames(Cycle first, Cycle last, Cycle last_load) {
    Cycle free = next_load(first);
    Promise promise = out.promise_from(free);
    if (!leaving_id_ || !is_source_id(*leaving_id_) || names().ranges().empty() ||
        std::min(promise.until, last) < free + Cycle{frame_size}) {
        return;
    }
    last_load = std::min(last_load, std::min(promise.until, last) - Cycle{frame_size});
    const TraceId id = *leaving_id_;
    const std::uint32_t width = beat_size_;
    const std::int64_t beats = beats_in_frame_;
    const std::int64_t cost = std::int64_t{frame_size - 1} + beats;
    // A frame is charged at once, which is safe while no edge gives back more than a beat costs.
    const std::int64_t refill = std::min<std::int64_t>(promise.refill.per_edge, width + 1);
    const std::int64_t up_to = refill != 0 ? promise.refill.up_to : promise.credit;
    const std::int64_t in_all = std::max(promise.credit + promise.refill.in_all, 0);
    const auto most = std::min<std::uint64_t>({level() / frame_size, bytes_to_end(read_pointer()) / frame_size,
                                               names().ranges().front().size / (frame_size - 1),
                                               static_cast<std::uint32_t>(in_all) / static_cast<std::uint32_t>(cost)});

    std::uint8_t* const bytes = out.room_for_bytes(most * frame_size);
    BeatStamp* beat = out.room_for_promised(most * beats);
    const std::uint32_t sent_before = out.bytes_sent();
    std::uint32_t sent = 0;
    const std::uint8_t* const oldest = frame_at(read_pointer()).data();
    const std::uint8_t* frame = oldest;
    // After the last stamp comes one that no load is later than.
    const std::size_t unnoted = unnoted_.size();
    unnoted_.room(1)->edge = Cycle::never();
    const FrameStamp* stamp = unnoted_.begin();
    std::uint64_t noted = level() / frame_size - unnoted;
    std::uint64_t highest = 0;
    std::int64_t credit = std::min<std::int64_t>(promise.credit, up_to);
    Cycle loaded = free;
    for (const std::uint8_t* const end = oldest + most * frame_size; frame != end; frame += frame_size) {
        const std::uint32_t size = unpack_plain(frame, id, bytes + sent);
        const Cycle load = noted == 0 ? std::max(free, stamp->edge + one_cycle) : free;
        const std::int64_t left =
            std::min(credit + static_cast<std::int64_t>((load - loaded).count()) * refill, up_to) - cost;
        if (size == 0 || load > last_load || left < 0) [[unlikely]] {
            break;
        }
        credit = left;
        for (; stamp->edge < load; ++stamp) {
            highest = std::max(highest, ++noted);
        }
        --noted;
        free = loaded = load;
        const std::uint32_t frame_end = sent + size;
        do {
            sent = std::min(sent + width, frame_end);
            free += one_cycle;
            *beat++ = {free, sent_before + sent};
        } while (sent != frame_end);
    }
    if (frame == oldest) {
        return;
    }
    unnoted_.pop(stamp - unnoted_.begin());
    note_level(highest * frame_size);
    release(frame - oldest);
    const ByteRange sent_names = names().ranges().front().part(0, sent);
    names().pop(sent, [](const ByteRange& /*range*/) {});
    const std::int64_t rest = in_all - (frame - oldest) / static_cast<std::int64_t>(frame_size) * cost;
    promise.credit = static_cast<std::int32_t>(std::min(credit, rest));
    promise.refill.in_all = static_cast<std::int32_t>(rest - promise.credit);
    out.finish_promised(beat, id, sent_names, promise);
}

[[gnu::noinline]] void Etf::follow_downstream() {
    const bool is_fifo = forwards() && state() != State::Draining;
    if (out.take_sync_request() && is_fifo) {
        in.request_sync();
    }
    if (out.flush_requested() && !flush_seen_) {
        flush_seen_ = true;
        if (is_fifo) {
            request_downstream_flush();
        } else {
            flush_left_ = 0;
        }
    }
}

[[gnu::flatten]] void Etf::load_frame() {
    if (mode() == tmc::Mode::Circular && shadow() != nullptr) {
        FrameNames stored;
        shadow()->take(read_pointer(), 1, stored);
        names().push_all(stored);
    }
    sent_ = piece_count_ = 0;
    const FrameRuns runs(frame_at(read_pointer()), leaving_id_);
    leaving_ = runs.data;
    for (const FrameRuns::Run& run : runs) {
        add_pieces(run);
    }
    release(frame_size);
    if (flush_left_) {
        *flush_left_ -= std::min<std::uint64_t>(*flush_left_, frame_size);
    }
}

void Etf::add_pieces(const FrameRuns::Run& run) {
    std::uint32_t from = run.from;
    const auto add = [&](const ByteRange& names) {
        // After a wrap, the bytes before the first ID cannot be sent. With no output bound, none can.
        if (!run.id || !out.connected()) {
            lose(names, run.id ? Loss::PortClosed : Loss::Wrap);
            return;
        }
        Piece& piece = pieces_[piece_count_++];
        assign(piece.names, names);
        piece.from = from;
        piece.id = *run.id;
        from += names.size;
    };
    if (names().ranges().empty()) {
        add({.size = run.size});
    } else {
        names().pop(run.size, add);
    }
}

}  // namespace tracefab
