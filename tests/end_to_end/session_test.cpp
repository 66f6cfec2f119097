// How long a run goes on, what its options mean, and what it says of them.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("the limit ends the capture of a program that sleeps for ever") {
    const Workspace work;
    const CommandResult result =
        work.shell("timeout 60 " + tracefab_program() + " run --platform juno --limit 1ms --verify -- " +
                   quoted_word(workload("mishap")) + " naps 1000000000");
    REQUIRE(result.status == 1);
    CHECK(work.report("outcome").string() == "limit");
    CHECK(work.count("time_ns") == Approx(1e6).epsilon(0.1));
    CHECK(work.report("verify.passed").boolean());
}

TEST_CASE("a run ends at ten million seconds, before simulated time does") {
    const Workspace work;
    work.run_sort("--per-thread --verify --set cpu0.ipc=0.01 --set clocks.little=1Hz", 1);
    CHECK(work.report("outcome").string() == "limit");
    CHECK(work.count("time_ns") == Approx(1e16).epsilon(0.001));
    CHECK(work.count("instructions.retired") == Approx(1e7 * 0.01).epsilon(0.01));
    CHECK(work.report("verify.passed").boolean());
}

TEST_CASE("the -m flag counts pages in hexadecimal too, and its first part leaves the AUX ring alone") {
    const auto [pages, size] =
        GENERATE(table<std::string, std::string>({{"128", "4M"}, {"512K,2", "8K"}, {",0x4", "16K"}}));
    const Workspace work;
    work.run_sort("--per-thread -m " + pages);
    work.run_sort("--per-thread --out sized -m ," + size);
    CHECK(work.shell("diff -r out sized").status == 0);
}

TEST_CASE("the summary says exactly what decodes from trace that lost its end") {
    const Workspace work;
    const CommandResult result =
        work.run_sort("--sysfs --sink tpiu0 --set tpiu0.port_width=1 --set clocks.traceclk=20MHz");
    CHECK_THAT(result.out, Catch::Contains(" instructions decode; ") && !Catch::Contains("at least"));
    CHECK(work.count("instructions.missing") > 0);
    CHECK(work.count("instructions.delivered") == judge_with_lister(work.out()).addresses().size());
}

TEST_CASE("a setting that defeats an option draws a warning") {
    const auto [defeated, working, warning] = GENERATE(table<std::string, std::string, std::string>({
        {"--set timestamp.running=false", "--set timestamp.running=false --per-thread", "timestamp.running"},
        {"--set driver.etm_stall=1 --set os.cpu=1", "--set driver.etm_stall=1 --set os.cpu=3", "no effect on etm1"},
        {"-e cs_etm/timestamp=0/u", "-e cs_etm/timestamp=0/u --per-thread", "perf 6.1 overrides it"},
        {"-e cs_etm/cc_threshold=8/u", "-e cs_etm/cc_threshold=8,cycacc/u", "without cycacc"},
        {"--per-thread --set driver.version=7.3", "--per-thread --set driver.version=7.3 -e cs_etm/contextid/",
         "perf 6.12 and 7.3 take the kernel"},
        {"-e cycles:G", "-e cycles:GH", "only in virtual machines"},
    }));
    const Workspace work;
    CHECK_THAT(work.run_sort(defeated).err, Catch::Contains(warning));
    CHECK_THAT(work.run_sort(working).err, Catch::Equals(""));
}

TEST_CASE("a warning that perf decodes nothing names the versions for which that holds") {
    const auto [options, versions] = GENERATE(table<std::string, std::string>({
        {"--per-thread -e cs_etm/timestamp/u", "perf 6.1 decodes no user code"},
        {"--set timestamp.running=false", "perf 6.1, 6.12 and 7.3 decode nothing"},
        {"--per-thread -e cs_etm/contextid/u --set os.pid_in_contextidr=false",
         "perf 6.1, 6.12 and 7.3 decode no user code"},
    }));
    const Workspace work;
    CHECK_THAT(work.run_sort(options).err, Catch::Contains(versions));
    if (work.shell("perf --version").out.starts_with("perf version 6.1.")) {
        CHECK(judge_with_perf(work.out()).by_tid.empty());
    }
}

TEST_CASE("a bare aux_size in a config or a sweep counts pages, and is refused where it could be bytes") {
    const Workspace work;
    const auto write_config = [&work](const std::string& size) {
        write_file(work / "run.json", R"({"format": 1, "platform": "juno", "session": {"aux_size": )" + size + "}}");
    };
    write_config("4");
    CHECK_THAT(work.run_sort("run.json").err, Catch::Equals(""));
    CHECK(work.count("harvests.0.size") == 4 * 4096 - 16);
    const std::string sweep =
        "sweep run.json --out swept --workload " + shipped("traces/sort.tfr") + " --vary session.aux_size=";
    const CommandResult swept = work.tracefab(sweep + "2..8");
    CHECK(swept.status == 0);
    CHECK_THAT(swept.out, Catch::Contains("8KiB") && Catch::Contains("16KiB") && Catch::Contains("32KiB"));

    const auto has_both_spellings = Catch::Contains(R"(write "4 KiB", or "4096 pages")");
    CHECK_THAT(work.tracefab(sweep + "4096").err, has_both_spellings);
    write_config(GENERATE("4096", R"("4096")", "0x1000"));
    CHECK_THAT(work.run_sort("run.json", 2).err, Catch::Contains("run.json:1:") && has_both_spellings);
    work.run_sort("-m ,4096");
    CHECK(work.count("buffers.0.size") == 4096ULL * 4096);
}

TEST_CASE("CPUs that are named by number keep it wherever they stand in the file") {
    const Workspace work;
    write_file(work / "board.json", R"({"format": 1, "name": "board", "clocks": {"one": "400 MHz"},
        "components": {"cpu1": {"type": "cpu", "clock": "one"}, "cpu0": {"type": "cpu", "clock": "one"},
            "etm1": {"type": "etm4", "base": "0x1000", "cpu": "cpu1"},
            "etm0": {"type": "etm4", "base": "0x2000", "cpu": "cpu0"},
            "funnel": {"type": "funnel", "clock": "one"},
            "etf": {"type": "etf", "base": "0x3000", "size": "128 KiB", "clock": "one"}},
        "links": [["etm0", "funnel.in0"], ["etm1", "funnel.in1"], ["funnel", "etf"]]})");
    REQUIRE(work.tracefab("platform show ./board.json --json > shown.json").status == 0);
    const std::string file = GENERATE("board.json", "shown.json");
    const std::string run =
        "run --platform " + file + " -e cs_etm//u --verify --workload " + shipped("traces/sort.tfr");
    REQUIRE(work.tracefab(run).status == 0);
    CHECK(work.count("components.cpu0.instructions") == shipped_sort_addresses().size());
    CHECK_THAT(read_file(work.out() / "dmesg.txt"), Catch::Contains("etm0: CPU0:") && Catch::Contains("etm1: CPU1:"));
    REQUIRE(work.tracefab(run + " --set os.cpu=1").status == 0);
    CHECK(work.count("components.cpu1.instructions") == shipped_sort_addresses().size());
    CHECK_THAT(difference(work.by_perf(), shipped_sort_addresses()), Catch::Equals(""));
}

}  // namespace
}  // namespace tracefab::test
