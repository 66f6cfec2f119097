// The STM under the Linux model and under scripts, as OpenCSD's lister and perf see it.
#include <cstdlib>
#include <iostream>
#include <numeric>

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "support/listed_messages.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

/// Each write that the lister shows, as "MASTER CHANNEL TEXT".
std::vector<std::string> listed_writes(const std::filesystem::path& folder) {
    std::vector<std::string> writes;
    std::string text;
    for (const ListedMessage& message : listed_messages(folder)) {
        for (std::size_t byte = 0; byte < message.digits.size() / 2; ++byte) {
            text += static_cast<char>(message.value() >> (8 * byte));
        }
        if (message.digits.empty()) {
            writes.push_back(std::to_string(message.master) + " " + std::to_string(message.channel) + " " +
                             std::exchange(text, ""));
        }
    }
    return writes;
}

std::vector<std::string> writes_of_shipped_workload() {
    std::vector<std::string> writes(22, "65 7 a line of the log");
    writes.front() = "64 0 begin";
    writes.back() = "64 0 end";
    return writes;
}

void check_same_in_lockstep(const Workspace& work, const std::string& arguments) {
    work.run(arguments + " --lockstep --out other");
    CHECK(work.shell("diff -r out other").out.empty());
}

std::string script_of(const Workspace& work, const std::string& members) {
    std::filesystem::copy_file(source_dir() / "configs/script-library.json", work / "library.json",
                               std::filesystem::copy_options::skip_existing);
    write_file(work / "script.json", R"({"format": 1, "include": "library.json", )" + members + "}");
    return " --script script.json ";
}

const std::string stm_into_etf = R"({"call": "start_tmc", "with": {"tmc": "tmc_etf0"}},
    {"call": "open_funnel", "with": {"funnel": "funnel0", "input": 2}}, {"call": "start_stm"},)";
const std::string dump_etf =
    R"({"call": "stop_tmc", "with": {"tmc": "tmc_etf0"}}, {"dump": "t.bin", "sink": "tmc_etf0"})";

TEST_CASE("the lister gives back the text that a workload wrote") {
    const std::string sink = GENERATE("juno --sink tmc_etr0", "juno --sink tmc_etf0 --source stm0", "juno --sink tpiu0",
                                      "juno-r2 --sink tmc_etf1", "sc7180 --sink tmc_etr0");
    const Workspace work;
    const std::string arguments =
        "--sysfs --verify --workload " + shipped("traces/messages.json") + " --platform " + sink;
    CHECK_THAT(work.run(arguments).out, Contains("86 messages decode as written"));
    CHECK(listed_writes(work.out()) == writes_of_shipped_workload());
    CHECK(work.count("bytes.delivered") == work.count("bytes.produced"));
    CHECK(work.count("bytes.undecodable") == 0);
    CHECK_THAT(work.tracefab("decode out | tail -1").out, Contains("86 messages") && Contains(" 0 errors"));
    CHECK(work.tracefab("decode out | grep -c stm0").out == "86\n");
    check_same_in_lockstep(work, arguments);
}

TEST_CASE("beside a perf session, the STM has a sink of its own and changes no address") {
    const Workspace work;
    work.run("--platform juno -e cs_etm/@tmc_etr0/u -C 0-1 --workload " + shipped("traces/messages.json"));
    CHECK_THAT(work.report("warnings.0").string(), Contains("only a sysfs session can enable the STM"));
    const PerfVerdict alone = judge_with_perf(work.out());
    work.run(shipped("configs/stm-beside-perf.json"));
    CHECK(judge_with_perf(work.out()).by_tid == alone.by_tid);
    CHECK(listed_writes(work / "out/session2") == writes_of_shipped_workload());
    CHECK_THAT(work.tracefab("decode out | tail -1").out, Contains(" 0 errors"));
    CHECK_THAT(work.tracefab("decode out/session2 | tail -1").out, Contains("86 messages") && Contains(" 0 errors"));
}

TEST_CASE("decode gives the lister's data from a real STM's trace") {
    const char* folder = std::getenv("TRACEFAB_CAPTURES");
    if (folder == nullptr || !exists(std::filesystem::path(folder) / "stm_only")) {
        std::cout << "SKIPPED: set TRACEFAB_CAPTURES to OpenCSD's decoder/tests/snapshots\n";
        return;
    }
    const std::filesystem::path capture = std::filesystem::absolute(folder) / "stm_only";
    std::string expected;
    for (const ListedMessage& message : listed_messages(capture)) {
        expected += message.digits.empty() ? "" : "data 0x" + message.digits + "\n";
    }
    REQUIRE(!expected.empty());
    CHECK((Workspace().tracefab("decode " + quoted_word(capture) + " | grep -o 'data 0x[0-9a-f]*'").out == expected));
}

