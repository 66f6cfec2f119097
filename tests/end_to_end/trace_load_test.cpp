// The figures for stalls, slowed tasks, narrow beats and syncs.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

double figure_in(const Workspace& work, const std::string& filter) {
    return std::stod(work.shell("jq '" + filter + "' out/report.json").out);
}

TEST_CASE("a stalled thread shows, although the workload as a whole takes no longer") {
    const Workspace work;
    write_file(work / "two.json", R"({"format": 1, "programs": {"main": [
        {"thread": [{"pin": [3]}, {"compute": 200000, "branch_density": 0.3, "indirect_share": 0.5}]},
        {"pin": [0]}, {"compute": 4000000, "branch_density": 0.01}, {"wait": "all"}]}})");
    const std::string run =
        "--platform juno -a -e cs_etm/@tmc_etr0/u --workload two.json --set etm3.width=8 --set cpu3.ipc=4";
    CHECK_THAT(work.run(run).out, !Catch::Contains("Stalled"));
    CHECK(figure_in(work, ".stalls | length") == 0);

    const std::string summary = work.run(run + " --set driver.etm_stall=3").out;
    CHECK_THAT(summary,
               Catch::Contains("\nStalled    CPU 3 for ") && Catch::Contains("\nSlowed     task 1001 (main) by "));
    CHECK(std::abs(figure_in(work, ".workload.slowdown")) < 0.05);
    // The CPU runs at 850 MHz, and retires four instructions in each cycle in which it is not stalled.
    const double stalled = figure_in(work, ".components.cpu3.stall_cycles");
    const double retiring = figure_in(work, ".components.cpu3.instructions") / 4;
    REQUIRE(stalled > retiring);
    CHECK(figure_in(work, ".stalls[0].stalled_ns") == Approx(stalled / 0.85).margin(1));
    CHECK(figure_in(work, ".stalls[0].share") == Approx(stalled / (stalled + retiring)).margin(1e-4));
    CHECK(figure_in(work, ".workload.tasks[0].task") == 1001);
    CHECK(figure_in(work, ".workload.tasks[0] | .time_ns - .untraced_time_ns") == Approx(stalled / 0.85).epsilon(0.05));
}

TEST_CASE("a task's slowdown leaves out the time in which it sleeps") {
    const Workspace work;
    write_file(work / "nap.json", R"({"format": 1, "programs": {"main": [{"compute": 85000}, {"sleep": "5 ms"}]}})");
    work.run("--platform juno --per-thread --workload nap.json");
    CHECK(figure_in(work, ".workload.untraced_time_ns") > 5e6);
    CHECK(figure_in(work, ".workload.tasks[0].untraced_time_ns") == Approx(85'000 / 0.85).epsilon(0.05));
}

TEST_CASE("the summary says when a wide link carries narrow beats") {
    const Workspace work;
    const std::string run = "--platform db410c --per-thread --workload " + shipped("traces/sort.tfr");
    CHECK_THAT(work.run(run).out, !Catch::Contains("Narrow"));
    // Nothing packs the tracer's single bytes.
    CHECK_THAT(work.run(run + " --set etm0.width=8").out,
               Catch::Contains("the link from funnel0 to tmc_etf0 is 4 bytes wide but carries 1 in a beat"));
    const std::string link = R"(.links[] | select(.from == "funnel0"))";
    CHECK(figure_in(work, link + " | .bytes_per_beat") == 1);
    CHECK(figure_in(work, link + " | .beats") == figure_in(work, ".bytes.produced"));
}

TEST_CASE("the bytes of RISC-V's syncs are those that the decoder lists for them") {
    const auto [format, packets] = GENERATE(table<std::string, std::string>(
        {{"ntrace", "Sync |Ownership"}, {"etrace", "Start |Support ienable=1 qual_status=0"}}));
    const Workspace work;
    const std::string run = "--platform k3 --per-thread --set encoder0.alignment_period=0 --workload " +
                            shipped("traces/sort-rv64.tfr") + " -e rvtrace/format=" + format + ",timestamp";
    CHECK_THAT(work.run(run + "/u").out, !Catch::Contains("Syncs"));
    CHECK_THAT(work.run(run + ",syncmode=messages,syncmax=0/u").out, Catch::Contains("\nSyncs      "));
    const CommandResult listed = work.tracefab(
        "decode out/streams/encoder0.bin --packets --src-bits 12 --timestamps --format " + format +
        " | awk '{ if (counts) sum += $4 - start; start = $4; counts = /" + packets + "/ } END { print sum }'");
    CHECK(work.count("syncs.bytes") == std::stoull(listed.out));
}

TEST_CASE("the bytes of ETMv4's syncs are A-sync, Trace Info and the two addresses that they force") {
    const Workspace work;
    CHECK_THAT(work.run_sort("--per-thread -e cs_etm/@tmc_etr0/u").out, !Catch::Contains("Syncs"));
    CHECK_THAT(work.run_sort("--per-thread -e cs_etm/@tmc_etr0/u --set driver.etm_sync_period=256").out,
               Catch::Contains("\nSyncs      "));
    const double listed = std::stod(work.shell("trc_pkt_lister -ss_dir out/snapshot -logstdout | grep -c I_ASYNC").out);
    CHECK(figure_in(work, ".syncs.count") == listed);
    // The first has no address with it. Each has 12 bytes, 3 of Trace Info, 10 of address with context, and 9 of
    // address.
    CHECK(figure_in(work, ".syncs.bytes") == Approx(listed * (12 + 3 + 10 + 9)).epsilon(0.03));
}

TEST_CASE("polled E-Trace decodes whole, with or without alignment sequences") {
    const std::string period = GENERATE("0", "1024");
    const Workspace work;
    work.run("--platform k3 --per-thread -e rvtrace/format=etrace/u --poll-every 40us --verify --workload " +
             shipped("traces/sort-rv64.tfr") + " --set encoder0.alignment_period=" + period);
    REQUIRE(work.count("costs.polls.count") > 2);
    CHECK(work.by_decode().size() == work.count("instructions.retired"));
}

}  // namespace
}  // namespace tracefab::test
