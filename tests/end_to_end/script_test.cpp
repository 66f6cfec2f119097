// Register scripts: what they capture, what they report, how they end, and what is refused.
#include <algorithm>
#include <cstring>

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Writes script.json with these members and the shipped library, and runs it. It must exit with `status`.
CommandResult run_script(const Workspace& work, const std::string& members, int status = 0,
                         const std::string& options = "--platform juno") {
    std::filesystem::copy_file(source_dir() / "configs/script-library.json", work / "library.json",
                               std::filesystem::copy_options::skip_existing);
    write_file(work / "script.json", "{\"format\": 1, \"include\": \"library.json\",\n" + members + "}");
    CommandResult result = work.shell("timeout 120 " + tracefab_program() + " run --script script.json " + options);
    INFO(members << "\n" << result.out << result.err);
    REQUIRE(result.status == status);
    return result;
}

std::string steps(const std::string& list) {
    return "\"steps\": [" + list + "]";
}

std::string with_sort(const std::string& options = "", const std::string& platform = "juno") {
    return "--platform " + platform + " --workload " + shipped("traces/sort.tfr") + " " + options;
}

const std::string open_funnels = R"(
    {"call": "open_funnel", "with": {"funnel": "funnel0", "input": 1}},
    {"call": "open_funnel", "with": {"funnel": "funnel2", "input": 0}},)";
const std::string start_etf = R"({"call": "start_tmc", "with": {"tmc": "tmc_etf0"}},)";
const std::string start_etr = R"({"call": "start_tmc", "with": {"tmc": "tmc_etr0"}},)";
const std::string stop_etr = R"({"call": "stop_tmc", "with": {"tmc": "tmc_etr0"}},)";
const std::string start_flat = R"({"call": "set_buffer", "with": {"address": "$memory", "size": "1M"}},)" + start_etr +
                               R"({"call": "juno_path"},)";
const std::string dump_etr = R"({"dump": "trace.bin", "sink": "tmc_etr0"})";

template <class Word>
std::vector<Word> words_of(const std::filesystem::path& file) {
    const std::string bytes = read_file(file);
    std::vector<Word> words(bytes.size() / sizeof(Word));
    std::memcpy(words.data(), bytes.data(), words.size() * sizeof(Word));
    return words;
}

TEST_CASE("the shipped bare-metal drivers capture just what ran") {
    const std::string name = GENERATE("sg-driver", "soc600-restore");
    const Workspace work;
    REQUIRE(work.tracefab("run " + shipped("configs/script-" + name + ".json") + " --out out").status == 0);
    CHECK_THAT(difference(work.by_lister(), shipped_sort_addresses()), Catch::Equals(""));
    CHECK_THAT(difference(work.by_decode(), shipped_sort_addresses()), Catch::Equals(""));
    CHECK(work.shell("cmp out/trace.bin out/snapshot/trace.bin").status == 0);
}

TEST_CASE("trace with a VMID decodes, whether the core's has 8 bits or 32") {
    const std::string core = GENERATE("cortex-a53", "cortex-a55");
    const Workspace work;
    run_script(work,
               steps(start_flat + R"({"write": "etm0.LAR", "value": "$unlock_key"},
        {"write": "etm0.TRCCONFIGR", "value": "0xC1"}, {"call": "trace"},)" +
                     stop_etr + dump_etr),
               0, with_sort("--verify --set etm0.core=" + core));
    CHECK_THAT(difference(work.by_lister(), shipped_sort_addresses()), Catch::Equals(""));
    CHECK_THAT(work.shell("trc_pkt_lister -ss_dir out/snapshot -logstdout").out, Catch::Contains("VMID=0x0"));
}

