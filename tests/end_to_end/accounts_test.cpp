// The report's counts are what outside decoders get from the files, and an empty trace has its cause.
#include <fmt/core.h>

#include <numeric>

#include "end_to_end/tasks.hpp"
#include "support/catch.hpp"
#include "support/image_holes.hpp"

namespace tracefab::test {
namespace {

std::uint64_t count_by_perf(const std::filesystem::path& folder) {
    std::uint64_t total = 0;
    for (const auto& [task, addresses] : judge_with_perf(folder).by_tid) {
        total += addresses.size();
    }
    return total;
}

/// Runs a register script for Juno's CPU 0 on the shipped sort.
CommandResult run_steps(const Workspace& work, const std::string& steps, const std::string& flags = "",
                        int status = 0) {
    write_file(work / "steps.json", fmt::format(R"({{"format": 1, "include": "{}", "steps": [{}]}})",
                                                (source_dir() / "configs/script-library.json").string(), steps));
    return work.run_sort("--script steps.json " + flags, status);
}

const std::string etf_path = R"({"call": "start_tmc", "with": {"tmc": "tmc_etf0"}},
    {"call": "open_funnel", "with": {"funnel": "funnel0", "input": 1}},
    {"call": "open_funnel", "with": {"funnel": "funnel2", "input": 0}})";
const std::string etf_dump =
    R"({"call": "stop_tmc", "with": {"tmc": "tmc_etf0"}}, {"dump": "t.bin", "sink": "tmc_etf0"})";

TEST_CASE("trace that breaks off counts to the instruction, with or without --verify") {
    const std::string options =
        GENERATE("--poll-every 31us -C 0,1 --set os.migrate_every=40us", "--per-thread --poll-every 50us",
                 "--per-thread -Se -m,16K", "--per-thread --set memory.write_latency=150us");
    const std::string verify = GENERATE("", " --verify");
    CAPTURE(options, verify);
    const Workspace work;
    work.run_sort("-e cs_etm//u " + options + verify);
    CHECK(work.count("instructions.delivered") == work.by_lister().size());
    CHECK(work.count("instructions.delivered") == work.by_decode().size());
    CHECK(work.count("instructions.misleading") == 0);
}

TEST_CASE("a few bytes that stay in a resizer cost a few instructions") {
    const Workspace work;
    write_file(work / "board.json", R"({"format": 1, "name": "wide", "clocks": {"all": "400 MHz"}, "components": {
        "cpu0": {"type": "cpu", "clock": "all"}, "etm0": {"type": "etm4", "cpu": "cpu0", "base": "0x1000"},
        "up": {"type": "resizer", "clock": "all"},
        "funnel": {"type": "funnel", "inputs": 2, "base": "0x2000", "clock": "all", "width": 128},
        "etb": {"type": "etb", "base": "0x3000", "size": "128 KiB", "clock": "all", "width": 128, "memory_width": 128}},
        "links": [["etm0", "up"], ["up", "funnel.in0"], ["funnel", "etb"]]})");
    // They stay only if the trace ends with a whole beat.
    unsigned strandings = 0;
    for (unsigned length = 3000; length < 3000 + 64 * 7; length += 7) {
        write_script(work, fmt::format(R"({{"compute": {}}})", length));
        work.run("--platform board.json --workload script.tfr --sysfs --sink etb --set os.kernel_in_sysfs=false");
        const std::uint64_t lacking =
            recorded_by_task(work / "script.tfr").at(1000).size() - judge_with_lister(work.out()).addresses().size();
        strandings += lacking != 0 ? 1 : 0;
        CHECK(work.count("bytes.produced") - work.count("bytes.delivered") < 16);
        CHECK(work.count("instructions.missing") == lacking);
        CHECK(work.count("gap_totals.instructions") == lacking);
    }
    CHECK(strandings != 0);
}

