// The order and the values of the drivers' register accesses, as Linux and the RISC-V Trace Control Interface have
// them.
#include "software/linux/coresight/bus.hpp"

#include "src/software/linux/coresight/driven_board.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

const std::string claim = "CLAIMCLR CLAIMSET=2 CLAIMCLR";
const std::string disclaim = "CLAIMCLR CLAIMCLR=2";

TEST_CASE("a path is enabled from the sink towards the source, and disabled towards the sink") {
    DrivenBoard board(shipped_platform("juno"), "tmc_etr0");
    os::SinkLease lease = board.sink().lease_for_perf(4 * mebibyte).value();
    REQUIRE(board.enable_path(0, lease));
    CHECK(board.visits() == "tmc_etr0 replicator0 tmc_etf0 funnel0 funnel2");
    CHECK(board.accesses_to("replicator0") == "{ IDFILTER0 IDFILTER1 " + claim + " IDFILTER0=ff IDFILTER1=0 }");
    CHECK(board.accesses_to("tmc_etf0") == "{ " + claim + " } { STS MODE=2 FFCR=3 BUFWM=0 CTL=1 }");
    CHECK(board.accesses_to("funnel0") == "{ FUNCTL " + claim + " FUNCTL=702 PRICTL=0 }");

    board.disable_path(0);
    CHECK(board.visits() == "funnel2 funnel0 tmc_etf0 replicator0 tmc_etr0");
    CHECK(board.accesses_to("funnel0") == "{ FUNCTL FUNCTL=700 " + disclaim + " }");
    CHECK(board.accesses_to("tmc_etf0") == "{ FFCR FFCR=1003 FFCR=1043 FFCR STS CTL=0 " + disclaim + " }");
    CHECK(board.accesses_to("replicator0") == "{ IDFILTER1=ff IDFILTER0 IDFILTER1 " + disclaim + " }");
    CHECK(board.accesses_to("tmc_etr0") == "{ FFCR FFCR=1133 FFCR=1173 FFCR STS CTL=0 } { " + disclaim + " }");
}

TEST_CASE("a second path programs only the ports that are its own, and the first to go leaves the rest up") {
    DrivenBoard board(shipped_platform("juno"), "tmc_etr0");
    os::SinkLease lease = board.sink().lease_for_perf(4 * mebibyte).value();
    REQUIRE(board.enable_path(0, lease));
    REQUIRE(board.enable_path(4, lease));
    CHECK(board.visits() == "funnel2");
    CHECK(board.accesses_to("funnel2") == "{ FUNCTL FUNCTL=705 PRICTL=0 }");
    board.disable_path(0);
    CHECK(board.visits() == "funnel2");
    CHECK(board.accesses_to("funnel2") == "{ FUNCTL FUNCTL=704 }");
}

TEST_CASE("a sink that runs for one session is busy for another") {
    DrivenBoard board(shipped_platform("juno"), "tmc_etf0");
    os::SinkLease first;
    os::SinkLease second;
    REQUIRE(board.enable_path(0, first));
    CHECK(board.accesses_to("tmc_etf0") == "{ " + claim + " } { STS MODE=0 FFCR=133 TRG=0 CTL=1 }");
    CHECK(!board.enable_path(1, second));
    CHECK(board.visits().empty());
    board.disable_path(0);
    CHECK(board.enable_path(1, second));
}

