// What perf records under a real kernel, against what it records under our model of that kernel.
#include <fmt/ranges.h>

#include <algorithm>
#include <regex>
#include <sstream>

#include "end_to_end/guest.hpp"
#include "full/guest_programs.hpp"
#include "full/releases.hpp"

namespace tracefab::test {
namespace {

/// What becomes of the perf tool while the program runs.
enum class Tool : std::uint8_t {
    Prompt,     ///< It reads the ring during each of the program's sleeps.
    Held,       ///< It reads nothing, and so enables nothing again, until the program has ended.
    Signalled,  ///< It takes a snapshot during the second sleep.
};

struct Scenario {
    std::string name;
    unsigned cpu = 0;
    Tool tool = Tool::Prompt;
    std::string options;
    std::string bursts;  ///< A thousand calls are 4,000 instructions, and about 2 KiB of trace.
    std::string flags;   ///< As Linux's source has them. This shows that the scenario is what its name says.
};

struct Recorded {
    std::string flags;                 ///< For each AUX record: T if TRUNCATED, O if OVERWRITE, or a dash.
    std::vector<std::uint64_t> sizes;  ///< Of the same.
    std::uint64_t saved = 0;           ///< The bytes of trace in the file.
};

Recorded recorded_in(const Workspace& work, const std::string& perf, const std::string& file) {
    const CommandResult dump =
        work.shell("set -o pipefail; " + perf + " script --no-itrace -D -i " + file + " | grep -a PERF_RECORD_AUX");
    INFO(dump.err);
    REQUIRE(dump.status == 0);
    const std::regex aux(R"(PERF_RECORD_AUX offset: \w+ size: (\w+) flags: \w+ \[(\w*)\])");
    const std::regex auxtrace(R"(PERF_RECORD_AUXTRACE size: (\w+))");
    Recorded recorded;
    std::istringstream lines(dump.out);
    for (std::string line; std::getline(lines, line);) {
        if (std::smatch found; std::regex_search(line, found, aux)) {
            recorded.sizes.push_back(std::stoull(found[1], nullptr, 16));
            recorded.flags += (recorded.flags.empty() ? "" : " ") + (found.length(2) == 0 ? "-" : found.str(2));
        } else if (std::regex_search(line, found, auxtrace)) {
            recorded.saved += std::stoull(found[1], nullptr, 16);
        }
    }
    return recorded;
}

std::string text_of(const Recorded& recorded) {
    return fmt::format("{} bytes, flagged {}; {} saved", fmt::join(recorded.sizes, ", "), recorded.flags,
                       recorded.saved);
}

/// A real task also has page faults and ticks in its trace, and its interrupts take another time.
bool is_roughly(std::uint64_t model, std::uint64_t real) {
    return std::max(model, real) - std::min(model, real) <= real / 20 + 128;
}

std::string guest_commands(const Scenario& scenario, const std::string& file) {
    std::string text = fmt::format("{} --per-thread -o {} ./bursts {} &\n",
                                   perf_record_on(scenario.cpu, scenario.options), file, scenario.bursts);
    if (scenario.tool != Tool::Prompt) {
        text += "until pidof bursts; do usleep 10000; done\n";
        text += scenario.tool == Tool::Held ? "kill -STOP $!; usleep 400000; kill -CONT $!\n"
                                            : "usleep 140000; kill -USR2 $!\n";
    }
    return text + "wait $!\n";
}

std::string model_options(const Scenario& scenario) {
    constexpr unsigned spare_cpu = 2;
    // The guest has no IOMMU.
    return fmt::format(
        "--set tmc_etr0.iommu=false --set os.cpu={} --set os.cpu_mask={} --set tool.cpu_mask={} "
        "--per-thread {} {} -- ./bursts {}",
        scenario.cpu, 1U << scenario.cpu, 1U << (scenario.tool == Tool::Held ? spare_cpu : scenario.cpu),
        scenario.options,
        scenario.tool == Tool::Held        ? "--set tool.latency=1s"
        : scenario.tool == Tool::Signalled ? "--snapshot-at 150ms"
                                           : "",
        scenario.bursts);
}

/// Further flags for either side.
struct Change {
    std::string in_guest;
    std::string in_model;
};

void compare_outcomes(const Workspace& work, const std::string& version, const std::vector<Scenario>& scenarios,
                      const Change& change = {}) {
    const std::string perf = prepare_linux(work, version);
    // The shell keeps to a CPU that no scenario uses.
    std::string script = "set -e; taskset -p 32 $$\n";
    for (std::size_t number = 0; number < scenarios.size(); ++number) {
        script += guest_commands(scenarios[number], fmt::format("{}.data", number));
    }
    run_in_guest(work, "--platform juno --linux " + version + build_guest_programs(work) + change.in_guest, script);
    CHECK_THAT(read_file(work.out() / "dmesg.txt"), Catch::Contains("Linux version " + version + "."));

    for (std::size_t number = 0; number < scenarios.size(); ++number) {
        const Scenario& scenario = scenarios[number];
        work.run("--platform juno --out model --set driver.version=" + version + change.in_model + " " +
                 model_options(scenario));
        const Recorded real = recorded_in(work, perf, fmt::format("out/{}.data", number));
        const Recorded model = recorded_in(work, perf, "model/perf.data");
        INFO(scenario.name << "\nLinux: " << text_of(real) << "\nmodel: " << text_of(model));
        CHECK(real.flags == scenario.flags);
        CHECK(model.flags == real.flags);
        CHECK(std::ranges::equal(model.sizes, real.sizes, is_roughly));
        CHECK(is_roughly(model.saved, real.saved));
    }
}

/// Each begins with an empty burst, so that perf has settled before the trace that matters.
std::vector<Scenario> scenarios_without_pauses(bool disables_on_cpu0) {
    const std::string etf = "-e cs_etm/@tmc_etf0/u";
    const std::string etr = "-e cs_etm/@tmc_etr0/u";
    return {
        {"the ETR wraps", 1, Tool::Prompt, etr + " -m,1M", "0 600 5", "- T -"},
        {"the ETF wraps", 1, Tool::Prompt, etf, "0 50 5", "- T -"},
        {"the ring fills", 1, Tool::Prompt, etr + " -m,16K", "0 20 3", "- T -"},
        {"a wrap truncates on CPU 0", 0, Tool::Held, etf, "0 50 5", disables_on_cpu0 ? "- T" : "- T -"},
        {"a wrap truncates on CPU 1", 1, Tool::Held, etf, "0 50 5", "- T"},
        {"a full ring truncates on CPU 0", 0, Tool::Held, etr + " -m,16K", "0 20 3",
         disables_on_cpu0 ? "- T" : "- T T"},
        {"a full ring truncates on CPU 1", 1, Tool::Held, etr + " -m,16K", "0 20 3", "- T"},
        {"a snapshot after a ring and a half", 1, Tool::Signalled, etr + " -m,64K -Se", "0 45 10", "O O O"},
        {"a snapshot after the ETF wraps", 1, Tool::Prompt, etf + " -m,128K -Se", "0 50 5", "O O O"},
    };
}

TEST_CASE("the driver model gives the AUX records that Linux 6.12 gives") {
    compare_outcomes(Workspace(), "6.12", scenarios_without_pauses(false));
}

TEST_CASE("the driver model gives the AUX records that Linux 7.3 gives") {
    compare_outcomes(Workspace(), "7.3", scenarios_without_pauses(true));
}

/// The windows recur at the rate of the tick, which would take its time out of all of them or of none.
const std::string without_tick = " --append nohz_full=1";

TEST_CASE("the driver model gives the AUX records that Linux 7.3 gives for pauses") {
    compare_outcomes(
        Workspace(), "7.3",
        {
            {"three windows on the ETR", 1, Tool::Prompt, pausing("tmc_etr0", 200'000), "0 3300", "- - - -"},
            {"a sleep after the first", 1, Tool::Prompt, pausing("tmc_etr0", 200'000), "0 1300 2000", "- - - - -"},
            {"three windows on the ETF", 1, Tool::Prompt, pausing("tmc_etf0", 100'000), "0 3300", "-"},
            {"a window wraps the ETF", 1, Tool::Held, pausing("tmc_etf0", 200'000), "0 3300", "T T"},
        },
        {without_tick, ""});
}

TEST_CASE("the firmware's size for an ETR's buffer does in the model what it does in Linux") {
    const std::string size = " --set tmc_etr0.buffer_size=128KiB";
    compare_outcomes(
        Workspace(), GENERATE("6.12", "7.3"),
        {{"a snapshot of more than that", 1, Tool::Prompt, "-e cs_etm/@tmc_etr0/u -m,64K -Se", "0 100 5", "O O O"}},
        {size, size});
}

TEST_CASE("the model's cure for pauses gives what the same cure gives in Linux 7.3") {
    const Workspace work;
    REQUIRE(work.tracefab("linux --prepare --linux 7.3 --headers").status == 0);
    const CommandResult build =
        work.shell("cache=" + quoted_word(prepared_dir()) + R"(-7.3 && cp -r "$cache/headers/coresight" . &&
        sed -i 's/if (csdev->refcnt && !event->hw.state)/& { CS_UNLOCK(drvdata->base); tmc_disable_hw(drvdata); } &/' \
            coresight/coresight-tmc-etr.c &&
        make -C "$cache/headers/build" M="$PWD/coresight" CROSS_COMPILE=aarch64-linux-gnu- CONFIG_DEBUG_INFO_BTF_MODULES= \
            CC=aarch64-linux-gnu-gcc CONFIG_CC_HAS_MIN_FUNCTION_ALIGNMENT= coresight-tmc.ko)");
    INFO(build.err);
    REQUIRE(build.status == 0);
    compare_outcomes(
        work, "7.3", {{"three windows on the ETR", 1, Tool::Prompt, pausing("tmc_etr0", 200'000), "0 3300", "- - -"}},
        {without_tick + " --module coresight/coresight-tmc.ko", " --set driver.pause_restart=disable_first"});
}

}  // namespace
}  // namespace tracefab::test
