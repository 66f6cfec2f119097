#include "platform/platform.hpp"

#include <tlm_utils/simple_initiator_socket.h>

#include <map>

#include "catalogue/component_types.hpp"
#include "models/support/bench.hpp"
#include "platform/description/load.hpp"
#include "src/platform/example.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"
#include "tracefab/base/bus/atb.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/system/apb_bus.hpp"
#include "tracefab/system/memory.hpp"
#include "tracefab/tpiu/tpiu.hpp"

namespace tracefab::test {
namespace {

/// Reads registers over the APB without taking time.
struct Debugger : sc_core::sc_module {
    explicit Debugger(const sc_core::sc_module_name& name) : sc_module(name) {}

    std::uint32_t peek(std::uint64_t address) {
        std::uint32_t value = 0;
        tlm::tlm_generic_payload access;
        access.set_read();
        access.set_address(address);
        access.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
        access.set_data_length(sizeof value);
        access.set_streaming_width(sizeof value);
        REQUIRE(socket->transport_dbg(access) == sizeof value);
        return value;
    }

    /// The part number of each component that the ROM table lists, by address.
    std::map<std::uint32_t, std::uint32_t> scan(std::uint32_t table) {
        std::map<std::uint32_t, std::uint32_t> parts;
        for (std::uint32_t entry = table; peek(entry) != 0; entry += 4) {
            const std::uint32_t base = table + (peek(entry) & 0xFFFFF000U);
            parts[base] = peek(base + 0xFE0) | (peek(base + 0xFE4) & 0xFU) << 8U;
        }
        return parts;
    }

    tlm_utils::simple_initiator_socket<Debugger> socket{"socket"};
};

struct Board : Bench {
    explicit Board(const PlatformDescription& description) : platform(description, scheduler, ledger) {
        debugger.socket.bind(platform.apb().in);
        run_for(microseconds(1));
    }

    Ledger ledger;
    Platform platform;
    Debugger debugger{"debugger"};
};

/// Whether the ATB output with one hierarchical name is bound to the input with the other.
bool feeds(const char* output, const char* input) {
    auto& from = dynamic_cast<AtbOutput&>(*sc_core::sc_find_object(output));
    auto& to = dynamic_cast<AtbInput&>(*sc_core::sc_find_object(input));
    return from.connected() && from.operator->() == &to.get_base_interface();
}

TEST_CASE("a minimal platform builds, and its ROM table lists its components") {
    Board board(example_with({more_components(R"(,"rom": { "type": "rom_table", "base": "0x21000000" })")}));
    const std::map<std::uint32_t, std::uint32_t> parts{{0x20010000, 0x961}, {0x23040000, 0x95D}, {0x230c0000, 0x908}};
    CHECK(board.debugger.scan(0x21000000) == parts);
    CHECK(feeds("etm0.out", "funnel0.in0"));
    CHECK(feeds("funnel0.out", "tmc_etf0.in"));
    CHECK(board.ledger.audit().produced == 0);
}

TEST_CASE("a debugger finds Juno's components, and each ETM's core") {
    Board board(juno_with({"tmc_etf0.size=8KiB"}));
    const std::map<std::uint32_t, std::uint32_t> parts{
        {0x20010000, 0x961}, {0x20020000, 0x906}, {0x20030000, 0x912}, {0x20040000, 0x908}, {0x20070000, 0x961},
        {0x20100000, 0x963}, {0x20120000, 0x909}, {0x22040000, 0x95E}, {0x220c0000, 0x908}, {0x22140000, 0x95E},
        {0x23040000, 0x95D}, {0x230c0000, 0x908}, {0x23140000, 0x95D}, {0x23240000, 0x95D}, {0x23340000, 0x95D},
        {0x22020000, 0x906}, {0x22120000, 0x906}, {0x23020000, 0x9A8}, {0x23120000, 0x9A8}, {0x23220000, 0x9A8},
        {0x23320000, 0x9A8}, {0x22030000, 0x9D7}, {0x22130000, 0x9D7}, {0x23030000, 0x9D3}, {0x23130000, 0x9D3},
        {0x23230000, 0x9D3}, {0x23330000, 0x9D3}};
    CHECK(board.debugger.scan(0x20000000) == parts);
    CHECK((board.debugger.peek(0x23140FA8) & 0xFFFFFFU) == 0x101);  // TRCDEVAFF0
    CHECK(board.debugger.peek(0x20010004) == 8192 / 4);             // RSZ
    CHECK(feeds("etm5.out", "funnel2.in3"));
    CHECK(feeds("replicator0.out1", "tmc_etr0.in"));
    CHECK(!feeds("replicator0.out0", "tmc_etr0.in"));

    const Platform& juno = board.platform;
    CHECK(juno.cpus().size() == 6);
    CHECK(juno.find("22140000.etm") == dynamic_cast<Component*>(juno.encoder(CpuId{2})));
    CHECK(&juno.find("etm2")->clock() == &juno.cpu(CpuId{2}).clock());
    CHECK(juno.cpu(CpuId{2}).clock().frequency() == megahertz(1100));
    CHECK(juno.find("tpiu0") == juno.tpius().at(0));
    CHECK(juno.find("memory") == &juno.memory());
    CHECK(juno.find("stm1") == nullptr);
}

TEST_CASE("the invented platforms build, and each CPU's trace leads to its own sink") {
    const auto [name, cpus, cpus_per_sink, sink, part] =
        GENERATE(table<std::string, unsigned, unsigned, std::string, unsigned>(
            {{"percpu", 4, 1, "tmc_etr", 0x961}, {"many", 128, 16, "tmc_etr", 0x961}, {"etb10", 2, 2, "etb", 0x907}}));
    const PlatformDescription description =
        load_platform(source_dir() / "platforms" / (name + ".json"), shipped_types());
    Board board(description);
    const std::map<std::uint32_t, std::uint32_t> parts = board.debugger.scan(0x20000000);
    REQUIRE(board.platform.cpus().size() == cpus);
    for (unsigned cpu = 0; cpu < cpus; ++cpu) {
        const ComponentDescription* at = description.source_of(CpuId{cpu});
        while (!at->outputs.empty() && !at->type->is_etr()) {
            at = &description.target(at->outputs.front());
        }
        CHECK(at->name == sink + std::to_string(cpu / cpus_per_sink));
        CHECK(parts.at(static_cast<std::uint32_t>(raw(at->base.value_or(Address{})))) == part);
    }
}

TEST_CASE("bridges and static links build, and have no registers") {
    const Board board(example_with({{R"("base": "0x230c0000", )", ""},
                                    more_components(R"(,
        "slices": { "type": "sync_bridge", "clock": "atb" },
        "crossing": { "type": "async_bridge", "clock": "atb", "out_clock": "100 MHz" },
        "wider": { "type": "resizer", "clock": "100 MHz", "out_width": 64 },
        "fork": { "type": "replicator", "clock": "100 MHz", "width": 64 },
        "etb": { "type": "etb", "base": "0x1000", "clock": "100 MHz", "width": 64 })"),
                                    more_links(R"(, ["tmc_etf0", "slices"], ["slices", "crossing"],
        ["crossing", "wider"], ["wider", "fork"], ["fork.out0", "etb"])")}));
    CHECK(board.platform.find("funnel0")->registers() == nullptr);
    CHECK(board.platform.find("fork")->registers() == nullptr);
    CHECK(&board.platform.find("wider")->clock() == &board.platform.find("etb")->clock());
    CHECK(feeds("crossing.out", "wider.in"));
    CHECK(feeds("fork.out0", "etb.in"));
}

}  // namespace
}  // namespace tracefab::test