TEST_CASE("code in no file is a gap up to the next address in the trace") {
    const Workspace work;
    const Addresses& all = shipped_sort_addresses();
    const Mapping image = Replay(source_dir() / "traces/sort.tfr").initial_mappings().front();
    const std::uint64_t hole = all.at(all.size() / GENERATE(2, 20));
    constexpr std::uint64_t hole_size = 8;
    copy_with_hole(source_dir() / "traces/sort.tfr", work / "jit.tfr", hole - raw(image.start), hole_size);

    // Without syncs, only an indirect branch or a trap brings an address.
    std::vector<std::uint64_t> gaps;
    bool is_lost = false;
    bool is_in_gap = false;
    Replay replay(source_dir() / "traces/sort.tfr");
    for (const CpuEvent* event = replay.peek(); event != nullptr; replay.pop(), event = replay.peek()) {
        const auto* block = std::get_if<Block>(event);
        for (std::uint32_t index = 0; block != nullptr && index < block->count; ++index) {
            is_lost |= raw(block->address_of(index)) - hole < hole_size;
            if (is_lost && !is_in_gap) {
                gaps.push_back(0);
            }
            if (is_in_gap = is_lost; is_lost) {
                ++gaps.back();
            }
        }
        is_lost &= block != nullptr && block->branch < BranchKind::IndirectJump;
    }
    REQUIRE(!gaps.empty());

    const CommandResult result =
        work.run("--platform juno --workload jit.tfr --per-thread -e cs_etm//u --set driver.etm_sync_period=1M" +
                 std::string(GENERATE("", " --verify")));
    CHECK_THAT(result.out, !Catch::Contains("Lost       nothing"));
    const std::uint64_t missing = std::accumulate(gaps.begin(), gaps.end(), std::uint64_t{0});
    CHECK(work.count("instructions.missing_to.no_image") == missing);
    CHECK(work.count("instructions.delivered") == work.by_decode().size());
    CHECK(work.count("workload.captured_instructions") == all.size() - missing);
    CHECK(work.count("gap_totals.count") == gaps.size());
    CHECK(work.count("gaps.0.instructions") == gaps.front());
}

TEST_CASE("a program that generates code and is called back from it counts as perf decodes it") {
    const Workspace work;
    const std::string program =
        " --set cpu0.ipc=0.2 -- " + quoted_word(build_dir() / "traces/shifting_code") + " generate";
    work.run("--platform juno --per-thread -e cs_etm//u" + program);
    const std::uint64_t followed = count_by_perf(work.out());
    CHECK(work.count("instructions.delivered") == followed);
    // Its 300 calls each run two instructions before the callback, whose address the trace gives, and two after it.
    CHECK(work.count("instructions.missing_to.no_image") == 300ULL * (2 + 2));

    // A return stack hides where the generated code returns to, so the decoder takes that return for a turn of the
    // loop.
    work.run("--platform juno --per-thread -e cs_etm/retstack/u" + program);
    CHECK(work.count("instructions.delivered") + work.count("instructions.misleading") == work.by_decode().size());
    CHECK(work.count("instructions.delivered") == followed);
    CHECK(work.count("instructions.misleading") > 0);
}

TEST_CASE("decoding goes on after a return stack that has run out") {
    const Workspace work;
    // The call is made in the hole, so the return before the system call finds the decoder's stack empty.
    write_script(work, R"({"repeat": 40, "steps": [{"compute": 900, "call_depth": 2}, {"print": "x"}]})");
    const Address call{recorded_addresses(work / "script.tfr").at(1)};
    copy_with_hole(work / "script.tfr", work / "jit.tfr",
                   call - Replay(work / "script.tfr").initial_mappings().front().start, 4);
    work.run("--platform juno --workload jit.tfr -e cs_etm/retstack/u --set driver.etm_sync_period=256 --verify");
    CHECK_THAT(work.tracefab("decode out").out, Catch::Contains("error: "));
    CHECK(work.count("instructions.delivered") > 900);
    CHECK(work.count("instructions.delivered") + work.count("instructions.misleading") == work.by_decode().size());
}

