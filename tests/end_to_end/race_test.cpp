// Two CPUs that share a sink, and stop or start at nearly the same time.
#include <fmt/core.h>

#include <sstream>

#include "end_to_end/tasks.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

constexpr std::int64_t child_id = 1001;

TEST_CASE("plain perf record loses all that both tasks ran before the child slept") {
    const Workspace work;
    const CommandResult result = work.run(shipped("configs/fork-loss.json"));
    const std::string functions =
        work.shell(
                "perf script -i out/perf.data --symfs out/symfs --itrace=i1i -F tid,ip,sym | awk '{print $1, $3}' "
                "| sort -u")
            .out;
    CHECK_THAT(functions, Catch::Contains("1000 parent_after_wait") && Catch::Contains("1001 child_after_sleep") &&
                              !Catch::Contains("before"));

    // What perf has and what the gaps hold make up each task.
    ByTask decoded = user_code_by_perf(work.out());
    const Json gaps = work.report("gaps");
    ByTask ran = recorded_by_task(source_dir() / "traces/fork.tfr");
    for (const Json& gap : gaps.elements()) {
        const std::int64_t task = std::stoll(gap.find("task")->scalar());
        const std::size_t rest = ran[task].size() - std::stoull(gap.find("instructions")->scalar());
        CHECK_THAT(difference(decoded[task], tail_of(ran[task], rest)), Catch::Equals(""));
    }
    CHECK_THAT(result.out, Catch::Contains("of task 1000 on CPU 1") && Catch::Contains("from _start to main"));
}

TEST_CASE("the fork loses nothing per thread, with an atomic release, or with a sink for each CPU") {
    const Workspace work;
    ByTask ran = recorded_by_task(source_dir() / "traces/fork.tfr");
    const std::string change = GENERATE("--per-thread", "--set driver.sink_release=atomic",
                                        "--platform percpu -e cs_etm//u --set os.cpu_stride=1");
    CAPTURE(change);
    work.run_variant("fork-loss.json", change);
    if (change == "--per-thread") {
        ran.erase(child_id);
    }
    CHECK(user_code_by_perf(work.out()) == ran);
    CHECK(work.count("gap_totals.count") == 0);
    CHECK(work.report("verify.passed").boolean());
}

/// From a CPU's last access to its ETM, when it asks whether it is the sink's last user, to its last access to a link.
struct Window {
    std::uint64_t opens_ns = 0;
    std::uint64_t closes_ns = 0;
};

Window first_window(const Workspace& work, unsigned cpu) {
    std::istringstream times(
        work.shell(fmt::format("awk -F, '$2 == {} && $1 < 500000 {{ if ($3 ~ /^etm/) opens = $1; "
                               "else if ($3 != \"tmc_etr0\") closes = $1 }} END {{ print opens, closes }}' "
                               "out/registers.csv",
                               cpu))
            .out);
    Window window;
    times >> window.opens_ns >> window.closes_ns;
    return window;
}

TEST_CASE("as one stop moves past the other, trace is lost when their windows overlap and only then") {
    const Workspace work;
    const std::string run =
        "--platform juno -e cs_etm/@tmc_etr0/u --workload script.tfr --set os.cpu=1 --set os.cpu_stride=4 --reg-log "
        "--verify";
    std::string outcomes;
    for (unsigned length = 66'000; length <= 72'000; length += 100) {
        CAPTURE(length);
        write_script(work, fmt::format(R"({{"fork": [{{"compute": {}}}, {{"sleep": "1 ms"}}, {{"compute": 500}}]}},
                                          {{"compute": 80000}}, {{"wait": "all"}})",
                                       length));
        work.run(run);
        const Window parent = first_window(work, 1);
        const Window child = first_window(work, 5);
        const bool overlap = parent.opens_ns < child.closes_ns && child.opens_ns < parent.closes_ns;
        const bool lost = work.count("gap_totals.count") != 0;
        CHECK(lost == overlap);
        if (lost) {
            CHECK(work.count("gap_totals.instructions") > 80'000 + length);
            work.run(run + " --set driver.sink_release=atomic");
            CHECK(work.count("gap_totals.count") == 0);
        }
        outcomes += lost ? 'L' : '.';
    }
    CHECK_THAT(outcomes, Catch::Matches(R"(\.+L+\.+)"));
}

TEST_CASE("a CPU that starts during another's harvest loses its trace, and repeats the other's") {
    const Workspace work;
    CHECK_THAT(work.run(shipped("configs/sibling-race.json")).out, Catch::Contains("delivered again"));
    CHECK(work.count("bytes.lost.sink_stopped") > 0);
    CHECK(work.count("verify.instructions") > 2UL * 4'000'000);
    CHECK(work.count("gaps.0.task") == child_id);

    for (const char* change : {"driver.sink_release=atomic", "driver.copy_time=100us"}) {
        CAPTURE(change);
        work.run_variant("sibling-race.json", std::string("--set ") + change);
        CHECK(work.count("gap_totals.count") == 0);
        CHECK(work.count("bytes.repeated") == 0);
        CHECK(work.count("verify.instructions") == work.count("instructions.retired"));
    }
}

}  // namespace
}  // namespace tracefab::test
