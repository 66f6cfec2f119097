// The ETE and Armv9's programs, judged by QEMU's log and the outside decoders.
#include "end_to_end/armv9/witness.hpp"
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

std::string features_program() {
    return " -- " + quoted_word(workload("armv9/features"));
}

TEST_CASE("an Armv9 program equals the single-step log, through a TRBE and through an ETR") {
    const std::string platform = GENERATE("n2", "n2-etr");
    const std::string mode = GENERATE("--per-thread", "", "-C 0", "--set os.vhe=true --set driver.version=6.12");
    const auto [setting, packet] = GENERATE(table<std::string, std::string>({{"source_addresses=false", "I_ATOM_F6"},
                                                                             {"source_addresses=true", "I_SRC_ADDR"},
                                                                             {"speculation_depth=16", "I_CANCEL_F"}}));
    CAPTURE(platform, mode, setting);
    const Workspace work;
    work.run("--verify -e cs_etm//u --platform " + platform + " " + mode + set_for_each("ete", setting) +
             features_program());
    CHECK_THAT(difference(judge_with_perf(work.out()).by_tid.at(1000), stepped_features()), Catch::Equals(""));
    // A whole CPU's trace also has the tool's instructions.
    CHECK(is_part_of(stepped_features(), work.by_lister()));
    CHECK_THAT(difference(work.by_decode(), work.by_lister()), Catch::Equals(""));
    CHECK(lister_output(work.out()).find(packet) != std::string::npos);
}

TEST_CASE("an ETE has no Exception Return, and shows markers and the VMID only when it should") {
    const Workspace work;
    const auto packets_with = [&work](const std::string& options) {
        work.run("--platform n2 --verify -e cs_etm// " + options + features_program());
        return lister_output(work.out());
    };
    using Catch::Contains;
    CHECK_THAT(packets_with(""), Contains("CID=0x000003e8") && Contains("EL1") && !Contains("I_EXCEPT_RTN") &&
                                     !Contains("I_TS_MARKER") && !Contains("VMID=0x03e8"));
    CHECK_THAT(packets_with("--set os.vhe=true --set ete0.timestamp_markers=true"),
               Contains("VMID=0x03e8") && Contains("EL2") && Contains("I_TS_MARKER") && !Contains("CID=0x000003e8"));
}

TEST_CASE("an ETMv4 that speculates gives the same instructions from other bytes for each seed") {
    const Workspace work;
    const auto bytes_with = [&work](const std::string& seed) {
        work.run_sort("--per-thread -e cs_etm//u --set etm0.speculation_depth=8 --seed " + seed);
        CHECK_THAT(difference(work.by_perf(), shipped_sort_addresses()), Catch::Equals(""));
        CHECK_THAT(difference(work.by_lister(), shipped_sort_addresses()), Catch::Equals(""));
        return read_file(work.out() / "snapshot/trace.bin");
    };
    CHECK((bytes_with("1") != bytes_with("2")));
    CHECK_THAT(lister_output(work.out()), Catch::Contains("I_COMMIT") && Catch::Contains("I_MISPREDICT"));
}

TEST_CASE("older cores refuse a recording with authenticated branches") {
    const Workspace work;
    REQUIRE(work.tracefab("capture --arch armv9.0 -o new.tfr" + features_program()).status == 0);
    CHECK_THAT(work.run("--platform juno --workload new.tfr", 2).err, Catch::Contains("a branch of Armv9"));
}

TEST_CASE("a device tree with ETEs and a TRBE gives a board that traces into the TRBEs") {
    const Workspace work;
    REQUIRE(work.shell("dtc -q -o ete.dtb " + shipped("tests/data/device_trees/ete.dts")).status == 0);
    REQUIRE(work.tracefab("platform import -o board.json ete.dtb").status == 0);
    work.run("--platform board.json -e cs_etm//u --verify --set os.cpu=1" + features_program());
    CHECK_THAT(difference(work.by_perf(), stepped_features()), Catch::Equals(""));
    CHECK(work.count("components.trbe1.bytes_written") == work.count("bytes.produced"));
}

TEST_CASE("an Armv9 board that was saved by platform show runs as the original does") {
    const std::string board = GENERATE("n2", "n2-etr");
    const std::string session = " -e cs_etm//u --per-thread -m ,32K --workload " + shipped("traces/sort.tfr");
    const Workspace work;
    REQUIRE(work.tracefab("platform show --json " + board + " >saved.json").status == 0);
    work.run("--platform " + board + " --out original" + session);
    work.run("--platform saved.json" + session);
    CHECK(work.shell("cmp original/perf.data out/perf.data").status == 0);
}

TEST_CASE("a script that leaves trace prohibited is told so") {
    const Workspace work;
    write_file(work / "script.json", R"({"format": 1, "steps": [
        {"write": "ete0.OSLAR_EL1", "value": 0}, {"write": "ete0.TRCVICTLR", "value": "0x201"},
        {"write": "ete0.TRCPRGCTLR", "value": 1}, {"run": 1000},
        {"dump": "trace.bin", "address": "$memory", "size": 64, "trace": true}]})");
    const CommandResult result =
        work.tracefab("run --platform n2 --script script.json --workload " + shipped("traces/sort.tfr"));
    CHECK_THAT(result.out + result.err, Catch::Contains("TRFCR_EL1"));
}

}  // namespace
}  // namespace tracefab::test
