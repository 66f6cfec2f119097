// What runs may and may not do to the folder that they write into.
#include <catch2/catch.hpp>

#include "end_to_end/tool.hpp"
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
    CHECK(work.shell("ls out | tr '\\n' ' '").out == "dmesg.txt notes.txt report.json snapshot tpiu0.bin ");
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

}  // namespace
}  // namespace tracefab::test
