#include "tracefab/system/axi_to_tlm.hpp"

#include <algorithm>
#include <array>

#include "tracefab/base/payload.hpp"

namespace tracefab {

ParameterTable<AxiToTlmParams> AxiToTlmParams::table() {
    using P = AxiToTlmParams;
    static constexpr std::array<std::string_view, 2> transports{"blocking", "non_blocking"};
    static constexpr std::array entries{
        parameter<P, &P::transport>(choice_info("transport", transports, "Whether it calls b_ or nb_transport")),
        parameter<P, &P::outstanding>(
            {.name = "outstanding", .min = 1, .max = 1024, .meaning = "Transactions that its target may have at once"}),
    };
    return entries;
}

bool AxiToTlm::Transaction::must_follow(const Transaction& earlier) const {
    const auto begins_in = [](const AxiBurst& one, const AxiBurst& other) {
        return one.address >= other.address &&
               one.address - other.address < std::uint64_t{other.beats} * other.beat_size;
    };
    return (burst.is_write || earlier.burst.is_write) &&
           (begins_in(burst, earlier.burst) || begins_in(earlier.burst, burst));
}

AxiToTlm::AxiToTlm(const sc_core::sc_module_name& name, const AxiToTlmParams& params, ClockDomain& clock)
    : Component(name, clock),
      params_(checked(this->name(), params)),
      responder_(
          "axi", *this, [this](Address address, std::span<std::uint8_t> bytes) { return peek(address, bytes); },
          [this](const AxiBurst& burst, Cycle /*edge*/) { take(burst); }) {
    socket.register_nb_transport_bw(this, &AxiToTlm::nb_transport_bw);
    SC_THREAD(issue_in_order);
}

void AxiToTlm::take(const AxiBurst& burst) {
    if (spare_.empty()) {
        spare_.push_back(&pool_.emplace_back(static_cast<tlm::tlm_mm_interface*>(this)));
    }
    Transaction& transaction = *waiting_.emplace_back(spare_.back());
    spare_.pop_back();
    transaction.acquire();
    transaction.burst = burst;
    transaction.arrived_at = now();
    transaction.ends_at = Time::never();
    transaction.is_answered = false;
    prepare(transaction, burst.is_write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, burst.address,
            transaction.burst.bytes());
    scheduler().notify(changed_);
}

void AxiToTlm::free(tlm::tlm_generic_payload* payload) {
    payload->reset();
    spare_.push_back(static_cast<Transaction*>(payload));
}

void AxiToTlm::issue_in_order() {
    while (true) {
        settle();
        forget_past();
        const Time from = waiting_.empty() ? Time::never() : earliest_issue(*waiting_.front());
        if (from == Time::never()) {
            wait(changed_);
        } else if (from > now()) {
            wait(scheduler().to_kernel(from - now()), changed_);
        } else {
            Transaction& next = *issued_.emplace_back(waiting_.front());
            waiting_.pop_front();
            params_.transport == AxiToTlmParams::Transport::Blocking ? hand_to_caller(next) : begin_request(next);
        }
    }
}

void AxiToTlm::forget_past() {
    std::erase_if(issued_, [this](Transaction* each) {
        const bool is_past = each->is_answered && each->ends_at <= now();
        if (is_past) {
            each->release();
        }
        return is_past;
    });
}

Time AxiToTlm::earliest_issue(const Transaction& next) const {
    std::uint32_t in_flight = 0;
    Time first_end = Time::never();
    for (const Transaction* earlier : issued_) {
        // The base protocol keeps no order, and AXI does.
        if (!earlier->has_ended() && next.must_follow(*earlier)) {
            return Time::never();
        }
        if (earlier->ends_at > now()) {
            ++in_flight;
            first_end = std::min(first_end, earlier->ends_at);
        }
    }
    return std::max(request_ends_at_, in_flight < params_.outstanding ? Time{} : first_end);
}

void AxiToTlm::end(Transaction& transaction, const sc_core::sc_time& delay) {
    settle();
    transaction.ends_at = now() + scheduler().from_kernel(delay);
    if (!transaction.is_response_ok()) {
        const bool unmapped = transaction.get_response_status() == tlm::TLM_ADDRESS_ERROR_RESPONSE;
        transaction.burst.response = unmapped ? AxiResponse::DecodeError : AxiResponse::SlaveError;
    }
    for (Transaction* each : issued_) {
        if (each->is_answered || each->burst.is_write != transaction.burst.is_write) {
            continue;
        }
        if (!each->has_ended()) {
            break;
        }
        const Time just_before = each->ends_at > now() ? each->ends_at - Time{1} : now();
        responder_.respond(each->burst, clock().edge_at(just_before) + one_cycle);
        each->is_answered = true;
    }
    wake();
    changed_.notify();
}

void AxiToTlm::hand_to_caller(Transaction& transaction) {
    to_call_.push_back(&transaction);
    if (idle_callers_.empty()) {
        sc_core::sc_spawn([this, needed = &callers_.emplace_back()] { make_calls(*needed); });
    } else {
        idle_callers_.back()->notify();
        idle_callers_.pop_back();
    }
}

// Whichever caller runs first takes the oldest, so SystemC's order of processes does not show.
void AxiToTlm::make_calls(sc_core::sc_event& needed) {
    while (true) {
        Transaction& transaction = *to_call_.front();
        to_call_.pop_front();
        sc_core::sc_time delay;
        socket->b_transport(transaction, delay);
        end(transaction, delay);
        idle_callers_.push_back(&needed);
        wait(needed);
    }
}

void AxiToTlm::begin_request(Transaction& transaction) {
    requesting_ = &transaction;
    request_ends_at_ = Time::never();
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    const tlm::tlm_sync_enum status = socket->nb_transport_fw(transaction, phase, delay);
    if (status == tlm::TLM_COMPLETED) {
        end_request(transaction, delay);
        end(transaction, delay);
    } else if (status == tlm::TLM_UPDATED && nb_transport_bw(transaction, phase, delay) == tlm::TLM_COMPLETED) {
        // On the return path there is no return value to say so with.
        phase = tlm::END_RESP;
        socket->nb_transport_fw(transaction, phase, delay);
    }
}

void AxiToTlm::end_request(const Transaction& transaction, const sc_core::sc_time& delay) {
    if (requesting_ == &transaction) {
        requesting_ = nullptr;
        request_ends_at_ = scheduler().kernel_time() + scheduler().from_kernel(delay);
        changed_.notify();
    }
}

tlm::tlm_sync_enum AxiToTlm::nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                             sc_core::sc_time& delay) {
    auto& transaction = static_cast<Transaction&>(payload);
    if (phase == tlm::END_REQ || phase == tlm::BEGIN_RESP) {
        end_request(transaction, delay);
    }
    if (phase != tlm::BEGIN_RESP) {
        return tlm::TLM_ACCEPTED;
    }
    end(transaction, delay);
    return tlm::TLM_COMPLETED;
}

void AxiToTlm::list_waits(std::vector<Wait>& waits) const {
    responder_.list_waits(waits, clock().cycle(), now());
    for (const AxiChannel reply : {AxiChannel::WriteResponse, AxiChannel::ReadData}) {
        Time since = Time::never();
        const auto note = [&](const Transaction* each) {
            if (!each->is_answered && each->burst.is_write == (reply == AxiChannel::WriteResponse)) {
                since = std::min(since, each->arrived_at);
            }
        };
        std::ranges::for_each(issued_, note);
        std::ranges::for_each(waiting_, note);
        if (since != Time::never()) {
            waits.push_back({responder_.port.sending(reply),
                             Cause::because(Cause::Kind::Outside, "its target has not answered", since)});
        }
    }
}

bool AxiToTlm::peek(Address address, std::span<std::uint8_t> bytes) {
    tlm::tlm_generic_payload access;
    prepare(access, tlm::TLM_READ_COMMAND, address, bytes);
    return socket->transport_dbg(access) == bytes.size();
}

}  // namespace tracefab
