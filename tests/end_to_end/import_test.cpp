// `tracefab platform import`, and the shipped platforms that come from device trees.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

void compile_tree(const Workspace& work, const std::string& name) {
    REQUIRE(work.shell("dtc -q -o board.dtb " + shipped("tests/data/device_trees/" + name)).status == 0);
}

TEST_CASE("an imported board gives a trace that perf decodes to what ran") {
    const Workspace work;
    compile_tree(work, GENERATE("board.dts", "old_ports.dts"));
    const CommandResult result = work.tracefab("platform import board.dtb -o board.json");
    REQUIRE(result.status == 0);
    CHECK_THAT(result.out, Catch::Contains("clocks.atb = 400 MHz"));
    work.run("--platform board.json --verify -e cs_etm//u --per-thread --workload " + shipped("traces/sort.tfr"));
    CHECK(work.by_perf() == shipped_sort_addresses());
}

TEST_CASE("an imported RISC-V board gives a verified trace") {
    const Workspace work;
    compile_tree(work, "riscv.dts");
    REQUIRE(work.tracefab("platform import board.dtb -o board.json").status == 0);
    work.run("--platform board.json --verify -C 1 --workload " + shipped("traces/sort-rv64.tfr"));
    CHECK(work.count("instructions.delivered") != 0);
    CHECK(work.count("bytes.delivered") == work.count("bytes.produced"));
}

TEST_CASE("an import gives each ETM its own core, or the nearest of its architecture") {
    const Workspace work;
    const auto [little, big, cores] = GENERATE(
        table<std::string, std::string, std::string>({{"arm,cortex-a55", "arm,neoverse-n1", "cortex-a55 neoverse-n1 "},
                                                      {"arm,cortex-a76", "arm,cortex-a78", "cortex-a76 cortex-a76? "},
                                                      {"qcom,kryo468", "qcom,kryo468", "cortex-a55? cortex-a76? "},
                                                      {"qcom,kryo280", "arm,cortex-a73", "cortex-a72? cortex-a72? "}}));
    REQUIRE(work.shell("sed 's/arm,cortex-a53\";/" + little + "\"; capacity-dmips-mhz = <415>;/; s/acme,rocket\";/" +
                       big + "\"; capacity-dmips-mhz = <1024>;/' " + shipped("tests/data/device_trees/board.dts") +
                       " | dtc -q -o board.dtb && " + tracefab_program() + " platform import board.dtb -o board.json")
                .status == 0);
    CHECK(
        work.shell(
                R"(jq -j '.components | .etm0, .etm1 | .core, (if .assumed | index("core") then "? " else " " end)' board.json)")
            .out == cores);
}

TEST_CASE("an import that fails loses no file and leaves none") {
    const Workspace work;
    compile_tree(work, "board.dts");
    work.shell("head -c 500 board.dtb > cut.dtb && echo precious > old.json && mkdir folder");
    const std::string before = work.shell("ls -R; cksum *.*").out;
    const std::string import = tracefab_program() + " platform import ";
    for (const auto& [command, message] : std::vector<std::pair<std::string, std::string>>{
             {import + "cut.dtb -o old.json", "cut off"},
             {import + "absent.dtb -o old.json", "absent.dtb: cannot be read"},
             {import + "board.dtb -o ./board.dtb", "the device tree itself"},
             {import + "board.dtb -o folder", "not a regular file"},
             {import + "board.dtb -o absent/new.json", "folder does not exist"},
             {import + "board.dtb", "-o board.json"},
             {import + "board.dtb -o old.json --set a.b=1", "--set: "},
             {tracefab_program() + " platform show juno -o old.json", "only `platform import`"},
             {"trap '' XFSZ; ulimit -f 1; " + import + "board.dtb -o old.json", "cannot be written"}}) {
        CAPTURE(command);
        const CommandResult result = work.shell("(" + command + ")");
        CHECK(result.status == 2);
        CHECK_THAT(result.err, Catch::Contains(message));
        CHECK(work.shell("ls -R; cksum *.*").out == before);
    }
}

TEST_CASE("the last CPU of each board that comes from a device tree gives a verified trace") {
    const Workspace work;
    const std::string board = GENERATE("juno-r2 -C 5", "hikey960 -C 7", "sc7180 -C 7");
    work.run("--verify --workload " + shipped("traces/sort.tfr") + " --platform " + board);
    CHECK(work.count("instructions.traced") >= shipped_sort_addresses().size());
    CHECK(work.count("bytes.delivered") == work.count("bytes.produced"));
}

}  // namespace
}  // namespace tracefab::test
