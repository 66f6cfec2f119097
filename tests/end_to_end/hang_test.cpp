// Hangs: where they begin, how they end, and what is never one.
#include <fmt/core.h>

#include <iostream>
#include <random>

#include "end_to_end/tables.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

std::string outcome_of(const Workspace& work) {
    return work.report("outcome").string();
}

TEST_CASE("the SG hang has a correct table, and only an expectation excuses it") {
    const Workspace work;
    const CommandResult result = work.run(shipped("configs/sg-hang.json"));
    CHECK(checked_table_pages(work).size() == 1024);
    CHECK_THAT(result.out, Catch::Contains("tmc_etr0 cannot take read data: it waits for interconnect") &&
                               Catch::Contains("it waits for tmc_etr0 to take read data") &&
                               Catch::Contains("no answer") && Catch::Contains("AXICTL=0x7be"));
    CHECK(work.count("hang.since_ns") < work.count("hang.time_ns"));
    work.shell(R"(sed '/"outcome"/d; s|\.\./traces|')" + shipped("traces") + "'|' " + shipped("configs/sg-hang.json") +
               " > unnamed.json");
    work.run("unnamed.json", 1);
}

TEST_CASE("one change lets the SG hang's config finish with all its trace") {
    const std::string change =
        GENERATE("driver.etr_buffer=flat", "interconnect.slots=8", "cpu0.ipc=0.2", "interconnect.read_latency=100ns",
                 "interconnect.ordering=per_channel", "tmc_etr0.read_ready=always");
    CAPTURE(change);
    const Workspace work;
    work.run_variant("sg-hang.json", "--set " + change);
    CHECK(outcome_of(work) == "finished");
    CHECK_THAT(difference(work.by_perf(), shipped_sort_addresses()), Catch::Equals(""));
}

TEST_CASE("the SG deadlock begins where trace rate x read latency reaches slots x burst") {
    const std::uint64_t slots = GENERATE(2, 4, 8);
    const Workspace work;
    // With an address after each branch, and no periodic syncs, this loop makes trace at an even rate.
    REQUIRE(work.tracefab("capture -o spin.tfr --max-instructions 40000 -- " + quoted_word(workload("spin"))).status ==
            0);
    const auto finishes = [&](std::uint64_t latency) {
        work.run_variant("sg-hang.json",
                         "--workload spin.tfr -e cs_etm/branch_broadcast/u --set cpu0.ipc=0.15 --set clocks.cpu=1GHz"
                         " --set driver.etm_sync_period=1MiB"
                         " --set tmc_etr0.outstanding_writes=32 --set interconnect.slots=" +
                             std::to_string(slots) + " --set interconnect.read_latency=" + std::to_string(latency) +
                             "ns");
        return outcome_of(work) == "finished";
    };
    std::uint64_t passing = 0;
    for (std::uint64_t step = 4096; step >= 2; step /= 2) {
        passing += finishes(passing + step) ? step : 0;
    }
    REQUIRE(finishes(passing));
    const double nanoseconds = static_cast<double>(work.count("instructions.retired")) / 0.15;
    const double rate = static_cast<double>(work.count("components.tmc_etr0.bytes_written")) / nanoseconds;
    const double predicted = static_cast<double>(slots) * 64 / rate;
    const std::uint64_t found = work.count("components.interconnect.longest_read_ns");
    std::cout << slots << " slots at " << rate << " GB/s: " << found << " ns against " << predicted << " ns\n";
    CHECK(found == Approx(predicted).epsilon(0.05));
}

TEST_CASE("the DragonBoard's signature needs both the table and the faulty bridge") {
    const Workspace work;
    work.run_variant("sg-db410c.json",
                     std::string("--verify --set ") +
                         GENERATE("tmc_etr0.scatter_gather=false", "interconnect.read_write_overlap=allowed"));
    CHECK(outcome_of(work) == "finished");
    CHECK(work.count("verify.instructions") == 2 * shipped_sort_addresses().size());
    CHECK_THAT(difference(judge_with_lister(work.out() / "session2").addresses(), shipped_sort_addresses()),
               Catch::Equals(""));
}

TEST_CASE("a hang ends the run, whether the CPU is stalled by it or busy for ever") {
    const Workspace work;
    SECTION("stalled") {
        work.run_variant("sg-hang.json", "--set driver.etm_stall=3");
        CHECK(work.count("instructions.retired") < shipped_sort_addresses().size() / 2);
    }
    SECTION("stalled in the kernel") {
        work.run_variant("sg-hang.json", "--set driver.etm_stall=3 -e cs_etm//");
    }
    SECTION("busy") {
        work.run_variant("sg-hang.json",
                         "-e cs_etm/branch_broadcast/u --limit 100ms -- " + quoted_word(workload("spin")));
    }
    CHECK(outcome_of(work) == "hang");
    // The default patience, and the driver's six timeouts.
    CHECK(work.count("time_ns") - work.count("hang.since_ns") == Approx(10e6 + 6 * 111e3).epsilon(0.03));
}

