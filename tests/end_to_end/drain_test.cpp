// Snapshots, polls and pauses: what each saves is true, and it costs what the parameters say.
#include <sstream>

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::test {
namespace {

const std::string user_thread = "-e cs_etm/@tmc_etr0/u --per-thread ";
const std::string cured_pauses = " --set driver.pause_restart=disable_first ";
const std::string straight_in = " --set driver.direct=true --set tmc_etr0.coherent=true ";

/// The number after `field` in each record of that type, as perf dumps them.
std::vector<std::uint64_t> dumped_by_perf(const Workspace& work, const std::string& type, const std::string& field) {
    std::istringstream numbers(work.shell("perf report -D -i out/perf.data 2>/dev/null | sed -n 's/.*PERF_RECORD_" +
                                          type + " .*" + field + R"(: \([0-9a-fx]*\).*/\1/p')")
                                   .out);
    std::vector<std::uint64_t> values;
    for (std::string number; numbers >> number;) {
        values.push_back(std::stoull(number, nullptr, 16));
    }
    return values;
}

std::vector<std::uint64_t> sizes_harvested(const Workspace& work) {
    std::vector<std::uint64_t> sizes;
    const Json harvests = work.report("harvests");
    for (const Json& harvest : harvests.elements()) {
        sizes.push_back(std::stoull(harvest.find("size")->scalar()));
    }
    return sizes;
}

/// --verify has placed each instruction that we decode; perf must find the same.
void check_perf_agrees(const Workspace& work) {
    CHECK(work.count("verify.instructions") > 10'000);
    CHECK_THAT(difference(judge_with_perf(work.out()).by_tid.at(1000), work.by_decode()), Catch::Equals(""));
}

TEST_CASE("a last snapshot is a true tail, whether the ring is filled by copying or directly") {
    const auto [platform, options, size] = GENERATE(table<std::string, std::string, std::uint64_t>({
        {"juno", "-S -m,16K", 16384},
        {"juno", "-Se12000 -m,64K", 12000},
        {"juno", "--snapshot=16K --poll-every 1s", 0},
        {"soc600", "-S16K", 16384},
    }));
    CAPTURE(platform, options);
    const Workspace work;
    const std::string command = "--platform " + platform + " --verify --set tool.snapshot_copy=new --workload " +
                                shipped("traces/sort.tfr") + " " + user_thread + options;
    if (size == 0) {
        work.run(command, 2);
        return;
    }
    const auto check_tail = [&work, size = size] {
        const Addresses decoded = work.by_perf();
        CHECK(decoded.size() > 20'000);
        CHECK_THAT(difference(decoded, tail_of(shipped_sort_addresses(), decoded.size())), Catch::Equals(""));
        CHECK(dumped_by_perf(work, "AUXTRACE", "size") == std::vector{size});
        CHECK(!work.report("harvests.0.truncated").boolean());
    };
    work.run(command);
    check_tail();
    const std::uint64_t copied = work.count("costs.copies.bytes");
    CHECK(copied > work.count("bytes.produced"));
    CHECK(work.count("costs.copies.time_ns") == Approx(625'000.0 * static_cast<double>(copied) / mebibyte).margin(2));
    CHECK(work.count("costs.copies_saved.bytes") == 0);

    CHECK_THAT(work.run(command + straight_in).out, Catch::Contains("straight into the ring"));
    check_tail();
    CHECK(work.report("buffers.0.direct").boolean());
    CHECK(work.count("costs.copies.bytes") == 0);
    CHECK(work.count("costs.copies_saved.bytes") >= size);
}

TEST_CASE("a snapshot comes at its time, and the event is off while perf saves it") {
    const Workspace work;
    work.run_sort(user_thread +
                  "--verify -Se --snapshot-at 100us,105us --set tool.latency=40us --set tool.copy_time=0");
    check_perf_agrees(work);
    CHECK(work.count("costs.signals.count") == 1);
    CHECK(work.count("costs.signals.missed") == 1);
    REQUIRE(work.count("gap_totals.count") == 1);
    CHECK(work.report("gaps.0.cause").string() == "snapshot");
    // The CPU retires 850 instructions in a microsecond, and the call that enables the event takes two more.
    CHECK(work.count("gaps.0.instructions") == Approx(850 * (40 + 2)).margin(850));
    CHECK(work.count("costs.cross_calls.count") >= 2);
}

TEST_CASE("with no snapshot, the trace stays in the ring") {
    const Workspace work;
    CHECK_THAT(work.run_sort(user_thread + "--snapshot-every 1s").err, Catch::Contains("add -Se"));
    CHECK(work.count("bytes.lost.unsaved") == work.count("bytes.produced"));
    CHECK(work.by_decode().empty());
}

TEST_CASE("each copy rule saves what its arithmetic says") {
    const auto [rule, ring] = GENERATE(table<std::string, std::uint64_t>(
        {{"new", 16384}, {"old", 16384}, {"new", 4096}, {"modulo", 4096}, {"", 4096}}));
    CAPTURE(rule, ring);
    const Workspace work;
    work.run_sort(user_thread + "--verify -Se --snapshot-every 70us --set tool.latency=0 --set tool.copy_time=0 -m," +
                  std::to_string(ring) + "B --set driver.etm_sync_period=256" +
                  (rule.empty() ? "" : " --set tool.snapshot_copy=" + rule));
    // Every perf since 5.14 takes the distance modulo the ring, so that is the default.
    const bool is_modulo = rule.empty() || rule == "modulo";
    std::vector<std::uint64_t> expected;
    std::uint64_t head = 0;
    for (const std::uint64_t size : sizes_harvested(work)) {
        head += size;
        const std::uint64_t fresh = is_modulo && size % ring != 0 ? size % ring : std::min(size, ring);
        expected.push_back(rule == "old" && head >= ring ? ring : fresh);
    }
    CHECK(expected.size() > 4);
    CHECK(dumped_by_perf(work, "AUXTRACE", "size") == expected);
    CHECK((work.count("bytes.repeated") != 0) == (rule == "old"));
    check_perf_agrees(work);
}

TEST_CASE("polling saves what a ring could not hold, and leaves the tracer and the links alone") {
    const Workspace work;
    const std::string options = user_thread + "--verify --reg-log -m,32K --set tool.latency=0 --set tool.copy_time=0";
    work.run_sort(options);
    CHECK(work.count("bytes.lost.ring_full") > 20'000);
    const std::string upstream = work.writes_to("etm0") + work.writes_to("funnel0") + work.writes_to("tmc_etf0");

    work.run_sort(options + " --poll-every 50us");
    CHECK(work.count("bytes.delivered") == work.count("bytes.produced"));
    CHECK(work.count("costs.polls.count") == sizes_harvested(work).size() - 1);
    CHECK(work.count("harvests.2.time_ns") - work.count("harvests.1.time_ns") == Approx(50'000).epsilon(0.05));
    CHECK(work.writes_to("etm0") + work.writes_to("funnel0") + work.writes_to("tmc_etf0") == upstream);
    check_perf_agrees(work);
    // A harvest decodes from its first sync to the flush that ends it.
    CHECK(work.count("workload.captured_instructions") == work.by_perf().size());
}

TEST_CASE("a poll drains a shared sink, and a pause does not") {
    const Workspace work;
    work.run_sort("-e cs_etm//u -C 0,3 --verify --poll-every 100us");
    CHECK(work.count("harvests.0.sink_users") == 2);
    CHECK(work.count("harvests.0.size") > 0);
    work.run_sort("-e cs_etm//u -C 0,3 --verify -e cycles/aux-action=pause,period=100000/");
    CHECK(work.count("harvests.0.sink_users") == 2);
    CHECK(work.count("harvests.0.size") == 0);
}

TEST_CASE("perf ends although its own trace keeps waking it") {
    const Workspace work;
    work.run_sort("-e cs_etm//u -C 0 -m,4K --poll-every 46us --set tool.cpu_mask=1 --set tool.latency=200us --verify");
    CHECK(work.count("workload.instructions") == shipped_sort_addresses().size());
}

TEST_CASE("cycle events pause and resume the trace") {
    const Workspace work;
    work.run_sort(
        "--per-thread --verify -e cs_etm/aux-action=start-paused/u -e cycles/aux-action=resume,period=100000/ "
        "-e cycles/aux-action=pause,period=150000/" +
        cured_pauses);
    check_perf_agrees(work);
    CHECK(work.count("gap_totals.count") == 0);
    // On from cycle 100,000 to 150,000 and from 200,000 to the end. The counters stand still in their handlers.
    const Addresses decoded = work.by_perf();
    const Addresses& all = shipped_sort_addresses();
    CHECK(decoded.size() == Approx(50'000 + all.size() - 200'000).margin(2'000));
    const Addresses near_resume(all.begin() + 97'000, all.begin() + 110'000);
    CHECK(is_part_of({decoded.begin(), decoded.begin() + 10'000}, near_resume));
    CHECK_THAT(difference(tail_of(decoded, 10'000), tail_of(all, 10'000)), Catch::Equals(""));
    CHECK(sizes_harvested(work).size() == 2);
}

TEST_CASE("an SG table restarts on a page, and save and restore where it left off") {
    const Workspace work;
    // The ring of 8 MiB needs a table of three pages.
    const std::string ring = GENERATE("32K", "8M");
    const std::string options = "--verify --poll-every 40us --set tool.latency=0 --set driver.cap_direct=false -m," +
                                ring + straight_in + user_thread;
    for (const auto& [platform, unit] : {std::pair<std::string, std::uint64_t>{"juno", 4096}, {"soc600", 16}}) {
        CAPTURE(platform, ring);
        work.run(fmt::format("--platform {} --workload {} {}", platform, shipped("traces/sort.tfr"), options));
        std::vector<std::uint64_t> starts{0};
        for (const std::uint64_t size : sizes_harvested(work)) {
            starts.push_back(round_up(starts.back() + size, unit));
        }
        starts.pop_back();
        CHECK(dumped_by_perf(work, "AUX", "offset") == starts);
        CHECK(work.count("bytes.delivered") == work.count("bytes.produced"));
        CHECK(work.report("misuse").elements().empty());
        check_perf_agrees(work);
    }
}

TEST_CASE("an ETR in the ring overwrites unread trace unless it is capped") {
    const std::string platform = GENERATE("juno", "soc600");
    const Workspace work;
    const std::string command = "--platform " + platform + " --workload " + shipped("traces/sort.tfr") + straight_in +
                                user_thread + "--verify --poll-every 50us -m,32K --set tool.latency=300us";
    CHECK_THAT(work.run(command + " --set driver.cap_direct=false").out, Catch::Contains("while still unread"));
    CHECK(work.count("bytes.lost.overwritten") > 10'000);
    CHECK(work.report("gaps.0.cause").string() == "overwritten");
    work.run(command);
    CHECK(work.count("bytes.lost.overwritten") == 0);
    CHECK(work.count("bytes.repeated") == 0);
    const Addresses decoded = judge_with_perf(work.out()).by_tid.at(1000);
    REQUIRE(decoded.size() > 20'000);
    CHECK(std::equal(decoded.begin(), decoded.begin() + 20'000, shipped_sort_addresses().begin()));
}

TEST_CASE("a capped flat buffer stops at the ring's end") {
    const Workspace work;
    work.run("--platform soc600 --workload " + shipped("traces/sort.tfr") + straight_in + user_thread +
             "--verify --reg-log -m,64K --poll-every 30us --set tool.latency=0 --set tool.copy_time=0");
    std::istringstream writes(work.writes_to("tmc_etr0"));
    std::uint64_t size = 0;
    std::uint64_t furthest = 0;
    for (std::string name, value; std::getline(writes >> std::ws, name, '=') >> value;) {
        size = name == "RSZ" ? 4 * std::stoull(value, nullptr, 16) : size;
        furthest = std::max<std::uint64_t>(furthest, name == "DBALO" ? std::stoull(value, nullptr, 16) + size : 0);
    }
    CHECK(work.count("costs.copies_saved.bytes") > 48 * kibibyte);
    CHECK(furthest == work.count("buffers.0.address") + 64 * kibibyte);
}

TEST_CASE("a capped buffer that wraps is put in order, at the cost of a copy") {
    const std::string platform = GENERATE("juno", "soc600");
    const Workspace work;
    work.run("--platform " + platform + " --workload " + shipped("traces/sort.tfr") + straight_in + user_thread +
             "--verify -m,32K");
    // One byte of the ring stays free, and so one page.
    CHECK(work.count("costs.copies.bytes") == 28 * kibibyte);
    CHECK(work.report("harvests.0.truncated").boolean());
    const Addresses decoded = judge_with_perf(work.out()).by_tid.at(1000);
    CHECK(decoded.size() > 70'000);
    CHECK_THAT(difference(decoded, tail_of(shipped_sort_addresses(), decoded.size())), Catch::Equals(""));
}

TEST_CASE("where an ETR cannot reach the ring, its trace is copied and the run says why") {
    const auto [options, reason] = GENERATE(table<std::string, std::string>({
        {user_thread + "--set tmc_etr0.coherent=false", "tmc_etr0.coherent is off"},
        {user_thread + "--set tmc_etr0.scatter_gather=false", "scatter_gather is off"},
        {user_thread + "--set tmc_etr0.generation=soc600 --set tmc_etr0.iommu=false", "neither a CATU nor an IOMMU"},
        {"-e cs_etm/@tmc_etf0/u --per-thread", "not an ETR"},
        {"-e cs_etm//u", "several CPUs share it"},
    }));
    const Workspace work;
    CHECK_THAT(work.run_sort("--verify" + straight_in + options).err, Catch::Contains(reason));
    CHECK(work.count("costs.copies_saved.count") == 0);
    CHECK(work.count("instructions.delivered") == shipped_sort_addresses().size());
}

TEST_CASE("the slowdown is what the traced CPU spends on tracing") {
    const Workspace work;
    const std::string options = user_thread + "--poll-every 100us --set driver.cached_buffer=";
    const auto extra_time = [&work] {
        return static_cast<double>(work.count("workload.time_ns") - work.count("workload.untraced_time_ns"));
    };
    const auto copy_time = [&work] { return static_cast<double>(work.count("costs.copies.time_ns")); };
    work.run_sort(options + "off");
    CHECK(copy_time() ==
          Approx(8'100'000.0 / (4 * mebibyte) * static_cast<double>(work.count("costs.copies.bytes"))).epsilon(0.001));
    // 218,093 instructions at 850 MHz, and four system calls.
    const double untraced = static_cast<double>(work.count("workload.untraced_time_ns"));
    CHECK(untraced == Approx(218'093 / 0.85 + 4 * 500).margin(10));
    CHECK(std::stod(work.report("workload.slowdown").scalar()) == Approx(extra_time() / untraced).epsilon(0.001));
    const double beside_copies = extra_time() - copy_time() - static_cast<double>(work.count("costs.polls.time_ns"));
    CHECK(beside_copies > 0);
    CHECK(beside_copies < static_cast<double>(work.count("costs.register_accesses.time_ns")));
}

TEST_CASE("a run that only counts gives the size that its file would have") {
    const Workspace work;
    const std::string options = user_thread + "--snapshot-every 100us -m,8K --set tool.snapshot_copy=old";
    work.run_sort(options);
    const std::uint64_t size = std::filesystem::file_size(work.out() / "perf.data");
    CHECK(work.count("file_bytes") == size);
    CHECK(work.count("file_growth.1.bytes") - work.count("file_growth.0.bytes") == Approx(8192).margin(200));
    work.shell("mv out/report.json stored.json");
    work.run_sort(options + " --count-only");
    CHECK(work.shell("cmp stored.json out/report.json && ls out").out == "dmesg.txt\nreport.html\nreport.json\n");
}

TEST_CASE("a snapshot file grows by the trace until the ring fills, and then by the ring unless the rule is new") {
    const Workspace work;
    // A sixteenth of the ring fills in a sixteenth of the time.
    constexpr double ring = 256 * kibibyte;
    const std::string shorter = "--for 15s -m,256K ";
    work.run_variant("snapshot-growth.json", shorter + "--set tool.snapshot_copy=new");
    const auto harvested = static_cast<double>(work.count("costs.copies.bytes"));
    CHECK(static_cast<double>(work.count("file_bytes")) == Approx(harvested).epsilon(0.05));
    const double snapshots_until_full = 150 * ring / harvested;
    REQUIRE(snapshots_until_full < 100);
    work.run_variant("snapshot-growth.json", shorter);
    CHECK(static_cast<double>(work.count("file_growth.29.bytes")) == Approx(harvested / 5).epsilon(0.1));
    CHECK(static_cast<double>(work.count("file_bytes")) == Approx((151 - snapshots_until_full) * ring).epsilon(0.03));
}

TEST_CASE("in the four configs of the overhead table, each drain takes from the workload what its parts add up to") {
    const auto [way, counted, fitted_ns] = GENERATE(
        table<std::string, std::string, double>({{"snapshot", "signals", 2'120'000}, {"poll", "polls", 455'000}}));
    const std::uint64_t period_ms = GENERATE(10, 100);
    CAPTURE(way, period_ms);
    const Workspace work;
    work.run_variant(fmt::format("drain-{}-{}ms.json", way, period_ms), "--for 505ms");
    const auto figure = [&work](const std::string& path) { return static_cast<double>(work.count(path)); };
    const double drains = figure("costs." + counted + ".count");
    CHECK(work.count("costs." + counted + ".count") == 500 / period_ms);
    const double lost_ns = std::stod(work.report("workload.overhead").scalar()) * figure("workload.time_ns");
    const double parts_ns = drains * fitted_ns + figure("costs.copies.time_ns") + figure("costs.file_writes.time_ns") +
                            figure("costs.register_accesses.time_ns");
    // The parts include the boot's register accesses, and leave out entries to the kernel.
    CHECK(lost_ns == Approx(parts_ns).margin(100'000 + drains * 1000));
}

TEST_CASE("every way to drain gives the same files in lockstep, and works with RISC-V trace") {
    const std::string drain =
        GENERATE(std::string("-Se --snapshot-every 90us -m,32K"), "--poll-every 60us",
                 "-e cycles/aux-action=pause,period=70000/ -e cycles/aux-action=resume,period=90000/");
    CAPTURE(drain);
    const Workspace work;
    work.run_sort(user_thread + drain + straight_in);
    work.run_sort(user_thread + drain + straight_in + "--lockstep --out lockstep");
    CHECK(work.shell("diff -r out lockstep").status == 0);
    for (const std::string platform : {"k3", "ramsink"}) {
        work.run(fmt::format("--platform {} -e rvtrace//u --per-thread --verify --workload {} {}", platform,
                             shipped("traces/sort-rv64.tfr"), drain));
        CHECK(sizes_harvested(work).size() > 1);
    }
}

TEST_CASE("the share captured is of all the repeats") {
    const Workspace work;
    work.run_sort("--per-thread --repeat 3");
    CHECK(work.count("workload.captured_instructions") == 3 * shipped_sort_addresses().size());
}

TEST_CASE("a flag's times for snapshots replace a config's, and commas join events") {
    const Workspace work;
    write_file(work / "run.json", R"({"format": 1, "session": {"per_thread": true, "snapshot_every": "70 us"}})");
    work.run_sort("run.json --snapshot-at 100us");
    CHECK(work.count("costs.signals.count") == 1);

    work.run_sort("--per-thread -e cs_etm/retstack,cycacc/u -e cycles/aux-action=pause,period=5000/");
    const std::uint64_t traced = work.count("instructions.traced");
    work.run_sort("--per-thread -e '{cs_etm/retstack,cycacc/u, cycles/aux-action=pause,period=5000/}'");
    CHECK(work.count("instructions.traced") == traced);
    CHECK(traced < shipped_sort_addresses().size() / 2);
}

}  // namespace
}  // namespace tracefab::test
