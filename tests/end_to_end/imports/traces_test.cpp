// Snapshots and perf.data as workloads.
#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "end_to_end/guest.hpp"
#include "end_to_end/imports/logs.hpp"

namespace tracefab::test {
namespace {

/// Nothing if it is absent, and the test is then skipped.
std::optional<std::filesystem::path> public_capture(const std::string& name) {
    const char* folder = std::getenv("TRACEFAB_CAPTURES");
    if (folder == nullptr || !exists(std::filesystem::path(folder) / name)) {
        std::cout << "SKIPPED: set TRACEFAB_CAPTURES to a folder with OpenCSD's snapshot " << name << '\n';
        return std::nullopt;
    }
    return std::filesystem::absolute(folder) / name;
}

/// What each CPU ran, in the order of the CPUs.
std::string ranges_in(const Workspace& work, const std::string& folder) {
    return work.tracefab("decode " + folder + R"( | awk '$5 ~ /\.\./ {print $2, $5}' | sort -sn -k1,1)").out;
}

}  // namespace

TEST_CASE("a run's snapshot and its perf.data replay as what ran") {
    const Workspace work;
    work.run_sort("-e cs_etm/retstack/u --out board");
    for (const std::string source : {"board/snapshot", "board/perf.data", "board"}) {
        work.run("--platform hikey -e cs_etm//u --verify --workload " + source);
        CHECK(difference(work.by_perf(), shipped_sort_addresses()).empty());
    }
}

TEST_CASE("RISC-V trace replays in either format") {
    const Workspace work;
    work.run("--platform k3 -e rvtrace/format=etrace/u --out board --workload " + shipped("traces/sort-rv64.tfr"));
    work.run("--platform k3 -e rvtrace/format=ntrace/u --verify --workload board");
    CHECK(difference(work.by_decode(), recorded_addresses(source_dir() / "traces/sort-rv64.tfr")).empty());
    CHECK_THAT(work.run("--platform juno --workload board", 2).err, Contains("this is rv64 code"));
}

TEST_CASE("the tasks of a capture take turns on each CPU as they did, with its kernel between them") {
    const Workspace work;
    write_file(work / "tasks.json", R"({"format": 1, "programs": {
        "main": [{"pin": [1, 2]}, {"repeat": 3, "steps": [{"fork": [{"exec": "other"}]}]}, {"compute": 30000}, {"wait": "all"}],
        "other": [{"repeat": 3, "steps": [{"compute": 20000}, {"sleep": "20 us"}]}]}})");
    const std::string levels = GENERATE("u", "");
    const std::string event = " -e cs_etm/timestamp/" + levels;
    work.run("--platform percpu --set os.time_slice=5us --workload tasks.json --out board" + event);
    work.run("--platform percpu --workload board --verify" + event);
    CHECK((ranges_in(work, "out") == ranges_in(work, "board")));
    CHECK(work.count("instructions.missing") == 0);
    const std::string names = " --folded | cut -d';' -f1 | cut -d' ' -f1 | sort -u";
    CHECK(work.tracefab("decode out" + names).out == work.tracefab("decode board" + names).out);

    work.run("--platform percpu --workload board --verify --for 3ms -e cycles -c 5000 -g" + event);
    CHECK(work.count("instructions.missing") == 0);
}

TEST_CASE("a capture of a whole system replays for perf, with its kernel and its own perf") {
    const Workspace work;
    work.run_sort("-e cs_etm// -a --out board");
    // Another build of perf, at the path of the model's.
    work.shell("echo >> board/symfs/usr/bin/perf");
    work.run("--platform juno --workload board --verify");
    const PerfVerdict replayed = judge_with_perf(work.out());
    Addresses all;
    for (const auto& [task, addresses] : replayed.by_tid) {
        all.insert(all.end(), addresses.begin(), addresses.end());
    }
    Addresses listed = judge_with_lister(work / "board").addresses();
    std::ranges::sort(all);
    std::ranges::sort(listed);
    CHECK(difference(all, listed).empty());
    work.run("--platform juno -a --workload board --verify");
}

TEST_CASE("a thread that moved between CPUs replays in its own order") {
    const Workspace work;
    work.run_sort("-e cs_etm//u --per-thread --set os.migrate_every=5us --out board");
    work.run("--platform juno -e cs_etm//u --per-thread --verify --workload board");
    CHECK(difference(work.by_perf(), shipped_sort_addresses()).empty());
}

