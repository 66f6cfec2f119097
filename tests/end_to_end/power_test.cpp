// Idle states, hotplug, gates, resets, errata and injected damage, through the whole program.
#include <bit>
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

std::string power_config(const std::string& name) {
    return shipped("configs/" + name + ".json") + " --out out ";
}

std::string nap(const std::string& session) {
    return "--platform juno --verify --workload " + shipped("traces/nap.json") + " " + session;
}

CommandResult run_switches(const Workspace& work, const std::string& steps, int status = 0,
                           const std::string& options = "--platform juno") {
    write_file(work / "script.json", R"({"format": 1, "include": ")" +
                                         (source_dir() / "configs/script-library.json").string() + R"(", "steps": [)" +
                                         steps + "]}");
    return work.run("--script script.json " + options, status);
}

TEST_CASE("trace ends at a sleep, and either of two settings alone cures that") {
    const Workspace work;
    work.run(power_config("idle-loss"));
    const std::uint64_t retired = work.count("instructions.retired");
    CHECK(work.by_perf().size() == retired - work.count("gaps.0.instructions"));
    const std::string cure = GENERATE("driver.pm_save=always", "os.idle_power_down=never");
    work.run_variant("idle-loss.json", "--set " + cure);
    CHECK(work.count("gap_totals.count") == 0);
    CHECK(work.by_perf().size() == retired);
}

TEST_CASE("a save and a restore each take their accesses, and the save's polls are in the timing report") {
    const Workspace work;
    work.run(power_config("idle-loss-cured") + "--reg-log");
    CHECK(work.wait("etm1", "save_stable").find("count")->scalar() == "1");
    CHECK(work.wait("etm1", "save_idle").find("count")->scalar() == "1");
    CHECK(work.shell("grep -c 'etm1,TRCTRACEIDR' out/registers.csv").out == "3\n");
}

TEST_CASE("after hotplug, a sysfs session goes on under Linux 6.12 and not under 7.3") {
    const Workspace work;
    const std::string run = nap("--sysfs --sink tmc_etr0 --at 2ms:cpu1=offline --at 3ms:cpu1=online ");
    work.run(run + "--set driver.version=6.12");
    CHECK(work.count("gap_totals.count") == 0);
    work.run(run + "--set driver.version=7.3");
    CHECK(work.report("gaps.0.cause").string() == "cpu_offline");
    CHECK(work.report("gaps.0.cpu").scalar() == "1");
}