TEST_CASE("every way of reading trace out gives all of it, with the ledger balanced") {
    const std::string trace_all = R"({"call": "trace"},)";
    const std::string list = GENERATE_COPY(
        start_flat + trace_all + stop_etr + dump_etr,
        start_flat + trace_all + stop_etr + R"({"dump": "trace.bin", "sink": "tmc_etr0", "rrd": true})",
        start_flat + trace_all + stop_etr + R"json({"read": "tmc_etr0.RWP", "into": "end"},
            {"dump": "trace.bin", "address": "$memory", "size": 4096, "trace": true},
            {"dump": "trace.bin", "address": "$memory + 4K", "size": "$end - low($memory + 4K)", "trace": true})json",
        start_flat +
            R"({"call": "start_etm"}, {"loop": 30, "steps": [{"run": 7}, {"run": 7777}]}, {"call": "stop_etm"},)" +
            stop_etr + dump_etr,
        start_etf + open_funnels + trace_all +
            R"({"call": "stop_tmc", "with": {"tmc": "tmc_etf0"}}, {"dump": "trace.bin", "sink": "tmc_etf0"})",
        open_funnels + R"({"call": "start_tmc", "with": {"tmc": "tmc_etf0", "mode": 1}}, {"call": "start_etm"},
            {"loop": 22, "steps": [{"run": 10000}, {"dump": "trace.bin", "sink": "tmc_etf0"}]},
            {"call": "stop_etm"}, {"call": "stop_tmc", "with": {"tmc": "tmc_etf0"}}, {"dump": "trace.bin", "sink": "tmc_etf0"})",
        open_funnels + R"({"write": "tpiu0.LAR", "value": "$unlock_key"}, {"write": "tpiu0.CPSR", "value": "1 << 15"},
            {"write": "tpiu0.FFCR", "value": 3}, {"call": "start_tmc", "with": {"tmc": "tmc_etf0", "mode": 2}}, {"call": "trace"},
            {"modify": "tpiu0.FFCR", "set": "$StopOnFl | $FlushMan"}, {"poll": "tpiu0.FFSR", "set": 2})");
    const Workspace work;
    run_script(work, steps(list), 0, with_sort("--verify"));
    CHECK_THAT(difference(work.by_lister(), shipped_sort_addresses()), Catch::Equals(""));
    CHECK(work.count("bytes.delivered") == work.count("bytes.produced"));
    CHECK(
        std::filesystem::file_size(work.out() / (list.find("tpiu0") != std::string::npos ? "tpiu0.bin" : "trace.bin")) >
        work.count("bytes.produced"));
}

TEST_CASE("the dump of a buffer that has wrapped decodes as the end of the execution") {
    const std::string list = GENERATE_COPY(
        R"({"fill": "$memory", "sg": [{"pages": "$memory + 1M", "count": 4, "stride": "-8K", "last": true}]},
           {"call": "juno_sg_capture", "with": {"table": "$memory", "size": "16K"}},)" +
            dump_etr,
        start_etf + open_funnels +
            R"({"call": "trace"}, {"call": "stop_tmc", "with": {"tmc": "tmc_etf0"}}, {"dump": "trace.bin", "sink": "tmc_etf0"})");
    const Workspace work;
    run_script(work, steps(list), 0, with_sort("--verify --set tmc_etf0.size=16KiB"));
    CHECK(std::filesystem::file_size(work.out() / "trace.bin") == 0x4000);
    const Addresses decoded = work.by_lister();
    CHECK(decoded.size() > 30'000);
    CHECK_THAT(difference(decoded, tail_of(shipped_sort_addresses(), decoded.size())), Catch::Equals(""));
}

TEST_CASE("a run step retires just as many instructions as it says") {
    const Workspace work;
    run_script(work, steps(R"({"run": 1}, {"run": 0}, {"loop": 3, "steps": [{"run": 1001}]})"), 0, with_sort());
    CHECK(work.count("instructions.retired") == 3004);
}

