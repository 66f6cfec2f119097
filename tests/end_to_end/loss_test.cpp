// When trace is lost, what decodes is true, and the ledger has the rest.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

void check_bytes_add_up(const Workspace& work) {
    std::uint64_t sum = work.count("bytes.delivered") + work.count("bytes.in_flight");
    const Json lost = work.report("bytes.lost");
    for (const JsonMember& cause : lost.members()) {
        sum += std::stoull(cause.value.scalar());
    }
    CHECK(sum == work.count("bytes.produced"));
}

TEST_CASE("after a wrap or a cut to the ring, the true tail decodes") {
    const auto [options, cause, size] = GENERATE(table<std::string, std::string, std::uint64_t>({
        {"--per-thread -e cs_etm/@tmc_etf0/u --set tmc_etf0.size=16KiB", "wrap", 16384},
        {"--per-thread -e cs_etm/@tmc_etf0,retstack/u -m,16K", "ring_full", 16384 - 16},
        {"--per-thread -e cs_etm/@tmc_etr0/u -m ,4", "ring_full", 16384 - 16},
        {"--per-thread -e cs_etm/@tmc_etr0/u -m ,4 --set tmc_etr0.memory_width=256", "ring_full", 16384 - 32},
        {"--sysfs --sink tmc_etr0 --buffer-size 12K --set os.kernel_in_sysfs=false", "wrap", 12288},
        {"--sysfs --sink tmc_etf0 --set tmc_etf0.size=8K --set os.kernel_in_sysfs=false", "wrap", 8192},
    }));
    CAPTURE(options);
    const Workspace work;
    CHECK_THAT(work.run_sort("--verify " + options).out, Catch::Contains("barrier"));
    const Addresses tail = tail_of(shipped_sort_addresses(), work.count("instructions.delivered"));
    CHECK(tail.size() > 10'000);
    CHECK_THAT(difference(work.by_lister(), tail), Catch::Equals(""));
    if (options.starts_with("--per-thread")) {
        CHECK_THAT(difference(judge_with_perf(work.out()).by_tid.at(1000), tail), Catch::Equals(""));
        CHECK_THAT(work.shell("perf report -D -i out/perf.data | grep 'PERF_RECORD_AUX '").out, Catch::Contains("[T"));
    }
    CHECK(work.count("harvests.0.size") == size);
    CHECK(work.report("harvests.0.truncated").boolean());
    CHECK(work.count("instructions.delivered") + work.count("instructions.missing") == shipped_sort_addresses().size());
    // A frame carries at most 15 bytes, and the barrier takes one frame.
    CHECK(work.count("bytes.delivered") == Approx((size - 16) * 15 / 16).epsilon(0.03));
    CHECK(work.count("bytes.lost." + cause) > 15'000);
    CHECK(work.count("bytes.in_flight") == 0);
    check_bytes_add_up(work);
}

TEST_CASE("an ETR wraps under perf when the trace outgrows its buffer") {
    const Workspace work;
    const std::string program = quoted_word(build_dir() / "traces/sort");
    REQUIRE(work.tracefab("run --platform juno -e cs_etm/branch_broadcast/u --per-thread -m ,1M --verify -- " +
                          program + " 50")
                .status == 0);
    CHECK(work.count("bytes.lost.wrap") > 0);
    CHECK(work.count("harvests.0.size") == mebibyte - 16);
    CHECK(work.shell("od -A n -t x4 -N 16 out/snapshot/trace.bin").out == " 7fffffff 7fffffff 7fffffff 7fffffff\n");
    check_bytes_add_up(work);
}

TEST_CASE("a slow bus overflows the ETM, and what decodes is in the execution, in order") {
    const Workspace work;
    work.run_sort("--verify --per-thread --set clocks.atb=20MHz -e cs_etm/" +
                  std::string(GENERATE("", "retstack,cycacc")) + "/u");
    const Addresses& truth = shipped_sort_addresses();
    const ListerVerdict verdict = judge_with_lister(work.out());
    CHECK(verdict.errors.empty());
    auto position = truth.begin();
    for (const Addresses& stretch : verdict.stretches.at(0x10)) {
        position = std::search(position, truth.end(), stretch.begin(), stretch.end());
        REQUIRE(position != truth.end());
        position += std::ssize(stretch);
    }
    CHECK_THAT(difference(work.by_perf(), verdict.addresses()), Catch::Equals(""));
    CHECK(work.count("instructions.dropped") > 0);
    CHECK(work.count("instructions.traced") == verdict.addresses().size());
    CHECK(work.count("instructions.traced") + work.count("instructions.dropped") == truth.size());
    CHECK(work.count("bytes.delivered") == work.count("bytes.produced"));
}

TEST_CASE("stalling trades that loss for time") {
    const Workspace work;
    work.run_sort("--verify --per-thread -e cs_etm//u --set clocks.atb=20MHz --set driver.etm_stall=2");
    CHECK(work.count("instructions.traced") == shipped_sort_addresses().size());
    // The bus moves at most 4 bytes in 50 ns.
    CHECK(work.count("time_ns") > work.count("bytes.produced") * 50 / 4);
}

TEST_CASE("a harvest after a flush has timed out holds only what memory holds, and the ledger agrees") {
    const std::string options =
        GENERATE("--set memory.write_latency=150us",
                 "--set clocks.atb=5MHz --set driver.etm_stall=3 --set funnel0.width=32 --set tmc_etf0.width=32",
                 "--set memory.write_latency=20us --sysfs --sink tmc_etr0 --buffer-size 4K");
    CAPTURE(options);
    const Workspace work;
    CHECK_THAT(work.run_sort("--verify " + options).out, Catch::Contains("Timed out"));
    CHECK(work.count("verify.instructions") >= work.count("instructions.delivered"));
    CHECK(work.count("bytes.delivered") < work.count("bytes.produced"));
    check_bytes_add_up(work);
}

TEST_CASE("lockstep and a shuffled order of ticks write the same files") {
    const std::string options = GENERATE("--per-thread -e cs_etm/timestamp,contextid,cycacc/u",
                                         "--per-thread --set clocks.atb=23.3MHz --set cpu0.ipc=1.7",
                                         "--set clocks.atb=31MHz --set driver.etm_stall=1 --set tmc_etf0.pscr_reset=9",
                                         "--sysfs --sink tpiu0 --set tpiu0.port_width=3 --set tmc_etf0.size=1K",
                                         "-e cs_etm/@tmc_etf0/u --set tmc_etf0.size=2K");
    CAPTURE(options);
    const Workspace work;
    const std::string common = options + " --limit 160us --reg-log ";
    work.run_sort(common, 1);
    for (const char* pace : {"--lockstep", "--shuffle 7", "--lockstep --shuffle 8"}) {
        work.run_sort(common + "--out other " + pace, 1);
        CHECK_THAT(work.shell("diff -r out other").out, Catch::Equals(""));
    }
}

}  // namespace
}  // namespace tracefab::test
