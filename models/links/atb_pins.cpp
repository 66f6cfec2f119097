#include "tracefab/links/atb_pins.hpp"

#include <stdexcept>
#include <utility>

namespace tracefab {

AtbPins::AtbPins(const std::string& port)
    : atvalid((port + "_atvalid").c_str()),
      atready((port + "_atready").c_str()),
      atbytes((port + "_atbytes").c_str()),
      atid((port + "_atid").c_str()),
      afvalid((port + "_afvalid").c_str()),
      afready((port + "_afready").c_str()),
      syncreq((port + "_syncreq").c_str()) {}

AtbToPinsBase::AtbToPinsBase(const char* name, PinComponent& owner, ReadyTiming ready)
    : TargetSocket(name), AtbPins(name), owner_(owner), ready_timing_(ready) {
    owner.ports_.push_back(this);
}

void AtbToPinsBase::list_held(std::vector<ByteRange>& held) const {
    if (offered_) {
        held.push_back(offered_->names);
    }
}

tlm::tlm_sync_enum AtbToPinsBase::nb_transport_fw(Beat& beat, AtbPhase& phase, sc_core::sc_time& /*delay*/) {
    owner_.settle();
    if (phase == AtbPhase::FlushDone) {
        acknowledged_ = true;
        flush_owes_beat_ = offered_.has_value();
        return tlm::TLM_COMPLETED;
    }
    if (std::exchange(sender_waits_, true)) {
        refuse_transfer();
    }
    if (beat.size() > width_bytes()) {
        throw std::logic_error(std::string(name()) + " got a beat that is wider than its ATDATA");
    }
    offered_ = beat;
    // Only after the edge do the pins show whether there is room for another.
    return tlm::TLM_ACCEPTED;
}

void AtbToPinsBase::drive(Time /*time*/) {
    atvalid.write(offered_.has_value());
    if (offered_) {
        write_data(*offered_);
        atbytes.write(offered_->size() - 1);
        atid.write(raw(offered_->id));
    }
    const bool beat_will_go = ready_timing_ == ReadyTiming::Registered && atready.read();
    afready.write(acknowledged_ && (!flush_owes_beat_ || beat_will_go));
}

void AtbToPinsBase::sample() {
    if (offered_ && atvalid.read() && atready.read()) {
        if (dropping) {
            owner_.lose(offered_->names, *dropping);
        } else {
            owner_.enter(offered_->id, offered_->names);
        }
        offered_.reset();
        flush_owes_beat_ = false;
    }
    if (afready.read()) {
        flush_is_out_ = acknowledged_ = false;
    }
    // A pulse that does not come from a register may have begun since the last look.
    if (syncreq.read() && !sync_passed_on_) {
        signal(AtbPhase::SyncRequest);
    }
}

void AtbToPinsBase::look() {
    if (sender_waits_ && !offered_ && (ready_timing_ == ReadyTiming::Any || atready.read())) {
        sender_waits_ = false;
        signal(AtbPhase::Ready);
    }
    if (afvalid.read() && !std::exchange(flush_is_out_, true)) {
        acknowledged_ = !connected();
        signal(AtbPhase::FlushRequest);
    }
    sync_passed_on_ = syncreq.read();
    if (sync_passed_on_) {
        signal(AtbPhase::SyncRequest);
    }
}

void AtbToPinsBase::signal(AtbPhase phase) {
    if (connected()) {
        backward({}, phase);
    }
}

AtbFromPinsBase::AtbFromPinsBase(const char* name, PinComponent& owner)
    : InitiatorSocket(name), AtbPins(name), owner_(owner) {
    owner.ports_.push_back(this);
}

tlm::tlm_sync_enum AtbFromPinsBase::nb_transport_bw(Beat& /*beat*/, AtbPhase& phase, sc_core::sc_time& /*delay*/) {
    owner_.settle();
    if (phase == AtbPhase::Ready) {
        ready_from_ = owner_.now() + Time{1};
    } else if (phase == AtbPhase::FlushRequest) {
        flush_requested_at_ = owner_.now();
    } else {
        sync_request_.fire(owner_.now());
    }
    return tlm::TLM_COMPLETED;
}

void AtbFromPinsBase::drive(Time time) {
    atready.write(time >= ready_from_);
    afvalid.write(flush_requested_at_ < time);
    syncreq.write(sync_request_.fired_before(time));
}

void AtbFromPinsBase::sample() {
    if (atvalid.read() && atready.read()) {
        pass_beat();
    }
    if (afvalid.read() && afready.read()) {
        flush_requested_at_ = Time::never();
        forward({}, AtbPhase::FlushDone);
    }
    sync_request_.take(owner_.now());
}

void AtbFromPinsBase::pass_beat() {
    if (atbytes.read() >= width_bytes()) {
        throw std::logic_error(std::string(name()) + " has an ATBYTES that is too large for its ATDATA");
    }
    Beat beat{.id = static_cast<TraceId>(atid.read())};
    beat.names = owner_.leave(beat.id, atbytes.read() + 1);
    read_data(beat);
    if (!connected()) {
        owner_.lose(beat.names, Loss::PortClosed);
    } else if (forward(beat, AtbPhase::Transfer) != tlm::TLM_COMPLETED) {
        ready_from_ = Time::never();
    }
}

}  // namespace tracefab
