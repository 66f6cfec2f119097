// A whole run on a Juno whose main funnel is Verilog.
#include "models/support/bench.hpp"
#include "rtl/twin/verilated_funnel.hpp"
#include "run/simulation.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::test {
namespace {

std::uint64_t counter_in(const RunReport& report, const std::string& component, const std::string& name) {
    for (const auto& [owner, counters] : report.components) {
        for (const Counter& counter : counters) {
            if (owner == component && counter.name == name) {
                return counter.value;
            }
        }
    }
    return 0;
}

TEST_CASE("a run with the Verilated funnel in place of ours writes the same files") {
    const ScratchDir work;
    // Both clusters trace at once, and a slow memory behind a small ETF pushes back on them. The
    // Verilog has 32 bits.
    write_file(work / "script.json", R"({"format": 1, "programs": {"main": [
        {"thread": [{"pin": [1]}, {"compute": 300000, "branch_density": 0.3}]},
        {"thread": [{"pin": [3]}, {"compute": 200000, "branch_density": 0.3}]},
        {"compute": 200000, "branch_density": 0.3}, {"wait": "all"}]}})");
    write_file(work / "config.json", R"({"format": 1, "platform": "juno", "workload": "script.tfr", "verify": true,
        "set": {"tmc_etf0.size": "512 B", "tmc_etf0.pscr_reset": 12, "memory.write_latency": "3 us",
                "funnel0.width": 32},
        "session": {"event": "cs_etm/@tmc_etr0,timestamp/u"}})");
    generate_recording(work / "script.json", work / "script.tfr", std::nullopt);
    const RunConfig config = read_run_config(work / "config.json");
    const auto run = [&](const RunPlan& plan, const std::string& folder) {
        const FreshKernel kernel;
        const auto recording = std::make_shared<RecordingReader>(work / "script.tfr");
        std::filesystem::create_directory(work / folder);
        SimulationResult result = simulate(config, plan, recording, work / folder);
        account_for(result, recording, verify::Depth::Everything);
        CHECK(result.report.verdict->failure.value_or("").empty());
        return std::move(result.report);
    };

    RunPlan plan(config, {build_dir()});
    const RunReport ours = run(plan, "ours");
    CHECK(counter_in(ours, "funnel0", "in0_beats") > 1000);
    CHECK(counter_in(ours, "funnel0", "in1_beats") > 1000);
    CHECK(counter_in(ours, "funnel1", "out_stall_cycles") > 1000);

    ComponentDescription& funnel = plan.platform.components[plan.platform.index_of(*plan.platform.find("funnel0"))];
    ComponentType verilated = *funnel.type;
    verilated.model.build = [](const ComponentDescription& component, ClockDomain& clock, ClockDomain& /*second*/) {
        return make_verilated_funnel(component.name.c_str(), clock);
    };
    funnel.type = &verilated;
    const RunReport theirs = run(plan, "theirs");

    // Only our own funnel counts its beats.
    CHECK(counter_in(theirs, "funnel0", "in0_beats") == 0);
    CHECK(counter_in(theirs, "funnel1", "out_stall_cycles") == counter_in(ours, "funnel1", "out_stall_cycles"));
    CHECK(theirs.time == ours.time);
    CHECK(theirs.bytes.delivered == ours.bytes.delivered);
    CHECK(theirs.bytes.lost == ours.bytes.lost);
    CHECK(std::filesystem::file_size(work / "theirs/perf.data") > ours.bytes.delivered);
    const CommandResult diff = shell("cd " + quoted_word(work.path()) + " && diff -r ours theirs");
    CAPTURE(diff.out);
    CHECK(diff.status == 0);
}

}  // namespace
}  // namespace tracefab::test
