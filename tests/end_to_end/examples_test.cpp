// The manual's examples, built outside the tree against an installation.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::test {
namespace {

/// Leaves the example's files in the workspace, and its programs in b/.
void build_example(const Workspace& work, const std::string& folder) {
    const CommandResult result =
        work.shell("cmake --install " + quoted_word(build_dir()) + " --prefix first && mv first 'my prefix' && " +
                   "cp -r 'my prefix'/share/doc/tracefab/docs/" + folder + "/* . && " +
                   R"(cmake -S . -B b -G Ninja -DCMAKE_PREFIX_PATH="$PWD/my prefix" && cmake --build b -j 1)");
    INFO(result.out << result.err);
    REQUIRE(result.status == 0);
}

TEST_CASE("a user's own sc_main and CPU model work with the installed models, whatever the quantum") {
    const Workspace work;
    build_example(work, "example");
    CHECK_THAT(work.shell("b/own_sc_main").out, Catch::Contains("200 of 200 bytes reached memory"));

    CHECK_THAT(work.shell("b/own_cpu soon").err, Catch::Contains("usage: "));
    CHECK_THAT(work.shell("b/own_cpu 1 && cp trace.bin first.bin").out,
               Catch::Contains("5000 instructions ran, and the ETM dropped 0\n"));
    Addresses expected;
    for (unsigned turn = 0; turn < 1000; ++turn) {
        expected.insert(expected.end(), {0x1000, 0x1010, 0x1014, 0x1004, 0x1008});
    }
    work.shell("cp own_cpu_snapshot/* .");
    CHECK(difference(judge_with_lister(work / ".").addresses(), expected).empty());
    for (const std::string quantum : {"7", "1000", "1000000"}) {
        CAPTURE(quantum);
        CHECK(work.shell("b/own_cpu " + quantum + " && cmp trace.bin first.bin").status == 0);
    }

    // The 200 turns of a microsecond have 400 indirect branches, and the FIFO has 128 bytes.
    CHECK_THAT(work.shell("b/own_cpu 1000 --unstamped").out, Catch::Contains("5000 instr") &&
                                                                 !Catch::Contains("dropped 0\n") &&
                                                                 Catch::Contains("tracefab/overflow"));
    CHECK(judge_with_lister(work / ".").addresses().size() < expected.size() / 2);
}

TEST_CASE("a user's own type of component gets the driver model, the reports and sweeps") {
    const Workspace work;
    build_example(work, "example/own_component");
    const auto own = [&work](const std::string& arguments) { return work.shell("b/own_component " + arguments); };
    CHECK_THAT(work.tracefab("run throttled.json").err, Catch::Contains(R"(unknown type "throttle")"));

    REQUIRE(own("run throttled.json --reg-log").status == 0);
    generate_recording(work / "compute.json", work / "w.tfr", std::nullopt);
    CHECK(difference(work.by_perf(), recorded_addresses(work / "w.tfr")).empty());
    CHECK_THAT(work.writes_to("throttle0"), Catch::StartsWith("GATE=1 GATE=0 "));
    CHECK_THAT(read_file(work / "out/dmesg.txt"), Catch::Contains("throttle0: gate opened"));
    CHECK_THAT(read_file(work / "out/report.html"), Catch::Contains("throttle0"));
    CHECK(work.count("components.throttle0.passed_beats") * 8 >= work.count("bytes.delivered"));
    CHECK(own("run throttled.json --reg-log --lockstep --out slow").status == 0);
    CHECK(work.shell("diff -r out slow").status == 0);

    CHECK_THAT(own("platform types").out, Catch::Contains("## throttle") && Catch::Contains("| GATE |"));
    CHECK_THAT(own("generate platform-schema").out, Catch::Contains("From beat to beat"));
    CHECK_THAT(own("run throttled.json --set throttle0.interval=0").err, Catch::Contains("throttle0.interval"));
    CHECK_THAT(own("linux --platform throttled-juno.json -- true").err, Catch::Contains("no binding"));

    // Two million instructions take 2.4 ms, in which 8 bytes in 2.5 us are 8 KB. The ETF holds 64 KiB more.
    REQUIRE(work.count("bytes.delivered") > 100'000);
    own("sweep throttled.json --vary throttle0.interval=1,1000 --out sweep");
    const std::string rows = read_file(work / "sweep/results.csv");
    CHECK_THAT(rows, Catch::Contains("\n1,pass,") && Catch::Contains("\n1000,fail,") &&
                         Catch::Contains("b/own_component run throttled.json"));
}

}  // namespace
}  // namespace tracefab::test
