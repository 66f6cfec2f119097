// The rows of truth.csv are what QEMU executed, and its delivered rows are what the outside decoders find.
#include <numeric>
#include <set>

#include "end_to_end/tasks.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"
#include "support/truth_csv.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;
using Catch::Equals;

Addresses logged_by_qemu(const std::vector<std::string>& command) {
    Addresses addresses;
    for (const Address address : single_step_less_ecalls(command)) {
        addresses.push_back(raw(address));
    }
    return addresses;
}

/// For A64. An empty fate stands for any.
ByTask spelt_out(const CsvRows& rows, const std::string& fate = "") {
    ByTask tasks;
    for (const CsvRow& row : rows) {
        for (std::uint64_t at = row.start; at < row.end && (fate.empty() || row.fate == fate); at += a64_size) {
            tasks[row.task].push_back(at);
        }
    }
    return tasks;
}

/// The rows of a run, which must add up to its report.
CsvRows checked_truth(const Workspace& work, bool has_one_session = true) {
    CHECK_THAT(truth_against_report(work.out(), has_one_session), Equals(""));
    return read_truth(work.out());
}

std::set<std::string> fate_names(const CsvRows& rows) {
    std::set<std::string> names;
    for (const auto& [fate, count] : fates_in(rows)) {
        names.insert(fate);
    }
    return names;
}

std::uint64_t number_at(const Json& object, const std::string& key) {
    const Json& value = *object.find(key);
    return std::stoull(value.kind() == Json::Kind::String ? value.string() : value.scalar(), nullptr, 0);
}

TEST_CASE("the truth is QEMU's log, and its delivered rows are what perf decodes") {
    const auto [options, fate] = GENERATE(table<std::string, std::string>({
        {"--platform juno -e cs_etm//u", "delivered"},
        {"--platform juno -e cs_etm/@tmc_etf0/u --set tmc_etf0.size=16KiB", "wrap"},
        {"--platform juno -e cs_etm//u -m ,16K", "ring_full"},
        {"--platform juno -e cs_etm//u --set clocks.atb=20MHz", "overflow"},
        {"--platform juno -e cs_etm/contextid/ --set clocks.atb=20MHz --set os.tick=7us", "overflow"},
        {"--platform juno -e cs_etm/@tmc_etf0/u --set tmc_etf0.size=8KiB --set clocks.atb=30MHz", "wrap"},
        {"--platform juno -e cs_etm//u --set etm0.speculation_depth=16 -m ,32K", "ring_full"},
        {"--platform juno -e cs_etm//u --filter 'filter 0x400220/0x52 @" + workload("sort").string() + "'", "filtered"},
        {"--platform juno -e cs_etm/autofdo/u", "filtered"},
        {"--platform n2 -e cs_etm//u -m ,32K", "buffer_full"},
    }));
    CAPTURE(options);
    const Workspace work;
    work.run(options + " --per-thread --truth -- " + quoted_word(workload("sort")) + " 2");
    const CsvRows rows = checked_truth(work);
    CHECK(fate_names(rows).contains(fate));
    CHECK_THAT(difference(user_part(spelt_out(rows)[1000]), logged_by_qemu({workload("sort"), "2"})), Equals(""));
    CHECK_THAT(difference(spelt_out(rows, "delivered")[1000], judge_with_perf(work.out()).by_tid[1000]), Equals(""));
}

TEST_CASE("after a fork, the truth has each task's part of QEMU's log, and delivers what perf decodes") {
    // QEMU writes both processes into one log, in an order of its own.
    Addresses log = logged_by_qemu({workload("fork")});
    const auto [options, fate] = GENERATE(table<std::string, std::string>({
        {"--platform percpu -e cs_etm//u", "delivered"},
        {"--platform juno -e cs_etm//u --per-thread", "filtered"},
        {"--platform juno -e cs_etm//u --set clocks.atb=5MHz", "overflow"},
        {shipped("configs/fork-loss.json"), "unread"},
    }));
    CAPTURE(options);
    const Workspace work;
    work.run(options + " --truth -- " + quoted_word(workload("fork")));
    const CsvRows rows = checked_truth(work);
    CHECK(fate_names(rows).contains(fate));
    ByTask ran = spelt_out(rows);
    Addresses both;
    for (const std::int64_t task : {1000, 1001}) {
        const Addresses own = user_part(ran[task]);
        auto rest = log.begin();
        const auto comes_next = [&](std::uint64_t address) {
            rest = std::find(rest, log.end(), address);
            return rest != log.end() && *rest++ == address;
        };
        CHECK(std::all_of(own.begin(), own.end(), comes_next));
        both.insert(both.end(), own.begin(), own.end());
    }
    std::sort(both.begin(), both.end());
    std::sort(log.begin(), log.end());
    CHECK_THAT(difference(both, log), Equals(""));
    const ByTask delivered = spelt_out(rows, "delivered");
    const ByTask decoded = judge_with_perf(work.out()).by_tid;
    CHECK_THAT(task_difference(delivered, decoded) + task_difference(decoded, delivered), Equals(""));
}

