#include "tracefab/tmc/etf.hpp"

#include <algorithm>
#include <cstring>

#include "tracefab/formats/frame_runs.hpp"

namespace tracefab {
namespace {

// clang-format off
constexpr IntegrationRegister output_ready{.declaration = {.name = "ITATBMCTR2", .offset = 0xED4, .access = Access::ReadOnly, .meaning = "Integration: senses the output's ATREADY"}, .senses_ready = {integration::handshake.mask()}};
constexpr IntegrationRegister output_valid{.declaration = {.name = "ITATBMCTR0", .offset = 0xEDC, .access = Access::WriteOnly, .meaning = "Integration: drives the output's ATVALID"}, .drives_valid = {integration::handshake.mask()}};
// clang-format on

}  // namespace

Etf::Etf(const sc_core::sc_module_name& name, const EtfParams& params, ClockDomain& clock)
    : Etb(name, params, tmc::Configuration::Etf, clock), beat_size_(params.width / 8) {
    add_integration_register(output_ready);
    add_integration_register(output_valid);
}

void Etf::list_held(std::vector<ByteRange>& held) const {
    Etb::list_held(held);
    for (std::size_t index = sent_; index < beat_count_; ++index) {
        held.push_back(beats_[index].names);
    }
    held.insert(held.end(), names_.ranges().begin(), names_.ranges().end());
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

Address Etf::begin_capture() {
    leaving_id_.reset();
    return Etb::begin_capture();
}

void Etf::abandon_capture() {
    while (has_beat()) {
        lose(beats_[sent_++].names, Loss::DisabledEarly);
    }
    lose_all(names_.ranges(), Loss::DisabledEarly);
    names_.clear();
    Etb::abandon_capture();
}

void Etf::store(const Frame& frame, const FrameNames& names) {
    if (mode() != tmc::Mode::HardwareFifo) {
        Etb::store(frame, names);
        return;
    }
    write_frame(frame);
    names_.push_all(names);
}

[[gnu::flatten]] Cycle Etf::tick(Cycle cycle) {
    move_out();
    return take_in() || can_move_out() ? cycle + one_cycle : asleep;
}

void Etf::drain() {
    leaving_id_.reset();
    enter_draining();
}

bool Etf::forwards() const {
    const bool is_fifo = mode() == tmc::Mode::HardwareFifo && (state() == State::Running || state() == State::Stopping);
    return is_fifo || state() == State::Draining;
}

void Etf::move_out() {
    if (out.has_request()) [[unlikely]] {
        follow_downstream();
    }
    if (!has_beat() && has_data()) {
        load_frame();
    }
    if (has_beat() && out.can_send()) {
        out.send(beats_[sent_++]);
    }
    if (flush_left_ && (!has_data() || (*flush_left_ == 0 && !has_beat()))) {
        flush_left_.reset();
        flush_seen_ = false;
        out.acknowledge_flush();
    }
}

bool Etf::can_move_out() const {
    return has_data() ? !out.waiting() || !has_beat() : flush_left_.has_value();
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
        names_.push_all(stored);
    }
    sent_ = beat_count_ = 0;
    const FrameRuns runs(frame_at(read_pointer()), leaving_id_);
    for (const FrameRuns::Run& run : runs) {
        add_beats(run.id, &runs.data[run.from], run.size);
    }
    release(frame_size);
    if (flush_left_) {
        *flush_left_ -= std::min<std::uint64_t>(*flush_left_, frame_size);
    }
}

void Etf::add_beats(std::optional<TraceId> id, const std::uint8_t* bytes, std::uint32_t count) {
    const std::uint32_t most = id == trigger_id ? 1 : beat_size_;
    const auto add = [&](const ByteRange& names) {
        // After a wrap, the bytes before the first ID cannot be sent. With no output bound, none can.
        if (!id || !out.connected()) {
            lose(names, id ? Loss::PortClosed : Loss::Wrap);
            return;
        }
        for (std::uint32_t done = 0; done < names.size; done += most) {
            Beat& beat = beats_[beat_count_++];
            std::memcpy(beat.data.data(), bytes + done, Beat::widest);
            beat.names = names.part(done, std::min(most, names.size - done));
            beat.id = *id;
        }
        bytes += names.size;
    };
    if (names_.ranges().empty()) {
        add({.size = count});
    } else {
        names_.pop(count, add);
    }
}

}  // namespace tracefab
