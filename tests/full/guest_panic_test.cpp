// The trace that Linux 7.3 keeps of its own panic.
#include <algorithm>

#include "end_to_end/guest.hpp"
#include "full/releases.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("the trace of a panic ends at panic() if the sink stops on the flush, and far beyond if not") {
    const auto [sink, stops] =
        GENERATE(table<std::string, bool>({{"tmc_etr0", true}, {"tmc_etf0", true}, {"tmc_etr0", false}}));
    CAPTURE(sink, stops);
    const Workspace work;
    prepare_linux(work, "7.3");
    // The ETR's buffer wraps only in the first case, as the ETF's always does.
    const std::string options = stops ? "--set tmc_etr0.buffer_size=96KiB" : "";
    const CommandResult result = run_in_guest(
        work, options + " --platform juno --linux 7.3 --verify --file " + shipped("configs/linux/panic.sh"),
        "sh panic.sh " + sink + (stops ? " 1" : " 0"), 1);
    INFO(result.err);
    REQUIRE_THAT(result.out, Catch::EndsWith(" T panic\n"));
    const std::uint64_t panic = std::stoull(result.out, nullptr, 16);

    const ListerVerdict listed = judge_with_lister(work.out());
    const Addresses decoded = listed.addresses();
    CHECK(decoded.size() == work.count("instructions.delivered"));
    REQUIRE(std::ranges::count(decoded, panic) == 1);
    const auto after = decoded.end() - std::ranges::find(decoded, panic);
    CHECK((stops ? after < 100 : after > 100'000));

    CHECK(work.report("guest.ending").string() == "oops");
    CHECK(work.report("guest.crash_dumps.0.wrapped").scalar() == (stops ? "true" : "false"));
    CHECK(work.count("guest.crash_dumps.0.bytes") ==
          std::filesystem::file_size(work.out() / ("crash_" + sink + ".bin")));
    CHECK(work.count("guest.flaw_count") == 0);
    CHECK_THAT(result.err, Catch::Contains("decode as they ran"));
}

TEST_CASE("Linux finds the connections of Juno's CTIs") {
    const std::string version = GENERATE("6.12", "7.3");
    const Workspace work;
    prepare_linux(work, version);
    const CommandResult result = run_in_guest(work, "--platform juno --linux " + version, R"(
        cd /sys/bus/coresight/devices
        for each in cti_cpu2/triggers* cti_sys0/triggers*; do
            cat $each/name $each/in_signals $each/out_signals $each/out_types 2>/dev/null | xargs
        done)");
    // As in the kernel's own juno.dts, less the STM's.
    CHECK(result.out ==
          "cpu2 0-1 0-2 pe_edbgreq pe_dbgrestart pe_ctiirq\n"
          "etm2 4-7 4-7 etm_extin etm_extin etm_extin etm_extin\n"
          "tmc_etf0 0-1 6-7 snk_trigin snk_flushin\n"
          "tpiu0 2-3 snk_flushin snk_trigin\n"
          "tmc_etr0 2-3 0-1 snk_flushin snk_trigin\n");
}

}  // namespace
}  // namespace tracefab::test
