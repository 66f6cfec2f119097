// Real and generated trees of tasks.
#include <fmt/core.h>

#include "end_to_end/tasks.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

ByTask capture_tree(const Workspace& work, const std::string& parent, const std::string& child) {
    const std::string command = quoted_word(workload(parent)) + " " + quoted_word(workload(child));
    REQUIRE(work.tracefab("capture -o tree.tfr -- " + command).status == 0);
    ByTask ran = recorded_by_task(work / "tree.tfr");
    REQUIRE(ran.size() == 5);
    return ran;
}

TEST_CASE("a program that forks, execs another and starts threads decodes exactly for each task") {
    const Workspace work;
    const ByTask ran = capture_tree(work, "tree_fixed", "hello_fixed");
    for (const char* session :
         {"--platform percpu -e cs_etm//u", "--platform juno -a",
          "--platform juno --set driver.sink_release=atomic --set os.migrate_every=50us --set timestamp.clock=2GHz"}) {
        CAPTURE(session);
        CHECK_THAT(work.run(std::string(session) + " --workload tree.tfr --verify").err, Catch::Equals(""));
        CHECK_THAT(task_difference(user_code_by_perf(work.out()), ran), Catch::Equals(""));
        CHECK_THAT(task_difference(user_code_by_decode(work), ran), Catch::Equals(""));
    }
}

TEST_CASE("an exec of one PIE over another draws a warning, whose remedy works") {
    const Workspace work;
    const ByTask ran = capture_tree(work, "tree", "hello");
    const std::string run = "--platform percpu -e cs_etm//u --workload tree.tfr --verify";
    CHECK_THAT(work.run(run).err, Catch::Contains("misdecode") && Catch::Contains("--set os.new_pid_at_exec=true"));
    CHECK_THAT(task_difference(user_code_by_decode(work), ran), Catch::Equals(""));
    CHECK_THAT(task_difference(judge_with_perf(work.out()).by_tid, ran), Catch::StartsWith("task 1001"));

    CHECK_THAT(work.run("--platform juno --sysfs --sink tmc_etr0 --workload tree.tfr").err,
               Catch::Contains("only one address space"));

    CHECK_THAT(work.run(run + " --set os.new_pid_at_exec=true").err, Catch::Equals(""));
    ByTask by_perf = user_code_by_perf(work.out());
    const Addresses since_exec = by_perf.rbegin()->second;
    by_perf[1001].insert(by_perf[1001].end(), since_exec.begin(), since_exec.end());
    CHECK_THAT(task_difference(by_perf, ran), Catch::Equals(""));
}

TEST_CASE("a tree of 1,000 tasks verifies") {
    const Workspace work;
    write_script(work, R"({"repeat": 37, "steps": [{"fork": [
                             {"repeat": 26, "steps": [{"fork": [{"compute": 1000}]}]}, {"wait": "all"}]}]},
                          {"wait": "all"})");
    work.run("--platform juno -e cs_etm//u --workload script.tfr --verify --set driver.sink_release=atomic");
    CHECK(work.count("scheduler.tasks") == 1000);
    CHECK(work.count("verify.instructions") == work.count("instructions.retired"));
    CHECK(user_code_by_perf(work.out()) == recorded_by_task(work / "script.tfr"));
}

TEST_CASE("128 CPUs verify with an ID map for each sink, and run out of IDs without") {
    const Workspace work;
    std::string steps;
    for (unsigned cpu = 0; cpu < 128; ++cpu) {
        steps += fmt::format(R"({{"fork": [{{"pin": [{}]}}, {{"compute": 3000}}]}}, )", cpu);
    }
    write_script(work, steps + R"({"wait": "all"})");
    const ByTask ran = recorded_by_task(work / "script.tfr");
    const std::string run =
        "--platform many -a -e cs_etm//u -m ,1M --workload script.tfr --verify --set driver.trace_ids=";
    work.run(run + "per_sink");
    CHECK(work.count("gap_totals.count") == 0);
    CHECK_THAT(task_difference(user_code_by_decode(work), ran), Catch::Equals(""));

    // IDs run from 0x01 to 0x6f, and legacy ones from 0x10 in steps of 2.
    CHECK_THAT(work.run(run + "dynamic").err, Catch::Contains("17 CPUs") && Catch::Contains("have no trace ID"));
    CHECK_THAT(work.report("gaps.0.cause").string(), Catch::Equals("no_path"));
    CHECK_THAT(work.run(run + "legacy").err, Catch::Contains("80 CPUs, from 48 to 127, have no trace ID"));
    CHECK(work.count("gap_totals.instructions") > 80UL * 3000);
}

TEST_CASE("a workload that can never finish ends with the names of its tasks") {
    const Workspace work;
    write_script(work, R"({"fork": [{"exec": "orphan"}]}, {"compute": 1000}, {"wait": "all"})",
                 R"(, "orphan": [{"compute": 1000}, {"wait": 1}])");
    const CommandResult result = work.run("--platform percpu --workload script.tfr --verify", 1);
    CHECK_THAT(result.out, Catch::Contains("task 1000 (main) waits for task 1001 (orphan) to end") &&
                               Catch::Contains("task 1001 (orphan) waits for a child that will never come"));
    CHECK_THAT(work.report("outcome").string(), Catch::Equals("hang"));
    CHECK(work.report("verify.passed").boolean());
}

}  // namespace
}  // namespace tracefab::test
