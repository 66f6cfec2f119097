// The timing report against arithmetic, and what each version of the driver does after a timeout.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

double number_in(const Json& object, const std::string& key) {
    return std::stod(object.find(key)->scalar());
}

// A read takes 60 ns to the bus and three cycles of 50 MHz on it.
constexpr double read_ns = 120;
constexpr double default_budget = 99 * 1000 + 100 * read_ns;

TEST_CASE("a wait that outlasts its budget reports when the condition came true") {
    // The ETF's 8 KiB, the ETR's 256 bytes, the ETM's 32 and the links' 88, in bursts of 128 bytes in 2.5 us.
    constexpr double drain = (8192 + 256 + 32 + 88) / 128.0 * 2500;
    const Workspace work;
    work.run(shipped("configs/slow-flush.json"));
    const Json flush = work.wait("tmc_etr0", "flush");
    CHECK(number_in(flush, "budget_ns") == default_budget);
    CHECK(number_in(flush, "longest_ns") == default_budget);
    CHECK(number_in(flush, "needed_ns") == Approx(drain).epsilon(0.02));
    CHECK(number_in(flush, "margin_ns") == default_budget - number_in(flush, "needed_ns"));
    const Json& timeout = flush.find("first_timeouts")->elements().at(0);
    CHECK(number_in(timeout, "came_true_ns") - number_in(timeout, "start_ns") == Approx(drain).epsilon(0.02));
    CHECK_THAT(timeout.find("held_up_by")->string(), Catch::StartsWith("memory"));

    work.run_variant("slow-flush.json", "--set driver.poll_count=400 --set driver.poll_delay=500ns");
    const Json patient = work.wait("tmc_etr0", "flush");
    CHECK(number_in(patient, "timeouts") == 0);
    CHECK(number_in(patient, "budget_ns") == Approx(399 * 500 + 400 * read_ns).epsilon(0.001));
    CHECK(number_in(patient, "longest_ns") == Approx(drain).epsilon(0.02));
    // The stop also copies 63 KiB of frames at 625 us for each MiB, and makes some 60 register accesses.
    CHECK(work.count("interrupts_off.longest_ns") == Approx(drain + 38'400 + 60 * read_ns).epsilon(0.05));
}

TEST_CASE("behind a narrow TPIU, a driver that gives up on the ETF loses what it holds") {
    const std::string narrow =
        "--sysfs --sink tpiu0 --source etm0 --set tpiu0.port_width=2 --set tmc_etf0.size=8KiB"
        " --set driver.etm_stall=3 ";
    const Workspace work;
    CHECK_THAT(work.run_sort(narrow).out, Catch::Contains("once CTL had been written"));
    CHECK(work.wait("tmc_etf0", "ready").find("needed_ns")->kind() == Json::Kind::Null);
    CHECK(work.count("bytes.lost.disabled_early") > 2000);
    CHECK(work.report("misuse.0.kind").string() == "disabled_without_flush");

    work.run_sort(narrow + "--set driver.poll_count=1000");
    CHECK(number_in(work.wait("tmc_etf0", "ready"), "longest_ns") == Approx(8192 * 8 / (2 * 0.2)).epsilon(0.05));
    CHECK(work.count("bytes.lost.disabled_early") == 0);
    CHECK(work.report("misuse").elements().empty());
}

TEST_CASE("an ETR writes outside its buffer only if a driver programs it before it is ready") {
    const Workspace work;
    work.run(shipped("configs/reprogram-after-timeout.json") + " --reg-log");
    // The second session's trace went on from where the first had stopped, in the buffer that was freed.
    CHECK(work.count("harvests.1.write_pointer") - work.count("buffers.0.address") < work.count("buffers.0.size"));
    CHECK(work.count("buffers.1.address") >= work.count("buffers.0.address") + work.count("buffers.0.size"));

    // A driver that gives up its wait for the flush goes on to read the pointers. If memory then wakes in time, the
    // sink stores the rest behind them, and else it is disabled as it is.
    const auto [change, refusals, expected] = GENERATE(table<std::string, std::string, std::string>(
        {{"driver.version=6.12", "1\n", "disabled_without_flush pointers_without_flush disabled_without_flush "},
         {"driver.poll_count=1000", "0\n", ""},
         {"interconnect.stall_time=500us", "0\n", "pointers_without_flush restarted_over_unread "}}));
    work.run_variant("reprogram-after-timeout.json", "--set " + change);
    const Json misuse = work.report("misuse");
    std::string kinds;
    for (const Json& entry : misuse.elements()) {
        kinds += entry.find("kind")->string() + " ";
    }
    CHECK(kinds == expected);
    CHECK(work.shell("grep -c 'tmc_etr0: Failed to enable : TMC not ready' out/dmesg.txt").out == refusals);
}

TEST_CASE("the --timing flag prints every wait and every section with interrupts off") {
    const Workspace work;
    CHECK_THAT(work.run_sort("--sysfs --sink tmc_etr0 --source etm1 --timing").out,
               Catch::Contains("\ntmc_etf0 flush ") && Catch::Contains("\netm1 stable ") &&
                   Catch::Contains("\ndisable tmc_etr0 "));
}

}  // namespace
}  // namespace tracefab::test
