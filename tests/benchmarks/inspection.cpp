// What it costs to look into a run: waves, --verify and decode.
#include <fmt/core.h>
#include <fmt/ranges.h>

#include "benchmarks/benchmarks.hpp"

namespace tracefab::test {

void Benchmarks::waves() {
    for (const unsigned cpus : {1U, 6U}) {
        write_file(folder_ / "waves.json", fmt::format(R"({{"format": 1, "programs": {{"main": [
            {{"repeat": {}, "steps": [{{"thread": [{{"compute": 400000}}]}}]}}, {{"wait": "all"}}]}}}})",
                                                       cpus));
        const std::string run = tracefab_ + " run --platform juno -e cs_etm/@tmc_etr0/u --workload waves.json ";
        std::vector<double> ratios(5);
        for (double& ratio : ratios) {
            ratio = measure(run + "--waves all").cpu_seconds / measure(run + "--lockstep").cpu_seconds;
        }
        show(fmt::format("--waves all over --lockstep, with {} of 6 CPUs busy", cpus), median(ratios), "", 2);
    }
}

void Benchmarks::two_cores() {
    const auto wall_over_cpu = [this](const std::string& command) {
        std::vector<double> ratios(3);
        for (double& ratio : ratios) {
            const Cost cost = measure(fmt::format("taskset -c {} {}", fmt::join(two_usable_cores(), ","), command));
            ratio = cost.wall_seconds / cost.cpu_seconds;
        }
        return median(ratios);
    };
    show("--verify on two cores: wall clock over CPU time",
         wall_over_cpu(run_ + "-m ,16M --verify --workload sort.tfr"), "", 0.75);
    show("    the same for decode --folded", wall_over_cpu(tracefab_ + " decode out --folded"), "", 0.75);
}

}  // namespace tracefab::test
