// Samples and their call chains, as perf reads them.
#include <fmt/core.h>

#include <sstream>

#include "end_to_end/tasks.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

std::string perf_on_samples(const Workspace& work, const std::string& arguments) {
    const CommandResult result = work.shell("perf " + arguments + " -i out/perf.data --symfs out/symfs");
    REQUIRE(result.status == 0);
    CHECK_THAT(result.err, Catch::Equals(""));
    return result.out;
}

/// The values of one field, for each sample.
Addresses sampled(const Workspace& work, const std::string& field, int base = 10) {
    std::istringstream words(perf_on_samples(work, "script --no-itrace -G -F " + field));
    Addresses values;
    for (std::string word; words >> word;) {
        values.push_back(std::stoull(word, nullptr, base));
    }
    return values;
}

/// How often each chain of symbols occurs, such as "inner outer main ".
std::map<std::string, std::uint64_t> chains_by_perf(const Workspace& work) {
    std::istringstream lines(perf_on_samples(work, "script --no-itrace --max-stack 1000 -F ip,sym"));
    std::map<std::string, std::uint64_t> chains;
    std::string chain;
    for (std::string line; std::getline(lines, line);) {
        std::string address;
        std::string symbol;
        if (std::istringstream(line) >> address >> symbol) {
            chain += symbol + " ";
        } else if (!chain.empty()) {
            ++chains[std::exchange(chain, {})];
        }
    }
    return chains;
}

/// Samples the program main -> outer -> inner.
struct ChainsRun {
    ChainsRun(const std::string& isa, const std::string& arguments) {
        work.run(fmt::format("--platform {} --per-thread -g --set os.throttle_samples=false {} -- {} 2",
                             isa == "rv64"    ? "k3"
                             : isa == "armv9" ? "n2"
                                              : "juno",
                             arguments, quoted_word(workload(isa == "aarch64" ? "chains" : isa + "/chains"))));
        chains = chains_by_perf(work);
    }

    /// Those that are these functions, and then main and what calls it.
    std::uint64_t count(const std::string& functions) const {
        const auto found = chains.find(functions + " main start_with_stack _start ");
        return found != chains.end() ? found->second : 0;
    }

    Workspace work;
    std::map<std::string, std::uint64_t> chains;
};

// The program's loops have 100 steps, and it makes 2 rounds. The leaf has two instructions a step, and its return.
constexpr std::uint64_t steps_in_all = 200;
constexpr std::uint64_t leaf_instructions = 2 * steps_in_all + 2;
constexpr const char* every_instruction = "-e instructions:u -c 1 --set cpu0.ipc=1";

TEST_CASE("a period of N instructions samples every Nth that QEMU ran") {
    const std::string trace = GENERATE("", "-e cs_etm//u --verify");
    const Workspace work;
    work.run_sort("--per-thread -e instructions:u -c 997 --set cpu0.ipc=1 " + trace);
    Addresses expected;
    for (std::size_t index = 997; index < shipped_sort_addresses().size(); index += 997) {
        expected.push_back(shipped_sort_addresses()[index]);
    }
    CHECK(difference(sampled(work, "ip", 16), expected).empty());
    CHECK(work.count("samples.user") == expected.size());
    CHECK(std::filesystem::exists(work.out() / "snapshot") == !trace.empty());
    if (trace.empty()) {
        CHECK_THAT(work.tracefab("decode out").err, Catch::Contains("read it with perf report"));
    } else {
        CHECK(difference(work.by_decode(), shipped_sort_addresses()).empty());
        CHECK(work.shell("perf script -i out/perf.data --symfs out/symfs --itrace=i1i -F ip | wc -l").out ==
              fmt::format("{}\n", shipped_sort_addresses().size() + expected.size()));
    }
}

TEST_CASE("a frequency gives the period that the clock implies, and each sample takes its time") {
    const Workspace work;
    const auto summary =
        work.run_sort("-e cycles:u -F 100000 --set 'cpu0.clock=500 MHz' --set cpu0.ipc=0.5 --set os.sample_time=3us")
            .out;
    CHECK_THAT(summary, Catch::Contains("perf report") && !Catch::Contains("Traced"));
    const std::uint64_t samples = 2 * shipped_sort_addresses().size() / 5000;
    CHECK(sampled(work, "period") == Addresses(samples, 5000));
    CHECK(work.count("costs.samples.time_ns") == samples * 3500);
    CHECK(work.count("workload.time_ns") - work.count("workload.untraced_time_ns") ==
          Approx(samples * 3500).epsilon(0.01));
}