TEST_CASE("CPUs trace side by side, and the pace and the order of ticks change nothing") {
    const std::string members =
        R"("cpus": {
        "cpu3": [{"wait": "open"}, {"call": "open_funnel", "with": {"funnel": "funnel2", "input": 1}},
                 {"call": "trace", "with": {"instructions": 30000}}, {"signal": "done"}],
        "cpu0": [)" +
        start_flat + R"({"signal": "open"}, {"call": "trace", "with": {"instructions": 20000}}, {"wait": "done"},)" +
        stop_etr + dump_etr + "]}";
    const Workspace work;
    run_script(work, members, 0, with_sort("--verify"));
    const Addresses& all = shipped_sort_addresses();
    Addresses both(all.begin(), all.begin() + 20000);
    both.insert(both.end(), all.begin(), all.begin() + 30000);
    CHECK_THAT(difference(work.by_lister(), both), Catch::Equals(""));
    CHECK(work.count("verify.instructions") == 50000);
    for (const std::string option : {"--lockstep", "--shuffle 7"}) {
        run_script(work, members, 0, with_sort("--verify --out other " + option));
        CHECK(work.shell("diff -r out other").status == 0);
    }
}

TEST_CASE("CPUs that act in the same instant go in order of number, however they got there") {
    const Workspace work;
    // A register access ends on an edge of the 50 MHz bus, here at 120 ns.
    run_script(work, R"("procedures": {"mark": {"steps": [{"read": "$memory", "into": "seen"},
                                                          {"write": "$memory", "value": "$seen << 4 | $cpu"}]}},
        "cpus": {"5": [{"delay": "120 ns"}, {"call": "mark"}, {"delay": "1 ns"}, {"read": "$memory"}],
                 "4": [{"wait": "go"}, {"call": "mark"}],
                 "3": [{"delay": "100 ns"}, {"delay": "20 ns"}, {"call": "mark"}],
                 "2": [{"delay": "120 ns"}, {"signal": "go"}, {"call": "mark"}],
                 "1": [{"expect": "tmc_etr0.CTL", "value": 0}, {"call": "mark"}]})",
               0, "--platform juno " + std::string(GENERATE("", "--lockstep", "--shuffle 3")));
    CHECK(work.count("script.reads.0.time_ns") == 120);
    CHECK(work.report("script.reads.5.actual").string() == "0x12345");
}

TEST_CASE("fills write the words that the table formats define") {
    const Workspace work;
    run_script(work, steps(R"(
        {"fill": "$memory", "words": [1, "0xF0"], "count": 2, "step": 2},
        {"fill": "$memory + 16", "sg": [{"pages": "0x12345000", "count": 2, "stride": "-8K"}, {"raw": 7}, {"link": "$memory + 4K"},
                                        {"pages": "0xFF_FFFF_E000", "count": 2, "last": true}]},
        {"dump": "words.bin", "address": "$memory", "size": 32}, {"dump": "words.bin", "address": "$memory + 4K", "size": 12},
        {"fill": "$memory + 8K", "catu": [{"pages": "0x5000", "count": 2}, {"link": "$memory + 12K"}, {"pages": "0x9000"}]},
        {"dump": "catu.bin", "address": "$memory + 8K", "size": "8K"})"));
    CHECK(words_of<std::uint32_t>(work.out() / "words.bin") ==
          std::vector<std::uint32_t>{1, 0xF0, 3, 0xF2, 0x123452, 0x123432, 7, 0x8800013, 0xFFFFFFE2, 0xFFFFFFF1, 0});
    std::vector<std::uint64_t> tables(1024);
    tables[0] = 0x5001;
    tables[1] = 0x6001;
    tables[511] = 0x880003001;
    tables[512] = 0x9001;
    tables[512 + 510] = 0x880002001;
    CHECK(words_of<std::uint64_t>(work.out() / "catu.bin") == tables);
}

TEST_CASE("a register answers to its name, its offset and its address, and values follow C") {
    const Workspace work;
    run_script(work, steps(R"json({"write": "ETM0.lar", "value": "$unlock_key"},
        {"write": "etm0.trcacvr3", "value": "0x1122334455667788"}, {"read": "etm0.0x41c"}, {"read": "0x23040418"},
        {"modify": "etm0.0x418", "set": 1, "clear": 8, "mask": "0xFF00", "value": "0xAB00"}, {"read": "etm0.TRCACVR3"},
        {"loop": 4, "counter": "i", "steps": []},
        {"write": "$memory", "value": "1 + 2 * $i << 4 | 20 - 8 - 4 & ~1 ^ high(12 GiB / 3)"}, {"read": "$memory"})json"));
    CHECK(work.report("script.reads.0.actual").string() == "0x11223344");
    CHECK(work.report("script.reads.1.actual").string() == "0x55667788");
    CHECK(work.report("script.reads.2.actual").string() == "0x112233445566ab81");
    CHECK(work.report("script.reads.3.actual").string() == "0x79");
}

TEST_CASE("a failed expect is reported with its place, and the script goes on") {
    const Workspace work;
    const CommandResult result = run_script(work, steps(R"({"delay": "1 us"},
{"loop": 1000, "steps": [{"expect": "tmc_etf0.RSZ", "mask": "0xF000", "value": "0x1000"}]})"),
                                            1);
    CHECK_THAT(
        result.out,
        Catch::Contains(
            "script.json:3:26: CPU 0 at 1.12 us: tmc_etf0.RSZ: expected 0x1000 under the mask 0xf000, actual 0x4000"));
    CHECK(work.report("script.failures.0.place").string() == "script.json:3:26");
    CHECK(work.count("script.counts.failures") == 1000);
    CHECK(work.report("script.failures").elements().size() == 256);
}

TEST_CASE("a poll that times out fails or carries on, and is in the timing report") {
    const bool carries_on = GENERATE(false, true);
    const Workspace work;
    run_script(
        work,
        steps(
            R"({"interrupts_off": "stop", "steps": [{"poll": "tmc_etr0.STS", "set": "$Full", "budget": "30 us", "name": "full", "on_timeout": ")" +
            std::string(carries_on ? "continue" : "fail") + R"("}]}, {"read": "$memory"})"),
        carries_on ? 0 : 1);
    CHECK(work.count("script.counts.reads") == (carries_on ? 1 : 0));
    CHECK(work.report(carries_on ? "script.timeouts.0.name" : "script.failures.0.name").string() == "full");
    CHECK(work.count("waits.0.timeouts") == 1);
    CHECK(work.count("waits.0.budget_ns") == 30'000);
    CHECK(work.count("interrupts_off.longest_ns") == Approx(30'000).margin(1'200));
}

