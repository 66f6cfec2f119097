// Our modules against their Verilated twin, on the same stimulus.
#include <fmt/core.h>

#include <ctime>
#include <stdexcept>

#include "benchmarks/benchmarks.hpp"
#include "rtl/twin/fabric.hpp"
#include "tracefab/links/funnel_registers.hpp"

namespace tracefab::test {
namespace {

constexpr Cycle twin_run{2'000'000};

/// Each source sends single words, `interval` cycles apart on average, and both sinks are always ready.
Stimulus steady_stimulus(Cycle interval) {
    constexpr Pause seldom{1, Cycle{100'000}};
    constexpr std::uint8_t first_id = 0x10;
    Stimulus stimulus{.seed = 1};
    for (unsigned number = 0; number < twin_sources; ++number) {
        stimulus.sources[number] = {.ids = {static_cast<TraceId>(first_id + 2 * number)},
                                    .between_beats = {1, (interval - one_cycle) * 2}};
    }
    stimulus.sinks.fill({.between_flushes = seldom, .between_syncs = seldom});
    return stimulus;
}

double cycles_per_second(Fabric& fabric) {
    constexpr std::uint32_t linux_hold_time = 7;
    fabric.program({.functl = funnel::hold_time.of(linux_hold_time) | Field{0, twin_sources}.mask()});
    const std::clock_t start = std::clock();
    fabric.run_to(twin_run);
    return static_cast<double>(twin_run.count()) * CLOCKS_PER_SEC / static_cast<double>(std::clock() - start);
}

}  // namespace

void Benchmarks::twin() {
    struct Load {
        const char* name;
        Cycle interval;
        double least;
    };
    for (const Load& load : {Load{"5% busy", Cycle{20ULL * twin_sources}, 8}, Load{"saturated", one_cycle, 0.8}}) {
        const Stimulus stimulus = steady_stimulus(load.interval);
        std::vector<double> ours(9);
        std::vector<double> theirs(ours.size());
        std::vector<double> ratios(ours.size());
        std::uint64_t beats = 0;
        for (std::size_t round = 0; round < ratios.size(); ++round) {
            LinkLog model(LinkLog::Depth::Digest);
            LinkLog verilated(LinkLog::Depth::Digest);
            ours[round] = cycles_per_second(*make_model_fabric({}, stimulus, model));
            theirs[round] = cycles_per_second(*make_verilated_fabric({}, stimulus, verilated));
            ratios[round] = ours[round] / theirs[round];
            if (const std::string difference = first_difference(model, verilated); !difference.empty()) {
                throw std::runtime_error(difference);
            }
            beats = model.count(place::sink, Signal::Transfer);
        }
        fmt::print("Million cycles a second: ours {:.1f}, the twin {:.1f}; a sink takes a beat on {:.1f}% of them\n",
                   median(ours) / 1e6, median(theirs) / 1e6,
                   100 * static_cast<double>(beats) / static_cast<double>(twin_run.count()));
        show_at_least(fmt::format("Cycles a second over the Verilated twin's, {}", load.name), median(ratios),
                      load.least);
    }
}

}  // namespace tracefab::test
