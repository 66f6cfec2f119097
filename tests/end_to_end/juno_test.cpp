// What Juno's captures show of its fabric, the model shows too.
#include <fmt/core.h>

#include "end_to_end/tool.hpp"
#include "files/snapshot/frame_splitter.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Runs CPUs 0 and 1, which are in different clusters, at once. `extra` lengthens both threads.
void run_both_clusters(const Workspace& work, const std::string& options, unsigned extra = 0) {
    write_file(work / "script.json", fmt::format(R"({{"format": 1, "programs": {{"main": [
        {{"thread": [{{"pin": [1]}}, {{"compute": {0}, "branch_density": 0.3}}]}},
        {{"compute": {0}, "branch_density": 0.3}}, {{"wait": "all"}}]}}}})",
                                                 100'000 + extra));
    work.run("--workload script.json --verify " + options);
}

TEST_CASE("most runs of one of Juno's clusters are multiples of 8 bytes") {
    const Workspace work;
    run_both_clusters(work, "--platform juno --sysfs --sink tmc_etr0");
    const std::string frames = read_file(work.out() / "snapshot/trace.bin");
    unsigned runs = 0;
    unsigned in_whole_words = 0;
    const auto count = [&](TraceId /*id*/, ByteView run) {
        ++runs;
        in_whole_words += run.size() % 8 == 0 ? 1 : 0;
    };
    FrameSplitter().split(Bytes(frames.begin(), frames.end()), count, [] {});
    // Silicon has 92%. With 32 bits throughout it would be under half.
    CHECK(runs > 500);
    CHECK(in_whole_words > runs * 8 / 10);
}

TEST_CASE("no byte is left in Juno's upsizers, though Linux closes a funnel's input before it flushes") {
    const std::string board = GENERATE("juno", "juno-r2");
    const auto most_left = [&](const std::string& options) {
        std::uint64_t most = 0;
        for (unsigned extra = 0; extra < 320; extra += 20) {
            const Workspace work;
            run_both_clusters(work, fmt::format("--platform {} {}", board, options), extra);
            most = std::max(most, work.count("bytes.produced") - work.count("bytes.delivered"));
        }
        return most;
    };
    const std::string sysfs = "--sysfs --sink tmc_etr0 --source etm1";
    CHECK(most_left("") == 0);
    CHECK(most_left(sysfs) == 0);
    CHECK(most_left(sysfs + " --set upsizer1.max_wait=0") == 4);
}

TEST_CASE("a TMC adds syncs only where the platform wires its requests") {
    const Workspace work;
    const auto bytes_with = [&](const std::string& settings) {
        work.run_sort("--sysfs --sink tmc_etr0 --source etm0 " + settings);
        return work.count("bytes.produced");
    };
    const std::uint64_t unasked = bytes_with("--set tmc_etr0.sync_requests=true --set tmc_etr0.pscr_reset=0");
    CHECK(bytes_with("") == unasked);
    // An A-sync, a Trace Info and an address with context, 25 bytes, for each KiB in place of each 4 KiB.
    CHECK(bytes_with("--set tmc_etr0.sync_requests=true") > unasked + (unasked / 1024 - unasked / 4096) * 25);
}

}  // namespace
}  // namespace tracefab::test
