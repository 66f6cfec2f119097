#include "tracefab/system/axi_to_tlm.hpp"

#include <tlm_utils/simple_target_socket.h>

#include "models/support/waiting.hpp"
#include "models/system/axi_master.hpp"
#include "tracefab/system/interconnect.hpp"

namespace tracefab::test {
namespace {

/// Waits 7 ns and annotates 3 more.
struct WaitingTarget : sc_core::sc_module {
    explicit WaitingTarget(const sc_core::sc_module_name& name) : sc_module(name) {
        socket.register_b_transport(this, &WaitingTarget::b_transport);
        socket.register_transport_dbg(this, &WaitingTarget::move_bytes);
    }

    void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
        called_at.emplace_back(sc_core::sc_time_stamp().value() / 1000);
        wait(busy_for);
        delay += sc_core::sc_time(3, sc_core::SC_NS);
        const bool moved = move_bytes(access) != 0;
        const auto error = access.is_write() ? tlm::TLM_ADDRESS_ERROR_RESPONSE : tlm::TLM_GENERIC_ERROR_RESPONSE;
        access.set_response_status(moved ? tlm::TLM_OK_RESPONSE : error);
    }
    unsigned move_bytes(tlm::tlm_generic_payload& access) {
        if (access.get_address() + access.get_data_length() > bytes.size()) {
            return 0;
        }
        std::uint8_t* own = &bytes[access.get_address()];
        std::uint8_t* theirs = access.get_data_ptr();
        std::copy_n(access.is_write() ? theirs : own, access.get_data_length(), access.is_write() ? own : theirs);
        return access.get_data_length();
    }

    tlm_utils::simple_target_socket<WaitingTarget> socket{"socket"};
    std::array<std::uint8_t, 64> bytes{};
    std::vector<Cycle> called_at;
    sc_core::sc_time busy_for{7, sc_core::SC_NS};
};

TEST_CASE("bursts reach a target that waits one at a time, each at its true time") {
    Bench bench(GENERATE(each_pace()));
    AxiMaster master("master", bench.clock);
    AxiToTlm adapter("adapter", bench.clock);
    WaitingTarget target("target");
    master.axi.bind(adapter.axi());
    adapter.socket.bind(target.socket);

    for (const std::uint64_t address : {0, 32, 64}) {
        master.write(Address{address}, 4);
    }
    bench.run_to(Cycle{100});
    CHECK(target.called_at == edges(5, 3, 10));
    CHECK(master.replied_at == edges(5 + 10 + 2, 3, 10));

    master.read(Address{24}, 2);
    master.read(Address{64}, 1);
    bench.run_to(Cycle{200});
    CHECK(master.first_bytes == std::vector<std::uint8_t>{4, 1, 0});
    CHECK(master.responses == std::vector{AxiResponse::Okay, AxiResponse::Okay, AxiResponse::DecodeError,
                                          AxiResponse::Okay, AxiResponse::Okay, AxiResponse::SlaveError});
    std::array<std::uint8_t, 1> byte{};
    CHECK(master.axi.peek(Address{48}, byte));
    CHECK(byte[0] == 3);
}

TEST_CASE("waiting for a foreign target is never a hang") {
    Bench bench(GENERATE(each_pace()));
    AxiMaster master("master", bench.clock);
    Interconnect bus("bus", {.slots = 1, .write_latency = Time{}}, bench.clock);
    AxiToTlm adapter("adapter", bench.clock);
    WaitingTarget target("target");
    target.busy_for = sc_core::sc_time(1, sc_core::SC_SEC);
    master.axi.bind(bus.add_port());
    bus.out.bind(adapter.axi());
    adapter.socket.bind(target.socket);
    master.write(Address{0}, 4);
    master.write(Address{0}, 4);
    bench.run_to(Cycle{1000});
    CHECK(master.replied_at.empty());
    CHECK(roots_of_hang({&bus, &adapter}).empty());
    CHECK(holdup_of({&bus, &adapter}, bus) == "adapter cannot answer a write: its target has not answered");
}

}  // namespace
}  // namespace tracefab::test
