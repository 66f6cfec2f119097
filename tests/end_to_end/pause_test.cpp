// AUX pause and resume: Linux's sequence, what a TMC makes of it, and who holds a paused tracer.
#include <fmt/core.h>

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Of the sort's 218,093 cycles, 70,000 to 100,000 and 140,000 to 200,000 are traced, and all from 210,000 on.
std::string three_windows(const std::string& terms = "") {
    return " --per-thread --verify --reg-log -e cs_etm/" + terms +
           "aux-action=start-paused/u -e cycles/aux-action=resume,period=70000/ "
           "-e cycles/aux-action=pause,period=100000/ --workload " +
           shipped("traces/sort.tfr");
}

std::size_t occurrences(const std::string& text, const std::string& part) {
    std::size_t count = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) {
        ++count;
    }
    return count;
}

TEST_CASE("a pause and a resume write only the ETM's enable, and enable the ETR without having disabled it") {
    const Workspace work;
    work.run("--platform juno --set driver.version=7.3" + three_windows());
    CHECK_THAT(
        work.writes_to("etm0"),
        Catch::EndsWith(
            "TRCPDCR=8 TRCPRGCTLR=1 TRCPRGCTLR=0 TRCPRGCTLR=1 TRCPRGCTLR=0 TRCPRGCTLR=1 TRCPDCR=0 TRCPRGCTLR=0 "));
    const std::string start = "RSZ=100000 MODE=0 AXICTL=f3e DBALO=80400000 DBAHI=8 FFCR=133 TRG=0 CTL=1 ";
    const std::string stop = "FFCR=1133 FFCR=1173 ";
    CHECK(work.writes_to("tmc_etr0") == start + stop + start + stop + start + stop + stop + "CTL=0 ");
}

TEST_CASE("after the first pause a TMC stays stopped, unless the driver disables it first") {
    const auto [platform, sink, copies] = GENERATE(table<std::string, std::string, std::size_t>({
        {"juno", "@tmc_etr0,", 3},    // Its pointers still describe the first window.
        {"soc600", "@tmc_etr0,", 1},  // The driver resets its pointers.
        {"juno", "@tmc_etf0,", 1},    // Reading has emptied it.
    }));
    CAPTURE(platform, sink);
    const Workspace work;
    const std::string run = "--platform " + platform + " --set cpu0.ipc=1" + three_windows(sink);
    work.run(run + " --set driver.pause_restart=disable_first");
    const Addresses whole = work.by_perf();
    CHECK(whole.size() == Approx(30'000 + 60'000 + 8'093).margin(4'000));
    CHECK(work.report("misuse").elements().empty());
    CHECK(work.count("gap_totals.count") == 0);

    work.run(run);
    const Addresses decoded = work.by_perf();
    const auto window = static_cast<std::ptrdiff_t>(decoded.size() / copies);
    CHECK(window == Approx(30'000).margin(1'000));
    Addresses expected;
    for (std::size_t copy = 0; copy < copies; ++copy) {
        expected.insert(expected.end(), whole.begin(), whole.begin() + window);
    }
    CHECK_THAT(difference(decoded, expected), Catch::Equals(""));
    CHECK(work.report("gaps.0.cause").string() == "sink_stopped");
    CHECK(occurrences(work.shell("perf report -D -i out/perf.data").out, "flags: 0 []") == copies);
}

TEST_CASE("an ETB10 loses nothing to pauses, since its driver restarts it at each harvest") {
    const Workspace work;
    work.run("--platform etb10" + three_windows());
    CHECK(work.count("gap_totals.count") == 0);
    CHECK(work.by_perf().size() > 90'000);
}

TEST_CASE("a tracer stays its session's while it is paused, and a paused start cannot take another's") {
    const std::string pausing = R"("cycles/aux-action=pause,period=20000/", "cycles/aux-action=resume,period=50000/")";
    const auto [isa, holder_kind, comer_kind] = GENERATE(table<std::string, std::string, std::string>({
        {"arm", "sysfs", "start-paused"},
        {"arm", "sysfs", "resumed"},
        {"arm", "plain", "resumed"},
        {"arm", "resumed", "plain"},
        {"arm", "start-paused", "plain"},
        {"arm", "start-paused", "sysfs"},
        {"rv64", "sysfs", "resumed"},
        {"rv64", "resumed", "plain"},
    }));
    CAPTURE(isa, holder_kind, comer_kind);
    const bool is_arm = isa == "arm";
    // On Juno, sysfs and perf have different sinks, and so meet only at the tracer.
    const auto session = [&](const std::string& kind) -> std::string {
        if (kind == "sysfs") {
            return is_arm ? R"({"sysfs": true, "sink": "tpiu0", "sources": ["etm0"]})"
                          : R"({"sysfs": true, "sink": "tmc_etr0"})";
        }
        return fmt::format(R"({{"cpus": "0", "event": ["{}/@tmc_etr0{}/u"{}]}})", is_arm ? "cs_etm" : "rvtrace",
                           kind == "plain" ? "" : ",aux-action=start-paused", kind == "resumed" ? ", " + pausing : "");
    };
    const Workspace work;
    write_file(work / "two.json",
               fmt::format(R"({{"format": 1, "session": [{}, {}]}})", session(holder_kind), session(comer_kind)));
    work.run(fmt::format("two.json --set driver.pause_restart=disable_first --platform {} --workload {}",
                         is_arm ? "juno" : "k3", shipped(is_arm ? "traces/sort.tfr" : "traces/sort-rv64.tfr")));
    CHECK_THAT(read_file(work.out() / "report.json"), Catch::Contains("event_refused"));
    CHECK(work.count("bytes.repeated") == 0);
    CHECK(work.tracefab("decode out/session2 --pcs").out.empty());
}

}  // namespace
}  // namespace tracefab::test
