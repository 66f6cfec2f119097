// The interconnect's edges other than the present one: ahead for an initiator, and behind for competing traffic.
#include <algorithm>

#include "tracefab/system/interconnect.hpp"

namespace tracefab {

bool Interconnect::accepts(Address address, std::uint64_t bytes) const {
    const bool meets_hole = is_in_hole(address) || (params_.hole_size != 0 && params_.hole_base - address < bytes);
    return !meets_hole && params_.read_write_overlap != InterconnectParams::Overlap::LocksUp &&
           out.is_sure_of(address, bytes);
}

void Interconnect::follow_dormancy() {
    const bool has_one = std::ranges::count(ports_, false, &AxiTarget::is_dormant) == 1;
    only_port_ = has_one ? &*std::ranges::find(ports_, false, &AxiTarget::is_dormant) : nullptr;
}

bool Interconnect::is_open_to_writes(std::uint32_t beat_size) const {
    return only_port_ != nullptr && params_.stall_time == Time{} && beat_size <= params_.width / 8 &&
           only_port_->empty(AxiChannel::ReadAddress);
}

bool Interconnect::takes_run(Cycle edge, std::uint32_t beat_size) const {
    if (!is_open_to_writes(beat_size) || traffic_due_ <= edge + one_cycle || writes_.path_free > edge + one_cycle ||
        !only_port_->empty(AxiChannel::WriteData)) {
        return false;
    }
    // The address may have gone on this very edge.
    const Cycle address = only_port_->due(AxiChannel::WriteAddress);
    const Transaction* collecting = writes_.first_in(Stage::Collecting);
    return address > edge && (collecting != nullptr ? collecting->port != nullptr : has_slot(writes_));
}

AxiAssurance::Steadiness Interconnect::steadiness(std::uint32_t beat_size) const {
    if (!is_open_to_writes(beat_size) || params_.traffic_period != Time{} || !reads_.queue.empty()) {
        return {};
    }
    const AxiTarget& port = *only_port_;
    const Steadiness target = out.target().steadiness(beat_size);
    const bool is_late = std::min(port.due(AxiChannel::WriteAddress), port.due(AxiChannel::WriteData)) < works_from_;
    if (is_late || target.latency == Cycle::never()) {
        return {};
    }
    // A burst goes on whole, perhaps behind a longer one that set out before it.
    constexpr Cycle passing_on{AxiTransfer::longest_burst + 2};
    return {write_latency_ + clock().cycles_in(params_.jitter) + passing_on + target.latency,
            std::min(params_.slots, target.most_writes)};
}

Cycle Interconnect::least_read_latency() const {
    return read_latency_ + out.target().least_read_latency();
}

bool Interconnect::answers_ahead() const {
    return only_port_ != nullptr && reads_.of_ports == 0 && only_port_->empty(AxiChannel::ReadAddress) &&
           out.target().answers_ahead();
}

void Interconnect::answer_through(Cycle last) {
    catch_up(clock().cycle() - one_cycle);
    is_behind_ = false;
    Cycle next = next_edge();
    while (!only_port_->is_untaken(AxiChannel::WriteResponse)) {
        if (writes_.counts[raw(Stage::Downstream)] + writes_.counts[raw(Stage::Forwarding)] != 0) {
            // The target must not pass the edge from which a write that it holds up can go on.
            if (out.waiting(AxiChannel::WriteAddress) || out.waiting(AxiChannel::WriteData)) {
                next = std::min(next, std::max(works_from_, clock().cycle()));
            }
            out.target().answer_through(std::min(next, last));
            next = std::min(next, std::max(out.due(AxiChannel::WriteResponse), works_from_));
        }
        if (next > last) {
            break;
        }
        work(next);
        next = next_edge();
    }
    wake_by(next);
}

bool Interconnect::is_unwatched() const {
    return traffic_due_ != Cycle::never() && writes_.of_ports + reads_.of_ports == 0 &&
           std::ranges::all_of(ports_, [](const AxiTarget& port) {
               return port.empty(AxiChannel::WriteAddress) && port.empty(AxiChannel::ReadAddress);
           });
}

void Interconnect::catch_up(Cycle last) {
    if (!is_behind_) {
        return;
    }
    for (Cycle next = next_edge(); next <= last; next = next_edge()) {
        work(next);
        skip_lone_traffic(last);
    }
}

void Interconnect::catch_up_to_present() const {
    if (is_behind_) {
        settle();
        const_cast<Interconnect*>(this)->catch_up(clock().cycle());
    }
}

// A burst that meets no other leaves nothing behind but its count and its draws.
void Interconnect::skip_lone_traffic(Cycle last) {
    if (!writes_.queue.empty() || !reads_.queue.empty() || params_.stall_time != Time{} || health_ != Health::Sound) {
        return;
    }
    const Cycle period = clock().cycles_in(params_.traffic_period);
    const Cycle longest_life =
        clock().cycles_in(std::max(params_.write_latency, params_.read_latency) + params_.jitter) +
        path_cycles(params_.traffic_burst) + Cycle{2};
    if (longest_life >= period || traffic_due_ < greatest_of(works_from_, writes_.path_free, reads_.path_free) ||
        traffic_due_ + period * 2 > last) {
        return;
    }
    // The last is worked through, which sets all the rest.
    const std::uint64_t bursts = (last - traffic_due_).count() / period.count() - 1;
    admitted_ += bursts;
    competing_ += bursts;
    traffic_due_ += period * (bursts - 1);
    const std::uint64_t draws_for_each = params_.jitter != Time{} ? 2 : 1;
    random_.discard((bursts - 1) * draws_for_each);
    plan_traffic(Cycle{});
    random_.discard(draws_for_each - 1);
}

}  // namespace tracefab
