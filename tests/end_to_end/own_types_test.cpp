// A source, a link and two sinks that were written by the steps of the architecture page.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

CommandResult run_own(const Workspace& work, const std::string& arguments, int status = 0) {
    CommandResult result = work.shell(quoted_word(build_dir() / "tests/own_types") + " run --verify --platform " +
                                      shipped("docs/example/own_types/own-types.json") + " --workload " +
                                      shipped("traces/sort.tfr") + " " + arguments);
    INFO(arguments << "\n" << result.out << result.err);
    REQUIRE(result.status == status);
    return result;
}

std::string session_into(const std::string& sink) {
    return "--per-thread -e cs_etm/@" + sink + "/u ";
}

TEST_CASE("perf and the lister decode what ran from a user's own source, link and sinks") {
    const std::string sink = GENERATE("ram0", "writer0");
    const Workspace work;
    run_own(work, session_into(sink));
    CHECK(difference(work.by_perf(), shipped_sort_addresses()).empty());
    run_own(work, session_into(sink) + "--lockstep --out slow");
    CHECK(work.shell("diff -r out slow").status == 0);
    run_own(work, "--sysfs --sink " + sink);
    CHECK(difference(user_part(work.by_lister()), shipped_sort_addresses()).empty());
}

TEST_CASE("what a user's own sinks lose has its cause, and perf decodes the rest") {
    const auto [flags, cause] = GENERATE(table<std::string, std::string>({
        {session_into("ram0") + "-m ,16K", "ring_full"},
        {session_into("writer0") + "-m ,16K", "ring_full"},
        {session_into("ram0") + "--set ram0.size=16K", "wrap"},
    }));
    const Workspace work;
    run_own(work, flags);
    CHECK(work.count("bytes.lost." + cause) >= work.count("bytes.produced") - 16 * kibibyte);
    CHECK(work.count("bytes.in_flight") == 0);
    const PerfVerdict verdict = judge_with_perf(work.out());
    CHECK_THAT(verdict.messages, Catch::Contains("AUX data lost 1 times"));
    REQUIRE(verdict.by_tid.size() == 1);
    const Addresses& decoded = verdict.by_tid.begin()->second;
    REQUIRE(decoded.size() > shipped_sort_addresses().size() / 8);
    CHECK(decoded.size() == work.count("instructions.delivered"));
    CHECK(difference(decoded, tail_of(shipped_sort_addresses(), decoded.size())).empty());
}

TEST_CASE("a user's own source overflows into a slow fabric, unless it may stall its CPU") {
    const std::string slow = session_into("writer0") + "--set clocks.atb=20MHz";
    const Workspace work;
    run_own(work, slow);
    CHECK(work.count("instructions.dropped") > 0);
    CHECK(work.by_perf().size() + work.count("instructions.dropped") == shipped_sort_addresses().size());
    run_own(work, slow + " --set driver.etm_stall=2");
    CHECK(difference(work.by_perf(), shipped_sort_addresses()).empty());
}

TEST_CASE("a user's own driver can refuse an option") {
    const Workspace work;
    CHECK_THAT(run_own(work, "--per-thread -e cs_etm/@ram0,cycacc/u", 2).err, Catch::Contains("source0: has no"));
}

}  // namespace
}  // namespace tracefab::test
