// The driver's register accesses, against the values that Linux writes.
#include <fmt/core.h>

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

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

TEST_CASE("the event's terms and -T reach the ETM as each version passes them on") {
    const auto [version, options, write] = GENERATE(table<std::string, std::string, std::string>({
        {"6.12", "-e cs_etm/cycacc,cc_threshold=8/u", "TRCCCCTLR=8 "},
        {"7.3", "-e cs_etm/cycacc,cc_threshold=0/u", "TRCCCCTLR=100 "},
        {"7.3", "-e cs_etm/cycacc,cc_threshold=1/u", "TRCCCCTLR=4 "},  // TRCIDR3.CCITMIN
        {"6.1", "-e cs_etm/timestamp=0,contextid=0/u", "TRCCONFIGR=840 "},
        {"6.12", "-e cs_etm/timestamp=0/u", "TRCCONFIGR=40 "},
        {"7.3", "-e cs_etm/contextid=0/u -a", "TRCCONFIGR=800 "},
        {"6.1", "--per-thread -T", "TRCCONFIGR=0 "},
        {"6.12", "--per-thread -T", "TRCCONFIGR=800 "},
        {"7.3", "--per-thread --timestamp -e cs_etm/timestamp=0/", "TRCCONFIGR=0 "},
        {"6.12", "--per-thread -e cs_etm/contextid2/", "TRCCONFIGR=40 "},
        {"6.12", "-e cs_etm//H", "TRCVICTLR=400201 "},
        {"6.12", "-e cs_etm//uG", "TRCVICTLR=600201 "},
    }));
    CAPTURE(version, options);
    const Workspace work;
    work.run_sort("--reg-log --set driver.version=" + version + " " + options);
    CHECK_THAT(work.writes_to("etm0"), Catch::Contains(write));
}

TEST_CASE("a truncated harvest leaves the event enabled on CPU 0, until Linux 7.3") {
    const std::string version = GENERATE("6.1", "6.12", "7.3");
    const unsigned cpu = GENERATE(0, 3);
    CAPTURE(version, cpu);
    const Workspace work;
    write_file(work / "naps.json",
               R"({"format": 1, "programs": {"main": [{"compute": 400000}, {"sleep": "10 us"}, {"compute": 1000}]}})");
    work.run(
        fmt::format("--platform juno --workload naps.json --per-thread -e cs_etm//u -m,8K --set tool.latency=1ms "
                    "--set driver.version={} --set os.cpu={}",
                    version, cpu));
    REQUIRE(work.report("harvests.0.truncated").boolean());
    CHECK(work.report("harvests").elements().size() == (cpu == 0 && version != "7.3" ? 2 : 1));
}

TEST_CASE("an ETR's buffer_size sizes the buffers of sysfs, and until Linux 7.3 those of perf") {
    const auto [options, size] = GENERATE(table<std::string, std::uint64_t>({
        {"--sysfs --sink tmc_etr0", 128 << 10},
        {"--sysfs --sink tmc_etr0 --set driver.version=7.3", 128 << 10},
        {"--sysfs --sink tmc_etr0 --buffer-size 64K", 64 << 10},
        {"-m,16K", 128 << 10},
        {"-m,256K --set driver.version=6.12", 256 << 10},
        {"-m,16K --set driver.version=7.3", 1 << 20},
        {"-m,2M --set driver.version=6.12 --set tmc_etr0.buffer_size=8M", 8 << 20},
        {"-m,2M --set driver.version=7.3 --set tmc_etr0.buffer_size=8M", 2 << 20},
    }));
    CAPTURE(options);
    const Workspace work;
    work.run_sort("--reg-log --set tmc_etr0.buffer_size=128K " + options);
    CHECK_THAT(work.writes_to("tmc_etr0"), Catch::StartsWith(fmt::format("RSZ={:x} ", size / 4)));
}

TEST_CASE("Linux 7.3 clears its own claim tag when it probes a device") {
    const std::string version = GENERATE("6.12", "7.3");
    const Workspace work;
    work.run_sort("--reg-log --set driver.version=" + version);
    for (const char* device : {"etm0", "funnel0", "tmc_etf0", "replicator0", "tmc_etr0"}) {
        const std::string first_write =
            work.shell(fmt::format("grep -m1 ',{},CLAIM[A-Z]*,write,' out/registers.csv", device)).out;
        CHECK_THAT(first_write, Catch::Matches(version == "7.3" ? ".*CLAIMCLR,write,0x0*2\n" : ".*CLAIMSET.*\n"));
    }
}

TEST_CASE("a sysfs session traces the kernel too, unless it is told not to") {
    const Workspace work;
    work.run_sort("--sysfs --sink tmc_etr0 --source etm0 --verify");
    const Addresses all = work.by_lister();
    CHECK(all.size() > shipped_sort_addresses().size());
    CHECK_THAT(difference(user_part(all), shipped_sort_addresses()), Catch::Equals(""));
    work.run_sort("--sysfs --sink tmc_etr0 --source etm0 --verify --set os.kernel_in_sysfs=false");
    CHECK_THAT(difference(work.by_lister(), shipped_sort_addresses()), Catch::Equals(""));
}

}  // namespace
}  // namespace tracefab::test
