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

// The verdict cannot be switched off, so its share comes from the stacks of a profile.
void Benchmarks::verdict() {
    measure(tracefab_ + " linux --prepare");
    const auto guest_that_sorts = [this](unsigned times, const std::string& options) {
        return fmt::format("{} linux --platform juno --file {} -- {}", tracefab_, sort_,
                           quoted_word(fmt::format("taskset 2 perf record {} sh -c 'for _ in $(seq {}); do "
                                                   "./sort 100; usleep 2000; done'",
                                                   options, times)));
    };
    const auto share_in = [this](const std::string& guest) {
        measure("perf record -e cpu-clock -F 199 --call-graph dwarf,16384 -o profile.data " + guest);
        // A deep stack can lack its outermost frames.
        measure("sh -c " + quoted_word(R"(perf script -i profile.data -F comm,ip,sym --no-inline | awk -v RS= '
            { ++all }
            /guest::(Judge|SinkWatch|Chronicle|ExecutedCode|PollWatch|Collector)::|CodePages::/ ||
                /account_for|tracefab::(verify|decode)::/ { ++ours }
            END { print ours / (all - ours) >"share" }')"));
        return std::stod(read_file(folder_ / "share"));
    };
    const std::string user_code = "-e cs_etm//u";
    const double share = share_in(guest_that_sorts(100, user_code));
    show(fmt::format("The verdict on {} instructions, over the rest of the guest", reported("instructions", "traced")),
         share, "", 0.2);
    show("    with trace of a kernel whose code the file lacks", share_in(guest_that_sorts(20, "-e cs_etm//")), "",
         0.2);
    show("    with an ETF that wraps", share_in(guest_that_sorts(20, "-e cs_etm/@tmc_etf0/u")), "", 0.2);

    // Of the model's process alone, since QEMU holds the guest's files.
    const auto peak_and_bytes = [&](unsigned times) {
        measure("sh -c " + quoted_word(guest_that_sorts(times, user_code) + R"( & model=$!
            while grep VmHWM /proc/$model/status >now; do mv now peak; sleep 0.005; done; wait $model)"));
        if (reported("bytes", "delivered") != reported("bytes", "produced")) {
            throw std::runtime_error("the guest lost trace");
        }
        const std::string line = read_file(folder_ / "peak");
        return std::pair(std::stod(line.substr(line.find(':') + 1)) * kibibyte,
                         static_cast<double>(reported("bytes", "produced")));
    };
    const auto [short_peak, short_bytes] = peak_and_bytes(10);
    const auto [long_peak, long_bytes] = peak_and_bytes(100);
    show("    the model's memory, over that for a tenth of the trace", long_peak / short_peak, "", 1.1);
    fmt::print("{:<62}{:>9.3f}\n", "    bytes more of it for each byte of trace",
               (long_peak - short_peak) / (long_bytes - short_bytes));
}

}  // namespace tracefab::test
