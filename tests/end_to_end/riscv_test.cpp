// RISC-V trace, from a program through the fabric to the decoder.
#include <fmt/core.h>

#include "end_to_end/tasks.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

Addresses stepped_less_ecalls(const std::vector<std::string>& command) {
    Addresses addresses;
    for (const Address address : single_step_less_ecalls(command)) {
        addresses.push_back(raw(address));
    }
    return addresses;
}

/// Every combination of the options that a format has.
std::vector<std::string> every_mode() {
    std::vector<std::string> all;
    for (const auto& [format, options] : std::map<std::string, std::vector<std::string>>{
             {"format=ntrace", {"mode=btm", "implicit_return", "repeats", "extend_address", "timestamp"}},
             {"format=etrace", {"full_address", "implicit_return", "timestamp"}}}) {
        for (unsigned chosen = 0; chosen < 1U << options.size(); ++chosen) {
            std::string& terms = all.emplace_back(format);
            for (std::size_t index = 0; index < options.size(); ++index) {
                terms += (chosen >> index & 1U) != 0 ? "," + options[index] : "";
            }
        }
        for (const char* more : {",context=0,src_bits=3", ",syncmode=off", ",syncmode=messages,syncmax=0",
                                 ",syncmode=halfwords,syncmax=2,implicit_return"}) {
            all.push_back(format + more);
        }
    }
    return all;
}

TEST_CASE("on a K3, a program decodes to the single-step log less its ecalls") {
    const std::string program = workload(GENERATE("rv64/sort", "rv64/hello"));
    const Addresses stepped = stepped_less_ecalls({program});
    const Workspace work;
    work.run("--platform k3 -e rvtrace/@tmc_etr0/u --per-thread -- " + quoted_word(program));
    CHECK_THAT(difference(work.by_decode(), stepped), Catch::Equals(""));
}

TEST_CASE("E-Trace without alignment sequences decodes from the start of each harvest") {
    const std::string platform = GENERATE("k3", "ramsink");
    const std::string session = GENERATE("-e rvtrace/format=etrace/u --per-thread", "-e rvtrace/format=etrace/u");
    const Workspace work;
    const std::string run =
        fmt::format("--platform {} {} --verify --workload {}", platform, session, shipped("traces/fork-rv64.tfr"));
    work.run(run);
    const Addresses aligned = work.by_decode();
    REQUIRE(!aligned.empty());
    const std::uint64_t aligned_bytes = work.count("bytes.produced");
    work.run(run + " --set encoder0.alignment_period=0 --set encoder1.alignment_period=0");
    CHECK(work.count("bytes.produced") < aligned_bytes);
    CHECK(work.by_decode().size() == aligned.size());
}

TEST_CASE("both RISC-V formats decode to the single-step log in every mode") {
    const std::string program = workload("rv64/hello");
    const Addresses stepped = stepped_less_ecalls({program});
    const Workspace work;
    REQUIRE(work.tracefab("capture -o hello.tfr -- " + quoted_word(program)).status == 0);
    for (const std::string& terms : every_mode()) {
        for (const char* modifier : {"u", ""}) {
            CAPTURE(terms, modifier);
            work.run(fmt::format("--platform k3 -e rvtrace/@tmc_etr0,{}/{} --per-thread --verify --workload hello.tfr",
                                 terms, modifier));
            CHECK_THAT(difference(user_part(work.by_decode()), stepped), Catch::Equals(""));
        }
    }
}

TEST_CASE("the K3's driver programs the published defaults") {
    const Workspace work;
    work.run("--platform k3 --per-thread --set os.cpu=6 --reg-log --workload " + shipped("traces/sort-rv64.tfr"));
    CHECK_THAT(work.writes_to("encoder6"),
               Catch::Contains("trTeControl=1620a67 ") && Catch::Contains("trTeInstFeatures=c0060000 "));
}

TEST_CASE("RISC-V trace is exact in every perf mode, through an ETR and through a RAM sink") {
    const std::string platform = GENERATE("k3", "ramsink",
                                          "ramsink --set ram_sink0.system_memory=false "
                                          "--set ram_sink0.sram_size=1M");
    const std::string format = GENERATE("ntrace", "etrace");
    const Workspace work;
    write_script(work,
                 R"({"fork": [{"exec": "other"}]}, {"repeat": 3, "steps": [{"thread": [{"compute": 20000}]}]},
                    {"compute": 60000, "call_depth": 3}, {"wait": "all"})",
                 R"(, "other": {"base": "0x400000", "steps": [{"compute": 30000, "indirect_share": 0.3}]})", "rv64");
    ByTask ran = recorded_by_task(work / "script.tfr");
    for (const char* mode :
         {"-a", "-C 2,3 --set os.cpu_mask=0xc", "--set driver.sink_release=atomic", "--per-thread"}) {
        CAPTURE(platform, format, mode);
        const CommandResult result = work.run(fmt::format(
            "--platform {} --set rvtrace.format={} {} --workload script.tfr --verify --set os.migrate_every=15us",
            platform, format, mode));
        CHECK_THAT(result.err, Catch::Equals(""));
        CHECK(work.count("scheduler.migrations") > 2);
        const ByTask expected = mode == std::string("--per-thread") ? ByTask{*ran.begin()} : ran;
        CHECK_THAT(task_difference(user_code_by_decode(work), expected), Catch::Equals(""));
    }
}

