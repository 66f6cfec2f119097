// Interrupts that come faster than they are handled: the task gets on, and the run ends.
#include <fmt/core.h>

#include <csignal>

#include "end_to_end/tasks.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

const std::string fastest_pauses = " -e cycles/aux-action=resume,period=1000/ -e cycles/aux-action=pause,period=1001/ ";

CommandResult run_within_a_minute(const Workspace& work, const std::string& options) {
    return work.shell(fmt::format("timeout -s KILL 60 {} run -e cs_etm//u --workload {} {}", tracefab_program(),
                                  shipped("traces/sort.tfr"), options));
}

TEST_CASE("a task comes to its end at any period of pauses, polls, snapshots, samples and timers") {
    const std::string options = GENERATE(
        std::string("juno --per-thread -e cycles/aux-action=resume,period=2000/ -e "
                    "cycles/aux-action=pause,period=5000/ -e cycles/period=3000/"),
        "juno --per-thread --set os.trap_time=20us -e cycles/period=1000/" + fastest_pauses,
        "juno -a --poll-every 10us" + fastest_pauses, "etb10 --per-thread --poll-every 10us",
        "etb10 --per-thread --snapshot-every 10us", "juno --per-thread --snapshot-every 10us -e cycles/period=100/",
        "juno --per-thread --snapshot-every 10us --set tool.latency=0 --set tool.signal_time=0 --set tool.copy_time=0 "
        "--set os.cross_call_time=0 --set os.trap_time=30us",
        "juno --per-thread --set os.migrate_every=1ns --set os.tick=1ns", "juno --per-thread -e cycles -c 1",
        "juno -a -e instructions,cycles -c 1");
    CAPTURE(options);
    const Workspace work;
    CHECK(run_within_a_minute(work, "--limit 100ms --platform " + options).status == 0);
    CHECK(work.count("workload.instructions") == shipped_sort_addresses().size());
}

TEST_CASE("a limit ends a run whose CPU has more to handle than it can") {
    const std::string options =
        GENERATE("etb10 --per-thread --poll-every 200us" + fastest_pauses,
                 "etb10 -a --poll-every 10us" + fastest_pauses, "juno -a --set tool.latency=1s");
    CAPTURE(options);
    const Workspace work;
    CHECK(run_within_a_minute(work, "--for 10s --limit 10ms --platform " + options).status == 1);
    // The tool gets os.hang_patience more, and then each CPU harvests.
    CHECK(work.count("time_ns") < 25'000'000);
}

TEST_CASE("a worker that is slower than its period takes at most half of the CPU") {
    const Workspace work;
    work.run_sort("--per-thread -e cs_etm//u --poll-every 10us --set driver.worker_time=30us");
    CHECK(work.count("costs.polls.count") > 3);
    CHECK(work.count("costs.polls.time_ns") < work.count("workload.untraced_time_ns"));
}

TEST_CASE("a throttled event has 400 interrupts in each tick of 4 ms, or fewer if its handler is slow") {
    const Workspace work;
    const std::string trace = GENERATE("-e cs_etm//u ", "");
    const std::string run = "--per-thread -e instructions:u -c 1 --for 39ms " + trace;
    CHECK_THAT(work.run_sort(run).err, Catch::Contains("throttled"));
    CHECK(work.count("samples.count") == 10ULL * 400);
    CHECK_THAT(read_file(work.out() / "dmesg.txt"), !Catch::Contains("took too long"));

    work.run_sort(run + "--set os.sample_time=20us");
    CHECK_THAT(read_file(work.out() / "dmesg.txt"), Catch::Contains("lowering kernel.perf_event_max_sample_rate"));
    // Linux aims at a quarter of the CPU, and learns the handler's length in the first ticks.
    CHECK(static_cast<double>(work.count("costs.samples.time_ns")) == Approx(39e6 / 4).epsilon(0.25));
}

TEST_CASE("one SIGTERM ends a run in which only timers are at work") {
    const Workspace work;
    write_script(work, R"({"compute": 200}, {"sleep": "100000 s"})");
    const std::string session = GENERATE("--per-thread --snapshot-every 10us", "-a --poll-every 10us");
    const CommandResult result = work.shell("timeout --preserve-status -k 20 1 " + tracefab_program() +
                                            " run --platform juno -e cs_etm//u --workload script.tfr " + session);
    CHECK(result.status == 128 + SIGTERM);
    // On a fast host the report lists more harvests than our reader of configs takes.
    CHECK_THAT(read_file(work.out() / "report.json"), Catch::Contains(R"("outcome": "limit")"));
}

}  // namespace
}  // namespace tracefab::test
