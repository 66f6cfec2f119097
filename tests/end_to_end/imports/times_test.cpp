// Workloads that bring their own times.
#include <algorithm>
#include <map>
#include <random>

#include "end_to_end/imports/logs.hpp"

namespace tracefab::test {
namespace {

/// The CPUs have 1 GHz, and the ETR takes a byte in every four of their cycles.
void write_slow_drain(const Workspace& work) {
    write_file(work / "drain.json", R"({"format": 1, "name": "drain", "clocks": {"cpu": "1 GHz", "slow": "250 MHz"},
      "components": {
        "cpu0": {"type": "cpu", "clock": "cpu"}, "etm0": {"type": "etm4", "base": "0x23040000", "cpu": "cpu0"},
        "cpu1": {"type": "cpu", "clock": "cpu"}, "etm1": {"type": "etm4", "base": "0x23140000", "cpu": "cpu1"},
        "funnel": {"type": "funnel", "base": "0x20040000", "inputs": 2, "clock": "cpu"},
        "etf": {"type": "etf", "base": "0x20010000", "clock": "cpu"},
        "neck": {"type": "resizer", "clock": "slow", "out_width": 8},
        "etr": {"type": "etr", "base": "0x20070000", "clock": "cpu", "width": 8}},
      "links": [["etm0", "funnel.in0"], ["etm1", "funnel.in1"], ["funnel", "etf"], ["etf", "neck"], ["neck", "etr"]]})");
}

/// The time of each row of truth.csv in ps, by CPU.
std::map<unsigned, std::vector<std::int64_t>> true_times(const Workspace& work) {
    std::istringstream rows(work.shell(R"(awk -F, 'NR > 1 {printf "%d %.0f\n", $1, $6 * 1000}' out/truth.csv)").out);
    std::map<unsigned, std::vector<std::int64_t>> times;
    unsigned cpu = 0;
    for (std::int64_t time = 0; rows >> cpu >> time;) {
        times[cpu].push_back(time);
    }
    return times;
}

/// A log of blocks of three instructions, with system calls, and the cycle on which each block ends.
struct UnevenLog {
    std::string text;
    std::vector<std::int64_t> ends;

    void add(unsigned cpu, std::uint64_t cycle, unsigned blocks, std::uint64_t longest_step) {
        std::mt19937 random(cpu + 1);
        ends.clear();
        for (std::uint64_t start = 0x8000; blocks-- != 0; start = 0x8000 + random() % 64 * 16) {
            for (std::uint64_t offset = 0; offset < 12; offset += 4) {
                cycle += random() % 4 != 0 ? random() % 3 : random() % longest_step;
                const std::uint32_t last = start == 0x8100 ? a64_svc : a64_br;
                text += tarmac_line(cycle, start + offset, offset == 8 ? last : a64_nop, cpu);
            }
            ends.push_back(static_cast<std::int64_t>(cycle));
        }
    }
};

}  // namespace

TEST_CASE("the same stream fills the ETF in bursts as arithmetic says, and not when it is even") {
    constexpr std::uint64_t burst = 8000;
    constexpr std::uint64_t mean_step = 20;
    const Workspace work;
    write_slow_drain(work);
    const auto peak_with = [&](std::uint64_t step) {
        std::string log;
        for (std::uint64_t index = 0; index < 4 * burst; ++index) {
            log += tarmac_line(index / burst * burst * mean_step + index % burst * step, 0x8000, a64_br);
        }
        import_log(work, log);
        work.run("--platform drain.json -e cs_etm/@etr/u --per-thread --workload log.tfr --verify");
        CHECK(work.count("instructions.delivered") == 4 * burst);
        return static_cast<double>(work.count("components.etf.peak_bytes"));
    };
    // Each instruction makes an atom and an exact match, of a byte each. Frames hold 119 such bytes in 128.
    const auto backlog = [](double step) { return burst * (2 - step / 4) * 128 / 119; };
    for (const std::uint64_t step : {1, 4}) {
        const double peak = peak_with(step);
        CHECK(peak == Approx(backlog(static_cast<double>(step))).epsilon(0.02));
    }
    CHECK(peak_with(mean_step) <= 64);
}

