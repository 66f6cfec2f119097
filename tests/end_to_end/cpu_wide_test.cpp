// perf's modes on several CPUs.
#include <fmt/core.h>

#include "end_to_end/tasks.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

constexpr const char* shared_sink = "--platform juno -e cs_etm/@20070000.etr/";
constexpr const char* private_sinks = "--platform percpu -e cs_etm//";

/// Steps that visit the CPUs in turn, with different work on each.
std::string tour(const std::vector<unsigned>& cpus) {
    std::string steps;
    for (const unsigned cpu : cpus) {
        steps += fmt::format(R"({}{{"pin": [{}]}}, {{"compute": {}, "call_depth": 2, "seed": {}}})",
                             steps.empty() ? "" : ", ", cpu, 9000 + 1000 * cpu, steps.size());
    }
    return steps;
}

TEST_CASE("with -C, perf has each thread's exact addresses while it is on a traced CPU") {
    const std::string session = GENERATE(shared_sink, private_sinks);
    CAPTURE(session);
    const Workspace work;
    // The threads start on a CPU that is not traced.
    write_script(work, fmt::format(R"({{"pin": [0]}}, {{"thread": [{}]}}, {{"thread": [{}]}}, {}, {{"wait": "all"}})",
                                   tour({2, 1, 3, 2, 0}), tour({3, 2, 3, 0, 3}), tour({1, 2, 0, 3})));
    work.run(session + " -C 2,3 --set os.cpu=0 --workload script.tfr --verify");
    const ByTask ran = recorded_by_task(work / "script.tfr", {2, 3});
    REQUIRE(ran.size() == 3);
    CHECK(ran != recorded_by_task(work / "script.tfr"));
    CHECK(work.count("scheduler.migrations") >= 12);
    CHECK_THAT(task_difference(user_code_by_perf(work.out()), ran), Catch::Equals(""));
    CHECK_THAT(task_difference(user_code_by_decode(work), ran), Catch::Equals(""));
}

TEST_CASE("threads that migrate and share CPUs decode exactly") {
    const std::string session = GENERATE(shared_sink, private_sinks);
    const std::string mode = GENERATE(" -a", " --set driver.sink_release=atomic --set timestamp.clock=2GHz");
    CAPTURE(session, mode);
    const Workspace work;
    write_script(
        work,
        R"({"repeat": 7, "steps": [{"thread": [{"compute": 20000, "call_depth": 3}]}]}, {"compute": 300000}, {"wait": "all"})");
    work.run(session + mode +
             " --workload script.tfr --verify --set os.migrate_every=15us --set os.time_slice=10us "
             "--set os.fork_time=1us --set os.tick=7us");
    CHECK(work.count("scheduler.migrations") > 10);
    const ByTask ran = recorded_by_task(work / "script.tfr");
    const ByTask by_perf = user_code_by_perf(work.out());
    CHECK_THAT(task_difference(by_perf, ran), Catch::Equals(""));
    CHECK(user_code_by_decode(work) == by_perf);
    // Only a CPU-wide event sees the tool.
    CHECK(by_perf.size() == ran.size() + (mode == " -a" ? 1 : 0));
}

TEST_CASE("a counter too slow for perf to order two sinks draws a warning") {
    const Workspace work;
    const std::string run = std::string(private_sinks) + " --workload " + shipped("traces/sort.tfr") +
                            " --set os.migrate_every=20us --verify";
    CHECK_THAT(work.run(run).err, Catch::Equals(""));
    CHECK_THAT(work.run(run + " --set clocks.counter=50MHz").err, Catch::Contains("may misorder"));
    CHECK(user_code_by_decode(work) == recorded_by_task(source_dir() / "traces/sort.tfr"));
}

TEST_CASE("that warning also comes when another CPU harvests for a task that never moves") {
    const Workspace work;
    write_script(work, R"({"thread": [{"compute": 60000}, {"sleep": "300 us"}]}, {"compute": 20000},
                          {"sleep": "100 us"}, {"compute": 20000}, {"wait": 1})");
    CHECK_THAT(work.run("--platform juno -e cs_etm//u --workload script.tfr").err, Catch::Contains("may misorder"));
    CHECK(work.count("scheduler.migrations") == 0);
    CHECK_THAT(work.run(shipped("configs/fork-loss.json")).err, Catch::Equals(""));
}

TEST_CASE("without the pid in CONTEXTIDR, trace is captured but user code has no task") {
    const Workspace work;
    const CommandResult result = work.run_sort("-a -e cs_etm/@tmc_etr0/ --set os.pid_in_contextidr=false");
    CHECK_THAT(result.err, Catch::Contains("user code cannot be attributed"));
    CHECK(work.count("instructions.missing_to.no_task") >= shipped_sort_addresses().size());
    CHECK(work.count("instructions.delivered") == work.by_decode().size());
    const PerfVerdict verdict = judge_with_perf(work.out());
    CHECK(!verdict.by_tid.empty());
    for (const auto& [task, addresses] : verdict.by_tid) {
        CHECK(user_part(addresses).empty());
    }
    work.run_sort("--per-thread -e cs_etm//u --set os.pid_in_contextidr=false --verify");
    CHECK_THAT(difference(work.by_perf(), shipped_sort_addresses()), Catch::Equals(""));
}