void write_shared_bridge(const Workspace& work) {
    write_file(work / "shared.json", R"({"format": 1, "name": "shared", "clocks": {"all": "500 MHz"}, "components": {
        "cpu0": {"type": "cpu", "isa": "rv64", "clock": "all"}, "te0": {"type": "rv_encoder", "cpu": "cpu0", "base": 4096},
        "cpu1": {"type": "cpu", "isa": "rv64", "clock": "all"}, "te1": {"type": "rv_encoder", "cpu": "cpu1", "base": 8192},
        "join": {"type": "rv_funnel", "inputs": 2, "clock": "all", "base": 12288},
        "bridge": {"type": "rv_atb_bridge", "clock": "all", "base": 16384},
        "etr": {"type": "etr", "clock": "all", "base": 20480}},
        "links": [["te0", "join.in0"], ["te1", "join.in1"], ["join", "bridge"], ["bridge", "etr"]]})");
}

TEST_CASE("encoders can share a bridge, and a sysfs session can trace them") {
    const Workspace work;
    write_shared_bridge(work);
    write_script(work, R"({"thread": [{"compute": 50000}]}, {"compute": 50000, "call_depth": 2}, {"wait": 1})", "",
                 "rv64");
    const std::string format = GENERATE("ntrace", "etrace");
    const std::string session = GENERATE("-a", "--sysfs --sink etr");
    CAPTURE(format, session);
    work.run("--platform shared.json --workload script.tfr --verify --set rvtrace.format=" + format + " " + session);
    CHECK_THAT(task_difference(user_code_by_decode(work), recorded_by_task(work / "script.tfr")), Catch::Equals(""));
}

TEST_CASE("a script can trace encoders that share a bridge, and give it its ID last") {
    const Workspace work;
    write_shared_bridge(work);
    write_file(work / "script.json", R"j({"format": 1, "procedures": {
        "start": {"parameters": {"te": null, "src": null}, "steps": [{"write": "$te.trTeControl", "value": "0x01620061"},
            {"write": "$te.trTeInstFeatures", "value": "1 << 28 | $src << 16"}, {"modify": "$te.trTeControl", "set": 6}]},
        "trace": {"parameters": {"te": null}, "steps": [{"run": 2000}, {"modify": "$te.trTeControl", "clear": 2},
            {"poll": "$te.trTeControl", "set": 8}]}}, "cpus": {
        "cpu0": [{"write": "etr.LAR", "value": "0xC5ACCE55"}, {"write": "etr.FFCR", "value": "0x1003"},
            {"write": "etr.RSZ", "value": "64K"}, {"write": "etr.DBALO", "value": "low($memory)"},
            {"write": "etr.DBAHI", "value": "high($memory)"}, {"write": "etr.CTL", "value": 1},
            {"write": "join.trFunnelControl", "value": 3},
            {"call": "start", "with": {"te": "te0", "src": 0}}, {"call": "start", "with": {"te": "te1", "src": 1}},
            {"write": "bridge.trAtbBridgeControl", "value": "0x103"}, {"signal": "go"},
            {"call": "trace", "with": {"te": "te0"}}, {"wait": "done"}, {"modify": "etr.FFCR", "set": 64},
            {"poll": "etr.STS", "set": 4}, {"dump": "trace.bin", "sink": "etr"}],
        "cpu1": [{"wait": "go"}, {"call": "trace", "with": {"te": "te1"}}, {"signal": "done"}]}})j");
    CHECK_THAT(
        work.run("--platform shared.json --script script.json --verify --workload " + shipped("traces/sort-rv64.tfr"))
            .err,
        Catch::Equals(""));
    CHECK(work.by_decode().size() == 4000);
}

TEST_CASE("the order of a platform's components does not change the bridges' IDs") {
    const Workspace work;
    work.shell("jq '.components |= (to_entries | reverse | from_entries)' " + shipped("platforms/k3.json") +
               " >back.json");
    const std::string workload = " --workload " + shipped("traces/fork-exec.json");
    work.run("--platform k3 --out as_shipped" + workload);
    work.run("--platform back.json" + workload);
    CHECK(work.shell("diff -r as_shipped/snapshot out/snapshot && cmp as_shipped/perf.data out/perf.data").status == 0);
}