TEST_CASE("cycle counts give back the imported times, and import as the same times") {
    const Workspace work;
    UnevenLog log;
    log.add(0, 1000, 3000, 900);
    import_log(work, log.text);
    const std::string run =
        "--platform etb10 --set etb0.size=1MiB -e cs_etm/cycacc,cc_threshold=4/ --per-thread --verify ";
    // After each count: the blocks so far, and the sum of the counts.
    work.run(run + "--workload log.tfr --out board");
    std::istringstream counts(
        work.tracefab(R"(decode board | awk '$5 ~ /\.\./ {n++} $6 == "cycles" {print n, sum += $5}')").out);
    work.run(run + "--workload board --truth");
    const std::vector<std::int64_t> replayed = true_times(work)[0];
    std::size_t checked = 0;
    std::size_t blocks = 0;
    for (std::int64_t sum = 0; counts >> blocks >> sum; ++checked) {
        REQUIRE(sum == log.ends.at(blocks - 1) - log.ends.front());
        REQUIRE(sum * 1000 == replayed.at(blocks - 1) - replayed.front());
    }
    CHECK(checked > 2000);
}

TEST_CASE("CPUs keep the cycles of the log, also against each other") {
    const Workspace work;
    write_slow_drain(work);
    UnevenLog log;
    std::map<unsigned, std::vector<std::int64_t>> logged;
    for (const auto& [cpu, start] : {std::pair{1U, 90'000}, {0U, 1000}}) {
        log.add(cpu, start, 500, 2000);
        logged[cpu] = log.ends;
    }
    import_log(work, log.text);
    work.run("--platform drain.json -e cs_etm/@etr/u --workload log.tfr --verify --truth");
    auto times = true_times(work);
    const std::int64_t origin = times[0].at(0) / 1000 - logged[0][0];
    for (auto& [cpu, cycles] : times) {
        std::ranges::transform(cycles, cycles.begin(), [origin](std::int64_t time) { return time / 1000 - origin; });
    }
    CHECK((times == logged));
}

TEST_CASE("a stall makes instructions later by its length, and never earlier") {
    const Workspace work;
    write_slow_drain(work);
    UnevenLog log;
    log.add(0, 0, 5000, 3);
    import_log(work, log.text);
    work.run(
        "--platform drain.json --set etf.size=512 --set driver.etm_stall=1 -e cs_etm/@etr/u --per-thread "
        "--workload log.tfr --verify --truth");
    const std::vector<std::int64_t> times = true_times(work)[0];
    REQUIRE(times.size() == log.ends.size());
    std::vector<std::int64_t> lags;
    for (std::size_t index = 0; index < times.size(); ++index) {
        lags.push_back((times[index] - times[0]) / 1000 - (log.ends[index] - log.ends[0]));
    }
    CHECK(std::ranges::is_sorted(lags));
    CHECK(lags.back() > 10'000);
    CHECK(lags.back() == static_cast<std::int64_t>(work.count("components.cpu0.stall_cycles")));
}

TEST_CASE("timed workloads give the same trace in lockstep") {
    const std::string options = GENERATE(
        "-e cs_etm/cycacc,timestamp/ --set os.tick=3us", "-e cs_etm/cycacc/k --set os.tick=7us",
        "-e cs_etm/retstack,autofdo/u --set driver.strobe_window=500 --set driver.strobe_period=3 --per-thread",
        "-e cs_etm/branch_broadcast/u --set etf.size=512 --set driver.etm_stall=1 --set os.tick=2us");
    CAPTURE(options);
    const Workspace work;
    write_slow_drain(work);
    UnevenLog log;
    log.add(0, 0, 3000, 5);
    log.add(1, 77, 200, 9000);
    import_log(work, log.text + tarmac_line(50'000, 0x9000, a64_svc) + tarmac_line(50'001, 0x9004, a64_br),
               GENERATE("", "--untimed"));
    const std::string run = "--platform drain.json --workload log.tfr " + options;
    work.run(run + " --out fast");
    work.run(run + " --out slow --lockstep");
    CHECK(work.shell("cmp fast/perf.data slow/perf.data && cmp fast/report.json slow/report.json").status == 0);
}

TEST_CASE("a script's phases run at their own IPC, and the others at the CPU's") {
    const Workspace work;
    write_slow_drain(work);
    write_file(work / "phases.json", R"({"format": 1, "programs": {"main": [
        {"compute": 30000, "ipc": 3}, {"compute": 10000}, {"compute": 1000, "ipc": 0.1}]}})");
    const std::string run =
        "--platform drain.json --set cpu0.ipc=0.5 -e cs_etm/@etr/u --per-thread --workload phases.json ";
    work.run(run + "--verify --truth");
    const std::vector<std::int64_t> times = true_times(work)[0];
    CHECK(static_cast<double>(times.back() - times.front()) / 1000 == Approx(10'000 + 20'000 + 10'000).margin(20));

    // The recording must not be cut as if all of it ran at the CPU's rate.
    write_file(work / "phases.json", R"({"format": 1, "programs": {"main": [{"compute": 100000000, "ipc": 4}]}})");
    work.run(run + "--for 100us");
    CHECK(work.count("instructions.retired") > 300'000);
    CHECK(work.shell("grep -c 'was cut' out/report.json").out == "0\n");
}

TEST_CASE("samples of instructions are spread by instructions, whatever time those take") {
    const Workspace work;
    write_file(work / "phases.json", R"({"format": 1, "programs": {"main": [{"repeat": 200, "steps": [
        {"compute": 40000, "function": "burst", "ipc": 4}, {"compute": 10000, "function": "misses", "ipc": 0.25}]}]}})");
    work.run("--platform juno --workload phases.json -e instructions -c 30011");
    const auto samples_in = [&](const std::string& function) {
        return std::stod(
            work.shell("perf script -i out/perf.data --symfs out/symfs -F ip,sym | grep -c " + function).out);
    };
    CHECK(samples_in("burst") == Approx(200 * 40000 / 30011.0).margin(4));
    CHECK(samples_in("misses") == Approx(200 * 10000 / 30011.0).margin(4));
}