TEST_CASE("on RISC-V the truth is QEMU's log, and its delivered rows are what decodes") {
    const auto [options, fate] = GENERATE(table<std::string, std::string>({
        {"--platform k3 --per-thread -e rvtrace//u -m ,16K", "ring_full"},
        {"--platform k3 --per-thread -e rvtrace/format=etrace/u --set clocks.atb=10MHz", "overflow"},
        {"--platform ramsink --sysfs --sink ram_sink0 --buffer-size 16K --set os.kernel_in_sysfs=false", "wrap"},
    }));
    CAPTURE(options);
    const Workspace work;
    work.run(options + " --truth -- " + quoted_word(workload("rv64/sort")) + " 2");
    const CsvRows rows = checked_truth(work);
    CHECK(fate_names(rows).contains(fate));
    const Addresses log = logged_by_qemu({workload("rv64/sort"), "2"});
    REQUIRE(work.count("instructions.retired") == log.size());
    Addresses delivered;
    std::size_t misfits = 0;
    auto next = log.begin();
    for (const CsvRow& row : rows) {
        const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(row.instructions));
        const std::uint64_t last_size = row.end - next[-1];
        misfits += *first == row.start && std::is_sorted(first, next) && (last_size == 2 || last_size == 4) ? 0 : 1;
        delivered.insert(delivered.end(), first, row.fate == "delivered" ? next : first);
    }
    CHECK(misfits == 0);
    CHECK_THAT(difference(delivered, work.by_decode()), Equals(""));
}

TEST_CASE("under sysfs or a register script, the delivered rows are what the lister decodes") {
    const auto [options, fate] = GENERATE(table<std::string, std::string>({
        {"--platform juno --sysfs --sink tmc_etf0 --set tmc_etf0.size=16KiB --workload " + shipped("traces/sort.tfr"),
         "wrap"},
        {shipped("configs/script-trbe.json"), "buffer_full"},
        {shipped("configs/packets-event.json") + " --set clocks.atb=10MHz", "overflow"},
    }));
    CAPTURE(options);
    const Workspace work;
    REQUIRE(work.tracefab("run " + options + " --truth").status <= 1);
    const CsvRows rows = checked_truth(work, options.find("--sysfs") != std::string::npos);
    CHECK(fate_names(rows).contains(fate));
    CHECK(is_part_of(user_part(spelt_out(rows)[1000]), shipped_sort_addresses()));
    CHECK_THAT(difference(delivered_addresses(rows), work.by_lister()), Equals(""));
}

TEST_CASE("with several sessions, an instruction is delivered if the files of any have it") {
    const Workspace work;
    write_script(work, R"({"pin": [0]}, {"compute": 5000}, {"pin": [1]}, {"compute": 6000}, {"pin": [2]},
                          {"compute": 7000})");
    write_file(work / "two.json", R"({"format": 1, "workload": "script.tfr", "truth": true, "session": [
        {"event": "cs_etm//u", "cpus": "0"}, {"event": "cs_etm//u", "cpus": "1"}]})");
    const auto [platform, second] =
        GENERATE(table<std::string, std::string>({{"percpu", "delivered"}, {"juno", "event_refused"}}));
    work.run("two.json --platform " + platform);
    std::map<unsigned, std::set<std::string>> by_cpu;
    for (const CsvRow& row : checked_truth(work, false)) {
        by_cpu[row.cpu].insert(row.fate);
    }
    CHECK(by_cpu == decltype(by_cpu){{0, {"delivered"}}, {1, {second}}, {2, {"filtered"}}});
}

