// --for: the workload starts over until its time is up.
#include "end_to_end/tasks.hpp"
#include "files/recording/writer.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

/// The first `count` addresses of `round` run again and again.
Addresses in_rounds(const Addresses& round, std::size_t count) {
    Addresses all(count);
    for (std::size_t index = 0; index < count; ++index) {
        all[index] = round[index % round.size()];
    }
    return all;
}

std::string perf_records(const Workspace& work, const std::string& kind) {
    return work.shell("perf script -i out/perf.data --no-itrace -D | grep -c 'PERF_RECORD_" + kind + "'").out;
}

TEST_CASE("with --for, one task runs round after round, and all of it decodes") {
    const std::string session = GENERATE("--per-thread -e cs_etm//u", "--per-thread -e cs_etm//", "-C 0");
    CAPTURE(session);
    const Workspace work;
    write_script(work, R"({"compute": 3000, "call_depth": 1}, {"print": "x"}, {"compute": 1000})");
    work.run("--platform juno --workload script.tfr --for 100us --verify " + session);
    CHECK(work.report("outcome").string() == "finished");
    const Addresses round = recorded_addresses(work / "script.tfr");
    const Addresses decoded = user_code_by_perf(work.out()).at(1000);
    // The CPU retires 850 instructions a microsecond; starting the event and entering the kernel take some of the time.
    CHECK(decoded.size() > 10 * round.size());
    CHECK(decoded.size() < 85'000);
    CHECK(difference(decoded, in_rounds(round, decoded.size())).empty());
    CHECK(work.count("scheduler.switches") < 10);
}

TEST_CASE("RISC-V trace decodes from one round into the next") {
    const std::string event = GENERATE("rvtrace/format=ntrace/u", "rvtrace/format=etrace/");
    const Workspace work;
    write_script(work, R"({"compute": 3000})", "", "rv64");
    work.run("--platform k3 --workload script.tfr --for 100us --per-thread --verify -e " + event);
    const Addresses round = recorded_addresses(work / "script.tfr");
    const Addresses decoded = user_code_by_decode(work).at(1000);
    CHECK(decoded.size() > 5 * round.size());
    CHECK(difference(decoded, in_rounds(round, decoded.size())).empty());
}

TEST_CASE("each round waits for the tasks of the last, whose successors have new IDs, and undoes an exec") {
    const Workspace work;
    write_script(work, R"({"compute": 500}, {"fork": [{"sleep": "300 us"}, {"exec": "child"}]}, {"exec": "later"})",
                 R"(, "child": [{"compute": 700}], "later": [{"compute": 900}])");
    const ByTask round = recorded_by_task(work / "script.tfr");
    const std::string run = "--platform percpu -e cs_etm//u --workload script.tfr --for 2500us --verify";
    CHECK_THAT(work.run(run).err, Catch::Equals(""));
    for (ByTask decoded : {user_code_by_perf(work.out()), user_code_by_decode(work)}) {
        CHECK(difference(decoded[1000], in_rounds(round.at(1000), decoded[1000].size())).empty());
        CHECK(decoded[1000].size() > 3 * round.at(1000).size());
        // The perf tool is 1002.
        for (const std::int64_t child : {1001, 1003, 1004}) {
            CHECK(difference(decoded[child], round.at(1001)).empty());
        }
    }
    work.shell("mv out plain");
    work.run(run + " --shuffle 3");
    CHECK(work.shell("diff -r plain out").status == 0);
}

TEST_CASE("a library that each round maps again is announced once") {
    const Workspace work;
    const std::string run = "--platform juno --per-thread -e cs_etm//u --verify ";
    const std::string program = " -- " + quoted_word(workload("hello"));
    work.run(run + program);
    const std::string mappings = perf_records(work, "MMAP2");
    const Addresses round = work.by_perf();
    work.run(run + "--for 400us" + program);
    CHECK(perf_records(work, "MMAP2") == mappings);
    CHECK(perf_records(work, "COMM") == "1\n");
    const Addresses decoded = work.by_perf();
    CHECK(decoded.size() > 2 * round.size());
    CHECK(difference(decoded, in_rounds(round, decoded.size())).empty());
}

TEST_CASE("the time of --for ends a program that never would, or that sleeps, with no complaint") {
    const Workspace work;
    for (const char* program : {"spin", "sleep"}) {
        CHECK_THAT(work.run("--platform juno --verify --for 200us -- " + quoted_word(workload(program))).err,
                   Catch::Equals(""));
        CHECK(work.count("time_ns") > 200'000);
        CHECK(work.count("time_ns") < 600'000);
    }
}

TEST_CASE("a recording that was cut starts over at the cut, and an empty one runs once") {
    const Workspace work;
    work.tracefab("capture --max-instructions 5000 -o cut.tfr -- " + quoted_word(workload("sort")));
    CHECK_THAT(work.run("--platform juno --per-thread -e cs_etm//u --workload cut.tfr --for 100us --verify").err,
               Catch::Contains("the recording was cut"));
    const Addresses decoded = work.by_perf();
    CHECK(decoded.size() > 20'000);
    CHECK(difference(decoded, in_rounds(recorded_addresses(work / "cut.tfr"), decoded.size())).empty());

    RecordingWriter writer(work / "empty.tfr");
    writer.begin_task({.id = TaskId{1000}, .isa = known_isas().front(), .name = "empty"});
    writer.finish(true);
    CHECK_THAT(work.run("--platform juno --workload empty.tfr --for 1s --set os.trap_time=0ns").err,
               Catch::Contains("--for has no effect"));
}

TEST_CASE("an earlier --limit is still a limit, and a later one is not") {
    const Workspace work;
    work.run_sort("--for 400us --limit 300us", 1);
    CHECK(work.report("outcome").string() == "limit");
    work.run_sort("--for 400us --limit 1ms");
}

TEST_CASE("each of the sessions of --repeat lasts for that time, and no sleep outlives its own") {
    const Workspace work;
    write_script(work, R"({"compute": 1000}, {"sleep": "10 ms"})");
    work.run("--platform juno --per-thread -e cs_etm//u --workload script.tfr --for 25ms --repeat 3 --verify");
    // Each is in its third sleep when its time is up, just before the exit of that round.
    CHECK(work.count("time_ns") / 1'000'000 == 75);
    CHECK(work.count("instructions.retired") / recorded_addresses(work / "script.tfr").size() == 3 * 3 - 1);
}

TEST_CASE("a child that waits for ever is a hang, though the first task has done its round") {
    const Workspace work;
    write_script(work, R"({"fork": [{"wait": "all"}]})");
    const std::string summary = work.run("--platform juno --workload script.tfr --for 1s", 1).out;
    CHECK_THAT(summary, Catch::Contains("task 1001 (main) waits for a child") && !Catch::Contains("task 1000"));
}

}  // namespace
}  // namespace tracefab::test
