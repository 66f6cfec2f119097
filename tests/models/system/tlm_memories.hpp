// Memories as a user would write them, in each style of TLM-2.0.
#pragma once

#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "support/catch.hpp"
#include "tracefab/base/time/scheduler.hpp"

namespace tracefab::test {

/// It is pipelined: each access takes its latency, however many others are under way.
class TlmMemory : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = TlmMemory;

    enum class Style : std::uint8_t {
        Annotates,
        Waits,
        // These have only nb_transport.
        FourPhases,      ///< Ends the request and begins the response on the backward path.
        EndsRequest,     ///< Ends the request on the return path.
        RespondsAtOnce,  ///< Begins the response on the return path, and so takes one request at a time.
        Completes,       ///< The same, with no END_RESP.
    };

    TlmMemory(const sc_core::sc_module_name& name, Style style, std::size_t size, Time latency)
        : sc_module(name), bytes(size), latencies{latency}, style_(style) {
        if (style == Style::Annotates || style == Style::Waits) {
            socket.register_b_transport(this, &TlmMemory::b_transport);
        } else {
            socket.register_nb_transport_fw(this, &TlmMemory::nb_transport_fw);
            SC_THREAD(end_requests);
            SC_THREAD(respond);
        }
    }

    tlm_utils::simple_target_socket<TlmMemory> socket{"socket"};
    std::vector<std::uint8_t> bytes;
    std::deque<Time> latencies;    ///< Of the next accesses. The last stays.
    Time accept_time;              ///< With four phases.
    std::vector<Cycle> called_at;  ///< In nanoseconds.
    unsigned responses_ended = 0;

private:
    static sc_core::sc_time in_kernel(Time time) { return {static_cast<double>(time.count()), sc_core::SC_PS}; }

    sc_core::sc_time begin_access() {
        called_at.emplace_back(sc_core::sc_time_stamp().value() / 1000);
        const Time latency = latencies.front();
        if (latencies.size() > 1) {
            latencies.pop_front();
        }
        return in_kernel(latency);
    }
    void move_bytes(tlm::tlm_generic_payload& access) {
        if (access.get_address() + access.get_data_length() > bytes.size()) {
            access.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
            return;
        }
        std::uint8_t* own = &bytes[access.get_address()];
        std::uint8_t* theirs = access.get_data_ptr();
        std::copy_n(access.is_write() ? theirs : own, access.get_data_length(), access.is_write() ? own : theirs);
        access.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
        if (style_ == Style::Waits) {
            wait(begin_access());
        } else {
            delay += begin_access();
        }
        move_bytes(access);
    }

    tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& access, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) {
        if (phase == tlm::END_RESP) {
            ++responses_ended;
            response_ended_.notify(delay);
            return tlm::TLM_COMPLETED;
        }
        if (is_requested_ || !access.has_mm()) {
            FAIL_CHECK("the base protocol is broken");
        }
        if (style_ == Style::RespondsAtOnce || style_ == Style::Completes) {
            move_bytes(access);
            delay += begin_access();
            phase = tlm::BEGIN_RESP;
            return style_ == Style::Completes ? tlm::TLM_COMPLETED : tlm::TLM_UPDATED;
        }
        access.acquire();
        responses_.notify(access, delay + begin_access());
        if (style_ == Style::EndsRequest) {
            phase = tlm::END_REQ;
            delay += in_kernel(accept_time);
            return tlm::TLM_UPDATED;
        }
        is_requested_ = true;
        requests_.notify(access, delay + in_kernel(accept_time));
        return tlm::TLM_ACCEPTED;
    }

    static tlm::tlm_generic_payload& next_of(tlm_utils::peq_with_get<tlm::tlm_generic_payload>& queue) {
        tlm::tlm_generic_payload* access = nullptr;
        while ((access = queue.get_next_transaction()) == nullptr) {
            sc_core::wait(queue.get_event());
        }
        return *access;
    }
    tlm::tlm_sync_enum send(tlm::tlm_generic_payload& access, tlm::tlm_phase phase) {
        sc_core::sc_time delay;
        return socket->nb_transport_bw(access, phase, delay);
    }
    void end_requests() {
        while (true) {
            tlm::tlm_generic_payload& access = next_of(requests_);
            is_requested_ = false;
            send(access, tlm::END_REQ);
        }
    }
    void respond() {
        while (true) {
            tlm::tlm_generic_payload& access = next_of(responses_);
            move_bytes(access);
            if (send(access, tlm::BEGIN_RESP) == tlm::TLM_ACCEPTED) {
                wait(response_ended_);
            }
            access.release();
        }
    }

    Style style_;
    bool is_requested_ = false;
    tlm_utils::peq_with_get<tlm::tlm_generic_payload> requests_{"requests"};
    tlm_utils::peq_with_get<tlm::tlm_generic_payload> responses_{"responses"};
    sc_core::sc_event response_ended_;
};

}  // namespace tracefab::test
