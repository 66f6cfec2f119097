// OpenOCD against `tracefab serve --jtag`.
#include <map>
#include <regex>

#include "end_to_end/debuggers/served.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// What it logs. The shipped file disables OpenOCD's own ports.
std::string openocd(const Workspace& work, const Served& server, const std::string& arguments) {
    const CommandResult result =
        work.shell("timeout 120 openocd -c 'set PORT " + std::to_string(server.port()) + "' -f " +
                   shipped("configs/openocd/tracefab.cfg") + " " + arguments + " -c shutdown 2>&1");
    INFO(result.out);
    REQUIRE(result.status == 0);
    return result.out;
}

std::string capture_into_etf(const Workspace& work, const Served& server, unsigned tck_cycles) {
    return openocd(
        work, server,
        "-c 'set TCK_CYCLES " + std::to_string(tck_cycles) + "' -f " + shipped("configs/openocd/juno-etf.cfg"));
}

TEST_CASE("OpenOCD names every component of Juno") {
    const Workspace work;
    Served server(work, "--platform juno --once --jtag");
    const std::string log = openocd(work, server, "-c 'echo [board.dap info 0]'");
    server.await_end();

    std::map<std::string, std::string> named;
    const std::regex component(R"(Component base address 0x(\w+)\n.*\n.*\n\s*Part is 0x\w+, (.*?) \()");
    for (std::sregex_iterator match(log.begin(), log.end(), component); match != std::sregex_iterator(); ++match) {
        named[(*match)[1]] = (*match)[2];
    }
    // The addresses are those of Linux's device tree, and the names OpenOCD's own.
    const std::map<std::string, std::string> expected{
        {"20000000", "Cortex-A53 ROM"}, {"20010000", "CoreSight TMC"},  {"20020000", "CoreSight CTI"},
        {"20030000", "CoreSight TPIU"}, {"20040000", "CoreSight CSTF"}, {"20070000", "CoreSight TMC"},
        {"20120000", "CoreSight ATBR"}, {"22040000", "Cortex-A57 ETM"}, {"220c0000", "CoreSight CSTF"},
        {"22140000", "Cortex-A57 ETM"}, {"23040000", "Cortex-A53 ETM"}, {"230c0000", "CoreSight CSTF"},
        {"23140000", "Cortex-A53 ETM"}, {"23240000", "Cortex-A53 ETM"}, {"23340000", "Cortex-A53 ETM"},
        {"22020000", "CoreSight CTI"},  {"22120000", "CoreSight CTI"},  {"23020000", "Cortex-A53 CTI"},
        {"23030000", "Cortex-A53 PMU"}, {"23120000", "Cortex-A53 CTI"}, {"23130000", "Cortex-A53 PMU"},
        {"23220000", "Cortex-A53 CTI"}, {"23230000", "Cortex-A53 PMU"}, {"23320000", "Cortex-A53 CTI"},
        {"23330000", "Cortex-A53 PMU"}, {"22030000", "Cortex-A57 PMU"}, {"22130000", "Cortex-A57 PMU"}};
    INFO(log);
    CHECK(named == expected);
    CHECK_THAT(log, !Catch::Contains("Error") && !Catch::Contains("Warn"));
}

TEST_CASE("what OpenOCD reads out of the ETF decodes to a true stretch of the workload") {
    const auto [tck_cycles, wraps] = GENERATE(table<unsigned, unsigned>({{1, 0}, {5000, 1}}));
    const Workspace work;
    Served server(work, "--platform juno --set tmc_etf0.size=8KiB --tck 25MHz --once --jtag");
    capture_into_etf(work, server, tck_cycles);
    CHECK_THAT(server.await_end(), !Catch::Contains("Misuse"));
    CHECK(work.count("components.tmc_etf0.wraps") == wraps);
    CHECK(work.count("bytes.delivered") + work.count("bytes.lost.wrap") == work.count("bytes.produced"));
    CHECK(work.shell("cmp etf.bin out/tmc_etf0.bin").status == 0);

    // The snapshot lends only its description. The bytes are those that OpenOCD saved.
    REQUIRE(work.shell("cp etf.bin out/snapshot/$(sed -n 's/^file=//p' out/snapshot/trace.ini)").status == 0);
    const Addresses decoded = work.by_lister();
    CHECK(is_stretch_of_sort(decoded));
    CHECK(decoded.size() > 5000);
    CHECK(decoded.size() == work.count(wraps == 0 ? "instructions.traced" : "instructions.delivered"));
}