TEST_CASE("a task leaves a CPU that goes offline, even one that it is pinned to") {
    const Workspace work;
    work.run(nap("-e cs_etm/@tmc_etr0/u --per-thread --at 100us:cpu1=off"));
    CHECK(work.count("gap_totals.count") == 0);
    CHECK(work.count("instructions.delivered") == work.count("instructions.retired"));
    CHECK(work.count("components.cpu1.instructions") < 100'000);
}

TEST_CASE("a CPU takes as long as its frequencies say") {
    const Workspace work;
    work.run(nap("-e cs_etm/@tmc_etr0/u --per-thread"));
    const std::uint64_t plain = work.count("time_ns");
    // The task sleeps meanwhile, and then runs 300,000 cycles at 100 MHz in place of 1100 MHz.
    work.run(nap("-e cs_etm/@tmc_etr0/u --per-thread --at 2ms:clocks.big=100MHz"));
    CHECK(static_cast<double>(work.count("time_ns") - plain) == Approx(3e6 - 3e5 / 1.1).epsilon(0.002));
}

TEST_CASE("a tracer that is reset leaves a gap with that cause") {
    const Workspace work;
    work.run_sort("-e cs_etm/@tmc_etr0/u --per-thread --verify --at 200us:etm0=reset");
    CHECK(work.count("instructions.delivered") + work.count("gap_totals.instructions") ==
          shipped_sort_addresses().size());
    CHECK_THAT(work.shell("jq -r '.gaps[-1].cause' out/report.json").out, Contains("tracer_reset"));
}

TEST_CASE("an access to a part that is off is an external abort, if the bus answers with an error") {
    const Workspace work;
    const CommandResult result = work.run_variant("access-while-off.json", "--set debug.apb=error");
    CHECK(work.report("outcome").string() == "abort");
    CHECK_THAT(result.out, Contains("ended with an external abort") && Contains("tmc_etf0.PIDR0") &&
                               Contains("its power domain debug is off"));
    CHECK_THAT(read_file(work.out() / "dmesg.txt"), Contains("external abort on CPU0 at 0x20010fe0"));
}

TEST_CASE("a hung access ends when the schedule brings the power back, and is then no hang") {
    const Workspace work;
    work.run_variant("access-while-off.json", "--at 50ms:debug=on");
    CHECK(work.report("outcome").string() == "finished");
    CHECK(work.count("time_ns") > 50'000'000);
    CHECK(work.count("instructions.delivered") == shipped_sort_addresses().size());
}

TEST_CASE("a part that is off may discard what reaches it, and then holds up no other branch") {
    const Workspace work;
    work.run_variant("replicator-reopens.json", "--set pads.atb_in=discard");
    CHECK(work.report("outcome").string() == "finished");
    CHECK_THAT(difference(work.by_perf(), shipped_sort_addresses()), Catch::Equals(""));
}

TEST_CASE("a cluster's domain is off only while all of its cores are") {
    const Workspace work;
    write_file(work / "board.json", R"({"format": 1, "extends": "juno", "name": "b", "components": {
        "cluster": {"type": "power_domain"}, "cpu1": {"domain": "cluster"}, "cpu2": {"domain": "cluster"},
        "funnel1": {"domain": "cluster"}}})");
    run_switches(work, R"({"call": "open_funnel", "with": {"funnel": "funnel1", "input": 0}},
        {"switch": "cpu1", "to": "off"}, {"expect": "funnel1.FUNCTL", "set": 1},
        {"switch": "cpu2", "to": "off"}, {"switch": "cpu1", "to": "on"}, {"expect": "funnel1.FUNCTL", "clear": 1})",
                 0, "--platform board.json");
    CHECK(work.count("components.cluster.power_downs") == 1);
}

TEST_CASE("TRCPDSR tells of power, of its loss until it is read, and of the OS lock") {
    const Workspace work;
    run_switches(work, R"({"expect": "etm1.TRCPDSR", "value": "0x23"}, {"expect": "etm1.TRCPDSR", "value": "0x21"},
        {"write": "etm1.LAR", "value": "$unlock_key"}, {"write": "etm1.TRCOSLAR", "value": 0},
        {"write": "etm1.TRCTRACEIDR", "value": 5}, {"expect": "etm1.TRCPDSR", "value": 1},
        {"write": "etm1.TRCPDCR", "value": 8}, {"switch": "cpu1", "to": "off"},
        {"expect": "etm1.TRCPDSR", "value": 1}, {"expect": "etm1.TRCTRACEIDR", "value": 5},
        {"write": "etm1.TRCPDCR", "value": 0}, {"expect": "etm1.TRCPDSR", "clear": 1},
        {"switch": "cpu1", "to": "on"}, {"expect": "etm1.TRCPDSR", "value": "0x23"},
        {"expect": "etm1.TRCTRACEIDR", "value": 0})");
    CHECK(work.report("misuse").elements().empty());
    const CommandResult result = run_switches(work, R"({"switch": "cpu1", "to": "off"}, {"read": "etm1.TRCSTATR"})", 1);
    CHECK_THAT(result.out, Contains("its core cpu1 is off"));
}

TEST_CASE("a script whose access never ends is a hang that names the part") {
    const Workspace work;
    run_switches(work, R"({"switch": "debug", "to": "off"}, {"read": "tmc_etf0.STS"})", 1,
                 "--platform " + shipped("configs/boards/juno-with-power.json"));
    CHECK(work.report("outcome").string() == "hang");
    CHECK(work.report("hang.waits.0.component").string() == "tmc_etf0");
}

TEST_CASE("each A53 erratum loses trace that the same script gets without it, and that its way round gets too") {
    const std::string number = GENERATE("852071", "853172");
    const Workspace work;
    work.run(power_config("a53-" + number));
    const std::size_t with_erratum = work.count("instructions.delivered");
    work.run_variant("a53-" + number + ".json", "--set etm0.erratum_" + number + "=false");
    const std::size_t without = work.by_lister().size();
    work.run(power_config("a53-" + number + "-cured"));
    CHECK(with_erratum < without);
    CHECK(work.by_lister().size() == without);
}

