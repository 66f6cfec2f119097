// The STM's data path: from the stimulus ports into the FIFO, and from there into beats.
#include "tracefab/stm/stm.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "tracefab/formats/frame.hpp"

namespace tracefab {

Stm::Stm(const sc_core::sc_module_name& name, const StmParams& params, ClockDomain& clock)
    : Batched(name, clock), params_(checked(this->name(), params)) {
    stimulus.register_b_transport(this, &Stm::b_transport);
    add_registers();
}

void Stm::attach(Ledger& ledger) {
    Component::attach(ledger);
    encoder_ = ledger.add_encoder();
}

void Stm::b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
    Store store{.address = access.get_address(), .bytes = access.get_data_length()};
    if (!std::has_single_bit(store.bytes) || store.bytes > sizeof store.value) {
        access.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
        return;
    }
    if (store.address % store.bytes != 0 || access.get_byte_enable_ptr() != nullptr) {
        access.set_response_status(store.address % store.bytes != 0 ? tlm::TLM_ADDRESS_ERROR_RESPONSE
                                                                    : tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
        return;
    }
    sc_core::wait(std::exchange(delay, sc_core::SC_ZERO_TIME) + scheduler().to_kernel(params_.latency));
    if (access.is_write()) {
        std::memcpy(&store.value, access.get_data_ptr(), store.bytes);
        sc_core::sc_event done;
        enqueue(store, &done);
        await(done);
    } else if (access.is_read()) {
        std::memset(access.get_data_ptr(), 0, store.bytes);
    }
    access.set_response_status(tlm::TLM_OK_RESPONSE);
}

void Stm::enqueue(const Store& store, sc_core::sc_event* done) {
    scheduler().settle();
    const Arrival arrival{store, now(), clock().cycle(), done};
    const auto rank = [](const Arrival& each) {
        return std::pair(each.time, each.store.address >> stm::initiator.low);
    };
    arrivals_.insert(std::ranges::upper_bound(arrivals_, rank(arrival), {}, rank), arrival);
    unrest_.hold(true);
    wake();
}

void Stm::await(sc_core::sc_event& done) {
    if (patience_) {
        sc_core::wait(scheduler().to_kernel(*patience_), done);
        scheduler().settle();
        const auto own = std::ranges::find(arrivals_, &done, &Arrival::done);
        if (own == arrivals_.end()) {
            return;
        }
        has_given_up_ |= must_wait(*own);
        wake();
    }
    sc_core::wait(done);
}

Cycle Stm::step(Cycle cycle) {
    answer_requests();
    send_beat();
    if (state_.flush_to && sent_ >= *state_.flush_to && state_.trigger_after.value_or(UINT64_MAX) > *state_.flush_to) {
        state_.flush_to.reset();
        out.acknowledge_flush();
    }
    // Were a loss reported as soon as there is any room, reports could crowd out all messages.
    if (level() < params_.fifo_size / 2) {
        report_losses();
    }
    serve_a_store(cycle);
    enter_in_ledger();
    return next_edge();
}

Cycle Stm::advance(Cycle first, Cycle last) {
    out.rest_until(has_beat() ? first : asleep, last);
    return next_edge();
}

void Stm::on_reset(Loss cause) {
    state_.writer.pad(word());
    enter_in_ledger();
    if (level() != 0) {
        lose({sent_, level(), encoder_}, cause);
    }
    sent_ = entered_;
    state_ = {};
}

Cycle Stm::tick_while_off(Cycle cycle) {
    serve_a_store(cycle);
    return arrivals_.empty() ? asleep : next_cycle();
}

Cycle Stm::next_edge() const {
    if (!std::ranges::all_of(arrivals_, [this](const Arrival& each) { return each.first_chance && must_wait(each); })) {
        return next_cycle();
    }
    return has_beat() ? out.next_try(next_cycle()) : asleep;
}

void Stm::answer_requests() {
    state_.owes_sync |= out.take_sync_request();
    if (out.flush_requested() && !state_.flush_to) {
        complete_word();
        state_.flush_to = produced();
    }
}

void Stm::send_beat() {
    if (!has_beat() || !out.can_send()) {
        return;
    }
    if (state_.trigger_after && *state_.trigger_after <= sent_) {
        state_.trigger_after.reset();
        out.send({.data = {raw(state_.id)}, .names = {.size = 1}, .id = trigger_id});
        return;
    }
    Beat beat{.names = {sent_, word(), encoder_}, .id = state_.id};
    std::deque<std::uint8_t>& bytes = state_.writer.bytes();
    std::copy_n(bytes.begin(), word(), beat.data.begin());
    bytes.erase(bytes.begin(), bytes.begin() + word());
    sent_ += word();
    out.send(beat);
}

bool Stm::must_wait(const Arrival& arrival) const {
    const std::optional<Stimulus> meant = is_full() && !has_given_up_ ? interpret(arrival.store) : std::nullopt;
    return meant && meant->port.is_guaranteed;
}

void Stm::serve_a_store(Cycle cycle) {
    for (Arrival& each : arrivals_) {
        each.first_chance = each.time < now() ? each.first_chance.value_or(now()) : each.first_chance;
    }
    const auto next =
        std::ranges::find_if(arrivals_, [this](const Arrival& each) { return each.time < now() && !must_wait(each); });
    if (next == arrivals_.end()) {
        return;
    }
    if (const std::optional<Stimulus> meant = interpret(next->store); !meant) {
        ++counts_.ignored;
    } else if (is_full()) {
        ++counts_.dropped;
        state_.losers.insert(meant->master);
    } else {
        encode(*meant, next->store);
    }
    counts_.stalls += cycle - next->edge - one_cycle;
    stall_time_ += now() - next->first_chance.value_or(now());
    if (next->done != nullptr) {
        scheduler().notify(*next->done);
    }
    arrivals_.erase(next);
    unrest_.hold(!arrivals_.empty());
}

void Stm::encode(const Stimulus& meant, const Store& store) {
    const std::uint32_t settings = registers_[stm::tcsr];
    stp::Message message{.channel = meant.port.channel,
                         .master = meant.master,
                         .kind = meant.port.kind,
                         .is_marked = meant.port.is_marked};
    if (message.kind == stp::Kind::Data) {
        constexpr unsigned shortest = 4;
        const unsigned needed = std::bit_ceil(std::max(shortest, static_cast<unsigned>(std::bit_width(store.value))));
        message.value = store.value;
        message.bits = static_cast<std::uint8_t>(stm::compresses.is_set(settings) ? needed : 8 * store.bytes);
    }
    if (stm::timestamps.is_set(settings) && (std::exchange(state_.owes_timestamp, false) || meant.port.has_timestamp)) {
        message.timestamp = timestamps_ != nullptr ? timestamps_->timestamp() : 0;
    }
    if (const std::uint64_t period = sync_period();
        state_.owes_sync || (period != 0 && produced() - state_.synced_at >= period)) {
        write_sync();
    }
    report_losses();
    state_.writer.write(message);
    ++counts_.messages;
    if (on_message) {
        on_message({message, produced() + (state_.writer.has_odd_nibble() ? 1 : 0)});
    }
    if (meant.triggers || stm::auto_flush.is_set(registers_[stm::auxcr])) {
        complete_word();
    }
    if (meant.triggers && !state_.trigger_after) {
        state_.trigger_after = produced();
    }
}

void Stm::write_sync() {
    const bool has_timestamps = stm::timestamps.is_set(registers_[stm::tcsr]);
    state_.synced_at = sent_ + state_.writer.sync(has_timestamps ? registers_[stm::tsfreqr] : 0);
    state_.owes_sync = false;
    ++counts_.syncs;
    enter_in_ledger();
    if (ledger() != nullptr) {
        ledger()->mark_sync(encoder_, {.offset = state_.synced_at});
    }
}

void Stm::report_losses() {
    if (!state_.losers.empty()) {
        state_.writer.report_loss(state_.losers.size() == 1 ? std::optional(*state_.losers.begin()) : std::nullopt);
        state_.losers.clear();
    }
}

void Stm::complete_word() {
    report_losses();
    state_.writer.pad(word());
    enter_in_ledger();
}

void Stm::enter_in_ledger() {
    const std::uint64_t known = std::exchange(entered_, produced());
    counts_.peak = std::max<std::uint64_t>(counts_.peak, level());
    if (ledger() != nullptr) {
        ledger()->produce(encoder_, entered_ - known, 0);
    }
}

std::string_view Stm::state_name() const {
    if (!state_.is_enabled) {
        return "disabled";
    }
    return is_full() ? "full" : "enabled";
}

void Stm::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"bytes", entered_, "Packet bytes made"});
    counters.push_back({"messages", counts_.messages, "Stores that became packets"});
    counters.push_back({"dropped_messages", counts_.dropped, "Invariant stores that met a full FIFO"});
    counters.push_back({"ignored_stores", counts_.ignored, "Stores to a port that was disabled, or is reserved"});
    counters.push_back(
        {"stall_cycles", counts_.stalls.count(), "Cycles that stores waited, for room or for each other"});
    counters.push_back({"syncs", counts_.syncs, "ASYNC packets"});
    counters.push_back({"peak_bytes", counts_.peak, "Most bytes waiting in the FIFO and the generator"});
}

void Stm::list_waits(std::vector<Wait>& waits) const {
    Component::list_waits(waits);
    if (clock().is_stopped() && !arrivals_.empty()) {
        add_wait(waits, {this, "take a store"}, Cause::for_want_of(clock()));
    } else if (std::ranges::any_of(arrivals_, [this](const Arrival& each) { return must_wait(each); })) {
        add_wait(waits, {this, "take a guaranteed store"}, out.back_pressure());
    }
}

}  // namespace tracefab
