#include <fmt/core.h>

#include <stdexcept>

#include "benchmarks/benchmarks.hpp"

namespace tracefab::test {

void Benchmarks::guest() {
    measure(tracefab_ + " linux --prepare");
    // The same guest in a QEMU that has no plugin. Its drivers find registers that never change.
    std::filesystem::create_directory(folder_ / "bare");
    write_file(folder_ / "bare/qemu-system-aarch64", R"(#!/bin/bash
        for word; do [[ $* == *lifeline=* && ($word == -plugin || $word == file=*) ]] || kept+=("$word"); done
        PATH=${PATH#*:}:${XDG_CACHE_HOME:-~/.cache}/tracefab/qemu-system-arm/bin exec qemu-system-aarch64 "${kept[@]}")");
    shell("chmod +x " + quoted_word(folder_ / "bare/qemu-system-aarch64"));
    const std::string boot = tracefab_ + " linux --platform juno --file " + sort_ + " -- ";
    const std::string program = "./sort 1160";
    const std::string in_bare_qemu = "env PATH=\"$PWD/bare:$PATH\" " + boot + program;
    const std::string recording = boot + "perf record -e cs_etm/@tmc_etr0/u --per-thread -m,32M " + program;
    std::vector<double> over_untraced(3);
    std::vector<double> over_bare(over_untraced.size());
    for (std::size_t round = 0; round < over_untraced.size(); ++round) {
        const double untraced = measure(boot + program).cpu_seconds;
        const double bare = measure(in_bare_qemu).cpu_seconds;
        const double traced = measure(recording).cpu_seconds;
        fmt::print("CPU seconds: traced {:.1f}, untraced {:.1f}, without the plugin {:.1f}\n", traced, untraced, bare);
        over_untraced[round] = traced / untraced;
        over_bare[round] = traced / bare;
    }
    if (reported("instructions", "dropped") != 0 ||
        std::filesystem::file_size(folder_ / "out/perf.data") < reported("bytes", "produced")) {
        throw std::runtime_error("the guest lost trace");
    }
    show(fmt::format("A guest that records {} instructions, over one untraced", reported("instructions", "traced")),
         median(over_untraced), "", 3);
    show("    over the same in QEMU alone", median(over_bare), "", 3);
}

}  // namespace tracefab::test