TEST_CASE("a row has the time at which its block retired, through stalls and changes of the clock") {
    const Workspace work;
    write_script(work, R"({"compute": 40000, "indirect_share": 0.5})");
    const std::string run =
        "--platform juno --per-thread -e cs_etm//u --workload script.tfr --truth "
        "--set os.cpu=0 --set clocks.little=1GHz --set cpu0.ipc=1 ";
    // How much longer than a nanosecond for each instruction each row took.
    const auto delays = [&work] {
        const CsvRows rows = read_truth(work.out());
        std::vector<std::int64_t> all;
        for (std::size_t index = 1; index < rows.size(); ++index) {
            all.push_back(
                static_cast<std::int64_t>(rows[index].time_ns - rows[index - 1].time_ns - rows[index].instructions));
        }
        return all;
    };
    work.run(run);
    const std::uint64_t start = read_truth(work.out()).front().time_ns;
    CHECK(std::ranges::count(delays(), 0) == std::ssize(delays()));

    work.run(run + "--set driver.etm_stall=3 --set clocks.atb=20MHz");
    const std::vector<std::int64_t> stalls = delays();
    CHECK(work.count("stalls.0.stalled_ns") > 10'000);
    CHECK(std::accumulate(stalls.begin(), stalls.end(), std::int64_t{0}) ==
          static_cast<std::int64_t>(work.count("stalls.0.stalled_ns")));
    CHECK(std::ranges::count(stalls, 0) > std::ssize(stalls) / 2);

    work.run(run + fmt::format("--at {}ns:clocks.little=500MHz", start + 10'000));
    const CsvRows slowed = read_truth(work.out());
    CHECK(delays().front() == 0);
    CHECK(slowed.back().time_ns - slowed.end()[-2].time_ns == 2 * slowed.back().instructions);
    // The kernel takes an interrupt for the change.
    CHECK(slowed.back().time_ns - start == Approx(10'000 + 2 * 30'000).margin(1000));
}

TEST_CASE("the truth changes no other file, is the same at every pace, and goes with the next run") {
    const std::string run = shipped(GENERATE("configs/fork-loss.json", "configs/script-k3.json"));
    const Workspace work;
    work.run(run + " --out plain");
    work.run(run + " --truth");
    work.run(run + " --truth --shuffle 3 --out shuffled");
    CHECK_THAT(work.shell("diff -r -x .tracefab-manifest plain out").out, Equals("Only in out: truth.csv\n"));
    CHECK_THAT(work.shell("diff -r shuffled out").out, Equals(""));
    work.run(run);
    CHECK_THAT(work.shell("diff -r plain out").out, Equals(""));
    write_file(work.out() / "truth.csv", "mine");
    CHECK_THAT(work.run(run + " --truth", 2).err, Contains("truth.csv"));
    CHECK(read_file(work.out() / "truth.csv") == "mine");
}

TEST_CASE("a run in which no CPU retires anything has a truth without rows") {
    const Workspace work;
    work.run(shipped("configs/stm-drop.json") + " --truth");
    CHECK(read_truth(work.out()).empty());
}

TEST_CASE("a gap has the addresses and the place of its rows, and names the sync that follows it") {
    const Workspace work;
    const CommandResult result = work.run_sort(
        "--sysfs --sink tmc_etf0 --source etm0 --set os.cpu=0 --set tmc_etf0.size=8KiB "
        "--set os.kernel_in_sysfs=false --set clocks.atb=25MHz --truth");
    const CsvRows rows = checked_truth(work);
    const Addresses ran = spelt_out(rows)[1000];
    const Addresses decoded = work.by_lister();
    const std::string stream = read_file(work.out() / "streams/etm0.bin");
    const std::string alignment_sync = std::string(11, '\0') + '\x80';
    const std::string overflow_packet{'\0', '\5'};
    const Json gaps = work.report("gaps");
    REQUIRE(gaps.elements().size() > 10);
    std::uint64_t missing = 0;
    std::set<std::uint64_t> syncs;
    for (const Json& gap : gaps.elements()) {
        const std::uint64_t before = number_at(gap, "delivered_before");
        CAPTURE(before, missing);
        CHECK(number_at(gap, "first_address") == ran.at(before + missing));
        missing += number_at(gap, "instructions");
        CHECK(number_at(gap, "last_address") == ran.at(before + missing - 1));
        const Json& sync = *gap.find("next_sync");
        if (before == decoded.size()) {
            CHECK(sync.kind() == Json::Kind::Null);
            continue;
        }
        const std::uint64_t byte = number_at(sync, "byte");
        CHECK(number_at(sync, "buffer") == 1);
        CHECK(stream.substr(byte, alignment_sync.size()) == alignment_sync);
        if (before != 0) {
            CHECK(decoded.at(before) == ran.at(before + missing));
            CHECK(stream.substr(byte - overflow_packet.size(), overflow_packet.size()) == overflow_packet);
            CHECK(byte > *syncs.rbegin());
        }
        syncs.insert(byte);
    }
    CHECK(syncs.size() > 5);
    const std::string place =
        fmt::format("{:#x} to {:#x}, after 0 delivered instructions", ran.front(), work.count("gaps.0.last_address"));
    CHECK_THAT(result.out, Contains(place));
    CHECK_THAT(read_file(work.out() / "report.html"), Contains(place));
}

TEST_CASE("a gap's next sync counts buffers and bytes as the listing of packets does") {
    const Workspace work;
    write_script(work, R"({"repeat": 3, "steps": [{"compute": 20000, "indirect_share": 0.5}, {"sleep": "1 ms"}]})", "",
                 "rv64");
    work.run("--platform k3 --per-thread -e rvtrace//u --set clocks.atb=10MHz --workload script.tfr");
    std::set<std::string> named;
    for (std::size_t index = 0; index < work.count("gap_totals.count"); ++index) {
        const std::string sync = fmt::format("gaps.{}.next_sync", index);
        if (work.report(sync).kind() != Json::Kind::Null) {
            named.insert(fmt::format("\n{} {}\n", work.count(sync + ".buffer"), work.count(sync + ".byte")));
        }
    }
    const std::string listed =
        work.tracefab(R"(decode out --packets | awk '/^buffer/ { n = $2 } /ProgTraceSync/ { print n, $4 }')").out;
    REQUIRE(named.size() > 3);
    CHECK(named.rbegin()->at(1) >= '3');
    for (const std::string& place : named) {
        CHECK_THAT(listed, Contains(place));
    }
}

}  // namespace
}  // namespace tracefab::test