TEST_CASE("a link that a debugger has claimed fails the path, and what was enabled is undone") {
    DrivenBoard board(shipped_platform("juno"), "tmc_etf0");
    board.step([](Processor& cpu) { cpu.write(Address{ApbBus::from_debugger | 0x230C'0FA0}, 4, 1); });
    os::SinkLease lease;
    CHECK(!board.enable_path(0, lease));
    CHECK(board.visits() == "tmc_etf0 funnel0 funnel2 funnel0 tmc_etf0");
    CHECK(board.accesses_to("funnel2") == "{ FUNCTL CLAIMCLR }");
    CHECK_THAT(board.accesses_to("tmc_etf0"), Catch::EndsWith("CTL=0 } { " + disclaim + " }"));
}

TEST_CASE("an ETR gets the larger of the ring's size and 1 MiB, in words, and the AXI settings of its buffer") {
    using Mode = os::DriverParams::EtrBuffer;
    const auto [mode, ring_size, words, axi] = GENERATE(table<Mode, std::uint64_t, std::string, std::string>(
        {{Mode::Flat, 4 * mebibyte, "100000", "f3e"}, {Mode::ScatterGather, 128 * kibibyte, "40000", "fbe"}}));
    DrivenBoard board(shipped_platform("juno"), "tmc_etr0", {.etr_buffer = mode});
    os::SinkLease lease = board.sink().lease_for_perf(ring_size).value();
    REQUIRE(board.enable_path(0, lease));
    const Address base = mode == Mode::Flat ? lease.memory.data.base : lease.memory.table.base;
    CHECK(board.accesses_to("tmc_etr0") ==
          fmt::format("{{ {} }} {{ STS RSZ={} MODE=0 AXICTL AXICTL={} DBALO={:x} DBAHI=8 FFCR=133 TRG=0 CTL=1 }}",
                      claim, words, axi, raw(base) & 0xFFFF'FFFF));
}

TEST_CASE("a SoC-600 ETR starts after its CATU, with its pointers at the base and Full cleared") {
    DrivenBoard board(shipped_platform("soc600"), "tmc_etr0");
    os::SinkLease lease = board.sink().lease_for_perf(4 * mebibyte).value();
    REQUIRE(board.enable_path(0, lease));
    CHECK(board.visits() == "catu0 tmc_etr0 tmc_etf0 funnel0");
    CHECK_THAT(board.accesses_to("catu0"), Catch::EndsWith("INADDRLO=100000 INADDRHI=0 IRQEN=0 MODE=1 CONTROL=1 }"));
    CHECK_THAT(
        board.accesses_to("tmc_etr0"),
        Catch::Matches(".* DBALO=100000 DBAHI=0 RRP=100000 RRPHI=0 RWP=100000 RWPHI=0 STS STS=.?[048c] FFCR=133 .*"));
}

TEST_CASE("an ETM is programmed only while it is idle, and asks for power only while it runs") {
    DrivenBoard board(shipped_platform("juno"), "tmc_etf0");
    board.step([&](Processor& cpu) { board.source().enable(cpu, {.cycle_accurate = true}, TraceId{0x10}); });
    // Cycle counting is bit 4, the sync period 2^12 bytes, and the threshold 256 cycles.
    CHECK_THAT(board.accesses_to("etm0"),
               Catch::StartsWith("{ TRCOSLAR=0 " + claim + " TRCPRGCTLR=0 TRCSTATR TRCCONFIGR=10 ") &&
                   Catch::Contains(" TRCSYNCPR=c TRCCCCTLR=100 TRCBBCTLR=0 TRCTRACEIDR=10 ") &&
                   Catch::EndsWith(" TRCPDCR TRCPDCR=8 TRCPRGCTLR=1 TRCSTATR }"));
    bool is_shared = true;
    board.step([&](Processor& cpu) { is_shared = board.source().enable(cpu, {}, TraceId{0x10}); });
    CHECK(!is_shared);
    board.step([&](Processor& cpu) { board.source().disable(cpu); });
    CHECK(board.accesses_to("etm0") ==
          "{ TRCPDCR TRCPDCR=0 TRCPRGCTLR TRCPRGCTLR=0 TRCSTATR TRCSSCSR0 TRCCNTVR0 TRCCNTVR1 " + disclaim + " }");
}

TEST_CASE("the probe closes a replicator's outputs, and flushes and stops a TPIU") {
    const DrivenBoard board(shipped_platform("juno"), "tmc_etr0");
    CHECK_THAT(board.accesses_to("replicator0"),
               Catch::EndsWith("{ " + claim + " IDFILTER0=ff IDFILTER1=ff " + disclaim + " }"));
    CHECK_THAT(board.accesses_to("tpiu0"), Catch::EndsWith("{ FFCR=1000 FFCR=1040 FFCR FFSR }"));
}

TEST_CASE("RISC-V components are reset and activated, and each change of Active or Enable is read back") {
    DrivenBoard board(shipped_platform("ramsink"), "ram_sink0");
    CHECK(board.accesses_to("rv_funnel0") ==
          "trFunnelControl=0 trFunnelControl trFunnelControl=1 trFunnelControl trFunnelImpl");
    CHECK_THAT(board.accesses_to("ram_sink0"),
               Catch::StartsWith("trRamControl=0 trRamControl trRamControl=1 trRamControl trRamImpl"));
    os::SinkLease lease = board.sink().lease_for_perf(4 * mebibyte).value();
    REQUIRE(board.enable_path(2, lease));
    CHECK(board.visits() == "ram_sink0 rv_funnel0");
    CHECK_THAT(board.accesses_to("rv_funnel0"),
               Catch::Matches("trFunnelDisInput=f*b trFunnelControl=3 trFunnelControl"));
    // The limit is the address of the last word. Bit 4 of the control register chooses system memory.
    const std::uint64_t base = raw(lease.memory.data.base) & 0xFFFF'FFFF;
    CHECK_THAT(board.accesses_to("ram_sink0"),
               Catch::Contains(fmt::format("trRamLimitLow={:x} ", base + 4 * mebibyte - 4)) &&
                   Catch::Contains(fmt::format("trRamWPLow={:x} ", base)) && Catch::EndsWith("trRamControl=13"));
}

}  // namespace
}  // namespace tracefab::test
