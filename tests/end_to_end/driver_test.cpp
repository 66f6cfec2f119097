// The driver's register accesses, against the values that Linux 6.1 writes.
#include <catch2/catch.hpp>

#include "end_to_end/tool.hpp"

namespace tracefab::test {
namespace {

/// "REGISTER=VALUE " for each write to a component, less those to its lock and claim tags.
std::string writes_to(const Workspace& work, const std::string& component) {
    return work
        .shell("awk -F, '$3 == \"" + component + R"(" && $5 == "write" && $4 !~ /^(LAR|CLAIM)/ )" +
               R"({ sub(/0x0*/, "", $6); printf "%s=%s ", $4, $6 == "" ? 0 : $6 }' out/registers.csv)")
        .out;
}

TEST_CASE("a perf session programs the path with Linux's values") {
    const Workspace work;
    work.run_sort("-e cs_etm/timestamp,contextid,cycacc/u --per-thread --reg-log");
    CHECK(writes_to(work, "tmc_etr0") ==
          "RSZ=100000 MODE=0 AXICTL=f3e DBALO=80400000 DBAHI=8 FFCR=133 TRG=0 CTL=1 "
          "FFCR=1133 FFCR=1173 FFCR=1133 FFCR=1173 CTL=0 ");
    CHECK(writes_to(work, "tmc_etf0") == "MODE=2 FFCR=3 BUFWM=0 CTL=1 FFCR=1003 FFCR=1043 CTL=0 ");
    CHECK(writes_to(work, "funnel0") == "FUNCTL=702 PRICTL=0 FUNCTL=700 ");
    CHECK(writes_to(work, "replicator0") == "IDFILTER0=ff IDFILTER1=ff IDFILTER0=ff IDFILTER1=0 IDFILTER1=ff ");
    CHECK(writes_to(work, "tpiu0") == "FFCR=1000 FFCR=1040 ");
    const std::string etm = writes_to(work, "etm0");
    for (const char* write : {"TRCCONFIGR=850 ", "TRCTSCTLR=2 TRCSYNCPR=c TRCCCCTLR=100 ",
                              "TRCTRACEIDR=10 TRCVICTLR=600201 ", "TRCCNTRLDVR0=1 TRCCNTCTLR0=10001 TRCCNTVR0=1 ",
                              "TRCRSCTLR2=20001 ", "TRCPDCR=8 TRCPRGCTLR=1 TRCPDCR=0 TRCPRGCTLR=0 "}) {
        CHECK_THAT(etm, Catch::Contains(write));
    }
}

TEST_CASE("a path is enabled from the sink and disabled towards it") {
    const Workspace work;
    work.run_sort("--sysfs --sink tmc_etr0 --source etm1");
    CHECK(work.shell("grep -v initialized out/dmesg.txt | cut -d ] -f 2 | cut -d ' ' -f 3- | tr '\\n' /").out ==
          "tmc_etr0: TMC-ETR enabled/replicator0: REPLICATOR enabled/tmc_etf0: TMC-ETF enabled/"
          "funnel0: FUNNEL inport 0 enabled/funnel1: FUNNEL inport 0 enabled/etm1: ETM tracing enabled/"
          "etm1: ETM tracing disabled/funnel1: FUNNEL inport 0 disabled/funnel0: FUNNEL inport 0 disabled/"
          "tmc_etf0: TMC-ETF disabled/replicator0: REPLICATOR disabled/tmc_etr0: TMC-ETR disabled/");
}

}  // namespace
}  // namespace tracefab::test