TEST_CASE("code that a program maps over other code counts as it decodes") {
    const Workspace work;
    const std::string mode = GENERATE("", "--per-thread", "--set timestamp.clock=4kHz");
    const CommandResult result = work.run("--platform juno -e cs_etm//u " + mode + " -- " +
                                          quoted_word(build_dir() / "traces/shifting_code") + " remap");
    CHECK_THAT(result.err, Catch::Contains("silently misdecode what ran there"));
    CHECK(work.count("instructions.delivered") + work.count("instructions.misleading") == work.by_decode().size());
    CHECK((work.count("instructions.missing") == 0) == mode.empty());
    CHECK_THAT(result.out, !Catch::Contains("trc_pkt_lister"));
}

TEST_CASE("a word that a script reads from RRD does not put its dump out of step") {
    const Workspace work;
    run_steps(work, etf_path + R"(, {"call": "trace", "with": {"instructions": 9000}},
        {"call": "stop_tmc", "with": {"tmc": "tmc_etf0"}}, {"read": "tmc_etf0.RRD"}, {"dump": "t.bin", "sink": "tmc_etf0"})",
              "--verify");
    CHECK(work.count("instructions.missing") == 0);
    CHECK(work.count("instructions.delivered") == work.by_lister().size());
}

TEST_CASE("trace that shows no source is blamed on the formatter, or on the ID") {
    const auto [step, cause] = GENERATE(table<std::string, std::string>(
        {{R"({"write": "tmc_etf0.CTL", "value": 0}, {"write": "tmc_etf0.FFCR", "value": 0}, {"write": "tmc_etf0.CTL", "value": 1}, {"call": "start_etm"})",
          "unformatted"},
         {R"({"call": "start_etm", "with": {"id": "0x70"}})", "reserved_id"}}));
    const Workspace work;
    run_steps(work, etf_path + ", " + step + R"(, {"run": 3000}, {"call": "stop_etm"}, )" + etf_dump);
    CHECK(work.count("instructions.missing_to." + cause) == work.count("instructions.traced"));
}

TEST_CASE("a snapshot of harvests with losses between them holds only what ran, and so do its streams") {
    const Workspace work;
    work.run_sort(GENERATE("--per-thread -e cs_etm//u --snapshot-every 70us -m,8K",
                           "-C 0,1 -e cs_etm//u --poll-every 23us --set os.migrate_every=40us"));
    REQUIRE(work.count("gap_totals.count") > 1);
    const ListerVerdict verdict = judge_with_lister(work.out());
    CHECK_THAT(verdict.errors, Catch::Equals(std::vector<std::string>{}));
    for (const auto& [id, stretches] : verdict.stretches) {
        for (const Addresses& stretch : stretches) {
            CHECK(is_part_of(stretch, shipped_sort_addresses()));
        }
    }
    REQUIRE(
        work.shell("cd out && cp streams/etm0.bin snapshot/trace.bin && "
                   "sed -i '/^etm[1-9]=/d; /^cpu[1-9]=/d; s/format=coresight/format=source_data/' snapshot/trace.ini")
            .status == 0);
    CHECK(work.by_lister() == ListerVerdict{{{0x10, verdict.stretches.at(0x10)}}}.addresses());
}

TEST_CASE("a script's dumps with a loss between them decode to what ran") {
    const Workspace work;
    run_steps(
        work,
        etf_path + R"(, {"call": "start_etm"}, {"loop": 3, "steps": [{"run": 30000}, )" + etf_dump +
            R"(, {"run": 777}, {"write": "tmc_etf0.CTL", "value": 0}, {"call": "start_tmc", "with": {"tmc": "tmc_etf0"}}]})",
        "--verify");
    CHECK(work.count("instructions.missing") > 3ULL * 700);
    CHECK(work.count("instructions.delivered") == work.by_lister().size());
    const ListerVerdict verdict = judge_with_lister(work.out());
    for (const Addresses& stretch : verdict.stretches.at(0x10)) {
        CHECK(is_part_of(stretch, shipped_sort_addresses()));
    }
}

