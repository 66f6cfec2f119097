#include "tracefab/system/interconnect.hpp"

#include <algorithm>
#include <string>

namespace tracefab {

Interconnect::Transaction* Interconnect::Lane::first_in(Stage stage) {
    return counts[raw(stage)] != 0 ? &*std::ranges::find(queue, stage, &Transaction::stage) : nullptr;
}

Interconnect::Interconnect(const sc_core::sc_module_name& name, const InterconnectParams& params, ClockDomain& clock)
    : Component(name, clock, Sway::Fabric),
      params_(checked(this->name(), params)),
      contenders_(1),
      random_(params.seed) {
    if (params_.traffic_period != Time{}) {
        traffic_due_ = Cycle{};
        plan_traffic(Cycle{});
    }
}

AxiTarget& Interconnect::add_port() {
    const auto peek = [this](Address address, std::span<std::uint8_t> bytes) {
        return !is_in_hole(address) && out.peek(address, bytes);
    };
    const ChildScope scope(*this);
    AxiTarget& port = ports_.emplace_back(("in" + std::to_string(ports_.size())).c_str(), *this, peek);
    port.assurance.accepts = [this](Address address, std::uint64_t bytes) {
        const bool meets_hole = is_in_hole(address) || (params_.hole_size != 0 && params_.hole_base - address < bytes);
        return !meets_hole && params_.read_write_overlap != InterconnectParams::Overlap::LocksUp &&
               out.is_sure_of(address, bytes);
    };
    contenders_.insert(contenders_.end() - 1, {{&port, true}, {&port, false}});
    return port;
}

[[gnu::flatten]] Cycle Interconnect::tick(Cycle cycle) {
    if (const std::optional<Time> end = stalled_until(now())) {
        return *end == Time::never() ? asleep : clock().edge_at(*end - Time{1}) + one_cycle;
    }
    // Downstream first, so that a slot can be used again on the edge that frees it.
    const std::array progress{
        take_reply(writes_),     take_reply(reads_),     answer(writes_, cycle), answer(reads_, cycle),
        pass_on(writes_, cycle), pass_on(reads_, cycle), pass_on_data(),         admit(cycle),
        collect(cycle)};
    return std::count(progress.begin(), progress.end(), true) != 0 ? cycle + one_cycle : next_timer(cycle);
}

Cycle Interconnect::next_timer(Cycle cycle) {
    Cycle next = asleep;
    const auto consider = [&](Cycle timer) { next = timer > cycle ? std::min(next, timer) : next; };
    consider(traffic_due_);
    for (Lane* lane : {&writes_, &reads_}) {
        consider(lane->path_free);
        if (const Transaction* travelling = lane->first_in(Stage::Travelling)) {
            consider(travelling->due);
        }
    }
    return next;
}

std::optional<Time> Interconnect::stalled_until(Time time) const {
    if (params_.stall_time == Time{} || time < params_.stall_at) {
        return std::nullopt;
    }
    const bool repeats = params_.stall_period != Time{};
    if (repeats && params_.stall_time >= params_.stall_period) {
        return Time::never();
    }
    const Time elapsed = time - params_.stall_at;
    const Time into_stall = repeats ? Time{elapsed.count() % params_.stall_period.count()} : elapsed;
    return into_stall < params_.stall_time ? std::optional(time + params_.stall_time - into_stall) : std::nullopt;
}

bool Interconnect::take_reply(Lane& lane) {
    const AxiTransfer* reply = out.front(lane.reply);
    if (reply == nullptr) {
        return false;
    }
    Transaction* transaction = lane.first_in(Stage::Downstream);
    if (transaction == nullptr) {
        throw std::logic_error(std::string(name()) + " got an answer to nothing");
    }
    if (!lane.is_write) {
        std::copy_n(reply->data.begin(), transaction->burst.beat_size, transaction->next_beat());
    }
    transaction->burst.response = std::max(transaction->burst.response, reply->response);
    if (reply->last) {
        lane.enter(*transaction, Stage::Answered);
    }
    out.pop(lane.reply);
    return true;
}

bool Interconnect::is_out_of_turn(const Lane& lane) const {
    return params_.ordering == InterconnectParams::Ordering::InOrder && !other(lane).queue.empty() &&
           other(lane).queue.front().number < lane.queue.front().number;
}

bool Interconnect::answer(Lane& lane, Cycle cycle) {
    if (lane.queue.empty() || lane.queue.front().stage != Stage::Answered || is_out_of_turn(lane) ||
        (!lane.is_write && cycle < lane.path_free)) {
        return false;
    }
    Transaction& oldest = lane.queue.front();
    if (oldest.port != nullptr && !oldest.port->can_send(lane.reply)) {
        return false;
    }
    AxiTransfer reply{.response = oldest.burst.response};
    if (!lane.is_write) {
        lane.path_free = cycle + path_cycles(oldest.burst.beat_size);
    }
    if (oldest.port != nullptr) {
        if (!lane.is_write) {
            reply.beat_size = oldest.burst.beat_size;
            std::copy_n(oldest.next_beat(), reply.beat_size, reply.data.begin());
            reply.last = oldest.beats_done == oldest.burst.beats;
        }
        oldest.port->send(lane.reply, reply);
        Time& longest = lane.is_write ? longest_write_ : longest_read_;
        longest = std::max(longest, now() - oldest.admitted);
    }
    if (reply.last) {
        errors_ += reply.response != AxiResponse::Okay ? 1 : 0;
        lane.queue.pop_front();
        --lane.counts[raw(Stage::Answered)];
    }
    if (health_ == Health::Failing && writes_.queue.empty() && reads_.queue.empty()) {
        health_ = Health::LockedUp;
    }
    return true;
}

bool Interconnect::pass_on(Lane& lane, Cycle cycle) {
    Transaction* next = lane.first_in(Stage::Travelling);
    if (next == nullptr || next->due > cycle || lane.first_in(Stage::Forwarding) != nullptr) {
        return false;
    }
    if (next->route != Route::Target) {
        lane.enter(*next, next->route == Route::Inside ? Stage::Answered : Stage::Swallowed);
        return true;
    }
    if (!out.can_send(lane.request)) {
        return false;
    }
    const AxiBurst& burst = next->burst;
    out.send(lane.request,
             {.address = burst.address, .beats = burst.beats, .beat_size = burst.beat_size, .witness = burst.witness});
    lane.enter(*next, lane.is_write ? Stage::Forwarding : Stage::Downstream);
    return true;
}

bool Interconnect::pass_on_data() {
    Transaction* write = writes_.first_in(Stage::Forwarding);
    if (write == nullptr || !out.can_send(AxiChannel::WriteData)) {
        return false;
    }
    AxiTransfer beat{.beat_size = write->burst.beat_size};
    std::copy_n(write->next_beat(), beat.beat_size, beat.data.begin());
    beat.last = write->beats_done == write->burst.beats;
    out.send(AxiChannel::WriteData, beat);
    if (beat.last) {
        writes_.enter(*write, Stage::Downstream);
    }
    return true;
}

bool Interconnect::has_slot(const Lane& lane) const {
    if (params_.read_slots == 0) {
        return writes_.queue.size() + reads_.queue.size() < params_.slots;
    }
    return lane.queue.size() < (lane.is_write ? params_.slots : params_.read_slots);
}

bool Interconnect::admit(Cycle cycle) {
    using Arbitration = InterconnectParams::Arbitration;
    const auto can_enter = [&](const Contender& each) {
        const Lane& lane = lane_of(each);
        return (each.port != nullptr ? each.port->front(lane.request) != nullptr : traffic_due_ <= cycle) &&
               has_slot(lane);
    };
    const auto goes_first = [&](const Contender& each) {
        const Arbitration rival = lane_of(each).is_write ? Arbitration::ReadsFirst : Arbitration::WritesFirst;
        return params_.arbitration != rival && can_enter(each);
    };
    auto winner = std::find_if(contenders_.begin(), contenders_.end(), goes_first);
    if (winner == contenders_.end() && params_.arbitration != Arbitration::RoundRobin) {
        winner = std::find_if(contenders_.begin(), contenders_.end(), can_enter);
    }
    if (winner == contenders_.end()) {
        return false;
    }
    open_transaction(*winner, cycle);
    std::rotate(winner, winner + 1, contenders_.end());
    return true;
}

void Interconnect::open_transaction(const Contender& winner, Cycle cycle) {
    Lane& lane = lane_of(winner);
    Transaction& transaction = lane.queue.emplace_back();
    ++lane.counts[raw(transaction.stage)];
    transaction.port = winner.port;
    transaction.number = admitted_++;
    transaction.admitted = last_admission_ = now();
    if (winner.port != nullptr) {
        transaction.burst.begin(*winner.port->front(lane.request), lane.is_write);
        winner.port->pop(lane.request);
        ++lane.total;
    } else {
        transaction.burst = {.is_write = lane.is_write, .beats = 1, .beat_size = params_.traffic_burst};
        ++competing_;
        plan_traffic(cycle);
    }
    peak_slots_ = std::max<std::uint64_t>(peak_slots_, writes_.queue.size() + reads_.queue.size());
    choose_route(transaction);
    if (!lane.is_write) {
        depart(transaction, cycle);
    }
}

void Interconnect::choose_route(Transaction& transaction) {
    if (transaction.port == nullptr) {
        transaction.route = Route::Inside;
    } else if (is_in_hole(transaction.burst.address)) {
        const bool silent = params_.hole_response == InterconnectParams::HoleResponse::Silence;
        transaction.route = silent ? Route::Nowhere : Route::Inside;
        transaction.burst.response = AxiResponse::DecodeError;
    }
    if (health_ == Health::Sound && params_.read_write_overlap == InterconnectParams::Overlap::LocksUp &&
        !writes_.queue.empty() && !reads_.queue.empty()) {
        health_ = Health::Failing;
        failed_at_ = now();
    }
    if (health_ == Health::LockedUp) {
        transaction.route = Route::Nowhere;
    } else if (health_ == Health::Failing) {
        for (Lane* lane : {&writes_, &reads_}) {
            for (Transaction& each : lane->queue) {
                if (each.stage == Stage::Collecting || each.stage == Stage::Travelling) {
                    each.route = Route::Inside;
                    each.burst.response = AxiResponse::SlaveError;
                }
            }
        }
    }
}

bool Interconnect::collect(Cycle cycle) {
    Transaction* write = writes_.first_in(Stage::Collecting);
    if (write == nullptr || cycle < writes_.path_free) {
        return false;
    }
    if (write->port != nullptr) {
        const AxiTransfer* beat = write->port->front(AxiChannel::WriteData);
        if (beat == nullptr) {
            return false;
        }
        std::copy_n(beat->data.begin(), write->burst.beat_size, write->next_beat());
        write->port->pop(AxiChannel::WriteData);
    }
    writes_.path_free = cycle + path_cycles(write->burst.beat_size);
    if (write->port == nullptr || write->beats_done == write->burst.beats) {
        depart(*write, writes_.path_free - one_cycle);
    }
    return true;
}

void Interconnect::depart(Transaction& transaction, Cycle cycle) {
    Time latency = transaction.burst.is_write ? params_.write_latency : params_.read_latency;
    if (params_.jitter != Time{}) {
        latency += Time{random_() % (params_.jitter.count() + 1)};
    }
    (transaction.burst.is_write ? writes_ : reads_).enter(transaction, Stage::Travelling);
    transaction.due = cycle + clock().cycles_in(latency);
}

void Interconnect::plan_traffic(Cycle earliest) {
    // A competitor that was held up does not catch up.
    traffic_due_ = std::max(traffic_due_ + clock().cycles_in(params_.traffic_period), earliest);
    traffic_writes_ = random_() % 1000 >= params_.traffic_reads.count();
}

void Interconnect::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"writes", writes_.total, "Write bursts taken from its ports"});
    counters.push_back({"reads", reads_.total, "Read bursts taken from its ports"});
    counters.push_back({"competing_bursts", competing_, "Bursts of the competing initiator"});
    counters.push_back({"errors", errors_, "Bursts answered with an error"});
    counters.push_back({"peak_slots", peak_slots_, "Most slots in use at once"});
    counters.push_back({"longest_write_ns", whole_nanoseconds(longest_write_), "From taking an address to its answer"});
    counters.push_back({"longest_read_ns", whole_nanoseconds(longest_read_), "The same for reads"});
}

}  // namespace tracefab
