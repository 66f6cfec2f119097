// Skipping, the untraced baseline, progress and Ctrl-C.
#include <chrono>
#include <csignal>
#include <thread>

#include "end_to_end/tasks.hpp"
#include "end_to_end/terminal.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Works on a little traced code and sleeps, for longer than any test waits.
std::string endless_run(const Workspace& work, const std::string& more = "") {
    write_script(work, R"({"compute": 200}, {"sleep": "1 ms"})");
    return "cd " + quoted_word(work / "") + " && exec " + tracefab_program() +
           " run --platform juno --per-thread -e cs_etm//u --workload script.tfr --for 100000s " + more;
}

/// Waits until the run has a session, and returns the process of its baseline.
std::string baseline_of(const Terminal& run, const Workspace& work) {
    while (!std::filesystem::exists(work.out() / ".tracefab-staging/new-files/perf.data")) {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    const std::string found = work.shell("pgrep -P " + std::to_string(run.pid())).out;
    return std::to_string(std::stoi(found));
}

bool soon_ends(const Workspace& work, const std::string& process) {
    return work.shell("for turn in $(seq 500); do ps -o stat= -p " + process +
                      " | grep -qv Z || exit 0; sleep 0.01; done; exit 1")
               .status == 0;
}

TEST_CASE("CPUs that skip beside one that is traced give the files of lockstep") {
    const auto [isa, session] = GENERATE(table<std::string, std::string>(
        {{"aarch64", "--platform juno -C 1 -e cs_etm//"}, {"rv64", "--platform k3 -a -e rvtrace//k"}}));
    const Workspace work;
    write_script(work, R"({"fork": [{"compute": 9000}]}, {"compute": 20000}, {"print": "x"}, {"compute": 7000})", "",
                 isa);
    const std::string run = session + " --workload script.tfr --for 150us --set os.cpu=0 --set os.tick=11us --reg-log";
    work.run(run + " --lockstep --out stepped");
    work.run(run);
    CHECK(work.count("bytes.delivered") > 0);
    CHECK(work.shell("diff -r stepped out").status == 0);
}

TEST_CASE("minutes of a CPU that nothing traces retire as many instructions as its clock allows") {
    const Workspace work;
    write_script(work, R"({"compute": 17000000, "branch_density": 0.03})");
    work.run("--platform juno -C 1 -e cs_etm//u --set os.cpu=0 --workload script.tfr --for 120s");
    // 850 MHz, less 500 ns in the kernel for each of 6,000 rounds.
    CHECK(static_cast<double>(work.count("instructions.retired")) ==
          Approx(850e6 * (120 - 6000 * 500e-9)).epsilon(1e-6));
}

TEST_CASE("the baseline takes what the workload alone needs, over all its runs") {
    const Workspace work;
    write_script(work, R"({"compute": 85000}, {"sleep": "1 ms"})");
    work.run("--platform juno --workload script.tfr --repeat 3");
    // 100 us of instructions, the sleep, two system calls, and a few instructions more.
    CHECK(work.count("workload.untraced_time_ns") / 100 == 3 * (100'000 + 1'000'000 + 2 * 500) / 100);
    CHECK(work.count("workload.untraced_instructions") == 3 * recorded_addresses(work / "script.tfr").size());
    CHECK(work.count("workload.instructions") == work.count("workload.untraced_instructions"));
    CHECK(work.count("workload.time_ns") > work.count("workload.untraced_time_ns"));
}

TEST_CASE("the baseline is cut short when the traced run is, by a limit or a hang") {
    const Workspace work;
    work.run_sort("--for 100000s --limit 1ms", 1);
    CHECK(work.count("workload.untraced_time_ns") / 100'000 == 9);

    work.run_variant("sg-hang.json", "--for 100000s --out first");
    work.run_variant("sg-hang.json", "--for 100000s --shuffle 1");
    CHECK(work.report("outcome").string() == "hang");
    CHECK(work.count("workload.untraced_time_ns") < work.count("time_ns"));
    CHECK(work.shell("cmp first/report.json out/report.json").status == 0);
}

TEST_CASE("a long run on a terminal shows its progress, and Ctrl-C ends it with valid files") {
    const Workspace work;
    Terminal run(endless_run(work, "--verify"));
    const std::string baseline = baseline_of(run, work);
    run.await("0% done, about ");
    run.type("\x03");
    CHECK(run.await_end() == SIGINT);
    CHECK_THAT(run.screen(), Catch::StartsWith("tracefab: warning: the run was interrupted by SIGINT") &&
                                 Catch::Contains("Verified") && !Catch::Contains("% done"));
    CHECK(work.report("outcome").string() == "limit");
    CHECK(work.by_perf().size() == work.count("instructions.retired"));
    CHECK(work.count("workload.untraced_time_ns") + 1'000'000 > work.count("workload.time_ns"));
    CHECK(!std::filesystem::exists("/proc/" + baseline));
}

TEST_CASE("colour appears only on a terminal that wants it") {
    const auto [before, after, is_coloured] = GENERATE(table<std::string, std::string, bool>(
        {{"", "", true}, {"", " | cat", false}, {"NO_COLOR=1", "", false}, {"TERM=dumb", "", false}}));
    const auto [verb, label] = GENERATE(table<std::string, std::string>({{" run ", "Met"}, {" test ", "pass"}}));
    CAPTURE(before, after, verb);
    const Workspace work;
    Terminal run("cd " + quoted_word(work / "") + " && NO_COLOR= TERM=xterm " + before + " " + tracefab_program() +
                 verb + shipped("configs/demo.json") + after);
    run.await_end();
    CHECK_THAT(run.screen(), Catch::Contains(is_coloured ? "\x1b[32m" + label + "\x1b[0m " : label + " "));
    CHECK((run.screen().find('\x1b') != std::string::npos) == is_coloured);
}

TEST_CASE("no progress goes to a file, and the signal of timeout counts once") {
    const Workspace work;
    std::string command = endless_run(work);
    command.replace(command.find("exec "), 5, "timeout --preserve-status 1.5 ");
    const CommandResult result = work.shell(command);
    CHECK(result.status == 128 + SIGTERM);
    CHECK_THAT(result.err, Catch::Matches("tracefab: warning: the run was interrupted by SIGTERM after [^\r\n]*\n"));
    CHECK(work.count("bytes.delivered") > 0);
}

TEST_CASE("a second signal ends a run at once, and leaves --out as it was") {
    const bool has_earlier_results = GENERATE(false, true);
    const Workspace work;
    if (has_earlier_results) {
        work.run_sort("--per-thread");
        work.shell("cp -r out before");
    }
    Terminal run(endless_run(work));
    const std::string baseline = baseline_of(run, work);
    // Stopped, it cannot finish between the two.
    for (const int signal : {SIGSTOP, SIGINT, SIGTERM, SIGCONT}) {
        kill(run.pid(), signal);
    }
    CHECK(run.await_end() == SIGTERM);
    CHECK(work.shell(has_earlier_results ? "diff -r before out" : "test ! -e out").status == 0);
    CHECK(soon_ends(work, baseline));
}

TEST_CASE("a run whose baseline dies says so, and keeps its results") {
    const Workspace work;
    Terminal run(endless_run(work));
    kill(std::stoi(baseline_of(run, work)), SIGKILL);
    run.type("\x03");
    CHECK(run.await_end() == SIGINT);
    CHECK_THAT(run.screen(), Catch::Contains("the untraced run failed"));
    CHECK(work.report("outcome").string() == "limit");
}

}  // namespace
}  // namespace tracefab::test