TEST_CASE("bytes that two sinks deliver count once, as the snapshot has them") {
    const Workspace work;
    const std::string format =
        GENERATE("", R"({"write": "tpiu0.LAR", "value": "$unlock_key"}, {"write": "tpiu0.FFCR", "value": 1},)");
    run_steps(work, format + R"({"call": "set_buffer", "with": {"address": "$memory", "size": "1M"}},
        {"call": "start_tmc", "with": {"tmc": "tmc_etr0"}}, {"call": "juno_path"}, {"write": "replicator0.IDFILTER0", "value": 0},
        {"call": "trace", "with": {"instructions": 2000}}, {"delay": "100 us"},
        {"call": "stop_tmc", "with": {"tmc": "tmc_etr0"}}, {"dump": "t.bin", "sink": "tmc_etr0"})",
              "--verify");
    CHECK(work.count("bytes.repeated") > 0);
    CHECK(work.count("bytes.undecodable") == 0);
    CHECK(work.count("instructions.missing") == 0);
    CHECK(work.count("instructions.delivered") == work.by_lister().size());
}

TEST_CASE("each session of a TPIU is a trace of its own") {
    const Workspace work;
    work.run_sort("--sysfs --sink tpiu0 --repeat 2 --verify --set os.kernel_in_sysfs=false");
    CHECK(work.count("verify.instructions") == 2 * shipped_sort_addresses().size());
    CHECK(judge_with_lister(work.out() / "session2").addresses() == shipped_sort_addresses());
}

TEST_CASE("what decodes from trace that an ETR overwrote is called misleading") {
    const Workspace work;
    const CommandResult result = work.run_sort(
        "-e cs_etm//u --per-thread -m ,32K --verify --set os.migrate_every=29us --set driver.direct=true "
        "--set tmc_etr0.coherent=true --set driver.cap_direct=false --set tool.latency=100us");
    REQUIRE(work.count("bytes.lost.overwritten") > 0);
    CHECK(work.count("verify.instructions") + work.count("instructions.misleading") == work.by_decode().size());
    CHECK((work.count("instructions.misleading") != 0) == (result.out.find("\nMisleading ") != std::string::npos));
}

TEST_CASE("a file decodes in which all of one thread's trace was overwritten before perf read it") {
    const Workspace work;
    write_script(work, R"({"compute": 3000}, {"exec": "other"})", R"(, "other": [{"compute": 200000}])");
    work.run(
        "--platform juno --workload script.tfr -e cs_etm//u --per-thread -m ,8K --poll-every 20us --verify "
        "--set os.new_pid_at_exec=true --set driver.direct=true --set tmc_etr0.coherent=true "
        "--set driver.cap_direct=false --set tool.latency=5ms --set tool.cpu_mask=1 --set driver.etm_sync_period=256");
    const ByTask decoded = user_code_by_decode(work);
    CHECK((decoded.size() == 1 && !decoded.contains(1000)));
}

TEST_CASE("programs at one address never decode as each other") {
    const Workspace work;
    write_script(work, R"({"compute": 3000}, {"exec": "other"})",
                 R"(, "other": {"base": "0x400000", "steps": [{"compute": 5000, "branch_density": 0.4}]})");
    work.run(
        "--platform juno --workload script.tfr --sysfs --sink tmc_etr0 --source etm0 --set os.kernel_in_sysfs=false "
        "--verify");
    const Addresses ran = recorded_by_task(work / "script.tfr").at(1000);
    const ListerVerdict verdict = judge_with_lister(work.out());
    for (const Addresses& stretch : verdict.stretches.at(0x10)) {
        CHECK(is_part_of(user_part(stretch), ran));
    }
    CHECK(work.count("instructions.missing_to.ambiguous_code") == ran.size() - user_part(verdict.addresses()).size());
    CHECK(work.count("instructions.missing") > ran.size() / 2);
    CHECK(work.count("instructions.misleading") == 0);
}