TEST_CASE("a write with a period keeps to it") {
    const Workspace work;
    work.run(shipped("configs/stm-beside-etm.json"));
    // The counter has 50 MHz. The first write is not yet in step, and another CPU's flag may come between.
    CHECK(work.shell(tracefab_program() +
                     R"( decode out | awk '/channel 7.*timestamp/ { if (n++ > 1) print $NF - t; t = $NF }' | sort -u)")
              .out == "1000\n");
}

TEST_CASE("the lister gives back every message that was not dropped, beside exact ETM trace") {
    const bool is_guaranteed = GENERATE(false, true);
    const Workspace work;
    // Two CPUs store faster than a slow bus can take it, while a third is traced.
    const std::string burst =
        std::string(
            R"([{"wait": "go"}, {"message": 0, "step": 1, "count": 1500, "width": 64, "channel": "$cpu", "guaranteed": )") +
        (is_guaranteed ? "true" : "false") + R"(}, {"signal": "done"}])";
    const std::string arguments = "--platform juno --set clocks.atb=100MHz --set stm0.width=16 --verify --workload " +
                                  shipped("traces/sort.tfr") +
                                  script_of(work, R"("cpus": {"1": )" + burst + R"(, "2": )" + burst + R"(, "0": [
            {"call": "set_buffer", "with": {"address": "$memory", "size": "1M"}}, {"call": "start_tmc", "with": {"tmc": "tmc_etr0"}},
            {"call": "juno_path"}, {"call": "open_funnel", "with": {"funnel": "funnel0", "input": 2}}, {"call": "start_stm"},
            {"signal": "go"}, {"call": "trace"}, {"wait": "done"}, {"wait": "done"}, {"call": "stop_stm"},
            {"call": "stop_tmc", "with": {"tmc": "tmc_etr0"}}, {"dump": "t.bin", "sink": "tmc_etr0"}]})");
    work.run(arguments);
    CHECK_THAT(difference(work.by_lister("-id 0x10"), shipped_sort_addresses()), Catch::Equals(""));

    // Each master's values rise, by one unless an error packet lies between them.
    std::map<unsigned, std::uint64_t> next{{0x41, 0}, {0x42, 0}};
    std::map<unsigned, bool> may_skip;
    std::uint64_t count = 0;
    for (const ListedMessage& message : listed_messages(work.out())) {
        if (message.is_loss) {
            for (const auto& [master, value] : next) {
                may_skip[master] |= message.master == master || message.master == 0;
            }
            continue;
        }
        REQUIRE(message.channel == message.master - 0x40);
        const std::uint64_t due = std::exchange(next.at(message.master), message.value() + 1);
        REQUIRE((std::exchange(may_skip[message.master], false) ? message.value() >= due : message.value() == due));
        ++count;
    }
    CHECK(count == 3000 - work.count("messages.dropped"));
    CHECK(count == work.count("messages.delivered"));
    CHECK((work.count("messages.dropped") == 0) == is_guaranteed);
    check_same_in_lockstep(work, arguments);
}

TEST_CASE("guaranteed stores go at the pace of the trace port") {
    const Workspace work;
    const auto stall_of = [&](const std::string& count) {
        work.shell("cp " + shipped("configs/script-library.json") + " .; sed 's/2000/" + count + "/' " +
                   shipped("configs/stm-stall.json") + " >c.json");
        work.run("c.json");
        return static_cast<double>(work.count("messages.stall_ns"));
    };
    // The port's 64 frames have a sync of 4 bytes, a frame 15 bytes of trace, and 4,095 of those 15 of sync. A byte on
    // one pin takes 40 ns. A store spends 12.5 ns outside its stall.
    const double each = 8.5 * 40 * (16.0 / 15) * (1028.0 / 1024) * (4095.0 / 4080) - 12.5;
    CHECK((stall_of("12000") - stall_of("2000")) / 10000 == Approx(each).epsilon(0.01));
}

