// perf's --filter, judged by what perf decodes and by the addresses that nm gives.
#include <fmt/core.h>

#include <sstream>

#include "end_to_end/tasks.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

struct CodeExtent {
    std::uint64_t start = 0;
    std::uint64_t end = 0;

    bool holds(std::uint64_t address) const { return address >= start && address < end; }
};

CodeExtent extent_by_nm(const Workspace& work, const std::string& file, const std::string& function) {
    std::istringstream line(
        work.shell(fmt::format("aarch64-linux-gnu-nm -CS out/symfs/{} | grep -E ' {}(\\(|$)'", file, function)).out);
    CodeExtent extent;
    line >> std::hex >> extent.start >> extent.end;
    REQUIRE(line);
    extent.end += extent.start;
    return extent;
}

Addresses inside(Addresses all, const std::vector<CodeExtent>& extents) {
    std::erase_if(all, [&](std::uint64_t address) {
        return std::ranges::none_of(extents, [address](const CodeExtent& each) { return each.holds(address); });
    });
    return all;
}

TEST_CASE("a filter on a function gives all its instructions, and at most the one at its end besides") {
    // The end of scramble is the start of is_sorted, and quicksort is left by indirect calls and returns.
    const std::string function = GENERATE("scramble", "quicksort", "run");
    const Workspace work;
    work.run_sort("--per-thread --verify -e cs_etm/retstack/ --filter 'filter " + function + " @sort'");
    const CodeExtent extent = extent_by_nm(work, "sort", function);
    const Addresses decoded = work.by_perf();
    CHECK(work.by_lister() == decoded);
    CHECK(work.count("instructions.traced") == decoded.size());
    CHECK(work.report("gaps").elements().empty());
    CHECK(inside(decoded, {{extent.start, extent.end + 1}}) == decoded);
    CHECK(difference(inside(decoded, {extent}), inside(shipped_sort_addresses(), {extent})).empty());
}

TEST_CASE("the forms of a filter give the same comparators") {
    const Workspace work;
    const auto comparators = [&work](const std::string& filter) {
        work.run_sort("--per-thread --reg-log --limit 60us --filter '" + filter + "'", 1);
        const std::string writes = work.writes_to("etm0");
        return writes.substr(writes.find("TRCACVR0"), writes.find("TRCACVR4") - writes.find("TRCACVR0"));
    };
    const std::string by_name = comparators("filter ascending / descending @/sort, filter scramble @sort");
    const CodeExtent first = extent_by_nm(work, "sort", "ascending");
    const CodeExtent second = extent_by_nm(work, "sort", "descending");
    const CodeExtent third = extent_by_nm(work, "sort", "scramble");
    CHECK(by_name == fmt::format("TRCACVR0={:x} TRCACATR0=4000 TRCACVR1={:x} TRCACATR1=4000 TRCACVR2={:x} "
                                 "TRCACATR2=4000 TRCACVR3={:x} TRCACATR3=4000 ",
                                 first.start, second.end, third.start, third.end));
    constexpr std::uint64_t base = 0x40'0000;
    CHECK(by_name == comparators(fmt::format("filter {:#x}/{}@./sort filter _Z8scramblej #1 @sort", first.start - base,
                                             second.end - first.start)));
    CHECK(by_name == comparators(fmt::format("filter ascending #g / {} @sort,filter {:#x} / {:#o}",
                                             second.end - first.start, third.start, third.end - third.start)));
    CHECK(comparators("filter * @sort")
              .starts_with(fmt::format("TRCACVR0=400000 TRCACATR0=4000 TRCACVR1={:x} ",
                                       base + std::filesystem::file_size(work.out() / "symfs/sort"))));
}

TEST_CASE("start and stop trace from one function to another, also across a sleep") {
    const Workspace work;
    write_script(work, R"({"repeat": 3, "steps": [
        {"compute": 500, "function": "before"}, {"compute": 500, "function": "first"}, {"sleep": "100 us"},
        {"compute": 500, "function": "between"}, {"compute": 500, "function": "last"}, {"sleep": "100 us"}]})");
    work.run(
        "--platform juno --per-thread --verify --workload script.tfr -e cs_etm//u "
        "--filter 'start first @main stop last @main'");
    const std::string file = "$(cd out/symfs && find . -name main)";
    const std::uint64_t start = extent_by_nm(work, file, "first").start;
    const std::uint64_t stop = extent_by_nm(work, file, "last").start;
    Addresses expected;
    bool is_started = false;
    for (const std::uint64_t address : recorded_addresses(work / "script.tfr")) {
        is_started = address == start || (is_started && address != stop);
        expected.insert(expected.end(), is_started ? 1 : 0, address);
    }
    Addresses decoded = work.by_perf();
    std::erase(decoded, stop);
    CHECK(expected.size() > 3000);
    CHECK(difference(decoded, expected).empty());
}

