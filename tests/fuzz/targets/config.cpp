// Configs with their expectations, perf's options, and the axes of a sweep.
#include "batch/sweep/axis.hpp"
#include "catalogue/component_types.hpp"
#include "fuzz/targets/helpers.hpp"
#include "platform/description/load.hpp"
#include "run/run_plan.hpp"
#include "software/linux/perf/options/perf_plan.hpp"

namespace tracefab::fuzz {
namespace {

Texts config_seeds() {
    Texts seeds =
        shipped_files("configs/{callchain-arm,demo,drain-*-10ms,fork-loss*,s[gil]*,script-table-no-last}.json");
    seeds.emplace_back(R"({"format": 1, "platform": "etb10", "program": ["sort", 1], "repeat": 2, "seed": 3,
        "session": [{"sysfs": true, "sink": "etb0", "sources": ["etm0"]}, {"cpus": [0], "aux_size": "1M"}],
        "expect": {"time_ns": {"near": "1 ms", "within": "5%"}, "waits[name=flush].timeouts": {"not": {"max": 1}},
                   "bytes.produced": {"same_as": "bytes.delivered"}, "log": [{"matches": "^(a|b)?[0-9]{1,3}.*$"}]}})");
    return seeds;
}

void attempt_config(std::string_view input) {
    static const std::filesystem::path log = scratch_file("dmesg.txt", "[ 0.000123] tmc_etr0: timeout\n");
    const RunConfig config = read_run_config(scratch_file("configs/input.json", input));
    config.expectations.check(RunReport{}, log);
    const RunPlan plan(config, installation());
}

const PlatformDescription& platform_for(bool riscv) {
    static const PlatformDescription juno = load_platform(installation().platforms() / "juno.json", shipped_types());
    static const PlatformDescription k3 = load_platform(installation().platforms() / "k3.json", shipped_types());
    return riscv ? k3 : juno;
}

Texts session_seeds() {
    return {
        join_parts({"cs_etm/@tmc_etr0,timestamp,cycacc,autofdo,preset=9/u", "", "0,2-3", "4M"}),
        join_parts({"cs_etm/@20070000.etr/uk", "filter main#2 / 0x20 @sort, filter 0x10/8 @./a"}),
        join_parts({"cs_etm//u", "start 0x10 @./a stop exit @b"}),
        join_parts({"rvtrace/@tmc_etr0/u", "", "", "16", "e64K", "1ms,2 ms"}),
        join_parts({"{cycles/period=1000/u,instructions:k}", "", "", "", "", "", "fp,12"}),
        "cs_etm/aux-action=start-paused/,cycles/aux-action=pause,period=5000/,cycles/aux-action=resume,period=9000/"};
}

/// The arguments of -e, --filter, -C, -m, -S, --snapshot-at and --call-graph. An empty one is left out.
void attempt_session(std::string_view input) {
    const Texts parts = split_parts(input, 7);
    const auto flag = [&parts](std::size_t index) {
        return parts[index].empty() ? std::nullopt : std::optional(Json::from_flag("flag", parts[index]));
    };
    os::PerfRequest request{.aux_size = flag(3),
                            .cpus = flag(2),
                            .drain = {.snapshot = flag(4), .snapshot_at = flag(5)},
                            .samples = {.call_graph = flag(6)}};
    request.set_events({Json::from_flag("-e", parts[0])});
    if (const std::optional<Json> filter = flag(1)) {
        request.filter.texts = {*filter};
    }
    os::plan_perf(platform_for(input.starts_with('r')), request, {}, {}, {});
}

Texts sweep_seeds() {
    return {"tmc_etf0.size=1KiB..64KiB",
            "tmc_etf0.size=1K..1M:x4,512",
            "driver.copy_time=100ns..2us:300ns",
            "clocks.atb=100MHz..400MHz",
            "session.aux_size=4KiB,4MiB",
            "driver.etr_buffer=flat,sg",
            "session.event=cs_etm/a\\,b/,cycles",
            "os.cpu=0..3",
            "tmc_et[fr]?.wid*=32..128",
            "values.bus_width=8..128",
            "platform=juno,k3"};
}

void attempt_sweep(std::string_view input) {
    const RunConfig config;
    const Json argument = Json::from_flag("--vary", std::string(input));
    const sweep::Platforms platforms(&platform_for(false), 1);
    const sweep::Axis axis(argument, config, platforms);
    require(!axis.values.empty() && axis.values.size() <= sweep::most_points + input.size(), "the count is wrong");
    axis.knob.words(axis.values.back());
    if (input.find("..") != std::string_view::npos && input.find(',') == std::string_view::npos) {
        const sweep::SearchAxis search(argument, config, platforms);
        search.value(search.ladder.top());
    }
}

}  // namespace

Target config_target() {
    return {"config", Target::Shape::Json, config_seeds, attempt_config};
}

Target session_target() {
    return {"session", Target::Shape::Parts, session_seeds, attempt_session};
}

Target sweep_target() {
    return {"sweep", Target::Shape::Plain, sweep_seeds, attempt_sweep};
}

}  // namespace tracefab::fuzz