TEST_CASE("the fork loss is as it was reported on the K3, and has the same cures") {
    const Workspace work;
    ByTask ran = recorded_by_task(source_dir() / "traces/fork-rv64.tfr");
    work.run(shipped("configs/fork-loss-k3.json"));
    const std::string branches = work.tracefab("decode out --branches").out;
    CHECK_THAT(branches, Catch::Contains("parent_after_wait") && Catch::Contains("child_after_sleep") &&
                             !Catch::Contains("before_") && !Catch::Contains(" main  call"));

    work.run_variant("fork-loss-k3.json", "--set driver.sink_release=atomic");
    CHECK(user_code_by_decode(work) == ran);
    CHECK_THAT(work.tracefab("decode out --branches").out, Catch::Contains(" main  call"));
    work.run_variant("fork-loss-k3.json", "--per-thread");
    ran.erase(1001);
    CHECK(user_code_by_decode(work) == ran);
}

TEST_CASE("RISC-V decoding resumes after a wrap, a barrier and an overflow") {
    const std::string format = GENERATE("ntrace", "etrace");
    CAPTURE(format);
    const Addresses ran = recorded_addresses(source_dir() / "traces/sort-rv64.tfr");
    const Workspace work;
    const std::string run = fmt::format("--workload {} --verify --per-thread -e rvtrace/format={}",
                                        shipped("traces/sort-rv64.tfr"), format);
    for (const char* wraps :
         {",@tmc_etf0/u --platform k3 --set tmc_etf0.size=8K", "/u --platform k3 -m ,16K",
          "/u --platform ramsink --set ram_sink0.system_memory=false --set ram_sink0.sram_size=8K"}) {
        CAPTURE(wraps);
        work.run(run + wraps);
        CHECK(work.report("harvests.0.truncated").boolean());
        const Addresses decoded = work.by_decode();
        CHECK(decoded.size() == work.count("instructions.delivered"));
        // All but the bytes before the first sync or alignment sequence.
        CHECK(work.count("bytes.delivered") > 7500);
        CHECK(work.count("bytes.undecodable") < work.count("bytes.delivered") / 4);
        CHECK_THAT(difference(decoded, tail_of(ran, decoded.size())), Catch::Equals(""));
    }

    const std::string slow_bus = "/u --platform k3 --set clocks.atb=11MHz --set driver.poll_count=10000";
    work.run(run + slow_bus);
    CHECK(work.count("components.encoder0.overflows") > 2);
    CHECK(work.by_decode().size() + work.count("instructions.dropped") == ran.size());
    work.run(run + ",stall" + slow_bus);
    CHECK(work.count("components.cpu0.stall_cycles") > 0);
    CHECK_THAT(difference(work.by_decode(), ran), Catch::Equals(""));
}

TEST_CASE("a hart that stops on a busy funnel loses none of its last messages") {
    const std::string format = GENERATE("ntrace", "etrace");
    const Workspace work;
    write_script(work, R"({"repeat": 7, "steps": [{"thread": [{"repeat": 6, "steps": [
        {"compute": 9000, "call_depth": 12, "indirect_share": 0.5}, {"sleep": "5 us"}]}]}]},
        {"compute": 90000, "call_depth": 3}, {"wait": "all"})",
                 "", "rv64");
    work.run("--platform k3 -e rvtrace/stall,format=" + format +
             "/u --workload script.tfr --set clocks.atb=50MHz "
             "--set driver.sink_release=atomic --set driver.poll_count=10000");
    CHECK(work.count("bytes.delivered") == work.count("bytes.produced"));
    CHECK_THAT(task_difference(user_code_by_decode(work), recorded_by_task(work / "script.tfr")), Catch::Equals(""));
}

TEST_CASE("a stopped ETF that is harvested again delivers repeats, which verify") {
    const Workspace work;
    write_script(work, R"({"repeat": 4, "steps": [{"thread": [{"repeat": 3, "steps": [
        {"compute": 8000, "call_depth": 12, "indirect_share": 0.3}, {"sleep": "20 us"}]}]}]},
        {"compute": 30000, "call_depth": 3}, {"wait": "all"})",
                 "", "rv64");
    work.run(
        "--platform k3 -e rvtrace/@tmc_etf0/u -m ,4K --set tmc_etf0.size=4K --set os.migrate_every=15us "
        "--workload script.tfr --verify");
    CHECK(work.count("bytes.repeated") > 0);
}

