// autofdo's windows and the timestamp interval, which are only values in the ETM's counters.
#include <fmt/core.h>

#include <algorithm>

#include "end_to_end/tasks.hpp"
#include "support/catch.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {
namespace {

/// For each instruction, how many have retired at the latest waypoint that is not after it.
std::vector<std::size_t> waypoint_counts(const std::filesystem::path& recording) {
    std::vector<std::size_t> counts;
    Replay replay(recording);
    for (const CpuEvent* event = replay.peek(); event != nullptr; replay.pop(), event = replay.peek()) {
        if (const auto* block = std::get_if<Block>(event)) {
            counts.resize(counts.size() + block->count - 1, counts.size());
            counts.push_back(counts.size() + 1);
        }
    }
    return counts;
}

TEST_CASE("perf decodes the windows that the counters imply, from their first instruction to their last branch") {
    const auto [event, window, windows] = GENERATE(table<std::string, std::size_t, std::size_t>({
        {"autofdo,preset=1/u", 5001, 3},
        {"autofdo,preset=3,retstack/u", 5001, 9},
        {"autofdo,branch_broadcast/u --set driver.strobe_window=36 --set driver.strobe_period=6", 37, 7},
    }));
    CAPTURE(event);
    const Workspace work;
    write_script(work, R"({"compute": 150000, "call_depth": 4, "indirect_share": 0.3})");
    work.run("--platform juno --per-thread --verify --workload script.tfr -e cs_etm/@tmc_etr0," + event);
    const Addresses truth = recorded_addresses(work / "script.tfr");
    const std::vector<std::size_t> reported = waypoint_counts(work / "script.tfr");
    const Addresses decoded = work.by_perf();
    CHECK(work.by_lister() == decoded);

    // The CPU retires an instruction on each cycle, and starts at some time after the ETM.
    const auto fits = [&, window = window, windows = windows](std::size_t opening) {
        auto next = decoded.begin();
        for (std::size_t end = opening + window; end < truth.size() + window; end += windows * window) {
            const std::size_t first = end - std::min(end, window);
            for (std::size_t index = first; index < reported[std::min(end, truth.size()) - 1]; ++index) {
                if (next == decoded.end() || *next++ != truth[index]) {
                    return false;
                }
            }
        }
        return next == decoded.end();
    };
    std::size_t phases = 0;
    for (std::size_t opening = 1 - window; opening != (windows - 1) * window + 1; ++opening) {
        phases += fits(opening) ? 1 : 0;
    }
    CHECK(phases == 1);
    CHECK(work.count("instructions.traced") == decoded.size());
    CHECK(work.report("gaps").elements().empty());
}

TEST_CASE("the driver writes Linux's values for each preset and timestamp interval") {
    const Workspace work;
    const auto writes_for = [&work](const std::string& terms) {
        work.run_sort("--per-thread --reg-log --limit 60us -e cs_etm/" + terms + "/u", 1);
        return work.writes_to("etm0");
    };
    unsigned preset = 0;
    for (const unsigned period : {10'000, 2, 4, 8, 16, 64, 128, 512, 1024, 4096}) {
        CHECK_THAT(writes_for(fmt::format("autofdo,preset={}", preset++)),
                   Catch::Contains("TRCVICTLR=600203 ") &&
                       Catch::Contains(fmt::format("TRCCNTRLDVR0=1388 TRCCNTCTLR0=10001 TRCCNTVR0=0 TRCCNTRLDVR1={:x} "
                                                   "TRCCNTCTLR1=8102 TRCCNTVR1=0 TRCRSCTLR2=20001 TRCRSCTLR3=20002 ",
                                                   period)));
    }
    CHECK(writes_for("timestamp=1") == writes_for("timestamp"));
    CHECK(writes_for("timestamp=0") == writes_for(""));
    CHECK_THAT(writes_for("timestamp=11"), Catch::Contains("TRCTSCTLR=2 ") && Catch::Contains("TRCCNTRLDVR0=400 "));
    CHECK_THAT(writes_for("timestamp=15"), Catch::Contains("TRCCONFIGR=800 ") && Catch::Contains("TRCTSCTLR=0 "));
}

TEST_CASE("timestamp=14 gives a timestamp every 8193 cycles") {
    const Workspace work;
    write_script(work, R"({"compute": 819300})");
    work.run(
        "--platform juno --per-thread --workload script.tfr -e cs_etm/timestamp=14,contextid/u "
        "--set etm0.timestamp_spacing=1");
    // Each sync has one too, and so has the exit.
    const std::uint64_t count =
        std::stoul(work.shell("trc_pkt_lister -ss_dir out/snapshot -logstdout | grep -c I_TIMESTAMP").out);
    CHECK(count - work.count("components.etm0.syncs") == 819'300 / 8193 + 1);
}

TEST_CASE("a second of preset 9 has a window in every 20,489,097 cycles") {
    const Workspace work;
    write_script(work, R"({"compute": 2000000})");
    work.run("--platform juno --per-thread --verify --workload script.tfr --for 1s -e cs_etm/autofdo,preset=9/u");
    constexpr std::uint64_t windows = 850'000'000 / 20'489'097;
    CHECK(work.count("instructions.traced") <= windows * 5001);
    CHECK(work.count("instructions.traced") > (windows - 1) * 5001);
    CHECK(work.by_perf().size() == work.count("instructions.traced"));
}

TEST_CASE("strobing goes on where it stopped when a task wakes") {
    const Workspace work;
    write_script(work, R"({"repeat": 100, "steps": [{"compute": 3000}, {"sleep": "50 us"}]})");
    work.run("--platform juno --per-thread --verify --workload script.tfr -e cs_etm/autofdo,preset=2/u");
    // From zero the counters would take 20,005 cycles to open a window, which no turn lasts.
    const std::uint64_t share = 100 * work.count("instructions.traced") / work.count("instructions.retired");
    CHECK(share >= 16);
    CHECK(share <= 24);
}

TEST_CASE("with the injected fault that loses strobing, perf finds every turn but the first on each ETM") {
    const Workspace work;
    write_script(work, R"({"pin": [0]}, {"compute": 3000}, {"sleep": "50 us"}, {"compute": 30000}, {"pin": [1]},
                          {"compute": 3000}, {"sleep": "50 us"}, {"compute": 30000})");
    std::vector<Addresses> between_traps(1);
    Replay replay(work / "script.tfr");
    for (const CpuEvent* event = replay.peek(); event != nullptr; replay.pop(), event = replay.peek()) {
        const auto* block = std::get_if<Block>(event);
        for (std::uint32_t index = 0; block != nullptr && index < block->count; ++index) {
            between_traps.back().push_back(raw(block->address_of(index)));
        }
        between_traps.resize(between_traps.size() + (std::holds_alternative<Trap>(*event) ? 1 : 0));
    }
    // The short turns are strobed, and end before their first window. The long ones would have had only one.
    Addresses long_turns;
    for (const Addresses& turn : between_traps) {
        long_turns.insert(long_turns.end(), turn.size() > 20'000 ? turn.begin() : turn.end(), turn.end());
    }
    REQUIRE(long_turns.size() >= 60'000);
    work.run(
        "--platform juno --per-thread --verify --workload script.tfr -e cs_etm/autofdo,preset=2/u --set "
        "driver.lose_strobing=true");
    CHECK_THAT(difference(work.by_perf(), long_turns), Catch::Equals(""));
}

TEST_CASE("skipping between windows changes no byte, with tasks, migrations and the kernel") {
    const std::string options =
        GENERATE("-e cs_etm/autofdo,preset=1/u --per-thread", "-e cs_etm/autofdo,preset=2,cycacc,retstack/ -a",
                 "-e cs_etm/autofdo/ --set driver.strobe_window=300 --set driver.strobe_period=3 --set cpu0.ipc=1.7 "
                 "--set os.migrate_every=30us --filter 'filter crunch @worker'");
    CAPTURE(options);
    const Workspace work;
    const std::string run = "--platform juno --verify --workload " + shipped("traces/fork-exec.json") + " " + options;
    work.run(run);
    work.run(run + " --lockstep --out slow");
    CHECK(work.count("verify.instructions") > 3000);
    CHECK(work.shell("cmp out/perf.data slow/perf.data && cmp out/report.json slow/report.json").status == 0);
}

TEST_CASE("a gap under strobing counts only the windows that were lost") {
    const Workspace work;
    work.run_sort("--per-thread --verify -e cs_etm/@tmc_etf0,autofdo,preset=1/u --set tmc_etf0.size=8KiB");
    CHECK(work.report("gaps").elements().size() == 1);
    const Addresses decoded = judge_with_perf(work.out()).by_tid.at(1000);
    CHECK(work.count("gaps.0.instructions") + decoded.size() == work.count("instructions.traced"));
}

}  // namespace
}  // namespace tracefab::test