TEST_CASE("dumps that do not follow on decode from their first sync, for the lister too") {
    const Workspace work;
    work.run("--platform juno --set tmc_etf0.size=2K --verify" + script_of(work, R"("steps": [)" + stm_into_etf + R"(
        {"write": "stm0.STMSYNCR", "value": 500}, {"loop": 3, "counter": "turn", "steps": [
            {"message": "$turn * 1000", "step": 1, "count": 1000}, )" + dump_etf + R"(,
            {"write": "tmc_etf0.CTL", "value": 0}, {"call": "start_tmc", "with": {"tmc": "tmc_etf0"}}]}])"));
    std::vector<std::uint64_t> values;
    std::vector<std::uint64_t> expected;
    for (const ListedMessage& message : listed_messages(work.out())) {
        values.push_back(message.is_loss ? UINT64_MAX : message.value());
    }
    // Each capture's last 2 KiB hold 426 messages, of which up to 112 come before a sync.
    for (std::uint64_t end = 1000; end <= 3000; end += 1000) {
        const std::uint64_t first = values.at(expected.size());
        CHECK((first >= end - 426 && first <= end - 300));
        expected.resize(expected.size() + end - first);
        std::iota(expected.end() - static_cast<std::ptrdiff_t>(end - first), expected.end(), first);
        expected.push_back(UINT64_MAX);
    }
    expected.pop_back();
    CHECK(values == expected);
    CHECK(work.count("messages.delivered") == values.size() - 2);
    CHECK(work.count("messages.missing") == 3000 - (values.size() - 2));
}

TEST_CASE("a loss that nothing marks is counted as missing or misleading, and never as delivered") {
    const Workspace work;
    work.run("--platform juno" + script_of(work, R"("steps": [)" + stm_into_etf + R"(
        {"message": "0x12345678", "count": 100}, {"modify": "funnel0.FUNCTL", "clear": 4},
        {"message": "0x12345678", "count": 101}, {"modify": "funnel0.FUNCTL", "set": 4},
        {"message": "0x12345678", "count": 100}, {"delay": "1 us"}, )" +
                                                     dump_etf + "]"));
    const std::string intact = work.tracefab("decode out | grep -c 'master 0x40  channel 0  data 0x12345678$'").out;
    CHECK(work.count("messages.delivered") <= std::stoull(intact));
    CHECK(work.count("messages.delivered") >= 98);
    CHECK(work.count("messages.missing") >= 100);
    CHECK(work.count("bytes.lost.port_closed") != 0);
}

TEST_CASE("a script can store to a port by its address, and is told of one that is disabled") {
    const Workspace work;
    const std::string store = R"({"write": "0x28000318", "value": 7},)";
    const CommandResult result =
        work.run("--platform juno" + script_of(work, R"("steps": [)" + store + stm_into_etf + store + dump_etf + "]"));
    CHECK_THAT(result.out, Contains("1 message: written while the STM or its port was disabled"));
    CHECK_THAT(work.tracefab("decode out").out, Contains("stm0  master 0x40  channel 3  data 0x00000007\n"));
}

TEST_CASE("a guaranteed store into a fabric that has hung ends the run, and fails it") {
    const Workspace work;
    write_file(work / "w.json", R"({"format": 1, "programs": {"main": [{"message": ")" + std::string(4000, 'x') +
                                    R"(", "guaranteed": true, "count": 5}]}})");
    const CommandResult result = work.run(
        "--platform juno --sysfs --sink tmc_etr0 --source stm0 --workload w.json --set tmc_etf0.size=1K --set "
        "memory.write_latency=1ms --set os.hang_patience=100us",
        1);
    CHECK_THAT(result.out + result.err, Contains("would lock up a board"));
    CHECK(work.count("messages.dropped") != 0);
}

TEST_CASE("a bad message is refused with its cause") {
    const auto [step, cause] = GENERATE(table<std::string, std::string>({
        {R"({"message": 256, "width": 8})", "fit"},
        {R"({"message": 1, "width": 4})", "write 8, 16, 32 or 64"},
        {R"({"message": 1, "channel": 65536})", "stm0 has no channel 65536"},
        {R"({"message": "flag", "marked": true})", "only data can be marked"},
        {R"({"message": 1, "stm": "etm0"})", "etm0 is not an STM"},
    }));
    const Workspace work;
    CHECK_THAT(work.run("--platform juno" + script_of(work, R"("steps": [)" + step + "]"), 2).err, Contains(cause));
}