TEST_CASE("without timestamps, what a task ran before an exec still decodes, as in perf") {
    const Workspace work;
    write_script(work, R"({"compute": 3000}, {"exec": "other"})", R"(, "other": [{"compute": 5000}])");
    work.run("--platform juno --workload script.tfr --verify " +
             std::string(GENERATE("--per-thread -e cs_etm//u", "-e cs_etm/timestamp=0/u --set driver.version=6.12")));
    CHECK(work.count("instructions.missing") == 0);
    CHECK(work.count("instructions.delivered") == recorded_by_task(work / "script.tfr").at(1000).size());
}

TEST_CASE("the commands of the summary show all of the trace") {
    const Workspace work;
    const std::string options = GENERATE("--platform many -a --set driver.trace_ids=per_sink",
                                         "--platform juno -a --repeat 2", "--platform juno -a --repeat 5");
    write_file(
        work / "summary",
        work.run(options + " -e cs_etm//u --out \"it's out\" --workload " + shipped("traces/fork-exec.json")).out);
    const std::string delivered = work.shell("jq .instructions.delivered it*/report.json").out;
    CHECK(work.shell(R"(grep trc_pkt_lister summary | sh | sed -n 's/.*num_i(\([0-9]*\)).*/\1/p' | jq -s add)").out ==
          delivered);
    CHECK(work.shell("grep 'tracefab decode' summary | PATH=" + quoted_word(build_dir() / "bin") +
                     R"(:$PATH sh | sed -n 's/^total: \([0-9,]*\) .*/\1/p' | tr -d , | jq -s add)")
              .out == delivered);
}

TEST_CASE("a session that traces nothing says why") {
    const auto [options, cause] = GENERATE(table<std::string, std::string>({
        {"--sysfs --sink tmc_etr0 --source etm1 --set os.cpu=0 --set os.kernel_in_sysfs=false",
         "no task ran on the CPUs of its sources"},
        {"--per-thread -e cs_etm/aux-action=start-paused/u", "the event began paused"},
        {"--per-thread -e cs_etm/autofdo,preset=9/u", "strobe window"},
        {"--per-thread -e cs_etm//u --filter 'filter 0x10/4'", "the address filters"},
        {"-e cs_etm//u --set os.pid_in_contextidr=false", "without context IDs"},
    }));
    const Workspace work;
    const CommandResult result = work.run_sort(options);
    CHECK_THAT(result.out,
               Catch::Contains("Empty      the trace holds no instruction, since") && Catch::Contains(cause));
    CHECK_THAT(result.out, !Catch::Contains("Lost       nothing"));
    CHECK_THAT(work.report("empty_traces.0.cause").string(), Catch::Contains(cause));
}

TEST_CASE("a script that traces nothing is told which step it lacks") {
    const std::map<std::string, std::string> writes{
        {"1 software lock", R"({"write": "etm0.LAR", "value": "$unlock_key"},)"},
        {"2 OS lock", R"({"write": "etm0.TRCOSLAR", "value": 0},)"},
        {"3 TRCVICTLR", R"({"write": "etm0.TRCVICTLR", "value": "0x600201"},)"},
        {"4 reserved ID", R"({"write": "etm0.TRCTRACEIDR", "value": 16},)"},
        {"5 TRCPRGCTLR.EN", R"({"write": "etm0.TRCPRGCTLR", "value": 1},)"}};
    const std::string lacking =
        GENERATE("1 software lock", "2 OS lock", "3 TRCVICTLR", "4 reserved ID", "5 TRCPRGCTLR.EN", "");
    std::string steps = etf_path + ",";
    for (const auto& [name, step] : writes) {
        steps += name != lacking ? step : "";
    }
    const Workspace work;
    const CommandResult result = run_steps(work, steps + R"({"run": 3000}, )" + etf_dump);
    if (lacking.empty()) {
        CHECK(work.report("empty_traces").elements().empty());
    } else {
        CHECK_THAT(work.report("empty_traces.0.cause").string(), Catch::Contains(lacking.substr(2)));
        CHECK_THAT(result.out, !Catch::Contains("Lost       nothing"));
    }
}

}  // namespace
}  // namespace tracefab::test