TEST_CASE("a sample in inner's body reads inner, outer, main") {
    const ChainsRun run(GENERATE("aarch64", "armv9", "rv64"), every_instruction);
    CHECK(run.count("inner outer") > 4 * steps_in_all);
    // The leaf loses its caller: lingering, inner for one step, or outer.
    CHECK(run.count("leaf outer") == leaf_instructions + 2UL * (2 + 1));
    CHECK(run.count("leaf") == leaf_instructions);
    CHECK_THAT(perf_on_samples(run.work, "report --stdio --no-children -g folded,0,callee -S inner"),
               Catch::Contains("inner;outer;main;"));

    // perf's symbols give the same verdict as the report's addresses.
    std::uint64_t exact = run.chains.at("start_with_stack _start ") + run.chains.at("main start_with_stack _start ");
    for (const char* functions : {"outer", "inner outer", "lingering outer"}) {
        exact += run.count(functions);
    }
    const std::uint64_t outermost = run.chains.contains("_start ") ? run.chains.at("_start ") : 0;
    CHECK(run.work.count("callchains.exact") == exact + outermost);
    CHECK(run.work.count("callchains.caller_missing") == run.work.count("samples.count") - exact - outermost);
}

TEST_CASE("a chain passes through frames that are signed, or as large as a vector") {
    const Workspace work;
    work.run(fmt::format("--platform n2 --per-thread -g --set os.throttle_samples=false {} -- {}", every_instruction,
                         quoted_word(workload("armv9/features"))));
    const std::map<std::string, std::uint64_t> chains = chains_by_perf(work);
    // In each of its 50 rounds, the function runs at least five instructions of its own with its frame in place.
    const auto found = chains.lower_bound("wait_for_events keep_vector main ");
    REQUIRE(found != chains.end());
    CHECK_THAT(found->first, Catch::StartsWith("wait_for_events keep_vector main "));
    CHECK(found->second >= 50UL * 5);
}

TEST_CASE("without the PC, the innermost user function is missing in user code and in the kernel") {
    const std::string rule = GENERATE("pc+frames", "frames");
    const ChainsRun run(GENERATE("aarch64", "rv64"), "-c 7 --set os.callchain=" + rule);
    std::uint64_t in_inner = 0;
    std::uint64_t in_system_call = 0;
    for (const auto& [chain, count] : run.chains) {
        in_inner += chain.starts_with("inner ") ? count : 0;
        if (chain.starts_with("sys_call ") && chain.find(" main ") != std::string::npos) {
            in_system_call += count;
            CHECK_THAT(chain, Catch::Contains(" outer main "));
            CHECK((chain.find(" inner ") == std::string::npos) == (rule == "frames"));
        }
    }
    CHECK(in_system_call != 0);
    CHECK((in_inner == 0) == (rule == "frames"));
}

TEST_CASE("with the link register, each state of a function gives its shape") {
    const ChainsRun run(GENERATE("aarch64", "rv64"),
                        every_instruction + std::string(" --set os.callchain=pc+lr+frames"));
    CHECK(run.count("leaf outer") == leaf_instructions);
    CHECK(run.count("leaf lingering outer") == leaf_instructions);
    CHECK(run.count("inner outer outer") > 4 * steps_in_all);
    CHECK(run.count("outer outer") > 4 * steps_in_all);
    // In each round: the load of the count, 20 steps of two, and the load that restores the link register.
    CHECK(run.count("lingering lingering") == 2UL * (1 + 20 * 2 + 1));
}

TEST_CASE("a chain has at most 127 entries, with the kernel's") {
    const Workspace work;
    const auto [option, depth] = GENERATE(std::pair("-g", 127), std::pair("--call-graph fp,5", 5));
    work.run(
        fmt::format("--platform juno -c 1009 --set os.trap_time=20us --set os.throttle_samples=false {} -- {} 1 100000",
                    option, quoted_word(workload("chains"))));
    std::map<bool, std::ptrdiff_t> deepest;
    for (const auto& [chain, count] : chains_by_perf(work)) {
        std::ptrdiff_t& most = deepest[chain.find("el0") != std::string::npos];
        most = std::max(most, std::ranges::count(chain, ' '));
    }
    CHECK(deepest == std::map<bool, std::ptrdiff_t>{{false, depth}, {true, depth}});
    CHECK(work.count("callchains.capped") > work.count("samples.count") * 9 / 10);
    CHECK(work.count("callchains.outer_wrong") == 0);
}

