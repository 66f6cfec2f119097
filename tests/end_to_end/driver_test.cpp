// The driver's register accesses, against the values that Linux 6.1 writes.
#include <catch2/catch.hpp>

#include "end_to_end/tool.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a perf session programs the path with Linux's values") {
    const Workspace work;
    work.run_sort("-e cs_etm/timestamp,contextid,cycacc/u --per-thread --reg-log");
    CHECK(work.writes_to("tmc_etr0") ==
          "RSZ=100000 MODE=0 AXICTL=f3e DBALO=80400000 DBAHI=8 FFCR=133 TRG=0 CTL=1 "
          "FFCR=1133 FFCR=1173 FFCR=1133 FFCR=1173 CTL=0 ");
    CHECK(work.writes_to("tmc_etf0") == "MODE=2 FFCR=3 BUFWM=0 CTL=1 FFCR=1003 FFCR=1043 CTL=0 ");
    CHECK(work.writes_to("funnel0") == "FUNCTL=702 PRICTL=0 FUNCTL=700 ");
    CHECK(work.writes_to("replicator0") == "IDFILTER0=ff IDFILTER1=ff IDFILTER0=ff IDFILTER1=0 IDFILTER1=ff ");
    CHECK(work.writes_to("tpiu0") == "FFCR=1000 FFCR=1040 ");
    const std::string etm = work.writes_to("etm0");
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

TEST_CASE("a SoC-600 ETR and its CATU are programmed with Linux's values") {
    const Workspace work;
    work.run("--platform soc600 --sysfs --sink tmc_etr0 --reg-log --verify --workload " + shipped("traces/sort.tfr"));
    CHECK_THAT(
        work.writes_to("tmc_etr0"),
        Catch::StartsWith("RSZ=40000 MODE=0 AXICTL=f0f3e DBALO=100000 DBAHI=0 RRP=100000 RRPHI=0 RWP=100000 RWPHI=0 "
                          "STS=c FFCR=133 TRG=0 CTL=1 "));
    CHECK(work.writes_to("catu0") ==
          "AXICTRL=72 SLADDRLO=80000000 SLADDRHI=80 INADDRLO=100000 INADDRHI=0 IRQEN=0 MODE=1 CONTROL=1 CONTROL=0 ");
}

TEST_CASE("the driver chooses a buffer as Linux does") {
    const auto [arguments, mode] = GENERATE(table<std::string, std::string>({
        {"juno --buffer-size 4M", "flat"},
        {"juno --buffer-size 1M --set tmc_etr0.iommu=false", "sg"},
        {"juno --buffer-size 1020K --set tmc_etr0.iommu=false", "flat"},
        {"db410c --buffer-size 4M", "flat"},
        {"soc600 --buffer-size 1M", "catu"},
        {"soc600 --buffer-size 512K", "flat"},
        {"soc600 --set tmc_etr0.iommu=true", "flat"},
        {"soc600 --set tmc_etr0.scatter_gather=true", "catu"},
        {"soc600 --set tmc_etr0.scatter_gather=true --set tmc_etr0.generation=soc400", "sg"},
        // Flat is tried first, but only the CATU can reach this memory.
        {"soc600 --buffer-size 512K --set tmc_etr0.address_width=32", "catu"},
    }));
    const Workspace work;
    work.run("--sysfs --sink tmc_etr0 --reg-log --verify --workload " + shipped("traces/sort.tfr") + " --platform " +
             arguments);
    CHECK(work.report("buffers.0.mode").string() == mode);
    CHECK((work.writes_to("tmc_etr0").find("AXICTL=fbe") != std::string::npos) == (mode == "sg"));
    CHECK(work.report("misuse").elements().empty());
}

}  // namespace
}  // namespace tracefab::test
