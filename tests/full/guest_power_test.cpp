// The real drivers across idle states and hotplug, and the Linux model against them.
#include "end_to_end/guest.hpp"
#include "full/guest_programs.hpp"
#include "full/releases.hpp"

namespace tracefab::test {
namespace {

const std::string with_nap = " --file " + shipped("configs/linux/nap.sh");
const std::string record_nap = "taskset -c 0 perf record -N -e cs_etm//u -C 1 taskset -c 1 sh nap.sh";

/// Of perf's own instructions on that CPU, a few may also be missing, for want of its code.
std::uint64_t lost_to_power(const Workspace& work) {
    return std::stoull(
        work.shell("jq '[.gaps[] | select(.cause != \"no_image\") | .instructions] | add // 0' out/report.json").out);
}

/// The registers of etm1, as written or read, from the first setting of its OS lock to the clearing of that.
std::string first_save_and_restore(const Workspace& work) {
    return work
        .shell(R"(awk -F, '$3 == "etm1" && $4 == "TRCOSLAR" && $6 ~ /1$/ { saving = 1 }
                  saving && $3 == "etm1" { print $4, $5; if ($4 == "TRCOSLAR" && $6 !~ /1$/) exit }' out/registers.csv | uniq)")
        .out;
}

TEST_CASE("the real driver loses trace at a sleep unless it saves its ETM, and saves it as the model does") {
    const std::string version = GENERATE("6.12", "7.3");
    CAPTURE(version);
    const Workspace work;
    prepare_linux(work, version);
    const std::string board = "--platform juno --verify --reg-log --set etm1.power_request=ignored ";
    const std::string guest = board + "--linux " + version + with_nap;
    run_in_guest(work, guest + " --set os.idle_power_down=10ms", record_nap);
    CHECK(lost_to_power(work) > 250'000);
    run_in_guest(work, guest, record_nap);
    CHECK(lost_to_power(work) == 0);
    CHECK(work.count("instructions.delivered") > 1'000'000);

    const std::string saving = " --set os.idle_power_down=1ms --set driver.pm_save=always";
    run_in_guest(work, guest + saving, record_nap);
    CHECK(lost_to_power(work) == 0);
    CHECK(work.count("instructions.delivered") > 1'000'000);
    const std::string real = first_save_and_restore(work);
    CHECK(std::ranges::count(real, '\n') > 100);
    work.run(board + "-e cs_etm//u -C 1 --workload " + shipped("traces/nap.json") + " --set driver.version=" + version +
             saving);
    CHECK(first_save_and_restore(work) == real);
}

TEST_CASE("the real driver restores a TRBE after an idle state in 7.3, and not in 6.12") {
    const std::string version = GENERATE("6.12", "7.3");
    const Workspace work;
    prepare_linux(work, version);
    run_in_guest(
        work, "--platform n2 --set os.idle_power_down=10ms --set driver.pm_save=always --linux " + version + with_nap,
        record_nap);
    CHECK(work.count("instructions.traced") > 1'000'000);
    CHECK(work.count("bytes.delivered") == (version == "7.3" ? work.count("bytes.produced") : 0));
    CHECK(work.count("guest.flaw_count") == 0);
    CHECK(work.report("misuse").elements().empty());
}

TEST_CASE("a guest's CPU that goes offline loses its power, and a sysfs session of 6.12 goes on when it returns") {
    const Workspace work;
    prepare_linux(work, "6.12");
    const CommandResult result = run_in_guest(
        work, "--platform juno --verify --set etm1.power_request=ignored" + with_nap,
        "cd /sys/bus/coresight/devices; echo 0x1000000 >tmc_etr0/buffer_size; echo 1 >tmc_etr0/enable_sink; "
        "echo 1 >etm1/enable_source; cat etm1/mgmt/trcpdsr etm1/mgmt/trcpdsr; "
        "online=/sys/devices/system/cpu/cpu1/online; "
        "echo 0 >$online; echo 1 >$online; cat etm1/mgmt/trcpdsr; taskset -c 1 sh /work/nap.sh; "
        "echo 0 >etm1/enable_source; dd if=/dev/tmc_etr0 of=/work/trace.bin bs=1M");
    CHECK_THAT(result.out, Catch::Contains("0x1\n0x3\n"));
    CHECK(work.count("gap_totals.count") == 0);
    CHECK(work.count("instructions.delivered") > 1'000'000);
}

TEST_CASE("a guest's probe of a part that is off is a hang or an abort") {
    const auto [answer, outcome] = GENERATE(table<std::string, std::string>({{"hang", "hang"}, {"error", "abort"}}));
    const Workspace work;
    prepare_linux(work, "6.12");
    work.tracefab("linux --platform " + shipped("configs/boards/juno-with-power.json") +
                  " --set debug.starts_on=false --set debug.apb=" + answer + " -- true");
    CHECK(work.report("outcome").string() == outcome);
    CHECK(work.report("misuse.0.component").string() == "tmc_etf0");
}

}  // namespace
}  // namespace tracefab::test
