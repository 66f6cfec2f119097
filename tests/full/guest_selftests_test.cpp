// perf's own tests in a guest, and the tools that every guest has for them.
#include "end_to_end/guest.hpp"
#include "full/releases.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("perf's tests pass on Juno but for the two races of the stock driver, and the report says so") {
    const Workspace work;
    prepare_linux(work, "6.12");
    const CommandResult result = work.tracefab("linux --platform juno --selftests --junit results.xml");
    INFO(result.out << result.err);
    // Six CPUs with two sinks each, eight other modes, and five scripts with one result each.
    const Json cases = work.report("guest.selftests.cases");
    CHECK(cases.elements().size() == 25);
    CHECK(work.count("guest.selftests.passed") >= 23);
    CHECK(work.report("guest.files").elements().size() == 25);
    CHECK(result.status == (work.count("guest.selftests.failed") == 0 ? 0 : 1));
    const std::string junit = read_file(work / "results.xml");
    CHECK_THAT(junit, Catch::Contains(R"(tests="25")"));
    for (const Json& each : cases.elements()) {
        if (each.find("result")->string() != "passed") {
            const std::string last =
                each.find("verdict")->elements().at(each.find("verdict")->elements().size() - 1).string();
            CHECK_THAT(last, Catch::Contains("enabled_into_stopped_sink") || Catch::Contains("restarted_over_unread"));
            CHECK_THAT(junit, Catch::Contains(last));
        }
    }
}

TEST_CASE("a config's selftests give the same files twice, and the host decodes as the guest would") {
    const Workspace work;
    prepare_linux(work, "6.12");
    write_file(work / "compare", R"sh(
        export PATH=/selftests/bin:$PATH SELFTEST=own
        exec 9>/dev/null
        mkdir selftests; echo 0 >/selftests/count
        perf record -o /tmp/data -e cs_etm//u --per-thread true 2>/dev/null
        perf script -F,-time -i /tmp/data >host.txt
        /usr/bin/perf script -F,-time -i /tmp/data >guest.txt
        # The host declines this flag, so the guest's own perf answers.
        perf script -i /tmp/data -F ip | grep -q .)sh");
    write_file(work / "c.json",
               R"({"format": 1, "platform": "db410c", "linux": {"file": "compare", "command": "sh compare",
        "selftest": "thread_loop_check_tid_10", "junit": "r.xml"}, "expect": {"guest.selftests.failed": {"max": 1}}})");
    work.run("c.json");
    CHECK_THAT(read_file(work / "r.xml"), Catch::Contains(R"(tests="1")"));
    work.run("c.json --out again");
    CHECK_THAT(work.shell("diff -r out again").out, Catch::Equals(""));
    CHECK(work.report("guest.selftests.cases.0.recordings.0").string() == "selftests/thread_loop_check_tid_10-1.data");
    CHECK(work.count("guest.exit_status") == 0);
    // It takes more than one filling of the mailbox.
    CHECK(std::filesystem::file_size(work.out() / "host.txt") > 600'000);
    CHECK(work.shell("cmp out/host.txt out/guest.txt").status == 0);
}

TEST_CASE("selftests that all skip themselves, for want of a driver, are no success") {
    const Workspace work;
    prepare_linux(work, "6.12");
    const CommandResult result = work.tracefab(
        "linux --platform db410c --selftest asm_pure_loop -- "
        "'rmmod coresight-cti; rmmod coresight-tpiu; for m in stm etm4x tmc funnel replicator; do rmmod coresight-$m; "
        "done; "
        "rmmod coresight'");
    INFO(result.err);
    CHECK(result.status == 1);
    CHECK(work.count("guest.selftests.skipped") == 1);
}

TEST_CASE("every guest has modprobe and the tests' tools, and sends the code that ran outside its folder") {
    const std::string version = GENERATE("6.12", "7.3");
    const Workspace work;
    prepare_linux(work, version);
    const CommandResult result = run_in_guest(work, "--platform db410c --verify --linux " + version, R"sh(
        modprobe -r coresight-tmc && ! test -e /sys/bus/coresight/devices/tmc_etr0 &&
        modprobe coresight_catu && lsmod | grep -oP '^coresight_(tmc|catu)' && ! modprobe nothing &&
        bash -c 'test -f "$(mktemp /tmp/a.XXXXX)"' && cp chains /tmp/moved &&
        perf record -N -e cs_etm//u --per-thread /tmp/moved 1 >/dev/null)sh");
    CHECK(result.out == "coresight_catu\ncoresight_tmc\n");
    CHECK(work.shell("cmp out/symfs/tmp/moved " + quoted_word(workload("chains"))).status == 0);
    CHECK(work.shell(R"sh(vdso=$(echo out/symfs/.debug/.build-id/*/*/vdso)
        readelf -n "$vdso" | grep "Build ID: $(echo "$vdso" | cut -d / -f 5,6 | tr -d /)$")sh")
              .status == 0);
}

}  // namespace
}  // namespace tracefab::test
