// What the interconnect says that it waits for.
#include <algorithm>

#include "tracefab/system/interconnect.hpp"

namespace tracefab {

void Interconnect::list_waits(std::vector<Wait>& waits) const {
    catch_up_to_present();
    for (const Lane* lane : {&writes_, &reads_}) {
        if (!lane->queue.empty()) {
            list_oldest_waits(*lane, waits);
        }
        for (const AxiTarget& port : ports_) {
            list_port_waits(port, *lane, waits);
        }
    }
}

void Interconnect::list_oldest_waits(const Lane& lane, std::vector<Wait>& waits) const {
    const Transaction& oldest = lane.oldest();
    const auto add = [&](const std::optional<Cause>& cause) { add_wait(waits, {this, lane.duty}, cause); };
    add(stall_cause());
    if (is_out_of_turn(lane)) {
        add(Cause::awaiting({this, other(lane).duty}, oldest.admitted));
    }
    switch (oldest.stage) {
        case Stage::Collecting: break;
        case Stage::Travelling:
            if (oldest.due > clock().cycle()) {
                add(Cause::because(Cause::Kind::Delay, "its latency has not passed", oldest.admitted));
            } else if (oldest.route == Route::Target) {
                add(out.back_pressure(lane.request));
            }
            break;
        case Stage::Forwarding: add(out.back_pressure(AxiChannel::WriteData)); break;
        case Stage::Downstream: add(out.empty(lane.reply) ? out.open_request(lane.reply) : std::nullopt); break;
        case Stage::Answered:
            add(oldest.port != nullptr ? oldest.port->back_pressure(lane.reply) : std::nullopt);
            break;
        case Stage::Swallowed:
            add(Cause::because(Cause::Kind::Nothing,
                               health_ == Health::LockedUp
                                   ? "it locked up when a read and a write met at " +
                                         std::to_string(whole_nanoseconds(failed_at_)) + " ns"
                                   : "nothing answers at " + hex_text(raw(oldest.burst.address)),
                               oldest.admitted));
            break;
    }
}

void Interconnect::list_port_waits(const AxiTarget& port, const Lane& lane, std::vector<Wait>& waits) const {
    const auto first = std::ranges::find(lane.queue, &port, &Transaction::port);
    if (first != lane.queue.end()) {
        waits.push_back({port.sending(lane.reply), Cause::awaiting({this, lane.duty}, (*first)->admitted)});
    }
    const bool is_collecting = std::any_of(first, lane.queue.end(), [&port](const Transaction* each) {
        return each->port == &port && each->stage == Stage::Collecting;
    });
    if (is_collecting) {
        add_wait(waits, port.taking(AxiChannel::WriteData), stall_cause());
    }
    if (port.empty(lane.request)) {
        return;
    }
    for (const std::optional<Cause>& cause : {stall_cause(), slot_cause(lane)}) {
        add_wait(waits, port.taking(lane.request), cause);
        if (lane.is_write && !is_collecting) {
            add_wait(waits, port.taking(AxiChannel::WriteData), cause);
        }
        if (first == lane.queue.end()) {
            add_wait(waits, port.sending(lane.reply), cause);
        }
    }
}

std::optional<Cause> Interconnect::stall_cause() const {
    const std::optional<Time> end = stalled_until(now());
    if (!end) {
        return std::nullopt;
    }
    return *end == Time::never() ? Cause::because(Cause::Kind::Nothing, "its stalls leave no gap", params_.stall_at)
                                 : Cause::because(Cause::Kind::Delay, "it is stalled", *end - params_.stall_time);
}

std::optional<Cause> Interconnect::slot_cause(const Lane& lane) const {
    if (has_slot(lane)) {
        return std::nullopt;
    }
    Cause cause{.reason = "its slots are full, and ", .since = last_admission_};
    for (const Lane* holder : {&writes_, &reads_}) {
        if (!holder->queue.empty() && (holder == &lane || params_.read_slots == 0)) {
            cause.duties.push_back({this, holder->duty});
        }
    }
    return cause;
}

}  // namespace tracefab
