// Each kind of path that moves batches, against lockstep, which moves none.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

void check_same_in_lockstep(const std::string& run, const Workspace& work = {}) {
    work.run(run);
    work.run(run + " --lockstep --out lockstep");
    CHECK(work.count("bytes.produced") > 4000);
    CHECK_THAT(work.shell("diff -rq out lockstep").out, Catch::Equals(""));
}

/// A step of a register script, and a comma.
std::string write(const std::string& where, const std::string& value) {
    return R"({"write": ")" + where + R"(", "value": ")" + value + R"("},)";
}

std::string traced_run(unsigned cpu, const std::string& setup, const std::string& length) {
    const std::string etm = "etm" + std::to_string(cpu) + ".";
    return R"({"wait": "go"},)" + write(etm + "LAR", "0xC5ACCE55") + write(etm + "TRCOSLAR", "0x0") +
           write(etm + "TRCTRACEIDR", "0x2" + std::to_string(cpu)) + setup + write(etm + "TRCVICTLR", "0x600201") +
           write(etm + "TRCPRGCTLR", "0x1") + R"({"run": )" + length + "}";
}

/// Two ETMs into a funnel, and a third CPU that programs the rest.
struct ScriptedFabric {
    std::string clocks;
    std::string more_components;
    std::string more_links;
    std::string etm0_setup;
    std::string etm1_setup;
    std::string steps;  ///< Must signal "go".
    std::string options;

    void check() const {
        const Workspace work;
        write_file(work / "platform.json", R"({"format": 1, "name": "own", "clocks": {)" + clocks + R"(},
            "components": {"memory": {"type": "memory", "base": "0x80000000", "clock": "atb", "write_latency": "700 ns"},
                "timestamp": {"type": "timestamp", "clock": "atb"},
                "cpu0": {"type": "cpu", "isa": "aarch64", "clock": "cpu"},
                "cpu1": {"type": "cpu", "isa": "aarch64", "clock": "cpu"},
                "cpu2": {"type": "cpu", "isa": "aarch64", "clock": "cpu"},
                "etm0": {"type": "etm4", "cpu": "cpu0", "fifo_size": 128, "base": "0x20040000"},
                "etm1": {"type": "etm4", "cpu": "cpu1", "width": 64, "fifo_size": 64, "base": "0x20050000"},
                "funnel0": {"type": "funnel", "inputs": 4, "clock": "atb", "width": 64, "base": "0x20020000"},)" +
                                               more_components + R"(},
            "links": [["etm0", "funnel0.in0"], ["etm1", "funnel0.in1"],)" +
                                               more_links + "]}");
        std::filesystem::copy_file(source_dir() / "configs/script-library.json", work / "library.json");
        write_file(work / "script.json", R"({"format": 1, "include": "library.json", "cpus": {"cpu0": [)" +
                                             traced_run(0, etm0_setup, "100000") + R"(], "cpu1": [)" +
                                             traced_run(1, etm1_setup, "\"all\"") + R"(], "cpu2": [)" +
                                             write("funnel0.LAR", "0xC5ACCE55") + steps + "]}}");
        check_same_in_lockstep(
            "--platform platform.json --script script.json --workload " + shipped("traces/sort.tfr") + options, work);
    }
};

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

TEST_CASE("a promise after a beat that a funnel took late covers no more than it says") {
    ScriptedFabric{.clocks = R"("cpu": "1000 MHz", "atb": "500 MHz")",
                   .more_components =
                       R"("tmc_etb0": {"type": "etb", "clock": "atb", "width": 64, "size": 512, "base": "0x20030000"})",
                   .more_links = R"(["funnel0", "tmc_etb0"])",
                   .etm0_setup = write("etm0.TRCSYNCPR", "0x8") + write("etm0.TRCCONFIGR", "0x9") +
                                 write("etm0.TRCSTALLCTLR", "0x10C"),
                   .etm1_setup = write("etm1.TRCSYNCPR", "0xC") + write("etm1.TRCCONFIGR", "0x819") +
                                 write("etm1.TRCCCCTLR", "0x4"),
                   .steps = write("funnel0.FUNCTL", "0xF") + write("funnel0.PRICTL", GENERATE("0x0", "0x69D")) +
                            R"({"signal": "go"})",
                   .options = " --set cpu0.ipc=2 --set cpu1.ipc=4"}
        .check();
}

TEST_CASE("an interconnect that another holds up goes on from the edge that it would in lockstep") {
    ScriptedFabric{.clocks = R"("cpu": "850 MHz", "atb": "200 MHz")",
                   .more_components = R"("near": {"type": "interconnect", "clock": "atb"},
            "far": {"type": "interconnect", "clock": "atb", "width": 64, "traffic_period": "70 ns"},
            "tmc_etr0": {"type": "etr", "clock": "atb", "width": 64, "memory_width": 128, "base": "0x20030000"})",
                   .more_links = R"(["funnel0", "tmc_etr0"], ["tmc_etr0", "near"], ["near", "far"], ["far", "memory"])",
                   .steps = write("funnel0.FUNCTL", "0x30F") + R"(
            {"call": "set_buffer", "with": {"etr": "tmc_etr0", "address": "0x81100000", "size": 12288, "flags": 0}},
            {"call": "start_tmc", "with": {"tmc": "tmc_etr0", "mode": 0}}, {"signal": "go"})"}
        .check();
}

TEST_CASE("trace that breaks off at a TPIU counts in full, though its encoder is within a plan") {
    std::string breaks;
    for (unsigned count = 0; count < 8; ++count) {
        breaks += R"({"delay": "10411ns"},)" + write("funnel0.FUNCTL", "0x305") + write("funnel0.FUNCTL", "0x30F");
    }
    ScriptedFabric{.clocks = R"("cpu": "500 MHz", "atb": "200 MHz")",
                   .more_components = R"("tmc_etf0": {"type": "etf", "clock": "atb", "width": 64, "base": "0x20030000"},
            "tpiu0": {"type": "tpiu", "clock": "atb", "width": 64, "base": "0x20060000"})",
                   .more_links = R"(["funnel0", "tmc_etf0"], ["tmc_etf0", "tpiu0"])",
                   .etm0_setup = write("etm0.TRCSYNCPR", "0x8"),
                   .steps = write("tpiu0.LAR", "0xC5ACCE55") + write("tpiu0.CPSR", "0x80000000") +
                            write("tpiu0.FFCR", "0x2") +
                            R"({"call": "start_tmc", "with": {"tmc": "tmc_etf0", "mode": 2}},)" +
                            write("funnel0.FUNCTL", "0x30F") + R"({"signal": "go"},)" + breaks + R"({"delay": "1us"})"}
        .check();
}

}  // namespace
}  // namespace tracefab::test