TEST_CASE("samples follow the tasks that the mode names, through forks, execs and rounds") {
    const Workspace work;
    write_script(
        work,
        R"({"pin": [0]}, {"fork": [{"pin": [1]}, {"exec": "child"}]}, {"compute": 50000, "function": "above"}, {"wait": "all"})",
        R"(, "child": [{"compute": 30000, "function": "below", "call_depth": 1}])");
    const auto samples_in = [&work](const std::string& options) {
        work.run("--platform juno --workload script.tfr -e instructions:u -c 1000 -g " + options);
        std::pair<std::uint64_t, std::uint64_t> counts;
        for (const auto& [chain, count] : chains_by_perf(work)) {
            CHECK_THAT(chain, Catch::Matches("(above|below|below.depth1)( .*)? "));
            (chain.starts_with('a') ? counts.first : counts.second) += count;
        }
        CHECK(work.count("callchains.outer_wrong") == 0);
        return fmt::format("{} {}", counts.first, counts.second);
    };
    CHECK(samples_in("") == "50 30");
    CHECK(samples_in("--per-thread") == "50 0");
    CHECK(samples_in("-C 1") == "0 30");
    CHECK(samples_in("-a --repeat 2") == "50 30");
    CHECK(work.count("samples.count") == 160);
}

TEST_CASE("each sampled event has its own period and levels") {
    const Workspace work;
    work.run_sort(
        "-e 'instructions/period=10000/u,cpu-cycles/period=100/kp' --set 'cpu0.clock=1 GHz' --set os.trap_time=1us");
    const Addresses periods = sampled(work, "period");
    CHECK(std::ranges::count(periods, 10000) == std::ssize(shipped_sort_addresses()) / 10000);
    CHECK(work.count("samples.user") == shipped_sort_addresses().size() / 10000);
    // Ten in each system call: the program prints three lines, and exits.
    CHECK(std::ranges::count(periods, 100) == 40);
    CHECK(work.count("samples.kernel") == 40);
    CHECK(work.shell("perf evlist -i out/perf.data").out == "instructions/period=10000/u\ncpu-cycles/period=100/kp\n");
}

TEST_CASE("a session does not count the time that another's samples take") {
    const Workspace work;
    write_file(work / "two.json", R"({"format": 1, "session": [{"event": "cycles/period=1000/u,cycles/period=100/k"},
                                                              {"event": "cycles/period=701/u,cycles/period=200/k"}]})");
    work.run_sort("two.json --set 'cpu0.clock=1 GHz' --set cpu0.ipc=1 --set os.trap_time=1us --set os.tick=0ns");
    const std::uint64_t cycles = shipped_sort_addresses().size();
    CHECK(work.count("samples.user") == cycles / 1000 + cycles / 701);
    // Four system calls of 1000 cycles.
    CHECK(work.count("samples.kernel") == 4000 / 100 + 4000 / 200);
    CHECK(sampled(work, "period").size() == cycles / 1000 + 4000 / 100);
}

TEST_CASE("samples are the same in lockstep, and leave the trace beside them whole") {
    const Workspace work;
    const std::string options =
        "--platform juno -e cs_etm//,cycles,instructions -c 211 -g --verify --limit 250us --workload " +
        shipped("traces/chains.tfr");
    work.run(options + " --lockstep --out slow", 1);
    work.run(options, 1);
    CHECK(work.count("samples.kernel") != 0);
    CHECK(work.report("verify.passed").boolean());
    CHECK(work.shell("cmp out/perf.data slow/perf.data && cmp out/report.json slow/report.json").status == 0);
}

TEST_CASE("a session that takes no sample says so") {
    const Workspace work;
    CHECK_THAT(work.run_sort("-F 1").err, Catch::Contains("no sample was taken"));
    CHECK(work.count("samples.count") == 0);
}

}  // namespace
}  // namespace tracefab::test