TEST_CASE("the overflows of a capture stay gaps") {
    const Workspace work;
    work.run_sort("-e cs_etm/branch_broadcast/u --set cpu0.ipc=16 --set etm0.fifo_size=32 --out board");
    const ListerVerdict source = judge_with_lister(work / "board");
    REQUIRE(source.stretches.begin()->second.size() > 10);
    CHECK_THAT(work.run("--platform juno -e cs_etm//u --verify --workload board").err, Contains("lacks instructions"));
    CHECK((judge_with_lister(work.out()).stretches == source.stretches));
}

TEST_CASE("a capture without its images is refused with their names") {
    const Workspace work;
    work.run_sort("-e cs_etm//u --out board");
    work.shell("mv board/symfs images && mkdir board/symfs");
    CHECK_THAT(work.run("--platform juno --workload board/perf.data", 2).err, Contains("missing: /sort"));
    CHECK_THAT(work.tracefab("capture -o a.tfr --from board/perf.data --symfs images --max-instructions 1000").err,
               Contains("Recorded 1,000 instructions") && Contains("cut"));
}

TEST_CASE("a sweep imports its capture once, and resumes only while that is unchanged") {
    const Workspace work;
    work.run_sort("-e cs_etm//u --out board");
    write_file(work / "run.json", R"({"format": 1, "platform": "juno", "session": {"event": "cs_etm//u"}})");
    const std::string sweep = "sweep run.json --out swept --workload board/snapshot --vary cpu0.ipc=1,2 --verify";
    CHECK(work.tracefab(sweep).status == 0);
    CHECK(work.tracefab(sweep).status == 0);
    work.run_sort("-e cs_etm/retstack/u --out board");
    CHECK_THAT(work.tracefab(sweep).err, Contains("the workload"));
}

TEST_CASE("a real kernel's perf.data replays as perf decodes it") {
    const Workspace work;
    run_in_guest(work, "--platform juno", "perf record -e cs_etm//u --per-thread -o chains.data ./chains 20");
    write_file(work / "ran", guest_perf_script(work, "chains.data", "--itrace=i1i -F ip"));
    const Addresses ran = addresses_from(work, "cat ran");
    REQUIRE(ran.size() > 1000);
    work.shell("mv out guest");
    work.run("--platform hikey -e cs_etm//u --verify --workload guest/chains.data");
    CHECK(difference(work.by_perf(), ran).empty());
}

TEST_CASE("public captures replay as the lister decodes them") {
    const std::string name = GENERATE("bugfix-exact-match", "juno_r1_1", "juno-uname-002", "002-ack_test_scr",
                                      "src_addr", "ete_spec_1", "ts_marker", "tme_simple", "ete-wfet");
    CAPTURE(name);
    const std::optional<std::filesystem::path> capture = public_capture(name);
    if (!capture) {
        return;
    }
    const Workspace work;
    const std::string platform = name.starts_with("juno") || name.starts_with("bugfix") ? "juno" : "n2";
    work.run("--platform " + platform + " -e cs_etm// -m ,16M --set 'cpu*.ipc=0.1' --verify --workload " +
             quoted_word(*capture));
    const Addresses listed = judge_with_lister(*capture, name == "src_addr" ? "-src_addr_n" : "").addresses();
    CHECK(work.count("instructions.missing") == 0);
    CHECK(difference(work.by_lister(), listed).empty());
}

TEST_CASE("a Fast Model's log replays as it lists") {
    const std::optional<std::filesystem::path> log = public_capture("002-ack_test_scr/test_TARMAC");
    if (!log) {
        return;
    }
    const Workspace work;
    CHECK_THAT(work.tracefab("capture -o log.tfr --from " + quoted_word(*log)).err, Contains("28,008 instructions"));
    work.run("--platform juno -e cs_etm//u --workload log.tfr --verify");
    const std::string listed = R"(awk '$4 ~ /^I[TS]$/ {sub(/:.*/, "", $6); print $3, $6}' )" + quoted_word(*log);
    CHECK(difference(work.by_lister(), addresses_from(work, listed + " | sort -s -k1,1 | cut -d' ' -f2")).empty());
}

}  // namespace tracefab::test
