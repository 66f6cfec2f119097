#include "tracefab/system/interconnect.hpp"

#include <algorithm>
#include <string>

namespace tracefab {

Interconnect::Interconnect(const sc_core::sc_module_name& name, const InterconnectParams& params, ClockDomain& clock)
    : Batched(name, clock),
      ClockWatcher(clock.scheduler()),
      params_(checked(this->name(), params)),
      contenders_(1),
      random_(params.seed) {
    count_latencies();
    if (params_.traffic_period != Time{}) {
        traffic_due_ = Cycle{};
        plan_traffic(Cycle{});
    }
}

void Interconnect::count_latencies() {
    write_latency_ = clock().cycles_in(params_.write_latency);
    read_latency_ = clock().cycles_in(params_.read_latency);
}

void Interconnect::after_clock_change() {
    count_latencies();
    // The end of a stall is a time.
    works_from_ = next_cycle();
    wake();
}

void Interconnect::on_reset(Loss /*cause*/) {
    catch_up_to_present();
    for (Lane* lane : {&writes_, &reads_}) {
        for (Transaction* each : lane->queue) {
            if (each->route == Route::Nowhere) {
                each->route = Route::Inside;
                each->burst.response = AxiResponse::SlaveError;
            }
            if (each->stage == Stage::Swallowed) {
                lane->enter(*each, Stage::Answered);
            }
        }
    }
    health_ = Health::Sound;
    works_from_ = std::max(works_from_, next_cycle());
    contenders_.clear();
    for (AxiTarget& port : ports_) {
        contenders_.insert(contenders_.end(), {{&port, true}, {&port, false}});
    }
    contenders_.emplace_back();
    random_.seed(params_.seed);
    if (params_.traffic_period != Time{}) {
        traffic_due_ = clock().cycle();
        plan_traffic(traffic_due_);
    }
}

AxiTarget& Interconnect::add_port() {
    const auto peek = [this](Address address, std::span<std::uint8_t> bytes) {
        return !is_in_hole(address) && out.peek(address, bytes);
    };
    const ChildScope scope(*this);
    AxiTarget& port = ports_.emplace_back(("in" + std::to_string(ports_.size())).c_str(), *this, peek);
    port.assurance = this;
    follow_dormancy();
    contenders_.insert(contenders_.end() - 1, {{&port, true}, {&port, false}});
    return port;
}

Cycle Interconnect::step(Cycle cycle) {
    catch_up(cycle - one_cycle);
    if (works_from_ <= cycle) {
        work(cycle);
    }
    // It still ticks now and then, since a model with competing traffic never comes to rest.
    constexpr Cycle longest_sleep{1'000'000};
    is_behind_ = is_unwatched();
    return is_behind_ ? std::max(next_edge(), cycle + longest_sleep) : next_edge();
}

[[gnu::flatten]] void Interconnect::work(Cycle edge) {
    if (const std::optional<Time> end = stalled_until(clock().time_of(edge))) [[unlikely]] {
        works_from_ = *end == Time::never() ? Cycle::never() : clock().edge_at(*end - Time{1}) + one_cycle;
        return;
    }
    works_from_ = edge + one_cycle;
    // Downstream first, so that a slot can be used again on the edge that frees it.
    take_reply(writes_, edge);
    take_reply(reads_, edge);
    answer(writes_, edge);
    answer(reads_, edge);
    pass_on(writes_, edge);
    pass_on(reads_, edge);
    pass_on_data(edge);
    admit(edge);
    collect(edge);
}

[[gnu::flatten]] Cycle Interconnect::next_edge() const {
    Cycle next = std::min(next_edge_of(writes_), next_edge_of(reads_));
    for (const Contender& each : contenders_) {
        next = due_of(each) < next && has_slot(lane_of(each)) ? due_of(each) : next;
    }
    if (writes_.first_in(Stage::Forwarding) != nullptr && !out.waiting(AxiChannel::WriteData)) {
        next = std::min(next, out_free_);
    }
    if (const Transaction* write = writes_.first_in(Stage::Collecting)) {
        const Cycle beat = write->port != nullptr ? write->port->due(AxiChannel::WriteData) : Cycle{};
        next = std::min(next, std::max(beat, writes_.path_free));
    }
    return std::max(next, works_from_);
}

Cycle Interconnect::next_edge_of(const Lane& lane) const {
    if (lane.queue.empty()) {
        return asleep;
    }
    Cycle next = out.due(lane.reply);
    if (const Transaction& oldest = lane.oldest(); oldest.stage == Stage::Answered && !is_out_of_turn(lane) &&
                                                   (oldest.port == nullptr || !oldest.port->waiting(lane.reply))) {
        next = std::min(next, lane.is_write ? Cycle{} : lane.path_free);
    }
    if (const Transaction* travelling = lane.first_in(Stage::Travelling);
        travelling != nullptr && lane.first_in(Stage::Forwarding) == nullptr &&
        (travelling->route != Route::Target || !out.waiting(lane.request))) {
        next = std::min(next, std::max(travelling->due, lane.is_write ? out_free_ : Cycle{}));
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

void Interconnect::take_reply(Lane& lane, Cycle cycle) {
    const AxiTransfer* reply = out.front(lane.reply, cycle);
    if (reply == nullptr) {
        return;
    }
    Transaction* transaction = lane.first_in(Stage::Downstream);
    if (transaction == nullptr) {
        throw std::logic_error(std::string(name()) + " got an answer to nothing");
    }
    if (!lane.is_write) {
        std::copy_n(reply->data.begin(), transaction->burst.beat_size, transaction->next_beats());
    }
    transaction->burst.response = std::max(transaction->burst.response, reply->response);
    if (reply->last) {
        lane.enter(*transaction, Stage::Answered);
    }
    out.pop(lane.reply, cycle);
}

bool Interconnect::is_out_of_turn(const Lane& lane) const {
    return params_.ordering == InterconnectParams::Ordering::InOrder && !other(lane).queue.empty() &&
           other(lane).oldest().number < lane.oldest().number;
}

void Interconnect::answer(Lane& lane, Cycle cycle) {
    if (lane.queue.empty() || lane.oldest().stage != Stage::Answered || is_out_of_turn(lane) ||
        (!lane.is_write && cycle < lane.path_free)) {
        return;
    }
    Transaction& oldest = lane.oldest();
    if (oldest.port != nullptr && !oldest.port->can_send(lane.reply, cycle)) {
        return;
    }
    AxiTransfer reply{.response = oldest.burst.response};
    if (!lane.is_write) {
        lane.path_free = cycle + path_cycles(oldest.burst.beat_size);
    }
    if (oldest.port != nullptr) {
        if (!lane.is_write) {
            reply.beat_size = oldest.burst.beat_size;
            std::copy_n(oldest.next_beats(), reply.beat_size, reply.data.begin());
            reply.last = oldest.beats_done == oldest.burst.beats;
        }
        oldest.port->send(lane.reply, reply, cycle);
        Time& longest = lane.is_write ? longest_write_ : longest_read_;
        longest = std::max(longest, clock().time_of(cycle) - oldest.admitted);
    }
    if (reply.last) {
        errors_ += reply.response != AxiResponse::Okay ? 1 : 0;
        lane.of_ports -= oldest.port != nullptr ? 1 : 0;
        free_slots_.push_back(&oldest);
        lane.queue.erase(lane.queue.begin());
        --lane.counts[raw(Stage::Answered)];
    }
    if (health_ == Health::Failing && writes_.queue.empty() && reads_.queue.empty()) {
        health_ = Health::LockedUp;
    }
}

void Interconnect::pass_on(Lane& lane, Cycle cycle) {
    Transaction* next = lane.first_in(Stage::Travelling);
    if (next == nullptr || next->due > cycle || lane.first_in(Stage::Forwarding) != nullptr ||
        (lane.is_write && cycle < out_free_)) {
        return;
    }
    if (next->route != Route::Target) {
        lane.enter(*next, next->route == Route::Inside ? Stage::Answered : Stage::Swallowed);
        return;
    }
    if (!out.can_send(lane.request, cycle)) {
        return;
    }
    const AxiBurst& burst = next->burst;
    out.send(lane.request,
             {.address = burst.address, .beats = burst.beats, .beat_size = burst.beat_size, .witness = burst.witness},
             cycle);
    lane.enter(*next, lane.is_write ? Stage::Forwarding : Stage::Downstream);
}

void Interconnect::pass_on_data(Cycle cycle) {
    Transaction* write = writes_.first_in(Stage::Forwarding);
    if (write == nullptr || cycle < out_free_ || !out.can_send(AxiChannel::WriteData, cycle)) {
        return;
    }
    AxiTransfer beat{.beat_size = write->burst.beat_size};
    if (const Cycle last = clock().calm_edge();
        last > cycle && params_.stall_time == Time{} && out.target().takes_run(cycle, beat.beat_size)) {
        beat.beats = static_cast<std::uint32_t>(
            std::min<std::uint64_t>(write->burst.beats - write->beats_done, (last - cycle).count() + 1));
        beat.run = write->next_beats(beat.beats);
    } else {
        std::copy_n(write->next_beats(), beat.beat_size, beat.data.begin());
    }
    beat.last = write->beats_done == write->burst.beats;
    out.send(AxiChannel::WriteData, beat, cycle);
    out_free_ = cycle + Cycle{beat.beats};
    if (beat.last) {
        writes_.enter(*write, Stage::Downstream);
    }
}

bool Interconnect::has_slot(const Lane& lane) const {
    if (params_.read_slots == 0) {
        return writes_.queue.size() + reads_.queue.size() < params_.slots;
    }
    return lane.queue.size() < (lane.is_write ? params_.slots : params_.read_slots);
}

void Interconnect::admit(Cycle cycle) {
    using Arbitration = InterconnectParams::Arbitration;
    const auto can_enter = [&](const Contender& each) { return due_of(each) <= cycle && has_slot(lane_of(each)); };
    const auto goes_first = [&](const Contender& each) {
        const Arbitration rival = writes(each) ? Arbitration::ReadsFirst : Arbitration::WritesFirst;
        return can_enter(each) && params_.arbitration != rival;
    };
    auto winner = std::find_if(contenders_.begin(), contenders_.end(), goes_first);
    if (winner == contenders_.end() && params_.arbitration != Arbitration::RoundRobin) {
        winner = std::find_if(contenders_.begin(), contenders_.end(), can_enter);
    }
    if (winner == contenders_.end()) {
        return;
    }
    open_transaction(*winner, cycle);
    std::rotate(winner, winner + 1, contenders_.end());
}

void Interconnect::open_transaction(const Contender& winner, Cycle cycle) {
    Lane& lane = writes(winner) ? writes_ : reads_;
    if (free_slots_.empty()) {
        free_slots_.push_back(&slots_.emplace_back());
    }
    Transaction& transaction = *free_slots_.back();
    free_slots_.pop_back();
    lane.queue.push_back(&transaction);
    transaction.stage = Stage::Collecting;
    transaction.route = Route::Target;
    transaction.beats_done = 0;
    ++lane.counts[raw(transaction.stage)];
    transaction.port = winner.port;
    transaction.number = admitted_++;
    transaction.admitted = last_admission_ = clock().time_of(cycle);
    if (winner.port != nullptr) {
        transaction.burst.begin(winner.port->oldest(lane.request), lane.is_write);
        winner.port->pop(lane.request, cycle);
        ++lane.of_ports;
        ++lane.total;
    } else {
        transaction.burst.begin({}, lane.is_write);
        transaction.burst.beat_size = params_.traffic_burst;
        ++competing_;
        plan_traffic(cycle);
    }
    peak_slots_ = std::max<std::uint64_t>(peak_slots_, writes_.queue.size() + reads_.queue.size());
    choose_route(transaction);
    if (!lane.is_write) {
        // A read that fails returns zeros.
        transaction.burst.data.fill(0);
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
        failed_at_ = transaction.admitted;
    }
    if (health_ == Health::LockedUp) {
        transaction.route = Route::Nowhere;
    } else if (health_ == Health::Failing) {
        for (Lane* lane : {&writes_, &reads_}) {
            for (Transaction* each : lane->queue) {
                if (each->stage == Stage::Collecting || each->stage == Stage::Travelling) {
                    each->route = Route::Inside;
                    each->burst.response = AxiResponse::SlaveError;
                }
            }
        }
    }
}

void Interconnect::collect(Cycle cycle) {
    Transaction* write = writes_.first_in(Stage::Collecting);
    if (write == nullptr || cycle < writes_.path_free) {
        return;
    }
    if (write->port != nullptr) {
        const AxiTransfer* beat = write->port->front(AxiChannel::WriteData, cycle);
        if (beat == nullptr) {
            return;
        }
        std::copy_n(beat->bytes(), beat->data_beats() * write->burst.beat_size, write->next_beats(beat->data_beats()));
        write->port->pop(AxiChannel::WriteData, cycle);
    }
    writes_.path_free = cycle + path_cycles(write->burst.beat_size);
    if (write->port == nullptr || write->beats_done == write->burst.beats) {
        depart(*write, writes_.path_free - one_cycle);
    }
}

void Interconnect::depart(Transaction& transaction, Cycle cycle) {
    const bool is_write = transaction.burst.is_write;
    Cycle latency = is_write ? write_latency_ : read_latency_;
    if (params_.jitter != Time{}) {
        const Time jitter{random_() % (params_.jitter.count() + 1)};
        latency = clock().cycles_in((is_write ? params_.write_latency : params_.read_latency) + jitter);
    }
    (is_write ? writes_ : reads_).enter(transaction, Stage::Travelling);
    transaction.due = cycle + latency;
}

void Interconnect::plan_traffic(Cycle earliest) {
    // A competitor that was held up does not catch up.
    traffic_due_ = std::max(traffic_due_ + clock().cycles_in(params_.traffic_period), earliest);
    traffic_writes_ = random_() % 1000 >= params_.traffic_reads.count();
}

void Interconnect::list_counters(std::vector<Counter>& counters) const {
    catch_up_to_present();
    counters.push_back({"writes", writes_.total, "Write bursts taken from its ports"});
    counters.push_back({"reads", reads_.total, "Read bursts taken from its ports"});
    counters.push_back({"competing_bursts", competing_, "Bursts of the competing initiator"});
    counters.push_back({"errors", errors_, "Bursts answered with an error"});
    counters.push_back({"peak_slots", peak_slots_, "Most slots in use at once"});
    counters.push_back({"longest_write_ns", whole_nanoseconds(longest_write_), "From taking an address to its answer"});
    counters.push_back({"longest_read_ns", whole_nanoseconds(longest_read_), "The same for reads"});
}

}  // namespace tracefab