TEST_CASE("a second session finds a shared sink busy, and a private one free") {
    const Workspace work;
    write_script(work,
                 R"({"thread": [{"pin": [3]}, {"compute": 9000}]}, {"pin": [2]}, {"compute": 9000}, {"wait": 1})");
    write_file(work / "two.json", R"({"format": 1, "workload": "script.tfr", "set": {"os.cpu": 0},
        "session": [{"event": "cs_etm//u", "cpus": "2"}, {"event": "cs_etm//u", "cpus": "3"}]})");
    work.run("two.json --platform percpu --verify");
    CHECK_THAT(task_difference(user_code_by_perf(work.out()), recorded_by_task(work / "script.tfr", {2})),
               Catch::Equals(""));
    CHECK_THAT(task_difference(user_code_by_perf(work.out() / "session2"), recorded_by_task(work / "script.tfr", {3})),
               Catch::Equals(""));

    CHECK_THAT(work.run("two.json --platform juno").err,
               Catch::Contains("tmc_etr0 or a device on the way to it was busy"));
    CHECK_THAT(task_difference(user_code_by_perf(work.out()), recorded_by_task(work / "script.tfr", {2})),
               Catch::Equals(""));
    CHECK(work.count("harvests.0.cpu") == 3);
    CHECK(work.count("harvests.0.size") == 0);
    CHECK(work.report("harvests.0.truncated").boolean());
    CHECK(work.count("gaps.0.session") == 2);
    CHECK_THAT(work.report("gaps.0.cause").string(), Catch::Equals("event_refused"));
}

TEST_CASE("a sysfs session keeps its sink from perf, and sees the kernel code that perf asked for") {
    const Workspace work;
    write_file(work / "two.json", R"({"format": 1, "platform": "juno",
        "session": [{"sysfs": true, "sink": "tmc_etr0"}, {"all_cpus": true}]})");
    work.run("two.json --verify --workload " + shipped("traces/fork-exec.json"), 1);
    CHECK_THAT(work.report("verify.failure").string(), Catch::Equals("session 2: the trace holds no instruction"));
    CHECK(work.count("verify.instructions") == work.count("instructions.traced"));
}

TEST_CASE("after a truncated harvest, the tool's latency is a gap") {
    const Workspace work;
    write_script(work, R"({"compute": 200000, "branch_density": 0.5}, {"sleep": "1 us"}, {"compute": 400000})");
    const auto missed = [&](const std::string& options) {
        work.run("--platform juno -e cs_etm//u --per-thread -m ,16K --workload script.tfr --verify " + options);
        const Json gaps = work.report("gaps");
        for (const Json& gap : gaps.elements()) {
            if (gap.find("cause")->string() == "event_disabled") {
                return std::stod(gap.find("instructions")->scalar());
            }
        }
        return 0.0;
    };
    // CPU 3 retires 850 instructions a microsecond.
    CHECK(missed("--set os.cpu=3 --set tool.latency=300us") - missed("--set os.cpu=3 --set tool.latency=200us") ==
          Approx(85'000).epsilon(0.01));
    CHECK(missed("--set os.cpu=0 --set tool.latency=300us") == 0);
    CHECK(missed("--set os.cpu=0 --set tool.latency=300us --set driver.version=6.12") == 0);
    CHECK(missed("--set os.cpu=0 --set tool.latency=300us --set driver.version=7.3") > 0);
}

TEST_CASE("an ETB10 runs on after a harvest, so a CPU that joins it then loses nothing") {
    const Workspace work;
    write_script(work, R"({"fork": [{"sleep": "600 us"}, {"compute": 20000}]}, {"compute": 400000}, {"wait": "all"})");
    work.run("--platform etb10 -e cs_etm//u --workload script.tfr --verify");
    CHECK(work.count("bytes.lost.sink_stopped") == 0);
    CHECK(user_code_by_perf(work.out()) == recorded_by_task(work / "script.tfr"));
}

TEST_CASE("an ETB10 is a sink for perf and for sysfs") {
    const Workspace work;
    write_script(work, R"({"compute": 30000, "call_depth": 2})");
    const Addresses ran = recorded_addresses(work / "script.tfr");
    work.run("--platform etb10 -e cs_etm//u --per-thread --workload script.tfr --verify");
    CHECK_THAT(difference(work.by_perf(), ran), Catch::Equals(""));
    work.run("--platform etb10 --sysfs --sink etb0 --source etm0 --workload script.tfr --verify");
    CHECK_THAT(difference(user_part(work.by_lister()), ran), Catch::Equals(""));

    work.run("--platform etb10 -e cs_etm//u --per-thread --verify --workload " + shipped("traces/sort.tfr"));
    CHECK(work.count("bytes.lost.wrap") > 0);
    const Addresses newest = judge_with_perf(work.out()).by_tid.begin()->second;
    CHECK_THAT(difference(newest, tail_of(shipped_sort_addresses(), work.count("instructions.delivered"))),
               Catch::Equals(""));
}

}  // namespace
}  // namespace tracefab::test
