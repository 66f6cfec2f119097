#include "tracefab/system/axi_to_tlm.hpp"

#include <tlm_utils/simple_target_socket.h>

#include "models/support/waiting.hpp"
#include "models/system/axi_master.hpp"
#include "models/system/tlm_memories.hpp"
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

TEST_CASE("with one outstanding, bursts reach a target one at a time, each at its true time") {
    Bench bench(GENERATE(each_pace()));
    AxiMaster master("master", bench.clock);
    AxiToTlm adapter("adapter", {.outstanding = 1}, bench.clock);
    WaitingTarget target("target");
    master.axi.bind(adapter.axi());
    adapter.socket.bind(target.socket);

    for (const std::uint64_t address : {0, 32, 64}) {
        master.write(Address{address}, 4);
    }
    bench.run_to(Cycle{100});
    CHECK(target.called_at == edges(5, 3, 10));
    CHECK(master.replied_at == edges(5 + 10 + 1, 3, 10));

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

using TlmStyle = TlmMemory::Style;

struct TlmBench : Bench {
    TlmBench(const SchedulerParams& pace, TlmStyle style, std::uint32_t outstanding = 1024)
        : Bench(pace),
          adapter(
              "adapter",
              {style > TlmStyle::Waits ? AxiToTlmParams::Transport::NonBlocking : AxiToTlmParams::Transport::Blocking,
               outstanding},
              clock),
          target("target", style, 256, Time{19'500}) {
        master.axi.bind(adapter.axi());
        adapter.socket.bind(target.socket);
    }
    void write_apart(std::uint64_t bursts) {
        for (std::uint64_t burst = 0; burst < bursts; ++burst) {
            master.write(Address{burst * 32}, 4);
        }
        run_to(Cycle{300});
    }

    AxiMaster master{"master", clock};
    AxiToTlm adapter;
    TlmMemory target;
};

auto pipelined_styles() {
    return Catch::Generators::values(
        {TlmStyle::Annotates, TlmStyle::Waits, TlmStyle::FourPhases, TlmStyle::EndsRequest});
}

TEST_CASE("a burst does not wait for the ones before it, up to the number that may be outstanding") {
    const SchedulerParams pace = GENERATE(each_pace());
    TlmBench bench(pace, GENERATE(pipelined_styles()), 3);
    bench.write_apart(4);
    // The fourth goes when the first ends, at 24.5 ns.
    CHECK(bench.target.called_at == std::vector{Cycle{5}, Cycle{9}, Cycle{13}, Cycle{24}});
    CHECK(std::vector(bench.master.replied_at.begin(), bench.master.replied_at.end() - 1) == edges(5 + 20 + 1, 3, 4));
}

TEST_CASE("transactions that end out of order are answered in order") {
    const SchedulerParams pace = GENERATE(each_pace());
    TlmBench bench(pace, GENERATE(pipelined_styles()));
    bench.target.latencies = {Time{49'500}, Time{1500}};
    bench.master.write(Address{0}, 4);
    bench.master.write(Address{256}, 4);
    bench.master.write(Address{32}, 4);
    bench.run_to(Cycle{100});
    CHECK(bench.master.replied_at == edges(5 + 50 + 1, 3));
    CHECK(bench.master.responses == std::vector{AxiResponse::Okay, AxiResponse::DecodeError, AxiResponse::Okay});
}

TEST_CASE("a burst never overtakes an earlier one to the same bytes") {
    const SchedulerParams pace = GENERATE(each_pace());
    TlmBench bench(pace, GENERATE(pipelined_styles()));
    bench.target.latencies = {nanoseconds(80), nanoseconds(40), nanoseconds(1)};
    bench.master.write(Address{0}, 4);
    bench.master.write(Address{24}, 1);
    bench.run_to(Cycle{20});
    bench.master.read(Address{16}, 2);
    bench.run_to(Cycle{300});
    CHECK(bench.master.first_bytes == std::vector<std::uint8_t>{3, 1});
    CHECK(bench.target.bytes[24] == 1);
}

TEST_CASE("no request begins until the one before it has ended") {
    const SchedulerParams pace = GENERATE(each_pace());
    const auto [style, step] = GENERATE(table<TlmStyle, std::uint64_t>({{TlmStyle::FourPhases, 7},
                                                                        {TlmStyle::EndsRequest, 7},
                                                                        {TlmStyle::RespondsAtOnce, 20},
                                                                        {TlmStyle::Completes, 20}}));
    TlmBench bench(pace, style);
    bench.target.accept_time = nanoseconds(7);
    bench.target.latencies = {nanoseconds(20)};
    bench.write_apart(3);
    CHECK(bench.target.called_at == edges(5, 3, step));
    CHECK(bench.master.responses == std::vector(3, AxiResponse::Okay));
    CHECK(bench.target.responses_ended == (style == TlmStyle::RespondsAtOnce ? 3 : 0));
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
