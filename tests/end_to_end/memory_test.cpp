// A memory whose latency comes from a histogram, and an SMMU in front of an ETR.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("the slow tail of a memory's histogram loses trace that its mean does not, the same at every pace") {
    const Workspace work;
    const auto trace_with = [&](const std::string& options) {
        work.run_sort("--verify --set tmc_etf0.size=1K --set memory.write_latency=" + options);
        return work.shell("cksum < out/perf.data").out;
    };
    trace_with("1.1us");
    CHECK(work.count("instructions.dropped") == 0);
    const std::string histogram = "'100ns:99 100us:1'";
    const std::string trace = trace_with(histogram);
    CHECK(work.count("instructions.dropped") != 0);
    CHECK(trace_with(histogram + " --lockstep") == trace);
    CHECK(trace_with(histogram + " --seed 1") != trace);
}

TEST_CASE("an SMMU misses once on each page that an ETR writes") {
    const Workspace work;
    write_file(work / "board.json", R"({"format": 1, "extends": "juno", "name": "juno-smmu",
        "components": {"smmu": {"type": "smmu", "clock": "atb"}}, "links": [["tmc_etr0", "smmu"]]})");
    const std::uint64_t page_size = GENERATE(4096, 8192);
    work.run("--platform board.json --verify --per-thread --workload " + shipped("traces/sort.tfr") +
             " --set smmu.page_size=" + std::to_string(page_size));
    const std::uint64_t written = work.count("components.memory.bytes_written");
    CHECK(written > page_size);
    CHECK(work.count("components.smmu.misses") == divide_up(written, page_size));
    CHECK(work.count("components.smmu.hits") + work.count("components.smmu.misses") ==
          work.count("components.tmc_etr0.bursts"));
    CHECK(user_part(work.by_perf()) == shipped_sort_addresses());
}

}  // namespace
}  // namespace tracefab::test
