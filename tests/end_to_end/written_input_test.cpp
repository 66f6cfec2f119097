// Files as people write them.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a platform means the same however it is saved") {
    const std::string change =
        GENERATE(R"(sed -E 's/([]"0-9])( ?[]}])/\1,\2/g')", "sed 's/$/\\r/' | iconv -t UTF-16",
                 "(printf '\\xfe\\xff'; iconv -t UTF-16BE)", R"sh(sed -E 's/"0x(....)(....)"/0x\1_\2/')sh",
                 R"(sed '1s|$| "$schema": "x", // note|')", "sed 's/ KiB/\u00a0KiB/; s/ MHz/\u202fMHz /'",
                 R"(sed 's/"64 KiB"/"0x10000"/; s/"etf"/"ETF"/; s/ MHz/mhz/g')");
    const Workspace work;
    work.shell("cat " + shipped("platforms/juno.json") + " | " + change + " >'my board.json'");
    REQUIRE(read_file(work / "my board.json") != read_file(source_dir() / "platforms/juno.json"));
    const CommandResult shown = work.tracefab("platform show --json 'my board.json'");
    REQUIRE(shown.status == 0);
    CHECK_THAT(shown.out, Catch::Contains("tmc_etf0") && Catch::Contains("0x20010000"));
    CHECK(shown.out == work.tracefab("platform show --json juno").out);
}

TEST_CASE("a workload script means the same however it is saved") {
    const Workspace work;
    const std::string script = R"({"format": 1, "programs": {"main": [{"compute": 4096, "branch_density": 0.25}]}})";
    write_file(work / "clean.json", script);
    work.shell(R"(sed 's/4096/0x1000/; s/0.25/"25 %"/' clean.json | iconv -t UTF-16 >typed.txt)");
    work.run("--platform juno --workload clean.json --out clean");
    work.run("--platform juno --workload typed.txt");
    CHECK(work.shell("cmp clean/perf.data out/perf.data").status == 0);
}

TEST_CASE("a config's AUX ring has one size in every spelling") {
    const std::string size = GENERATE("4", "0x4", R"("4 Pages")", R"("16K")");
    CAPTURE(size);
    const Workspace work;
    write_file(work / "run.json",
               R"({"format": 1, "platform": "juno", "session": {"per_thread": true, "aux_size": )" + size + "}}");
    CHECK(work.run_sort("run.json").err.empty());
    CHECK(work.run_sort("--per-thread -m ,4 --out flag").err.empty());
    CHECK(work.shell("cmp flag/perf.data out/perf.data").status == 0);
}

TEST_CASE("an expected keyword may be in any letter case") {
    const auto [outcome, status] =
        GENERATE(table<std::string, int>({{R"("Finished")", 0}, {R"({"not": "FINISHED"})", 1}}));
    const Workspace work;
    write_file(work / "run.json", R"({"format": 1, "expect": {"outcome": )" + outcome + "}}");
    CHECK_THAT(work.run_sort("run.json", status).out, Catch::Contains(status == 0 ? "Met " : "FAILED "));
}

TEST_CASE("an expected fraction may be in quotes") {
    const auto [test, status] = GENERATE(table<std::string, int>({{"min", 0}, {"max", 1}}));
    const Workspace work;
    write_file(work / "run.json", R"({"format": 1, "expect": {"workload.overhead": {")" + test + R"(": "0.001"}}})");
    CHECK_THAT(work.run_sort("run.json", status).out, Catch::Contains(status == 0 ? "Met " : "FAILED "));
}

TEST_CASE("a platform that extends another is that one with its changes") {
    const Workspace work;
    work.shell("mkdir boards");
    write_file(work / "boards/middle.json", R"({"format": 1, "extends": "db410c", "clocks": {"atb": "200 MHz"},
        "components": {"tmc_etf0": {"size": "16 KiB"}, "cpu3": null, "etm3": null}})");
    write_file(work / "boards/top.json", R"({"format": 1, "extends": "middle.json", "name": "top",
        "components": {"slice": {"type": "sync_bridge", "clock": "atb"}},
        "links": [["funnel0.out", "slice"], ["slice", "tmc_etf0"]]})");
    work.shell(
        R"(jq '.name = "top" | .clocks.atb = "200 MHz" | .assumed_clocks -= ["atb"] | del(.components.cpu3, .components.etm3) |
        .components.tmc_etf0 |= (.size = "16 KiB" | .assumed -= ["size"]) | .components.slice = {type: "sync_bridge", clock: "atb"} |
        .links += [["funnel0", "slice"], ["slice", "tmc_etf0"]] | .links -= [["funnel0", "tmc_etf0"], ["etm3", "funnel1.in3"]]' )" +
        shipped("platforms/db410c.json") + " >whole.json");
    const CommandResult whole = work.tracefab("platform show --json whole.json");
    REQUIRE(whole.status == 0);
    CHECK(work.tracefab("platform show --json boards/top.json").out == whole.out);
    work.run("--platform boards/top.json --verify --workload " + shipped("traces/sort.tfr"));

    // A sweep takes a changed base for another input.
    work.shell("jq '.platform = \"boards/top.json\" | .workload = $file' --arg file " + shipped("traces/sort.tfr") +
               " " + shipped("configs/demo.json") + " >run.json");
    const std::string sweep = "sweep run.json --vary tmc_etr0.max_burst=8,16 --out swept";
    CHECK(work.tracefab(sweep).status == 0);
    work.shell("sed -i s/200/300/ boards/middle.json");
    CHECK_THAT(work.tracefab(sweep).err, Catch::Contains("the platform's base 1"));
}

TEST_CASE("a fault in an extension is named where it is written") {
    const auto [keys, message] = GENERATE(table<std::string, std::string>({
        {R"("extends": "own.json")", "own.json:1:26: .*circle"},
        {R"("extends": "jono")", "own.json:1:26: .*juno"},
        {R"("extends": "juno", "components": {"etm9": null})", "own.json:1:49: .*to remove"},
        {R"("extends": "juno", "components": {"tmc_etf0": {"sise": 1}})", "own.json:1:62: .*size"},
    }));
    const Workspace work;
    write_file(work / "own.json", R"({"format": 1, )" + keys + "}");
    CHECK_THAT(work.tracefab("platform show own.json").err, Catch::Matches("tracefab: " + message + ".*\n"));
}

TEST_CASE("the schemas accept what is shipped, and refuse a misspelt key or choice") {
    const Workspace work;
    const auto accepts = [&work](const std::string& kind, const std::string& files) {
        return work.shell("/usr/bin/jsonschema $(printf -- '-i %s ' " + files + ") " +
                          shipped("docs/schemas/" + kind + ".json"))
                   .status == 0;
    };
    work.shell("cp -r " + shipped("platforms") + " " + shipped("configs") + " . && rm configs/script-library.json");
    work.shell("sed -i 's| //.*||' configs/*.json");  // The judge reads no comments.
    CHECK(accepts("platform", "platforms/*.json"));
    CHECK(accepts("config", "configs/*.json"));
    work.shell(R"(sed 's/"cortex-a53"/"$core"/' platforms/juno.json >refers.json)");
    CHECK(accepts("platform", "refers.json"));
    work.shell(
        R"(sed 's/"inputs"/"imputs"/' platforms/juno.json >key.json; sed 's/"sg"/"gs"/' configs/sg-hang.json >choice.json)");
    CHECK(!accepts("platform", "key.json"));
    CHECK(!accepts("config", "choice.json"));
}

}  // namespace
}  // namespace tracefab::test