TEST_CASE("a gap's time allows for a pause before it, and code that the source lacks takes its time") {
    const Workspace work;
    write_slow_drain(work);
    std::string log;
    for (std::uint64_t index = 0; index < 20'000; ++index) {
        log += tarmac_line(index < 10'000 ? index * 20 : 50'000'000 + index, 0x8000, a64_br);
    }
    import_log(work, log);
    const std::string run = "--platform drain.json -e cs_etm/@etr/u --per-thread --workload log.tfr --truth ";
    work.run(run + "--set etf.size=512");
    const double first_lost = std::stod(work.shell("awk -F, '$7 == \"overflow\" {print $6; exit}' out/truth.csv").out);
    CHECK(first_lost > 50e6);
    CHECK(std::stod(work.report("gaps.0.time_ns").scalar()) == Approx(first_lost).margin(10));

    import_log(work, tarmac_line(1, 0x8000, a64_svc) + tarmac_line(2, 0x8004, a64_br), "--untimed");
    work.run(run + "--set cpu0.unknown_code_time=700");
    const std::vector<std::int64_t> times = true_times(work)[0];
    CHECK(times.at(1) - times.at(0) == 701'000);
}

TEST_CASE("a register script runs a log at its own times") {
    const Workspace work;
    std::string log;
    for (std::uint64_t index = 0; index < 1000; ++index) {
        log += tarmac_line(index * 1000 + index % 2, 0x8000 + index % 10 * 4, index % 10 == 9 ? a64_br : a64_nop);
    }
    import_log(work, log);
    write_file(work / "steps.json", R"({"format": 1, "steps": [{"run": 505}, {"run": "all"}]})");
    work.run("--platform etb10 --script steps.json --workload log.tfr");
    CHECK(static_cast<double>(work.count("time_ns")) == Approx(1'000'000).epsilon(0.005));
}

}  // namespace tracefab::test