TEST_CASE("what cannot be done at run time is a failure, not a crash") {
    const std::string zero = R"({"read": "$memory", "into": "zero"},)";
    const std::string broken = R"({"call": "juno_sg_capture", "with": {"table": "$memory", "size": "4K"}},)";
    const auto [members, text] = GENERATE_COPY(table<std::string, std::string>({
        {steps(zero + R"({"read": "$zero"})"), "bus error: 0x0 is neither"},
        {steps(zero + R"({"write": "$memory", "value": "1 / $zero"})"), "divides by zero"},
        {steps(zero + R"({"fill": "$zero", "words": 1})"), "not all in memory"},
        {steps(broken + R"({"read": "tmc_etr0.RRD"})"), "bus error at tmc_etr0.RRD"},
        {steps(broken + dump_etr), "the entry at 0x880000000 has the reserved type"},
        {steps(R"({"fill": "$memory", "sg": [{"link": "$memory"}]},
                  {"call": "set_buffer", "with": {"address": "$memory", "size": "4K", "flags": "$ScatterGather"}},)" +
               dump_etr),
         "a link in a loop"},
        {R"("cpus": {"0": [{"wait": "a"}, {"signal": "b"}], "1": [{"wait": "b"}, {"signal": "a"}]})", "can never end"},
        {steps(R"({"signal": "once"}, {"wait": "once"}, {"wait": "once"})"), "can never end"},
    }));
    const Workspace work;
    run_script(work, members, 1, with_sort());
    CHECK_THAT(work.report("script.failures.0.text").string(), Catch::Contains(text));
}

