// Linux's own drivers and perf against the model. tests/full has the other tests that boot.
#include "end_to_end/guest.hpp"

#include <fmt/core.h>

#include <sstream>

#include "support/truth_csv.hpp"

namespace tracefab::test {
namespace {

Addresses chains_by_qemu(const std::string& rounds) {
    Addresses all;
    for (const Address address : single_step({workload("chains"), rounds})) {
        all.push_back(raw(address));
    }
    return all;
}

Addresses addresses_in(const std::string& text) {
    std::istringstream words(text);
    Addresses all;
    for (std::uint64_t address = 0; words >> std::hex >> address;) {
        all.push_back(address);
    }
    return all;
}

TEST_CASE(
    "a guest on newer cores runs their instructions, and a library has the addresses of the process that runs it") {
    const Workspace work;
    const CommandResult result = run_in_guest(work, "--platform sc7180 --file " + quoted_word(workload("newer")), R"(
        ./newer plain && ls >/dev/null
        taskset 80 perf record -N -e cs_etm//u --per-thread ./chains 20
        taskset 2 perf record -N -o ls.data -e cs_etm//u --per-thread ls >/dev/null)");
    CHECK(result.out == "added\n");
    CHECK_THAT(read_file(work.out() / "dmesg.txt"), Catch::Contains("CPU7: etm v4.2 initialized"));
    CHECK(difference(addresses_in(guest_perf_script(work, "perf.data", "--itrace=i1i -F ip")), chains_by_qemu("20"))
              .empty());
    CHECK_THAT(guest_perf_script(work, "ls.data", "--itrace=i1i -F ip,sym"), Catch::Contains("readdir"));
}

TEST_CASE("a guest's own drivers probe, trace through sysfs and record with perf") {
    const Workspace work;
    const CommandResult result = run_in_guest(work, "--platform juno --reg-log --verify --truth", R"(
        cd /sys/bus/coresight/devices && echo *
        # Leave out the kernel, and keep ViewInst started.
        echo 0x48000000 >etm1/mode
        session() {
            echo 1 >$1/enable_sink; echo 1 >etm1/enable_source
            taskset 2 /work/chains 20
            echo 0 >etm1/enable_source; cat /dev/$1 >/work/$2.bin; echo 0 >$1/enable_sink
        }
        session tmc_etf0 etf
        echo flat >tmc_etr0/buf_mode_preferred; session tmc_etr0 flat
        echo tmc-sg >tmc_etr0/buf_mode_preferred; session tmc_etr0 sg
        cd /work
        perf record -N -e cs_etm/@tmc_etr0/u --per-thread ./chains 20
        # Tasks that start and stop their events side by side would meet Linux's race for the sink, and lose trace.
        record() { taskset 1 perf record -N --no-bpf-event -e cs_etm/@tmc_etr0/u "$@"; }
        record -o in-turn.data sh -c 'taskset 2 ./chains 20; taskset 4 ./chains 30; true'
        record -o together.data -C 1,2 sh -c 'taskset 2 ./chains 20 & taskset 4 ./chains 30; wait'
        echo complaint >/dev/stderr
        exit 7)",
                                              7);
    CHECK(result.out ==
          "cti_cpu0 cti_cpu1 cti_cpu2 cti_cpu3 cti_cpu4 cti_cpu5 cti_sys0 etm0 etm1 etm2 etm3 etm4 etm5 funnel0 "
          "funnel1 funnel2 replicator0 stm0 tmc_etf0 tmc_etr0 tpiu0\n");
    CHECK_THAT(result.err, Catch::Contains("complaint\n") && !Catch::Contains("warning"));
    CHECK_THAT(read_file(work.out() / "dmesg.txt"), Catch::Contains("CPU5: etm v4.0 initialized"));
    CHECK(work.count("guest.exit_status") == 7);
    CHECK(work.count("bytes.delivered") == work.count("bytes.produced"));
    CHECK(!std::filesystem::exists(work.out() / "chains"));
    CHECK_THAT(truth_against_report(work.out(), false), Catch::Equals(""));

    const Addresses expected = chains_by_qemu("20");
    CHECK(is_part_of(expected, delivered_addresses(read_truth(work.out()))));
    CHECK(difference(addresses_in(guest_perf_script(work, "perf.data", "--itrace=i1i -F ip")), expected).empty());
    for (const auto& [cpu, rounds] : {std::pair{"1", "20"}, {"2", "30"}}) {
        const std::string options =
            fmt::format(R"(--itrace=i1i -F cpu,ip,dso | awk '$1 == "[00{}]" && /chains/ {{ print $2 }}')", cpu);
        for (const char* file : {"in-turn.data", "together.data"}) {
            CAPTURE(file, cpu);
            CHECK(difference(addresses_in(guest_perf_script(work, file, options)), chains_by_qemu(rounds)).empty());
        }
    }

    // The first two sessions of the ETR differ in AXICTL's bit for scatter-gather.
    CHECK_THAT(work.writes_to("tmc_etr0"), Catch::Matches(".*?AXICTL=f3e .*?AXICTL=fbe .*"));
    const Json files = work.report("guest.files");
    REQUIRE(files.elements().size() == 6);
    for (const Json& dump : std::span(files.elements()).first(3)) {
        INFO(dump.find("name")->string());
        work.shell("rm -rf copy; mkdir copy; cp -r out/" + dump.find("snapshot")->string() + " copy/snapshot");
        CHECK(is_part_of(expected, judge_with_lister(work / "copy").addresses()));
    }
    CHECK(difference(work.by_decode(), expected).empty());
    CHECK(work.count("instructions.missing") == 0);
    CHECK(work.report("verify.passed").boolean());
    CHECK(work.report("misuse").elements().empty());
    CHECK(work.wait("tmc_etr0", "flush").find("timeouts")->scalar() == "0");
}

TEST_CASE("bad input for a guest is refused before it boots") {
    const auto [arguments, message] = GENERATE(table<std::string, std::string>({
        {"--platform juno", "give a command"},
        {"--platform k3 -- true", "--platform: .*arm64"},
        {"--platform juno --file nothing -- true", "nothing: there is no such file"},
        {"--platform juno --file /dev/null -- true", "/dev/null: there is no such file"},
        {"--platform juno --module nothing.ko -- true", "nothing.ko: there is no such module"},
        {"--platform juno --modules nothing -- true", "nothing: there is no such folder"},
        {"--platform juno --kernel nothing -- true", "nothing: there is no such kernel"},
        {"--platform juno --gdb 70000 -- true", "--gdb: a port"},
        {"--platform juno --linux 6.1 -- true", "--linux: .*6.12 or 7.3"},
        {"--prepare --linux 7", "--linux: .*6.12 or 7.3"},
        {"--platform juno --selftest nothing", "--selftest: .*it has asm_pure_loop, "},
        {"--platform juno --junit r.xml -- true", "--junit: it needs --selftests"},
        {"--platform juno --selftests --junit c.json", "would be overwritten"},
        {"--headers", "--headers: it needs --prepare"},
    }));
    const Workspace work;
    const CommandResult result = work.tracefab("linux " + arguments);
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Catch::Matches("tracefab: .*" + message + ".*\n"));
    CHECK(!std::filesystem::exists(work.out()));
}

TEST_CASE("a guest that is not prepared says how to") {
    const std::string choice = GENERATE("", " --linux 7.3");
    const Workspace work;
    const CommandResult result =
        work.shell("XDG_CACHE_HOME=$PWD " + tracefab_program() + " linux --platform juno" + choice + " -- true");
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Catch::Contains("`tracefab linux --prepare" + choice + "`"));
}

}  // namespace
}  // namespace tracefab::test
