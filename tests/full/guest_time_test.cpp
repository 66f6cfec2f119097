// A guest's CPUs side by side, its one clock, its console, and the races that need them.
#include <iterator>
#include <sstream>

#include "end_to_end/guest.hpp"
#include "full/releases.hpp"

namespace tracefab::test {
namespace {

const std::string sysfs_tools = R"(cd /sys/bus/coresight/devices; taskset -p 1 $$ >/dev/null
    count() { taskset $1 awk "BEGIN { while (n < $2) n++ }"; }
    # User code only, with ViewInst started.
    for etm in etm*; do echo 0x48000000 >$etm/mode; done
    sources() { value=$1; shift; for etm; do echo $value >$etm/enable_source; done; }
    echo 1 >tmc_etr0/enable_sink
)";

std::vector<double> numbers_from(const Workspace& work, const std::string& command) {
    std::istringstream words(work.shell(command).out);
    return {std::istream_iterator<double>(words), {}};
}

/// In microseconds, of the lines of dmesg.txt that match.
std::vector<double> times_in_log(const Workspace& work, const std::string& pattern) {
    return numbers_from(work, "awk -F'[][]' '/" + pattern + R"(/ { printf "%.0f\n", $2 * 1e6 }' out/dmesg.txt)");
}

std::vector<double> times_of_accesses(const Workspace& work, const std::string& pattern) {
    return numbers_from(work, "awk -F, '/" + pattern + R"(/ { printf "%.3f\n", $1 / 1e3 }' out/registers.csv)");
}

TEST_CASE("two busy CPUs run side by side and contend for a funnel, in a way that follows from the seed") {
    const Workspace work;
    const std::string text = sysfs_tools + R"(echo 0x1000000 >tmc_etr0/buffer_size
        mark() { cat tmc_etf0/mgmt/rsz >/dev/null; }
        sources 1 etm1 etm2 etm3
        mark; count 8 2000; mark; count 2 2000 & count 4 2000; wait; mark
        sources 0 etm1 etm2 etm3; cat /dev/tmc_etr0 >/work/trace.bin)";
    const std::string options = "--platform db410c --verify --reg-log --seed ";
    run_in_guest(work, options + "2 --out other", text);
    run_in_guest(work, options + "1 --out same", text);
    run_in_guest(work, options + "1", text);
    CHECK_THAT(work.shell("diff -r same out").out, Catch::Equals(""));
    CHECK(work.shell("cmp other/trace.bin out/trace.bin").status == 1);
    CHECK(work.count("verify.instructions") > 10'000'000);

    const std::vector<double> marks = times_of_accesses(work, "tmc_etf0,RSZ,read");
    const auto mark = marks.rbegin();
    REQUIRE(marks.size() >= 3);
    CHECK(mark[0] - mark[1] == Approx(mark[1] - mark[2]).epsilon(0.35));
    // All three make the same trace, but the last has the funnel to itself.
    const std::uint64_t alone = work.count("components.etm3.out_stall_cycles");
    CHECK(work.count("components.etm1.out_stall_cycles") > 2 * alone);
    CHECK(work.count("components.etm2.out_stall_cycles") > 2 * alone);
}

TEST_CASE("the kernel's log and the report share one clock, and a console takes the time of its characters") {
    const Workspace work;
    const std::string version = GENERATE("6.12", "7.3");
    prepare_linux(work, version);
    const std::string message(83, 'x');
    // The ETF is drained through 2,048 reads of a register, and the sleep is no whole number of ticks.
    run_in_guest(work, "--platform db410c --reg-log --set os.console_baud=115200 --linux " + version, sysfs_tools + R"(
        echo 'module coresight_funnel +p' >/proc/dynamic_debug/control
        echo 0 >tmc_etr0/enable_sink; echo 1 >tmc_etf0/enable_sink
        for _ in 1 2; do sources 1 etm1; count 2 100; sources 0 etm1; usleep 501300; done
        for level in 3 7 7; do echo "<$level>)" + message + R"(" >/dev/kmsg; done)");
    const std::vector<double> messages = times_in_log(work, "funnel0: FUNNEL inport . disabled");
    const std::vector<double> writes = times_of_accesses(work, "funnel0,FUNCTL,write,0x.*00$");
    REQUIRE(messages.size() == 2);
    REQUIRE(writes.size() == 2);
    // Between the two, the driver gives up its claim and formats the message.
    CHECK(messages[0] - writes[0] == Approx(3).margin(3));
    CHECK(messages[1] - writes[1] == Approx(3).margin(3));

    // Only the first reaches the console. With its time and its line's end it has 100 characters, of ten bits each.
    const std::vector<double> lines = times_in_log(work, message);
    REQUIRE(lines.size() == 3);
    CHECK((lines[1] - lines[0]) - (lines[2] - lines[1]) == Approx(100 * 10 * 1e6 / 115'200).epsilon(0.02));
}

TEST_CASE("a driver's poll has much the same budget whether or not other CPUs are busy") {
    const auto [latency, timeouts] = GENERATE(table<std::string, std::string>({{"100us", "0"}, {"135us", "2"}}));
    const Workspace work;
    run_in_guest(work, "--platform db410c --set memory.write_latency=" + latency, sysfs_tools + R"(
        sources 1 etm1; sources 0 etm1
        count 4 5000 & count 8 5000 & sources 1 etm1; usleep 3000; sources 0 etm1; wait)");
    CHECK(work.wait("tmc_etr0", "flush").find("timeouts")->scalar() == timeouts);
}

TEST_CASE("the shipped configs show their failures, and their neighbours none, under the real drivers") {
    const Workspace work;
    prepare_linux(work, "6.12");
    prepare_linux(work, "7.3");
    const CommandResult result = work.tracefab("test " + shipped("configs/linux"));
    CHECK_THAT(result.out, Catch::Contains("12 configs: 12 passed"));
    CHECK(result.status == 0);
}

}  // namespace
}  // namespace tracefab::test