TEST_CASE("a script that never ends is stopped with the outcome limit") {
    const auto [list, bound] = GENERATE(table<std::string, std::string>({
        {R"({"loop": "forever", "steps": []})", "max_steps"},
        {R"({"loop": "forever", "steps": [{"signal": "a"}, {"wait": "a"}]})", "max_steps"},
        {R"({"loop": "forever", "steps": [{"delay": "1 ps"}]})", "max_steps"},
        {R"({"loop": "forever", "steps": [{"run": "all"}]})", "max_steps"},
        {R"({"loop": "forever", "counter": "i", "steps": [{"write": "$memory + $i * 4K", "value": 1}]})", "max_steps"},
        {R"({"poll": "tmc_etr0.CTL", "set": 1, "budget": "1000 s"})", "max_steps"},
        {R"({"loop": "forever", "steps": [{"delay": "1000 s"}]})", "limit"},
        {R"({"loop": "forever", "steps": [{"read": "tmc_etr0.STS"}]})", "limit"},
        {R"({"loop": "forever", "steps": [{"poll": "tmc_etr0.CTL", "set": 1, "on_timeout": "continue"}]})", "limit"},
    }));
    const Workspace work;
    run_script(work, steps(list), 1, with_sort());
    CHECK(work.report("outcome").string() == "limit");
    CHECK(work.report("script.ended_by").string() == bound);
    CHECK(work.count("script.counts.unfinished") == 1);
}

TEST_CASE("both bounds can be changed, and a workload stops at either as it does in lockstep") {
    const std::string members = R"("max_steps": 1000, "cpus": {"0": [)" + start_flat + R"({"call": "trace"}],
        "1": [{"loop": "forever", "steps": [{"delay": "100 ns"}]}]})";
    const auto [limit, bound] =
        GENERATE(table<std::string, std::string>({{"--limit 1s", "max_steps"}, {"--limit 20us", "limit"}}));
    const Workspace work;
    run_script(work, members, 1, with_sort(limit));
    CHECK(work.report("script.ended_by").string() == bound);
    CHECK(work.count("time_ns") < 50'000);
    CHECK(work.count("instructions.traced") > 10'000);
    run_script(work, members, 1, with_sort(limit + " --lockstep --out other"));
    CHECK(work.shell("diff -r out other").status == 0);
}

TEST_CASE("a script that is stuck behind a hang ends with its diagnosis") {
    const Workspace work;
    run_script(work, steps(start_flat + R"({"call": "open_funnel", "with": {"funnel": "funnel0", "input": 3}},
        {"modify": "tmc_etr0.FFCR", "set": "$FlushMan"}, {"poll": "tmc_etr0.FFCR", "clear": "$FlushMan", "budget": "1000 s"})"),
               1, "--platform juno --set funnel0.inputs=4 --set funnel0.unlinked_afready=false");
    CHECK(work.report("outcome").string() == "hang");
    CHECK(work.report("script.ended_by").string() == "hang");
}

TEST_CASE("so does one that is blocked in a read of RRD") {
    const Workspace work;
    run_script(work, R"("cpus": {"0": [
        {"fill": "$memory", "sg": [{"pages": "$memory + 1M", "count": 64, "last": true}]},
        {"call": "set_buffer", "with": {"address": "$memory", "size": "256K", "flags": "$ScatterGather"}},
        {"write": "tmc_etr0.AXICTL", "value": "$ScatterGather | 7 << 8"},
        {"call": "start_tmc", "with": {"tmc": "tmc_etr0", "mode": 1}},
        {"call": "start_tmc", "with": {"tmc": "tmc_etf0", "mode": 2}},
        {"write": "replicator0.LAR", "value": "$unlock_key"}, {"write": "replicator0.IDFILTER1", "value": "0xFF"},
        {"call": "open_funnel", "with": {"funnel": "funnel0", "input": 4}},
        {"call": "open_funnel", "with": {"funnel": "funnel1", "input": 0}},
        {"call": "start_etm"}, {"run": "all"},
{"read": "tmc_etr0.RRD"}], "1": [{"delay": "1 ms"}, {"read": "tmc_etf0.STS"}]})",
               1,
               with_sort("--set tmc_etr0.read_ready=unless_write_waits --set interconnect.slots=2 "
                         "--set interconnect.ordering=in_order --set interconnect.read_latency=900ns",
                         "db410c"));
    CHECK(work.report("hang.kind").string() == "deadlock");
    CHECK(work.report("script.unfinished.0.place").string() == "script.json:12:1");
    // The read holds the register bus, so the other CPU is stuck too.
    CHECK(work.count("script.counts.unfinished") == 2);
}