TEST_CASE("a session over JTAG repeats to the byte") {
    const Workspace work;
    for (const std::string out : {"first", "second"}) {
        Served server(work,
                      "--platform juno --set tmc_etf0.size=1KiB -C 0,1 --reg-log --once --out " + out + " --jtag");
        capture_into_etf(work, server, 100);
        server.await_end();
    }
    CHECK_THAT(work.shell("diff -r first second").out, Catch::Equals(""));
    CHECK(std::filesystem::file_size(work / "first/tmc_etf0.bin") == 1024);
}

TEST_CASE("the second access port reaches memory, obeys the locks, and recovers from a bus error") {
    const Workspace work;
    Served server(work, "--platform juno --once --jtag");
    write_file(work / "test.cfg", R"(
        board.axi write_memory 0x8800003f8 32 {0x11223344 0x55667788 0x99aabbcc}
        board.axi write_memory 0x8800003fd 8 0xee
        echo "words [board.axi read_memory 0x8800003f8 32 3]"
        echo "half [board.axi read_memory 0x880000402 16 1]"
        echo "no memory on APB [catch {board.apb read_memory 0x80000000 32 1}]"
        echo "nothing there [catch {board.axi write_memory 0x20050000 32 1}]"
        board.axi write_memory 0x20040000 32 0x301
        echo "locked [board.axi read_memory 0x20040000 32 1]"
        board.apb write_memory 0x20040000 32 0x302
        echo "external [board.axi read_memory 0x20040000 32 1]"
    )");
    using Catch::Contains;
    CHECK_THAT(openocd(work, server, "-f test.cfg"),
               Contains("words 0x11223344 0x5566ee88 0x99aabbcc\n") && Contains("half 0x99aa\n") &&
                   Contains("no memory on APB 1\n") && Contains("nothing there 1\n") && Contains("locked 0x300\n") &&
                   Contains("external 0x302\n"));
    server.await_end();
    CHECK(work.report("misuse").elements().size() == 1);
}

TEST_CASE("the JTAG server outlives nonsense, and a client that leaves in the middle of a scan") {
    const Workspace work;
    Served server(work, "--platform juno --jtag");
    {
        const Connection browser(server);
        browser.send("GET / HTTP/1.1\r\n");
        CHECK(browser.receive(1).empty());
    }
    {
        // From reset into Shift-DR, which holds IDCODE, and through its low byte: 0x77.
        const Connection probe(server);
        probe.send(
            "04260404"
            "0R40R40R40R40R40R40R40R4");
        CHECK(probe.receive(8) == "11101110");
    }
    CHECK_THAT(openocd(work, server, "-c 'echo \"size [board.apb read_memory 0x20010004 32 1]\"'"),
               Catch::Contains("size 0x4000\n"));
    CHECK_THAT(server.interrupt(), Catch::Contains("dropped a client: the byte 0x47 is no request"));
}

TEST_CASE("simulated time follows TCK, up to the limit") {
    const Workspace work;
    Served server(work, "--platform k3 --tck 1kHz --limit 5500us --jtag");
    const Connection probe(server);
    probe.send("0404040404R");
    CHECK(probe.receive(1).size() == 1);
    probe.send("04R");
    CHECK(probe.receive(1).empty());
    CHECK_THAT(server.await_end(1), Catch::Contains("stopped at the limit after 5.50 ms"));
}

}  // namespace
}  // namespace tracefab::test