TEST_CASE("a filter follows its file through a fork and an exec, into threads") {
    const Workspace work;
    write_script(
        work, R"({"compute": 3000}, {"fork": [{"compute": 2000}, {"exec": "worker"}]}, {"wait": "all"})",
        R"(, "worker": [{"thread": [{"compute": 4000, "function": "crunch", "call_depth": 0}]}, {"compute": 900}])");
    work.run("--platform juno --verify --workload script.tfr --set os.cpu_mask=1 --filter 'filter crunch @worker'");
    const CodeExtent extent = extent_by_nm(work, "$(cd out/symfs && find . -name worker)", "crunch");
    const ByTask decoded = user_code_by_perf(work.out());
    const Addresses expected = inside(recorded_by_task(work / "script.tfr").at(1002), {extent});
    CHECK(expected.size() == 4000);
    CHECK(difference(inside(decoded.at(1002), {extent}), expected).empty());
    CHECK(work.count("instructions.traced") <= 4001);
}

TEST_CASE("the event restarts when a library that a filter names is mapped") {
    const Workspace work;
    work.run("--platform juno --per-thread --verify --filter 'filter qsort @libc.so.6' -- " +
             quoted_word(workload("hello")) + " </dev/null");
    CHECK(work.report("harvests").elements().size() == 2);
    CHECK(work.shell("perf script -i out/perf.data --symfs out/symfs --itrace=i1i -F ip,sym | awk '{print $2}' | uniq")
              .out == "qsort\n");
}

TEST_CASE("a kernel function can be filtered in a CPU-wide event, and a config can hold the filter") {
    const Workspace work;
    write_file(work / "run.json", R"({"format": 1, "platform": "juno", "verify": true,
                                      "session": {"all_cpus": true, "filter": "filter sys_call"}})");
    work.run("run.json --workload " + shipped("traces/sort.tfr"));
    const Addresses decoded = work.by_lister();
    CHECK(!decoded.empty());
    CHECK(inside(decoded, {extent_by_nm(work, "vmlinux", "sys_call")}) == decoded);
}

TEST_CASE("several --filter flags, or a config's list, add up, and a config's file is relative to it") {
    const Workspace work;
    work.shell("mkdir bin configs && cp " + quoted_word(workload("sort")) + " bin/sort");
    write_file(work / "configs/run.json", R"({"format": 1, "platform": "juno", "program": ["../bin/sort", "1"],
        "session": {"per_thread": true, "filter": ["filter scramble @../bin/sort", "filter run @../bin/sort"]}})");
    const auto traced = [&work](const std::string& flags) {
        work.run("configs/run.json " + flags);
        return work.count("instructions.traced");
    };
    const std::uint64_t both = traced("--filter 'filter scramble @sort, filter run @sort'");
    CHECK(traced("--filter 'filter scramble @sort'") < both);
    CHECK(traced("--filter 'filter scramble @sort' --filter 'filter run @sort'") == both);
    CHECK(traced("") == both);
}

TEST_CASE("a trace that a filter or strobing leaves empty gets a warning that says why") {
    const auto [arguments, warning] = GENERATE(table<std::string, std::string>({
        {"--filter 'filter 0x400220/0x5c @sort'", "lies in no code of /sort"},
        {"--filter 'filter 0x10/4'", "no code that the filters name ran"},
        {"-e cs_etm/autofdo,preset=9/u", "first strobe window"},
    }));
    const Workspace work;
    CHECK_THAT(work.run_sort("--per-thread " + arguments).err, Catch::Contains(warning));
}

