// Long profiles, samples and stacks.
#include <fmt/core.h>

#include "benchmarks/benchmarks.hpp"
#include "benchmarks/skip_cost.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::test {

void Benchmarks::skip() {
    generate_recording(source_dir() / "traces/profile.json", folder_ / "profile.tfr", std::nullopt);
    SkipCost cost(folder_ / "profile.tfr");
    std::vector<double> ratios(7);
    for (double& ratio : ratios) {
        ratio = cost.seconds_to_skip(Cycle{3'000'000}) / cost.seconds_to_skip(Cycle{30'000});
    }
    show("A skip of 3,000,000 instructions over one of 30,000", median(ratios), "", 1.5);
    fmt::print("{:<62}{:>9.3f} us\n", "One such skip", 1e6 * cost.seconds_to_skip(Cycle{3'000'000}));
}

void Benchmarks::long_profile() {
    constexpr double simulated_seconds = 240;
    const Cost cost = measure(tracefab_ + " run " + quoted_word(source_dir() / "configs/snapshot-growth.json"));
    std::uintmax_t left_behind = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_ / "out")) {
        left_behind += entry.is_regular_file() ? entry.file_size() : 0;
    }
    show("Four minutes of snapshots: host time over simulated time", cost.cpu_seconds / simulated_seconds, "", 0.25);
    show("    its memory", cost.peak_mebibytes, "MiB", 300);
    show("    its files", static_cast<double>(left_behind) / mebibyte, "MiB", 10);
}

void Benchmarks::sampling() {
    const std::string workload = " -m ,16M --workload sort.tfr";
    const std::string samples = " -e cycles -F 4000 -g";
    const std::string sampled = samples + workload;
    std::vector<double> beside(7);
    std::vector<double> alone(beside.size());
    for (std::size_t round = 0; round < beside.size(); ++round) {
        const double traced = measure(run_ + workload).cpu_seconds;
        beside[round] = measure(run_ + sampled).cpu_seconds / traced;
        alone[round] = measure(tracefab_ + " run --platform juno" + sampled).cpu_seconds / traced;
    }
    show("A traced run with call chains at 4 kHz, over one without", median(beside), "", 2);
    show("    the call chains alone, over the same", median(alone), "", 1);

    // The CPU skips nearly all of such a run, so replaying its stacks must too.
    const std::string strobed = tracefab_ +
                                " run --platform juno --per-thread -e cs_etm/@tmc_etr0,autofdo,preset=9/u --for 10s" +
                                " --workload " + quoted_word(source_dir() / "traces/profile.json");
    std::vector<double> ratios(11);
    for (double& ratio : ratios) {
        ratio = measure(strobed + samples).cpu_seconds / measure(strobed).cpu_seconds;
    }
    show("Ten strobed seconds with those call chains, over none", median(ratios), "", 2.5);
}

void Benchmarks::depth() {
    const auto seconds = [&](unsigned calls) {
        measure(fmt::format("{}-m ,16M -- {} recurse {}", run_, quoted_word(workload("scenes_static")), calls));
        return median_seconds(tracefab_ + " decode out --folded");
    };
    const double shallow = seconds(10'000);
    const double deep = seconds(100'000);
    show("Folded stacks of recursion 100,000 deep, over 10,000 deep", deep / shallow, "", 12);
    fmt::print("{:<62}{:>9.3f} s\n", "The deeper one", deep);
}

}  // namespace tracefab::test