TEST_CASE("a faulty script is refused before anything runs, with its place and a fix") {
    const auto [members, message] = GENERATE(table<std::string, std::string>({
        {steps(R"({"wirte": "etm0.LAR", "value": 1})"), R"(2:12: unknown step "wirte"; did you mean "write"?)"},
        {steps(R"({"read": "tmc_etr0.FFRC"})"), R"(2:20: tmc_etr0: unknown register "FFRC"; did you mean "FF)"},
        {steps(R"({"read": "tmc_ter0.STS"})"), R"(did you mean "tmc_etr0"?)"},
        {steps(R"({"read": "cpu0.STS"})"), "has no registers"},
        {steps(R"({"read": "etm0.0x6"})"), "not a multiple of 4"},
        {steps(R"({"read": "0x1000"})"), "neither a register nor memory"},
        {steps(R"({"write": "tmc_etr0.FFSR", "value": 0})"), "write tmc_etr0.0x300"},
        {steps(R"({"write": "tmc_etr0.DBALO", "value": "$memory"})"), "does not fit in 32 bits"},
        {steps(R"({"write": "$memory", "value": "$memroy"})"), R"(did you mean "memory"?)"},
        {steps(R"({"write": "$memory", "value": "(1"})"), "closing )"},
        {steps(R"({"write": "$memory", "value": "1 / 0"})"), "divides by zero"},
        {steps(R"({"expect": "$memory", "value": 3, "mask": 1})"), "outside the mask"},
        {steps(R"({"poll": "$memory", "set": 1})"), "needs a register"},
        {steps(R"({"delay": 5})"), "2:21"},
        {steps(R"({"wait": "nobody"})"), "no step gives"},
        {steps(R"({"run": "all"})"), "no workload"},
        {steps(R"({"interrupts_off": "x", "steps": [{"run": 1}]})"), "interrupts off"},
        {steps(R"({"fill": "$memory + 6G - 4", "words": [1, 2]})"), "not all in memory"},
        {steps(R"({"fill": "$memory", "sg": [{"pages": "1 << 40"}]})"), "cannot address"},
        {steps(R"({"dump": "../trace.bin", "sink": "tmc_etr0"})"), "plain name"},
        {steps(R"({"dump": "report.json", "sink": "tmc_etr0"})"), "plain name"},
        {steps(R"({"dump": "tpiu0.bin", "sink": "tmc_etr0"})"), "pins of tpiu0"},
        {steps(R"({"call": "start_tmc"})"), R"(needs "tmc")"},
        {R"("cpus": {"cpu9": []})", "unknown CPU"},
        {R"("constants": {"a": "$a + 1"},)" + steps(R"({"read": "$a"})"), "depends on itself"},
        {R"("procedures": {"p": {"steps": [{"call": "p"}]}},)" + steps(R"({"call": "p"})"), "cannot call itself"},
    }));
    const Workspace work;
    CHECK_THAT(run_script(work, members, 2).err, Catch::Contains("script.json:2:") && Catch::Contains(message));
    CHECK(!std::filesystem::exists(work.out() / "report.json"));
}

TEST_CASE("a script excludes the options of the Linux model") {
    const std::string option = GENERATE("--per-thread", "--sysfs --sink tmc_etr0", "--repeat 2");
    CHECK_THAT(run_script(Workspace(), steps(""), 2, "--platform juno " + option).err,
               Catch::Contains("the script replaces"));
}

TEST_CASE("a config finds its script beside itself, and fails its test with it") {
    const Workspace work;
    std::filesystem::create_directory(work / "suite");
    write_file(work / "suite/steps.json", R"({"format": 1, "steps": [{"expect": "tmc_etr0.CTL", "value": 1}]})");
    write_file(work / "suite/config.json", R"({"format": 1, "platform": "juno", "script": "steps.json"})");
    const CommandResult result = work.tracefab("test suite");
    CHECK(result.status == 1);
    CHECK_THAT(result.out, Catch::Contains("tmc_etr0.CTL: expected 0x1, actual 0x0"));
}

}  // namespace
}  // namespace tracefab::test
