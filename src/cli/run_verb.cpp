#include <algorithm>
#include <array>
#include <csignal>
#include <iostream>

#include "cli/common_flags.hpp"
#include "cli/junit_file.hpp"
#include "cli/perf_record_flags.hpp"
#include "cli/program.hpp"
#include "cli/standard_output.hpp"
#include "cli/verb.hpp"
#include "config/quantities.hpp"
#include "files/elf/elf.hpp"
#include "report/failure.hpp"
#include "report/sections/timing.hpp"
#include "report/text/summary.hpp"
#include "run/config_keys.hpp"
#include "run/run.hpp"
#include "run/run_plan.hpp"
#include "text/shell_words.hpp"

namespace tracefab::cli {
namespace {

constexpr std::array<Flag, 45> listed_run_flags{{
    {"platform", "NAME|FILE", "The board"},
    {"set", "PATH=VALUE", "Change a parameter, such as tmc_etf0.size=8KiB or 'cpu*.ipc=2'", 0, true},
    schedule_flag,
    {"workload", "FILE", "Replay a recording, a workload script, a snapshot folder or a perf.data"},
    {"script", "FILE", "Drive the registers with a script, in place of Linux"},
    {"sysroot", "DIR", "Where PROGRAM's loader and libraries are"},
    environment_flag,
    {"out", "DIR", "Where the results go (default: out)"},
    {"verify", "", "Decode the trace and compare it with what ran"},
    {"limit", "TIME", "Kill the program at this simulated time"},
    {"for", "TIME", "Start the workload over until this much simulated time has passed"},
    {"repeat", "N", "Run the workload N times on the same hardware"},
    {"seed", "N", "Make other random choices: a workload script's branches, jitter, a memory's latencies"},
    {"timing", "", "Print the margin of every wait, and the time with interrupts off"},
    {"reg-log", "", "Write every register access to registers.csv"},
    {"waves", "NAME,...|all", "Write these components' handshakes, states and levels to waves.vcd", 0, true},
    {"waves-window", "FROM..TO", "The time that the waves cover (default: the whole run)"},
    {"timeline", "", "Write timeline.json, for Perfetto"},
    {"truth", "", "Write truth.csv: what ran, and what became of its trace"},
    {"lockstep", "", "Tick everything on every cycle: slow, same results"},
    {"shuffle", "SEED", "Tick simultaneous edges in a random order: same results"},
    {"event", "EVENT", "perf's event: cs_etm// or rvtrace// (the default), cycles, instructions", 'e', true},
    {"output", "FILE", "Copy perf.data to this file", 'o'},
    {"quiet", "", "Print no summary unless the run fails", 'q'},
    {"count", "N", "Take a sample every N events", 'c'},
    {"freq", "HZ", "Take this many samples a second (default: 4000)", 'F'},
    {"call-chains", "", "Record each sample's call chain", 'g'},
    {"call-graph", "fp[,DEPTH]", "The same, to a depth of at most 127"},
    {"per-thread", "", "Trace only the first thread, into one AUX ring"},
    {"all-cpus", "", "Trace every CPU all the time, whatever runs on it", 'a'},
    {"cpu", "LIST", "The same for some CPUs, such as 0,2-3", 'C'},
    {"timestamp", "", "From driver.version=6.12 on, turn on the trace's timestamps", 'T'},
    {"mmap-pages", ",SIZE", "Size of the AUX ring (default: 4M)", 'm'},
    {"filter", "FILTER", "Trace only some code, such as 'filter main @./program'", 0, true},
    {"snapshot", "[e][SIZE]", "Snapshot mode; e takes one at the end, SIZE bounds each", 'S'},
    {"snapshot-every", "TIME", "Take a snapshot this often"},
    {"snapshot-at", "TIME,...", "Take snapshots at these times"},
    {"poll-every", "TIME", "Have a worker drain the sink this often"},
    {"count-only", "", "Report the size of perf.data, but store no trace"},
    {"sysfs", "", "Trace through sysfs, not perf"},
    {"sink", "NAME", "sysfs: the sink"},
    {"source", "NAME", "sysfs: a source (default: all that reach the sink)", 0, true},
    {"buffer-size", "SIZE", "sysfs: the ETR's buffer (default: its buffer_size, or 1M)"},
    {"flush-at", "FUNCTION", "sysfs: flush the sink through the CTIs there, or at an address"},
    {"stop-on-flush", "", "sysfs: have the sink stop at a flush"},
}};

std::span<const Flag> run_flags() {
    static const std::vector<Flag> all = [] {
        std::vector<Flag> flags = with_guest_flags(listed_run_flags);
        std::ranges::copy(other_perf_flags(), std::back_inserter(flags));
        return flags;
    }();
    return all;
}

/// Otherwise it is a config. A bare name may be in PATH or in the sysroot.
bool names_a_program(const std::string& word) {
    std::error_code ignored;
    return std::filesystem::exists(word, ignored) ? is_elf_file(word) : !std::filesystem::path(word).has_extension();
}

constexpr std::array<std::string_view, 16> perf_flags{
    "event",       "per-thread", "mmap-pages", "all-cpus", "cpu",  "filter",      "snapshot",   "snapshot-every",
    "snapshot-at", "poll-every", "count-only", "count",    "freq", "call-chains", "call-graph", "timestamp"};

constexpr std::array<std::string_view, 5> sysfs_flags{"sink", "source", "buffer-size", "flush-at", "stop-on-flush"};

/// Of perf's "-m PAGES,AUX", only the AUX part matters here. Either may be left out.
std::optional<Json> aux_part(const Json& value) {
    const std::string& text = value.string();
    const std::size_t comma = text.find(',');
    if (comma != 0 && parse_size(Json::from_flag("-m", text.substr(0, comma))) == 0) {
        throw value.error("the data ring needs at least one page; to size only the AUX ring, write -m ,16M");
    }
    return comma == std::string::npos ? std::nullopt : std::optional(Json::from_flag("-m", text.substr(comma + 1)));
}

void apply_perf_flags(const Arguments& arguments, RunConfig& config) {
    arguments.refuse({"flush-at", "stop-on-flush"}, "it needs --sysfs");
    arguments.refuse(sysfs_flags,
                     "it needs --sysfs; for perf, name the sink in the event (cs_etm/@NAME/u) and the size with -m");
    if (!std::holds_alternative<os::PerfRequest>(config.session)) {
        config.session = os::PerfRequest{};
    }
    auto& request = std::get<os::PerfRequest>(config.session);
    if (arguments.has("all-cpus") || arguments.has("per-thread")) {
        request.cpus.reset();
        request.all_cpus = arguments.has("all-cpus") || (request.all_cpus && arguments.has("cpu"));
    }
    if (arguments.has("call-graph") || arguments.has("call-chains")) {
        request.samples.call_graph = arguments.value("call-graph").value_or(Json::from_flag("-g", "fp"));
    }
    if (arguments.has("filter")) {
        request.filter = {.texts = arguments.values("filter")};
    }
    request.per_thread = request.per_thread || arguments.has("per-thread");
    request.sample_times = request.sample_times || arguments.has("timestamp");
    request.drain.count_only = request.drain.count_only || arguments.has("count-only");
    const SessionChanges changes{
        .events = arguments.has("event") ? std::optional(Json::array_of(arguments.values("event"))) : std::nullopt,
        .aux_size = arguments.has("mmap-pages") ? aux_part(*arguments.value("mmap-pages")) : std::nullopt,
        .cpus = arguments.value("cpu"),
        .count = arguments.value("count"),
        .frequency = arguments.value("freq"),
        .snapshot = arguments.value("snapshot"),
        .snapshot_every = arguments.value("snapshot-every"),
        .snapshot_at = arguments.value("snapshot-at"),
        .poll_every = arguments.value("poll-every")};
    changes.apply_to(config.session);
}

void apply_sysfs_flags(const Arguments& arguments, RunConfig& config) {
    arguments.refuse(perf_flags, "it is perf's, and cannot be used with --sysfs");
    if (!std::holds_alternative<os::SysfsRequest>(config.session)) {
        if (!arguments.has("sink")) {
            throw InputError("--sysfs", "name the sink, such as --sink tmc_etr0");
        }
        config.session = os::SysfsRequest{};
    }
    auto& request = std::get<os::SysfsRequest>(config.session);
    request.sink = arguments.value("sink").value_or(request.sink);
    request.sources = arguments.has("source") ? arguments.values("source") : request.sources;
    request.flush_at = arguments.has("flush-at") ? arguments.value("flush-at") : request.flush_at;
    if (arguments.has("stop-on-flush")) {
        request.stop_on_flush = Json::from_flag("--stop-on-flush", "true");
    }
    SessionChanges{.buffer_size = arguments.value("buffer-size")}.apply_to(config.session);
}

void apply_session_flags(const Arguments& arguments, RunConfig& config) {
    if (const auto file = arguments.value("script")) {
        config.script = script::read_source(file->string());
        config.warn_of_keys({"session", "repeat", "for"}, "the script replaces the Linux model");
    }
    const bool asks_for_perf =
        std::ranges::any_of(perf_flags, [&](std::string_view flag) { return arguments.has(flag); });
    if (config.script) {
        const std::string reason = "it is for the Linux model, which the script replaces; leave out one of them";
        arguments.refuse(perf_flags, reason);
        arguments.refuse({"sysfs", "repeat", "for"}, reason);
        arguments.refuse(sysfs_flags, reason);
    } else if (arguments.has("sysfs") || (std::holds_alternative<os::SysfsRequest>(config.session) && !asks_for_perf)) {
        apply_sysfs_flags(arguments, config);
    } else {
        apply_perf_flags(arguments, config);
    }
}

void apply_guest_flags(const Arguments& arguments, guest::Request& request) {
    const std::string reason = R"(it is for the Linux model, which the config's "linux" replaces)";
    arguments.refuse(keys_without_guest, reason);
    arguments.refuse(perf_flags, reason);
    arguments.refuse(names_of(other_perf_flags(), &Flag::name), reason);
    arguments.refuse({"output", "sysfs"}, reason);
    arguments.refuse(sysfs_flags, reason);
    if (arguments.command()) {
        throw InputError(
            "run", "the config's guest has a command; to give it another, use `tracefab linux CONFIG -- COMMAND`");
    }
    read_guest_options(option_values(arguments), {}, request);
}

ExitStatus perform_run(const Arguments& arguments) {
    print_warnings(check_other_perf_flags(arguments));
    const RunConfig config = config_of_run(arguments);
    std::optional<PerfOutput> output;
    if (const auto name = arguments.value("output")) {
        std::vector<std::filesystem::path> inputs(arguments.operands().begin(), arguments.operands().end());
        inputs.emplace_back(config.platform ? config.platform_relative_to / config.platform->string() : "");
        if (const auto* workload = std::get_if<std::filesystem::path>(&config.workload)) {
            inputs.push_back(*workload);
        }
        output.emplace(*name, config, inputs);
    }
    if (config.guest) {
        std::signal(SIGPIPE, SIG_IGN);  // A reader that leaves stops the guest in good order.
    }
    JunitFile junit(config.guest ? config.guest->junit : std::nullopt);
    const auto guest = config.guest ? guest_for(config, this_program()) : nullptr;
    const RunReport report = run(config, this_program(), guest);
    print_warnings(report.warnings);
    const bool has_failed = !reasons_to_fail(report).empty();
    const bool is_quiet = arguments.has("quiet") && !has_failed;
    std::cout << (is_quiet ? "" : with_colour(summary_text(report, config.out)))
              << (config.timing ? "\n" + timing_table(report.records) : "");
    if (output) {
        output->write();
        if (const auto file = output->file(); file && !is_quiet) {
            std::cout << "perf.data is also in " << shell_word(file->string()) << ". It needs "
                      << shell_word((config.out / "symfs").string())
                      << ", which the next run into that folder replaces\n";
        }
    }
    if (report.ending_signal != 0) {
        std::cout.flush();
        throw Interrupted(report.ending_signal);
    }
    if (guest) {
        junit.write(guest->selftest_cases());
    }
    return has_failed ? ExitStatus::Failure : ExitStatus::Success;
}

}  // namespace

RunConfig config_of_run(const Arguments& arguments) {
    const std::vector<std::string>& files = arguments.operands(1);
    RunConfig config = files.empty() ? RunConfig{} : read_run_config(files.front());
    apply_common_flags(arguments, config);
    if (config.guest) {
        apply_guest_flags(arguments, *config.guest);
        return config;
    }
    arguments.refuse(names_of(guest_flags, &Flag::name),
                     R"(it is for a guest; give a config that has "linux", or use `tracefab linux`)");
    apply_workload_flags(arguments, config);
    apply_session_flags(arguments, config);
    return config;
}

Verb run_verb() {
    return {.name = "run",
            .purpose = "Trace a program or a recording on a simulated board",
            .usage = "tracefab run [CONFIG] [OPTION]... [--workload FILE | [--] PROGRAM [ARG]...]",
            .example = "tracefab run --platform juno -e cs_etm/@tmc_etr0/u --per-thread --out out -- ./program",
            .flags = run_flags(),
            .takes_command = true,
            .begins_command = names_a_program,
            .perform = perform_run};
}

}  // namespace tracefab::cli
