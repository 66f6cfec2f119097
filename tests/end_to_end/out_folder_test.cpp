// What runs may and may not do to the folder that they write into.
#include <csignal>

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

/// Starts a run in the background as $run, and waits until it holds "out". Its program waits for input on file 3.
std::string start_blocked_run() {
    return "mkfifo input && { " + tracefab_program() + " run --platform juno -- " + quoted_word(workload("hello")) +
           " <input >log 2>&1 & run=$!; exec 3>input; until pgrep -P $run >/dev/null; do kill -0 $run || exit 9; sleep "
           "0.01; done; }; ";
}

TEST_CASE("a refused or killed run leaves the earlier results intact") {
    const Workspace work;
    work.run_sort("--per-thread");
    work.shell("cp -r out before");
    work.run_sort("-e cs_etm/@nothing/u", 2);
    CHECK(work.tracefab("run --platform juno -- /bin/true").status == 2);
    CHECK(work.shell("diff -r before out").status == 0);

    CHECK(work.shell(start_blocked_run() + "kill -KILL $run; wait $run").status == 128 + 9);
    CHECK(work.shell("diff -r -x '.*' before out").status == 0);
    work.run_sort("--per-thread");
    CHECK(work.shell("diff -r before out").status == 0);
}

TEST_CASE("a second run into the same folder is refused while the first goes on") {
    const Workspace work;
    const CommandResult result =
        work.shell(start_blocked_run() + tracefab_program() + " run " + shipped("configs/demo.json") +
                   " 3>&-; second=$?; exec 3>&-; wait $run; echo $? $second");
    CHECK(result.out == "0 2\n");
    CHECK_THAT(result.err, Catch::Contains("another"));
}

TEST_CASE("a run removes its predecessor's files and nobody else's") {
    const Workspace work;
    work.run_sort("--per-thread --reg-log");
    write_file(work.out() / "notes.txt", "mine");
    write_file(work.out() / "snapshot/notes.txt", "mine");
    work.run_sort("--sysfs --sink tpiu0");
    CHECK(work.shell("ls out | tr '\\n' ' '").out ==
          "dmesg.txt notes.txt report.html report.json snapshot streams tpiu0.bin ");
    CHECK(read_file(work.out() / "snapshot/notes.txt") == "mine");

    write_file(work.out() / "perf.data", "from a real board");
    CHECK_THAT(work.run_sort("--per-thread", 2).err, Catch::Contains("perf.data"));
    CHECK(read_file(work.out() / "perf.data") == "from a real board");
}

TEST_CASE("decode ends quietly when its reader leaves") {
    const Workspace work;
    work.run_sort("--per-thread");
    const CommandResult result =
        work.shell("set -o pipefail; " + tracefab_program() + " decode out " + GENERATE("--pcs", "") + " | head -n 1");
    CHECK(result.status == 0);
    CHECK(result.err.empty());
    CHECK(!result.out.empty());
}

TEST_CASE("a run that is interrupted in its capture ends by that signal, and changes nothing") {
    const int signal = GENERATE(SIGINT, SIGTERM);
    const Workspace work;
    work.run_sort("--per-thread");
    work.shell("cp -r out before");
    const CommandResult result = work.tracefab("run --platform juno -- " + quoted_word(workload("mishap")) +
                                               " interrupt " + std::to_string(signal));
    CHECK(result.status == 128 + signal);
    CHECK(work.shell("diff -r before out").status == 0);
}

TEST_CASE("a file of the user's that is in the way is refused before the simulation") {
    const auto [options, name] = GENERATE(table<std::string, std::string>({
        {"", "symfs/sleep"},
        {"", "snapshot/trace.bin"},
        {"", "snapshot/code_0000000000400000.bin"},
        {"--sysfs --sink tmc_etr0", "snapshot/etm5.ini"},
        {"--sysfs --sink tpiu0", "tpiu0.bin"},
    }));
    CAPTURE(name);
    const Workspace work;
    write_file(work.out() / name, "mine");
    // The simulation would take hours.
    const CommandResult result = work.shell("timeout 60 " + tracefab_program() +
                                            " run --platform juno --lockstep --set clocks.atb=100GHz --workload " +
                                            shipped("traces/sleep.tfr") + " " + options);
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Catch::Contains(name));
}

TEST_CASE("the summary points only at files of this run") {
    const Workspace work;
    CHECK_THAT(work.run_sort("--per-thread").out, Catch::Contains("perf script") && Catch::EndsWith("decode out\n"));
    write_file(work.out() / "symfs/notes.txt", "mine");
    CHECK_THAT(work.run_sort("--sysfs --sink tmc_etr0").out,
               !Catch::Contains("perf script") && Catch::EndsWith("decode out\n"));
    write_file(work.out() / "perf.data", "from a real board");
    CHECK_THAT(work.run_sort("--sysfs --sink tmc_etr0").out,
               !Catch::Contains("perf script") && Catch::EndsWith("decode out/snapshot\n"));
}

}  // namespace
}  // namespace tracefab::test
