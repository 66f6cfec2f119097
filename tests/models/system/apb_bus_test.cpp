#include "tracefab/system/apb_bus.hpp"

#include <tlm_utils/simple_initiator_socket.h>

#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "support/catch.hpp"
#include "tracefab/base/payload.hpp"
#include "tracefab/system/timestamp_generator.hpp"

namespace tracefab::test {
namespace {

struct BusMaster : sc_core::sc_module {
    explicit BusMaster(const sc_core::sc_module_name& name) : sc_module(name) {}

    tlm::tlm_response_status access(tlm::tlm_command command, std::uint64_t address, std::size_t size = 4,
                                    sc_core::sc_time delay = {}) {
        tlm::tlm_generic_payload payload;
        prepare(payload, command, Address{address}, std::span(data).first(size));
        socket->b_transport(payload, delay);
        sc_core::wait(delay);
        return payload.get_response_status();
    }

    tlm_utils::simple_initiator_socket<BusMaster> socket{"socket"};
    std::array<std::uint8_t, 8> data{};
};

constexpr std::uint64_t counter_page = 0x2000'0000;
constexpr std::uint64_t count_address = counter_page + tsgen::cntcvl.offset;

/// A bus at 50 MHz, with 60 ns of latency and one wait state, and on it a counter of nanoseconds.
struct ApbBench : Bench {
    explicit ApbBench(const SchedulerParams& pace) : Bench(pace) {
        for (BusMaster& master : masters) {
            master.socket.bind(bus.in);
        }
        bus.map(Address{counter_page}, *generator.registers());
        bus.observe([this](const RegisterAccess& access) { log.push_back(access); });
    }

    ClockDomain bus_clock{scheduler, megahertz(50)};
    ApbBus bus{"apb", {}, bus_clock};
    TimestampGenerator generator{"generator", {}, clock};
    std::array<BusMaster, 3> masters{BusMaster{"a"}, BusMaster{"b"}, BusMaster{"c"}};
    std::vector<RegisterAccess> log;
};

TEST_CASE("a component needs an aligned page of its own on the APB") {
    ApbBench bench({});
    CHECK_THROWS_AS(bench.bus.map(Address{counter_page}, *bench.generator.registers()), std::invalid_argument);
    CHECK_THROWS_AS(bench.bus.map(Address{0x100}, *bench.generator.registers()), std::invalid_argument);
}

TEST_CASE("an APB access takes its latency and three cycles for each word, and acts on the last") {
    ApbBench bench(GENERATE(each_pace()));
    BusMaster& master = bench.masters[0];
    bench.run_thread([&] {
        master.access(tlm::TLM_READ_COMMAND, count_address);
        master.access(tlm::TLM_READ_COMMAND, count_address, 8);
        master.access(tlm::TLM_READ_COMMAND, count_address, 4, {25, sc_core::SC_NS});
        master.data = {7};
        master.access(tlm::TLM_WRITE_COMMAND, counter_page + tsgen::cntfid0.offset);
    });
    REQUIRE(bench.log.size() == 4);
    CHECK(bench.log[0].value == 60 + 3 * 20);
    CHECK(bench.log[1].value == 120 + 60 + 6 * 20);
    CHECK(bench.log[2].value == round_down(300 + 25 + 60, 20) + 3ULL * 20);
    CHECK(bench.log[3].time == nanoseconds(440 + 120));
    CHECK(bench.log[3].component == "generator");
    CHECK(bench.log[3].name == "CNTFID0");
    CHECK(bench.log[3].is_write);
    CHECK(read_register(*bench.generator.registers(), tsgen::cntfid0) == 7);
}

TEST_CASE("of the initiators that wait for the APB, the lowest number goes first") {
    ApbBench bench(GENERATE(each_pace()));
    std::vector<unsigned> start_order{0, 1, 2};
    std::rotate(start_order.begin(), start_order.begin() + GENERATE(0, 1, 2), start_order.end());
    for (const unsigned number : start_order) {
        sc_core::sc_spawn([&bench, number] {
            // Number 0 comes a cycle late, when 1 has the bus.
            const sc_core::sc_time late(number == 0 ? 20 : 0, sc_core::SC_NS);
            bench.masters[number].access(tlm::TLM_READ_COMMAND, count_address, 4, late);
        });
    }
    bench.run_to(microseconds(1));
    std::vector<std::pair<unsigned, std::uint64_t>> served;
    for (const RegisterAccess& access : bench.log) {
        served.emplace_back(access.initiator, access.value);
    }
    CHECK(served == decltype(served){{1, 120}, {0, 180}, {2, 240}});
}

TEST_CASE("an initiator that sets out later still goes first, if it has the lower number and makes the same edge") {
    ApbBench bench(GENERATE(each_pace()));
    const unsigned late_ns = GENERATE(19U, 20U);
    for (const unsigned number : {1U, 0U}) {
        sc_core::sc_spawn([&bench, number, late_ns] {
            sc_core::wait(number == 0 ? late_ns : 0, sc_core::SC_NS);
            bench.masters[number].access(tlm::TLM_READ_COMMAND, count_address);
        });
    }
    bench.run_to(microseconds(1));
    REQUIRE(bench.log.size() == 2);
    CHECK(bench.log[0].initiator == (late_ns == 19 ? 0 : 1));
    CHECK(bench.log[0].value == 120);
    CHECK(bench.log[1].value == 180);
}

TEST_CASE("the APB answers a bad access with an error, and a debug access in no time") {
    ApbBench bench(GENERATE(each_pace()));
    BusMaster& master = bench.masters[0];
    std::vector<tlm::tlm_response_status> answers;
    bench.run_thread([&] {
        answers = {master.access(tlm::TLM_READ_COMMAND, counter_page + 4096),
                   master.access(tlm::TLM_READ_COMMAND, counter_page + 2),
                   master.access(tlm::TLM_WRITE_COMMAND, counter_page, 1)};
    });
    CHECK(answers ==
          std::vector{tlm::TLM_ADDRESS_ERROR_RESPONSE, tlm::TLM_ADDRESS_ERROR_RESPONSE, tlm::TLM_BURST_ERROR_RESPONSE});

    tlm::tlm_generic_payload payload;
    prepare(payload, tlm::TLM_READ_COMMAND, Address{count_address}, master.data);
    CHECK(master.socket->transport_dbg(payload) == 8);
    CHECK(std::bit_cast<std::uint64_t>(master.data) == 3ULL * 120);
    payload.set_address(count_address | ApbBus::from_debugger);
    CHECK(master.socket->transport_dbg(payload) == 8);
    payload.set_address(0);
    CHECK(master.socket->transport_dbg(payload) == 0);
    CHECK(bench.log.empty());
    CHECK(counter(bench.bus, "accesses") == 3);
}

}  // namespace
}  // namespace tracefab::test