TEST_CASE("a RISC-V run warns when its timestamps are off or stand still") {
    const Workspace work;
    const std::string run = "--platform k3 --workload " + shipped("traces/sort-rv64.tfr");
    CHECK_THAT(work.run(run + " --set timestamp.running=false").err, Catch::Contains("every timestamp is 0"));
    CHECK_THAT(work.tracefab("decode out --packets").out, Catch::Contains("TSTAMP"));
    CHECK_THAT(work.run(run + " --set rvtrace.timestamp=0").err, Catch::Contains("without timestamp"));
    CHECK_THAT(work.tracefab("decode out --packets").out, !Catch::Contains("TSTAMP"));
}

TEST_CASE("images that overlap are refused for a bare stream") {
    const Workspace work;
    work.run("--platform k3 -e rvtrace//u --per-thread --workload " + shipped("traces/sort-rv64.tfr"));
    const std::string decode =
        "decode out/streams/encoder0.bin --format ntrace --src-bits 12 --pcs --elf out/symfs/sort ";
    CHECK_THAT(work.tracefab(decode + "out/symfs/sort").err, Catch::Contains("overlaps"));
    CHECK(work.tracefab(decode + "out/symfs/sort@0x100000").status == 0);
}

TEST_CASE("each source's bytes are a stream of their own") {
    const Workspace work;
    SECTION("RISC-V") {
        const std::string platform = GENERATE("k3", "ramsink");
        const std::string format = GENERATE("ntrace", "etrace");
        CAPTURE(platform, format);
        write_script(work, R"({"thread": [{"compute": 30000}]}, {"compute": 50000}, {"wait": 1})", "", "rv64");
        work.run(fmt::format("--platform {} -e rvtrace/format={}/u --workload script.tfr", platform, format));
        const ByTask ran = recorded_by_task(work / "script.tfr");
        for (const int cpu : {0, 1}) {
            const std::string stream = fmt::format(
                "out/streams/encoder{}.bin --format {} --elf out/symfs/workload/main --src-bits 12 --timestamps", cpu,
                format);
            CHECK_THAT(task_difference(user_code_by_decode(work, stream), {{0, ran.at(1000 + cpu)}}),
                       Catch::Equals(""));
        }
    }
    SECTION("Arm") {
        work.run_sort("--per-thread --set os.cpu=3");
        const std::string stream = read_file(work.out() / "streams/etm3.bin");
        CHECK(stream.size() == work.count("bytes.produced"));
        CHECK(stream.starts_with(std::string(11, '\0') + '\x80'));
    }
}

TEST_CASE("a harvest on one CPU allows for all that another has traced by then") {
    const Workspace work;
    write_file(work / "moves.json", R"({"format": 1, "isa": "rv64", "programs": {"main": [{"compute": 3409},
        {"sleep": "29 us"}, {"pin": [1]}, {"compute": 10022, "indirect_share": 0.7, "call_depth": 3}]}})");
    const std::string run =
        "--platform k3 -e rvtrace/@tmc_etr0/ --per-thread -m ,4K --poll-every 20us --workload moves.json "
        "--set driver.direct=true --set driver.cap_direct=false --set tmc_etr0.coherent=true "
        "--set rvtrace.syncmode=off --set tool.latency=2us";
    work.run(run);
    CHECK(work.count("instructions.misleading") == 0);
    work.run(run + " --lockstep --out other");
    CHECK(work.shell("diff -r out other").status == 0);
}

TEST_CASE("what does not suit a RISC-V platform is refused") {
    const auto [arguments, message] = GENERATE(table<std::string, std::string>({
        {"--platform k3 -e cs_etm//u", "write rvtrace/TERMS/MODIFIERS"},
        {"--platform juno", "this is rv64 code, but the CPUs of juno are aarch64"},
        {"--platform k3 -e rvtrace/format=x/", "ntrace"},
        {"--platform k3 -e rvtrace/syncmax/", "needs a value"},
        {"--platform k3 -e rvtrace/src_bits=2/", "cannot hold the number of CPU 4"},
        {"--platform k3 --set cpu3.isa=aarch64", "give every CPU the same isa"},
        {"--platform unbridged.json", "put an rv_atb_bridge between them"},
    }));
    const Workspace work;
    write_file(work / "unbridged.json", R"({"format": 1, "name": "x", "clocks": {}, "components": {
        "cpu0": {"type": "cpu", "isa": "rv64", "clock": "1 GHz"}, "te": {"type": "rv_encoder", "cpu": "cpu0", "base": 4096},
        "etr": {"type": "etr", "width": 64, "clock": "1 GHz", "base": 8192}}, "links": [["te", "etr"]]})");
    CHECK_THAT(work.run(arguments + " --workload " + shipped("traces/sort-rv64.tfr"), 2).err, Catch::Contains(message));
}

}  // namespace
}  // namespace tracefab::test
