// What Linux's own drivers do to the model, against what our model of them does.
#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "end_to_end/guest.hpp"
#include "full/guest_programs.hpp"
#include "full/releases.hpp"

namespace tracefab::test {
namespace {

using Accesses = std::vector<std::string>;

/// The accesses that follow each read of the ETR's DEVID, which both a probe and a user can make. What depends on the
/// run is left out: the values read, the addresses of buffers, and how often a register is read in a row. So are the
/// differences that docs/accuracy.md lists.
std::vector<Accesses> sessions_in(const Workspace& work, const std::string& folder) {
    std::istringstream rows(work.shell(R"(awk -F, '
        $4 ~ /^(TRCIDR|DEVARCH|AUTHSTATUS)/ { next }
        { print $3 "." $4 ($5 == "read" ? "?" : $4 ~ /^(DBA|TRCSSCSR)/ ? "=" : "=" $6) }' )" +
                                       folder + "/registers.csv")
                                .out);
    std::vector<Accesses> sessions(1);
    for (std::string row; std::getline(rows, row);) {
        if (row == "tmc_etr0.DEVID?") {
            sessions.emplace_back();
        } else if (sessions.back().empty() || sessions.back().back() != row || !row.ends_with('?')) {
            sessions.back().push_back(row);
        }
    }
    return sessions;
}

TEST_CASE("the driver model makes the accesses that Linux makes, to enable, harvest and disable") {
    const std::string version = GENERATE("6.12", "7.3");
    CAPTURE(version);
    struct Case {
        std::string in_guest;
        std::string in_model;
    };
    std::vector<Case> cases;
    // These come first, since Linux 6.12's sysfs mode inherits the configuration of the last perf event.
    for (const std::string sink : {"tmc_etr0", "tmc_etf0"}) {
        cases.push_back({fmt::format("echo 1 >{0}/enable_sink; echo 1 >etm0/enable_source; echo 0 >etm0/enable_source; "
                                     "cat /dev/{0} >/dev/null; echo 0 >{0}/enable_sink",
                                     sink),
                         "--sysfs --source etm0 --sink " + sink + " -- ./bursts 1"});
    }
    const auto add_perf = [&cases](const std::string& options, const std::string& bursts) {
        cases.push_back(
            {perf_record_on(0, options) + " -o /tmp/data /work/bursts " + bursts, options + " -- ./bursts " + bursts});
    };
    for (const char* options :
         {"-e cs_etm/@tmc_etr0/u --per-thread", "-e cs_etm/@tmc_etr0/ --per-thread -m,512K",
          "-e cs_etm/@tmc_etf0,cycacc,retstack,timestamp=1,contextid,branch_broadcast/u --per-thread",
          "-e cs_etm/@tmc_etr0,autofdo,preset=1/u --per-thread", "-e cs_etm/@tmc_etr0/u -C 0"}) {
        add_perf(options, "1");
    }
    if (version == "7.3") {
        add_perf("--per-thread " + pausing("tmc_etr0", 100'000), "1300");
        add_perf("--per-thread " + pausing("tmc_etf0", 10'000), "1300");
    }
    // The model is of a Linux without the CTIs' driver, which would enable them with every path.
    std::string script = "rmmod coresight-cti; cd /sys/bus/coresight/devices\n";
    for (const Case& each : cases) {
        script += "cat tmc_etr0/mgmt/devid\n" + each.in_guest + "\n";
    }
    const Workspace work;
    prepare_linux(work, version);
    run_in_guest(work, "--platform juno --reg-log --linux " + version + build_guest_programs(work), script);
    const std::vector<Accesses> real = sessions_in(work, "out");
    REQUIRE(real.size() == 2 + cases.size());
    // Each run of the model has a probe of its own. It ends with the ETR, whose claim 7.3 clears after it reads DEVID.
    const Accesses end_of_probe = version == "7.3" ? Accesses{"tmc_etr0.LAR=0xc5acce55", "tmc_etr0.CLAIMCLR=0x00000002",
                                                              "tmc_etr0.LAR=0x00000000"}
                                                   : Accesses{};
    CHECK(std::search(real[1].begin(), real[1].end(), end_of_probe.begin(), end_of_probe.end()) != real[1].end());

    for (std::size_t number = 0; number < cases.size(); ++number) {
        INFO(cases[number].in_model);
        // The guest has no IOMMU.
        work.run("--platform juno --set tmc_etr0.iommu=false --reg-log --out model --set driver.version=" + version +
                 " " + cases[number].in_model);
        const Accesses model = sessions_in(work, "model").back();
        Accesses linux_made = real[2 + number];
        linux_made.insert(linux_made.begin(), end_of_probe.begin(), end_of_probe.end());
        REQUIRE(model.size() > 100);
        // A real task may leave its CPU, and so begin all this again.
        const auto [ours, theirs] = std::ranges::mismatch(model, linux_made);
        INFO("access " << ours - model.begin());
        CHECK(Accesses(ours, std::min(ours + 5, model.end())) ==
              Accesses(theirs, ours == model.end() ? theirs : std::min(theirs + 5, linux_made.end())));
    }
}

TEST_CASE("with scatter-gather on a bad interconnect the real driver times out, and the report names the cause") {
    const auto [config, kind] = GENERATE(std::pair("sg-hang", "deadlock"), std::pair("sg-db410c", "dead_end"));
    const Workspace work;
    const std::string options =
        shipped(fmt::format("configs/{}.json", config)) + " --file " + quoted_word(workload("sort"));
    const std::string twice = "for _ in 1 2; do perf record -N -e cs_etm/@tmc_etr0/u --per-thread ./sort; done";
    run_in_guest(work, options, twice, 1);
    CHECK_THAT(read_file(work.out() / "dmesg.txt"),
               Catch::Contains("tmc_etr0: timeout while waiting for TMC to be Ready"));
    CHECK(work.report("outcome").string() == "hang");
    CHECK(work.report("hang.kind").string() == kind);
    CHECK_THAT(work.shell("jq -r '.hang.waits[] | select(.root) | .component' out/report.json").out,
               Catch::Contains("interconnect"));

    run_in_guest(work, options + " --set driver.etr_buffer=flat", twice);
    CHECK_THAT(read_file(work.out() / "dmesg.txt"), !Catch::Contains("timeout while"));
    CHECK(work.count("bytes.delivered") == work.count("bytes.produced"));
    CHECK(work.count("bytes.delivered") > 50'000);
}

TEST_CASE("every device of a shipped board probes under its own name, and its default sink records") {
    const std::string platform = GENERATE("db410c", "hikey", "soc600", "etb10", "percpu");
    const Workspace work;
    const CommandResult result = run_in_guest(work, "--platform " + platform,
                                              "ls /sys/bus/coresight/devices; "
                                              "taskset 1 perf record -N -e cs_etm//u --per-thread ./chains 3");
    work.tracefab("platform show --json " + platform + " >board.json");
    CHECK(result.out == work.shell(R"(jq -r '.components | with_entries(select(.value.type |
        test("^(etm4|funnel|replicator|et[bfr]|etb10|tpiu|catu|cti|core_cti|stm)$"))) | keys[]' board.json)")
                            .out);
    CHECK(guest_perf_script(work, "perf.data", "--itrace=i1i -F ip | wc -l") ==
          fmt::format("{}\n", single_step({workload("chains"), "3"}).size()));
}

TEST_CASE("a patched module is built and run as the guide says") {
    const Workspace work;
    REQUIRE(work.tracefab("linux --prepare --headers").status == 0);
    const CommandResult build =
        work.shell("cache=" + quoted_word(prepared_dir()) + R"( && cp -r "$cache/headers/coresight" . &&
        sed -i 's/dev_dbg(&csdev->dev, "TMC-ETR enabled/dev_info(\&csdev->dev, "patched/
                s/dev_dbg(&csdev->dev, "TMC-ETR disabled.*/*(volatile int *)8 = 1;/' coresight/coresight-tmc-etr.c &&
        make -C "$cache/headers/build" M="$PWD/coresight" CROSS_COMPILE=aarch64-linux-gnu- CONFIG_DEBUG_INFO_BTF_MODULES= coresight-tmc.ko)");
    INFO(build.err);
    REQUIRE(build.status == 0);
    const CommandResult result = run_in_guest(work, "--platform juno --module coresight/coresight-tmc.ko",
                                              "cd /sys/bus/coresight/devices; echo 1 >tmc_etr0/enable_sink; echo 1 "
                                              ">etm0/enable_source; dmesg | grep -c patched; "
                                              "echo 0 >etm0/enable_source",
                                              1);
    CHECK(result.out == "1\n");
    CHECK(work.report("guest.ending").string() == "oops");
    CHECK_THAT(result.err, Catch::Contains("NULL pointer dereference"));
    CHECK_THAT(read_file(work.out() / "dmesg.txt"), Catch::Contains("tmc_disable_etr_sink"));
}

}  // namespace
}  // namespace tracefab::test
