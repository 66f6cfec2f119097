#include <fmt/ranges.h>

#include <span>

#include "benchmarks/benchmarks.hpp"

namespace tracefab::test {

void Benchmarks::sweep() {
    const std::vector<int> cores = two_usable_cores();
    // One job alone would still use a second core, for each point's untraced run.
    const auto seconds_on = [&](std::size_t count) {
        std::filesystem::remove_all(folder_ / "sweep");
        return measure(fmt::format("taskset -c {} {} sweep {} --vary memory.write_latency=1ns..200ns -j {} --out sweep",
                                   fmt::join(std::span(cores).first(count), ","), tracefab_,
                                   quoted_word(source_dir() / "configs/demo.json"), count))
            .wall_seconds;
    };
    std::vector<double> ratios(3);
    for (double& ratio : ratios) {
        const double on_one = seconds_on(1);
        ratio = on_one / seconds_on(2);
    }
    show_at_least("A sweep of 200 points on two cores, against one", median(ratios), 1.8);
}

}  // namespace tracefab::test
