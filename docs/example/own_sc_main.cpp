// A user's own simulation, with its own clock, source and memory, around tracefab's funnel and ETR.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <numeric>
#include <vector>

#include "tracefab/base/management.hpp"
#include "tracefab/base/payload.hpp"
#include "tracefab/links/funnel.hpp"
#include "tracefab/system/axi_to_tlm.hpp"
#include "tracefab/tmc/etr.hpp"

namespace {

using namespace tracefab;

constexpr TraceId own_id{0x22};
constexpr std::uint32_t buffer_bytes = 1024;
constexpr std::uint8_t message_bytes = 200;

/// Sends the numbers from 0, a byte on each cycle.
class OwnSource final : public Component {
public:
    OwnSource(const sc_core::sc_module_name& name, ClockDomain& clock) : Component(name, clock) {}

    AtbOutput out{"out", *this};

private:
    Cycle tick(Cycle cycle) override {
        if (next_ < message_bytes && out.can_send()) {
            out.send({.data = {next_++}, .names = {.size = 1}, .id = own_id});
        }
        if (next_ == message_bytes && out.flush_requested()) {
            out.acknowledge_flush();
        }
        return next_ < message_bytes ? cycle + one_cycle : asleep;
    }

    std::uint8_t next_ = 0;
};

struct OwnMemory : sc_core::sc_module {
    explicit OwnMemory(const sc_core::sc_module_name& name) : sc_module(name) {
        socket.register_b_transport(this, &OwnMemory::b_transport);
    }
    void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& /*delay*/) {
        wait(35, sc_core::SC_NS);
        std::copy_n(access.get_data_ptr(), access.get_data_length(), &bytes.at(access.get_address()));
        access.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    tlm_utils::simple_target_socket<OwnMemory> socket{"socket"};
    std::array<std::uint8_t, buffer_bytes> bytes{};
};

/// Starts the ETR, stops it with a flush, and ends the simulation.
struct OwnFirmware : sc_core::sc_module {
    using SC_CURRENT_USER_MODULE = OwnFirmware;

    explicit OwnFirmware(const sc_core::sc_module_name& name) : sc_module(name) { SC_THREAD(run); }

    std::uint32_t access(tlm::tlm_command command, const Register& which, std::uint32_t value = 0) {
        tlm::tlm_generic_payload payload;
        prepare(payload, command, Address{which.offset}, {reinterpret_cast<std::uint8_t*>(&value), sizeof value});
        sc_core::sc_time delay;
        socket->b_transport(payload, delay);
        return value;
    }
    void run() {
        access(tlm::TLM_WRITE_COMMAND, management::lar, management::unlock_key);
        access(tlm::TLM_WRITE_COMMAND, tmc::rsz, buffer_bytes / tmc::word_size);
        access(tlm::TLM_WRITE_COMMAND, tmc::ffcr, mask_of(tmc::enable_formatting, tmc::stop_on_flush));
        access(tlm::TLM_WRITE_COMMAND, tmc::ctl, tmc::capture_enable.mask());
        access(tlm::TLM_WRITE_COMMAND, tmc::ffcr, access(tlm::TLM_READ_COMMAND, tmc::ffcr) | tmc::flush_manual.mask());
        while (!tmc::ready.is_set(access(tlm::TLM_READ_COMMAND, tmc::sts))) {
            wait(1, sc_core::SC_US);
        }
        stored = access(tlm::TLM_READ_COMMAND, tmc::rwp);
        sc_core::sc_stop();
    }

    tlm_utils::simple_initiator_socket<OwnFirmware> socket{"socket"};
    std::uint32_t stored = 0;
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
    const sc_core::sc_clock own_clock("clock", 2.5, sc_core::SC_NS);
    Scheduler scheduler("scheduler");
    ClockDomain clock(scheduler, own_clock);

    OwnSource source("source", clock);
    Funnel funnel("funnel", {.programmable = false}, clock);
    Etr etr("etr", {}, clock);
    AxiToTlm adapter("adapter", clock);
    OwnMemory memory("memory");
    OwnFirmware firmware("firmware");
    source.out.bind(funnel.input(0));
    funnel.out.bind(etr.in);
    etr.axi.bind(adapter.axi());
    adapter.socket.bind(memory.socket);
    firmware.socket.bind(etr.registers()->socket);
    sc_core::sc_start(100, sc_core::SC_US);

    std::vector<std::uint8_t> received;
    Deformatter deformatter;
    for (std::uint32_t at = 0; at < firmware.stored; at += frame_size) {
        for (const auto& byte : deformatter.unpack(std::span(memory.bytes).subspan(at).first<frame_size>())) {
            if (byte.id == own_id) {
                received.push_back(byte.value);
            }
        }
    }
    std::vector<std::uint8_t> sent(message_bytes);
    std::iota(sent.begin(), sent.end(), 0);
    std::cout << received.size() << " of " << sent.size() << " bytes reached memory\n";
    return received == sent ? 0 : 1;
}