TEST_CASE("filters and terms that perf or Linux would refuse exit 2") {
    const auto [arguments, message] = GENERATE(table<std::string, std::string>({
        {"--filter ''", "--filter: name a filter"},
        {"--filter 'fliter run @sort'", "did you mean \"filter\""},
        {"--filter 'tracestop run @sort'", "cannot stop on a range"},
        {"--filter 'filter @sort'", "expected a symbol or an address"},
        {"--filter 'filter run @'", "expected a file after @"},
        {"--filter 'filter 0x1g/4'", "expected a number"},
        {"--filter 'filter 0x120 @sort'", "needs a size"},
        {"--filter 'filter 0xffff800008000000/0xffff800008000100'", "beyond the last address"},
        {"--filter 'start run / 4 @sort'", "single addresses"},
        {"--filter 'filter run @sort, stop run @sort'", "cannot mix"},
        {"--filter 'filter 1/1 filter 2/1 filter 3/1 filter 4/1 filter 5/1'", "4 ranges"},
        {"--filter 'start 1 stop 2 start 3 stop 4 start 5 stop 6 start 7 stop 8 start 9'", "8 addresses"},
        {"--filter 'filter run @sort' -a", "CPU-wide"},
        {"--filter 'filter scrambel @sort'", "did you mean \"scramble\""},
        {"--filter 'filter run #2 @sort'", "one function named"},
        {"--filter 'filter start_with_stack #g @sort'", "no global function"},
        {"--filter 'filter run / ascending @sort'", "ends before"},
        {"--filter 'filter run@sort'", "only a space ends"},
        {"--filter 'filter run @srot'", "maps no file \"srot\""},
        {"--filter 'filter 4/4' --sysfs --sink tmc_etr0", "it is perf's"},
        {"-e cs_etm/autofdo,preset=10/u", "0 to 9"},
        {"-e cs_etm/preset=1/u", "add the term autofdo"},
        {"-e cs_etm/timestamp=16/u", "0 to 15"},
        {"-e cs_etm/aux-action=pause/u", "only be start-paused"},
    }));
    const Workspace work;
    CHECK_THAT(work.run_sort(arguments, 2).err, Catch::Contains(message));
    CHECK(!std::filesystem::exists(work.out()));
}

TEST_CASE("an ambiguous symbol is refused until #n chooses one, and rvtrace has no filters") {
    const Workspace work;
    work.shell("aarch64-linux-gnu-objcopy --redefine-sym _Z10descendingjj=_Z9ascendingii " +
               quoted_word(workload("sort")) + " twins");
    const auto run = [&work](const std::string& filter, int status) {
        return work.run("--platform juno --per-thread --filter '" + filter + "' -- ./twins 1", status);
    };
    CHECK_THAT(run("filter ascending @twins", 2).err, Catch::Contains("2 functions named \"ascending\""));
    // The only round sorts downwards.
    run("filter ascending #2 @twins", 0);
    CHECK(work.count("instructions.traced") > 1000);
    CHECK_THAT(work.run("--platform k3 --workload " + shipped("traces/sort-rv64.tfr") + " --filter 'start 4'", 2).err,
               Catch::Contains("rvtrace has no address filters"));
}

TEST_CASE("a script's window verifies, and its trigger reaches the ETF") {
    const Workspace work;
    write_file(work / "script.json", R"({"format": 1, "include": ")" +
                                         (source_dir() / "configs/script-library.json").string() + R"(", "steps": [
        {"call": "start_tmc", "with": {"tmc": "tmc_etf0"}},
        {"call": "open_funnel", "with": {"funnel": "funnel0", "input": 1}},
        {"call": "open_funnel", "with": {"funnel": "funnel2", "input": 0}},
        {"write": "etm0.LAR", "value": "$unlock_key"}, {"write": "etm0.TRCOSLAR", "value": 0},
        {"write": "etm0.TRCTRACEIDR", "value": 16}, {"write": "etm0.TRCVICTLR", "value": "0x600202"},
        {"write": "etm0.TRCACVR0", "value": "0x400220"}, {"write": "etm0.TRCACVR1", "value": "0x400278"},
        {"write": "etm0.TRCRSCTLR2", "value": "0x50001"}, {"write": "etm0.TRCRSCTLR3", "value": "0x30001"},
        {"write": "etm0.TRCSSCCR0", "value": "0x10000"},
        {"write": "etm0.TRCEVENTCTL0R", "value": 3}, {"write": "etm0.TRCEVENTCTL1R", "value": "0x801"},
        {"write": "etm0.TRCPRGCTLR", "value": 1},
        {"expect": "tmc_etf0.STS", "clear": 2}, {"run": "all"}, {"call": "stop_etm"}, {"expect": "tmc_etf0.STS", "set": 2},
        {"call": "stop_tmc", "with": {"tmc": "tmc_etf0"}}, {"dump": "trace.bin", "sink": "tmc_etf0"}]})");
    work.run_sort("--script script.json --verify");
    CHECK(work.count("verify.instructions") == inside(shipped_sort_addresses(), {{0x40'0220, 0x40'027C}}).size());
    CHECK_THAT(lister_output(work.out()), Catch::Contains("I_EVENT"));
}

}  // namespace
}  // namespace tracefab::test