TEST_CASE("injected damage flips one bit in as many frames as it counts, by its seed") {
    const Workspace work;
    const auto dump = [&](const std::string& options) {
        work.run_sort("--sysfs --sink tmc_etr0 --verify " + options);
        return read_file(work.out() / "snapshot/trace.bin");
    };
    const std::string whole = dump("");
    const std::string damaged = dump("--set tmc_etr0.damage_every=100");
    REQUIRE(damaged.size() == whole.size());
    std::uint64_t flips = 0;
    for (std::size_t index = 0; index < whole.size(); ++index) {
        flips += std::popcount(static_cast<unsigned char>(whole[index] ^ damaged[index]));
    }
    CHECK(flips == work.count("components.tmc_etr0.damaged_frames"));
    CHECK(static_cast<double>(flips) == Approx(static_cast<double>(whole.size()) / 16 / 100).epsilon(0.5));
    CHECK(work.count("instructions.missing_to.damaged") > 0);
    CHECK(dump("--set tmc_etr0.damage_every=100") == damaged);
    CHECK(dump("--set tmc_etr0.damage_every=100 --seed 1") != damaged);
}

TEST_CASE("a frequency starts a clock again, and a switch that comes too late hides no hang") {
    const Workspace work;
    work.run_variant("flush-without-clock.json", "--at 250us:clocks.atb=200MHz");
    CHECK(work.report("outcome").string() == "finished");
    const CommandResult late = work.run_variant("flush-without-clock.json", "--at 100s:clocks.atb=on");
    CHECK(work.report("outcome").string() == "hang");
    CHECK_THAT(late.err, Contains("nothing was switched from 100"));
}

TEST_CASE("a sweep can turn the idle state off") {
    const Workspace work;
    const CommandResult result = work.tracefab("sweep " + shipped("configs/idle-loss.json") +
                                               " --vary os.idle_power_down=never,1ms --out swept");
    CHECK_THAT(result.out, Contains("never") && Contains("1 passed") && Contains("1 failed"));
}

TEST_CASE("damage to an STM's messages is no failure of the run, and is named") {
    const Workspace work;
    const CommandResult result =
        work.run("--platform juno --sysfs --sink tmc_etr0 --set tmc_etr0.damage_every=3 --verify --workload " +
                 shipped("traces/messages.json"));
    CHECK(work.count("messages.misleading") > 0);
    CHECK_THAT(result.out, Contains("injected damage"));
}

TEST_CASE("waves show the edges of a clock that stops and changes") {
    const Workspace work;
    const auto waves = [&](const std::string& pace) {
        work.run_sort(
            "-e cs_etm/@tmc_etr0/u --per-thread --waves funnel0 --at 100us:clocks.atb=off "
            "--at 101us:clocks.atb=on --at 150us:clocks.atb=333MHz " +
            pace);
        return work.shell("grep -v date out/waves.vcd").out;
    };
    const std::string fast = waves("");
    CHECK(fast.size() > 100'000);
    CHECK((fast == waves("--lockstep")));
}

TEST_CASE("a switch that cannot be made is refused with its reason") {
    const auto [at, reason] = GENERATE(table<std::string, std::string>(
        {{"cpu1=off", "write TIME:NAME=STATE"},
         {"1ms:atb=off", "write clocks.atb"},
         {"1ms:clocks.atb=slow", R"(a clock can be "off" or "on")"},
         {"1ms:clocks.big=off", "switch cpu1 off"},
         {"1ms:etm1=off", "has the power of cpu1"},
         {"1ms:funnel0=off", R"(give it a "domain")"},
         {"1ms:memory=reset", "part of the system"},
         {"1ms:funel0=reset", "funnel0"},
         {"0:cpu0=off --at 0:cpu1=off --at 0:cpu2=off --at 0:cpu3=off --at 0:cpu4=off --at 1s:cpu5=off", "last CPU"}}));
    const Workspace work;
    CHECK_THAT(work.run_sort("--at " + at, 2).err, Contains(reason));
}

}  // namespace
}  // namespace tracefab::test