TEST_CASE("an unmapped buffer gives MemErr, or a dead end if nothing answers there") {
    const std::string mode = GENERATE("flat", "sg");
    const std::string run =
        "--platform hikey --per-thread --set interconnect.hole_base=0x22400000 --set interconnect.hole_size=64M"
        " --set driver.etr_buffer=" +
        mode + " --workload " + shipped("traces/sort.tfr");
    const Workspace work;
    work.run(run);
    CHECK(work.count("harvests.0.status") == 0x3C);
    CHECK(work.count("bytes.lost.bus_error") == work.count("bytes.produced"));
    CHECK_THAT(work.run(run + " --set interconnect.hole_response=silence", 1).out,
               Catch::Contains("nothing answers at 0x2240"));
    CHECK(work.report("hang.kind").string() == "dead_end");
}

TEST_CASE("a fabric that stands still for an hour and then moves is not hung") {
    const Workspace work;
    work.run_variant("sg-hang-cured.json",
                     "--set tmc_etr0.read_ready=always --set interconnect.stall_at=100us --set "
                     "interconnect.stall_time=3600s --set driver.etm_stall=3");
    CHECK(outcome_of(work) == "finished");
    CHECK(work.count("time_ns") == Approx(3600e9).epsilon(1e-6));
    CHECK_THAT(difference(work.by_perf(), shipped_sort_addresses()), Catch::Equals(""));
}

TEST_CASE("a diagnosis is the same at every pace") {
    const std::string config = GENERATE("sg-hang.json", "sg-db410c.json", "reprogram-after-timeout.json");
    const Workspace work;
    work.run_variant(config, "");
    work.run_variant(config, "--lockstep --shuffle 5 --out other");
    CHECK_THAT(work.shell("diff -r out other").out, Catch::Equals(""));
}

/// A run with scatter-gather and both ingredients of the deadlock, on an interconnect that is random in all else.
std::string run_on_random_interconnect(unsigned seed) {
    std::mt19937 random(seed);
    const auto one_of = [&random](std::initializer_list<const char*> options) {
        return std::string(std::data(options)[random() % options.size()]);
    };
    std::string arguments =
        "run --per-thread --verify --workload " + shipped("traces/sort.tfr") +
        " --set tmc_etr0.generation=soc400 --set driver.poll_count=100000 --set driver.etr_buffer=sg"
        " --set interconnect.ordering=in_order --set tmc_etr0.read_ready=unless_write_waits";
    for (const std::string& setting :
         {"interconnect.slots=" + one_of({"1", "2", "5"}), "interconnect.read_slots=" + one_of({"0", "1"}),
          "interconnect.arbitration=" + one_of({"round_robin", "writes_first", "reads_first"}),
          "interconnect.width=" + one_of({"16", "128"}), "interconnect.read_latency=" + one_of({"0", "3us"}),
          "interconnect.jitter=" + one_of({"0", "2us"}), "interconnect.traffic_period=" + one_of({"0", "900ns"}),
          "tmc_etr0.max_burst=" + one_of({"1", "7", "16"}), "clocks.axi=" + one_of({"333MHz", "1.1GHz"})}) {
        arguments += " --set " + setting;
    }
    return arguments;
}

TEST_CASE("random interconnects deliver true trace, and hang only with both ingredients") {
    constexpr unsigned seeds = 12;
    unsigned hangs = 0;
    for (unsigned seed = 0; seed < seeds; ++seed) {
        const std::string arguments = run_on_random_interconnect(seed);
        CAPTURE(arguments);
        const Workspace work;
        const int status = work.tracefab(arguments + " --platform db410c").status;
        const bool has_hung = outcome_of(work) == "hang";
        hangs += has_hung ? 1 : 0;
        CHECK(status == (has_hung ? 1 : 0));
        // Two queues are no cure where reads can hold every slot.
        for (const std::string cure : {"db410c --set interconnect.ordering=per_channel --set interconnect.read_slots=1",
                                       "db410c --set tmc_etr0.read_ready=always", "db410c --set driver.etr_buffer=flat",
                                       "soc600 --set driver.etr_buffer=catu"}) {
            CAPTURE(cure);
            CHECK(work.tracefab(fmt::format("{} --platform {}", arguments, cure)).status == 0);
        }
    }
    // The ingredients are needed, and are not enough without the load.
    CHECK(hangs > 0);
    CHECK(hangs < seeds);
}

}  // namespace
}  // namespace tracefab::test