TEST_CASE("a script chooses by a register, by memory or by a value") {
    const Workspace work;
    const auto choice = [](const std::string& condition) {
        return "{" + condition +
               R"(, "then": [{"read": "etm0.TRCIDR0", "into": "yes"}], "else": [{"read": "etm0.TRCIDR0", "into": "no"}]})";
    };
    work.run("--platform juno" +
             script_of(work, R"("steps": [)" + choice(R"("if": "tmc_etf0.STS", "set": "$TMCReady")") + "," +
                                 choice(R"("if": "tmc_etf0.STS", "set": "$Full")") + "," +
                                 choice(R"("if": "$memory", "value": 0)") +
                                 R"(, {"loop": 3, "counter": "n", "steps": [)" + choice(R"("if": "$n")") + "," +
                                 choice(R"("if": "$n", "equals": 1)") + "," + choice(R"("if": "$n", "below": 2)") +
                                 "]}]"));
    CHECK(work.shell("jq -j '.script.reads[].name[:1]' out/report.json").out ==
          "yny"
          "nny"
          "yyy"
          "ynn");
    CHECK_THAT(work.run("--platform juno" + script_of(work, R"("steps": [{"if": 1}])"), 2).err,
               Contains(R"(add "then")"));
    CHECK_THAT(work.run("--platform juno" + script_of(work, R"("steps": [{"if": "tmc_etf0.STS", "then": []}])"), 2).err,
               Contains("which bits"));
}

TEST_CASE("a script dumps an ETB10, also after a wrap") {
    const bool wraps = GENERATE(false, true);
    const Workspace work;
    work.run(
        std::string("--platform etb10 --verify --set etb0.size=") + (wraps ? "16K" : "128K") + " --workload " +
        shipped("traces/sort.tfr") +
        script_of(work,
                  R"("steps": [{"write": "etb0.LAR", "value": "$unlock_key"}, {"write": "etb0.FFCR", "value": "0x1003"},
        {"write": "etb0.CTL", "value": 1}, {"call": "open_funnel", "with": {"funnel": "funnel0", "input": 0}}, {"call": "trace"},
        {"modify": "etb0.FFCR", "set": "$FlushMan"}, {"poll": "etb0.FFSR", "set": 2}, {"dump": "t.bin", "sink": "etb0"}])"));
    const Addresses found = work.by_lister();
    CHECK((found.size() < shipped_sort_addresses().size()) == wraps);
    CHECK(found.size() == work.count("instructions.delivered"));
    CHECK_THAT(difference(found, tail_of(shipped_sort_addresses(), found.size())), Catch::Equals(""));
}

TEST_CASE("a script dumps a RAM sink, from its SRAM or from memory") {
    const bool in_memory = GENERATE(false, true);
    const bool wraps = GENERATE(false, true);
    const std::string size = wraps ? "8K" : "256K";
    const std::string buffer = R"({"write": "ram_sink0.trRamControl", "value": "0x11"},
        {"write": "ram_sink0.trRamStartLow", "value": "$memory"}, {"write": "ram_sink0.trRamWPLow", "value": "$memory"},
        {"write": "ram_sink0.trRamLimitLow", "value": "$memory + )" +
                               size + R"( - 4"},)";
    const Workspace work;
    work.run("--platform ramsink --set memory.base=0x80000000 --verify --set ram_sink0.sram_size=" + size +
             " --workload " + shipped("traces/sort-rv64.tfr") +
             script_of(work, R"("steps": [)" +
                                 (in_memory ? buffer : R"({"write": "ram_sink0.trRamControl", "value": 1},)") + R"(
        {"modify": "ram_sink0.trRamControl", "set": 2}, {"write": "rv_funnel0.trFunnelControl", "value": 3},
        {"write": "encoder0.trTeControl", "value": "0x01620061"}, {"modify": "encoder0.trTeControl", "set": 6}, {"run": "all"},
        {"modify": "encoder0.trTeControl", "clear": 2}, {"poll": "encoder0.trTeControl", "set": 8}, {"delay": "1 us"},
        {"modify": "ram_sink0.trRamControl", "clear": 2}, {"poll": "ram_sink0.trRamControl", "set": 8},
        {"dump": "t.bin", "sink": "ram_sink0"}])"));
    const Addresses all = recorded_addresses(source_dir() / "traces/sort-rv64.tfr");
    const Addresses found = work.by_decode();
    CHECK((found.size() < all.size()) == wraps);
    CHECK(found.size() == work.count("instructions.delivered"));
    CHECK_THAT(difference(found, tail_of(all, found.size())), Catch::Equals(""));
}

TEST_CASE("a script dumps a TRBE by its name as it would by address") {
    const Workspace work;
    work.run(shipped("configs/script-trbe.json") + " --out other");
    work.shell(R"(sed 's/"address": .* }/"sink": "trbe0" }/; /"workload"/d' )" + shipped("configs/script-trbe.json") +
               " >c.json");
    REQUIRE_THAT(read_file(work / "c.json"), Contains(R"("sink": "trbe0")"));
    work.run("c.json --workload " + shipped("traces/sort.tfr"));
    CHECK(read_file(work / "out/trace.bin") == read_file(work / "other/trace.bin"));
    CHECK(work.by_lister().size() == work.count("instructions.delivered"));
}

}  // namespace
}  // namespace tracefab::test
