// Each kind of path that moves batches, against lockstep, which moves none.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

void check_same_in_lockstep(const std::string& run) {
    const Workspace work;
    work.run(run);
    work.run(run + " --lockstep --out lockstep");
    CHECK(work.count("bytes.delivered") > 4000);
    CHECK_THAT(work.shell("diff -rq out lockstep").out, Catch::Equals(""));
}

TEST_CASE("Arm trace gives the files of lockstep on each kind of path") {
    const std::string path = GENERATE(
        "hikey960 -e cs_etm/@tmc_etr0,timestamp/u --set driver.etr_buffer=sg",
        "hikey960 -e cs_etm/@tmc_etr0/u --set interconnect.jitter=150ns --set interconnect.slots=5",
        "hikey960 -e cs_etm/@tmc_etr0/u --set interconnect.traffic_period=130ns --set interconnect.jitter=20ns",
        "hikey960 -e cs_etm/@tmc_etr0/u --set interconnect.traffic_period=30ns --set interconnect.ordering=in_order",
        "soc600 -e cs_etm/@tmc_etr0/u", "etb10 -e cs_etm//u",
        "juno -e cs_etm/@tmc_etr0,timestamp,cycacc/u --set memory.write_latency=1us",
        "juno -e cs_etm/@tmc_etr0/u --set tmc_etf0.size=512 --set memory.write_latency=5us");
    CAPTURE(path);
    check_same_in_lockstep("--per-thread --workload " + shipped("traces/sort.tfr") + " --platform " + path);
}

TEST_CASE("RISC-V trace gives the files of lockstep in a RAM sink") {
    const std::string sink =
        GENERATE("-m ,1M", "-m ,16K --set memory.write_latency=2us", "--set ram_sink0.system_memory=false");
    CAPTURE(sink);
    check_same_in_lockstep("--platform ramsink -e rvtrace//u --per-thread --workload " +
                           shipped("traces/sort-rv64.tfr") + " " + sink);
}

}  // namespace
}  // namespace tracefab::test
