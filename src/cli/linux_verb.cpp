#include <algorithm>
#include <array>
#include <csignal>
#include <iostream>

#include "cli/common_flags.hpp"
#include "cli/junit_file.hpp"
#include "cli/prepare.hpp"
#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "report/failure.hpp"
#include "report/sections/timing.hpp"
#include "report/text/open_commands.hpp"
#include "report/text/summary.hpp"
#include "run/config_keys.hpp"
#include "run/run.hpp"
#include "run/run_plan.hpp"
#include "software/guest/qemu_system.hpp"
#include "text/wording.hpp"

namespace tracefab::cli {
namespace {

constexpr auto linux_flags = std::to_array<Flag>({
    {"prepare", "", "Fetch Debian's kernel, busybox and perf into the cache, once; QEMU too, if need be"},
    mirror_flag,
    {"headers", "", "With --prepare: also the kernel's headers and the drivers' source"},
    {"platform", "NAME|FILE", "The board"},
    {"set", "PATH=VALUE", "Change a parameter, such as tmc_etf0.size=8KiB", 0, true},
    schedule_flag,
    {"selftests", "", "Run perf's own CoreSight tests, after the command if there is one"},
    {"selftest", "NAME", "Run only this one of them, such as test_arm_coresight", 0, true},
    junit_flag,
    {"gdb", "PORT", "Wait for gdb on this port of 127.0.0.1"},
    {"out", "DIR", "Where the results go (default: out)"},
    {"limit", "TIME", "Stop the guest at this time of its own"},
    {"verify", "", "Decode the trace in the command's files, and compare it with what ran"},
    {"seed", "N", "Make other random choices, such as how the CPUs interleave"},
    {"timing", "", "Print the margin of each of the drivers' waits"},
    {"reg-log", "", "Write every register access to registers.csv"},
    {"waves", "NAME,...|all", "As for run", 0, true},
    {"waves-window", "FROM..TO", "As for run"},
    {"timeline", "", "As for run"},
    {"truth", "", "As for run"},
});

/// What `git bisect run` takes for a commit that cannot be tested.
constexpr ExitStatus not_booted{125};

guest::Release chosen_release(const Arguments& arguments) {
    const std::optional<Json> version = arguments.value("linux");
    return version ? guest::Release(*version) : guest::Release();
}

ExitStatus prepare_guest(const Arguments& arguments) {
    const Installation& installation = this_program();
    const guest::Release release = chosen_release(arguments);
    prepare_qemu(arguments, qemu_system_package,
                 std::array{guest::qemu_system_for(release, installation.guest_plugin())});
    std::vector<std::string> words{release.folder(), release.version()};
    if (arguments.has("headers")) {
        words.emplace_back("headers");
    }
    run_preparation(arguments, installation.prepare_linux(), words);
    return ExitStatus::Success;
}

/// A config for the Linux model lends its board. All else in it, such as a limit or an expectation, is about a run that
/// does not take place.
RunConfig board_of(RunConfig written) {
    Names others(written.keys.begin(), written.keys.end());
    std::erase_if(others, [](std::string_view key) { return key == "platform" || key == "set"; });
    written.warn_of_keys(
        others, R"(the guest's command replaces the run that it describes; only "platform" and "set" are used)");
    return {.platform = written.platform,
            .platform_relative_to = written.platform_relative_to,
            .settings = written.settings,
            .warnings = written.warnings};
}

RunConfig config_of_guest(const Arguments& arguments) {
    const std::vector<std::string>& files = arguments.operands(1);
    RunConfig config = files.empty() ? RunConfig{} : read_run_config(files.front());
    const bool asks_for_selftests = arguments.has("selftests") || arguments.has("selftest");
    if (arguments.command() ? arguments.command()->empty() : !config.guest && !asks_for_selftests) {
        throw InputError("linux", "give a command for the guest after --, such as -- ls /sys/bus/coresight/devices");
    }
    if (std::ranges::any_of(keys_without_guest, [&config](std::string_view key) { return config.has_key(key); })) {
        config = board_of(config);
    }
    guest::Request request = config.guest.value_or(guest::Request{});
    if (arguments.command()) {
        request.supplies.command = shell_command(*arguments.command());
    }
    if (asks_for_selftests) {
        request.selftests.emplace();
    }
    read_guest_options(option_values(arguments), {}, request);
    if (!request.selftests) {
        arguments.refuse({"junit"}, "it needs --selftests");
    }
    if (arguments.has("junit")) {
        request.junit = arguments.text("junit");
    }
    config.guest = request;
    apply_common_flags(arguments, config);
    return config;
}

ExitStatus status_of_guest(const guest::Ending& ending, RunReport report) {
    if (ending.kind == guest::Ending::Kind::NotBooted) {
        return not_booted;
    }
    std::erase_if(report.mishaps, [](const Mishap& mishap) { return mishap.path == guest::Ending::exit_status_path; });
    return reasons_to_fail(report).empty() ? ExitStatus{ending.exit_status} : ExitStatus::Failure;
}

ExitStatus perform_linux(const Arguments& arguments) try {
    if (arguments.has("prepare")) {
        arguments.operands(0);
        return prepare_guest(arguments);
    }
    arguments.refuse({"headers", "mirror"}, "it needs --prepare");
    JunitFile::check_name(arguments.value("junit"));
    const RunConfig config = config_of_guest(arguments);
    JunitFile junit(config.guest->junit);

    std::signal(SIGPIPE, SIG_IGN);  // A reader that leaves stops the guest in good order.
    const auto software = guest_for(config, this_program());
    RunReport report = run(config, this_program(), software);
    print_warnings(report.warnings);
    // Standard output is the command's.
    std::cerr << findings_text(report) << open_commands(report, config.out)
              << (config.timing ? "\n" + timing_table(report.records) : "");
    if (report.ending_signal != 0) {
        throw Interrupted(report.ending_signal);
    }
    junit.write(software->selftest_cases());
    return status_of_guest(software->ending(), std::move(report));
} catch (const guest::NoKernel& error) {
    std::cerr << "tracefab: " << printable(error.what()) << '\n';
    return not_booted;
}

}  // namespace

Verb linux_verb() {
    static const std::vector<Flag> flags = with_guest_flags(linux_flags);
    return {.name = "linux",
            .purpose = "Boot a real Linux kernel on a simulated board, and run a command in it",
            .usage =
                "tracefab linux [CONFIG] [OPTION]... [-- COMMAND]\n       tracefab linux [CONFIG] [OPTION]... "
                "--selftests [--junit FILE]\n       tracefab linux --prepare [--linux 6.12|7.3] "
                "[--headers] [--mirror URL]",
            .example = "tracefab linux --platform juno --out out -- perf record -e cs_etm/@tmc_etr0/u --per-thread ls",
            .flags = flags,
            .takes_command = true,
            .perform = perform_linux};
}

}  // namespace tracefab::cli
