#include <fmt/core.h>

#include <array>
#include <csignal>
#include <iostream>

#include "cli/common_flags.hpp"
#include "cli/prepare.hpp"
#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "host/lists.hpp"
#include "report/text/open_commands.hpp"
#include "report/text/summary.hpp"
#include "run/run.hpp"
#include "software/guest/guest.hpp"
#include "software/guest/qemu_system.hpp"
#include "text/shell_words.hpp"
#include "text/wording.hpp"

namespace tracefab::cli {
namespace {

constexpr std::array<Flag, 19> linux_flags{{
    {"prepare", "", "Fetch Debian's kernel, busybox and perf into the cache, once; QEMU too, if need be"},
    mirror_flag,
    {"headers", "", "With --prepare: also the kernel's headers and the drivers' source"},
    {"linux", "6.12|7.3", "Which of Debian's kernels, with its perf (default: 6.12)"},
    {"platform", "NAME|FILE", "The board"},
    {"set", "PATH=VALUE", "Change a parameter, such as tmc_etf0.size=8KiB", 0, true},
    {"file", "FILE", "Put a file or a folder into the guest's working folder", 0, true},
    {"module", "KO", "Load this in place of the module of its name, or after the others", 0, true},
    {"modules", "DIR", "Take the modules from this tree"},
    {"kernel", "IMAGE", "Boot this kernel (default: Debian's)"},
    {"append", "ARGUMENTS", "Add to the kernel's command line", 0, true},
    {"gdb", "PORT", "Wait for gdb on this port of 127.0.0.1"},
    {"out", "DIR", "Where the results go (default: out)"},
    {"limit", "TIME", "Stop the guest at this time of its own"},
    {"verify", "", "Decode the trace in the command's files, and compare it with what ran"},
    {"reg-log", "", "Write every register access to registers.csv"},
    {"waves", "NAME,...|all", "As for run", 0, true},
    {"waves-window", "FROM..TO", "As for run"},
    {"timeline", "", "As for run"},
}};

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

/// One word is the shell's to read. Several are a program and its arguments.
std::string shell_command(const std::vector<std::string>& words) {
    std::string command;
    for (const std::string& word : words) {
        command += (words.size() == 1 ? word : single_quoted(word)) + " ";
    }
    command.back() = '\n';
    return command;
}

guest::Request guest_request(const Arguments& arguments) {
    if (!arguments.command() || arguments.command()->empty()) {
        throw InputError("linux", "give a command for the guest after --, such as -- ls /sys/bus/coresight/devices");
    }
    const auto paths = [&arguments](std::string_view flag) {
        return list_of(arguments.values(flag), [](const Json& value) { return std::filesystem::path(value.string()); });
    };
    guest::Request request{{arguments.text("kernel"), arguments.text("modules"), paths("module"), paths("file"),
                            shell_command(*arguments.command()), chosen_release(arguments)},
                           this_program().guest_plugin(),
                           this_program().guest_init()};
    for (const Json& more : arguments.values("append")) {
        request.kernel_arguments += more.string() + " ";
    }
    if (const auto port = arguments.value("gdb")) {
        const std::uint64_t number = parse_count(*port);
        if (number == 0 || number > UINT16_MAX) {
            throw port->error("a port is from 1 to 65535");
        }
        request.gdb_port = static_cast<std::uint16_t>(number);
    }
    return request;
}

ExitStatus status_of_guest(const guest::Ending& ending, Outcome outcome) {
    if (ending.kind == guest::Ending::Kind::NotBooted) {
        return not_booted;
    }
    const bool is_well = ending.kind == guest::Ending::Kind::Exited && outcome == Outcome::Finished;
    return is_well ? ExitStatus{ending.exit_status} : ExitStatus::Failure;
}

ExitStatus perform_linux(const Arguments& arguments) try {
    if (arguments.has("prepare")) {
        return prepare_guest(arguments);
    }
    arguments.refuse({"headers", "mirror"}, "it needs --prepare");
    const guest::Request request = guest_request(arguments);
    const std::vector<std::string>& files = arguments.operands(1);
    const RunConfig written = files.empty() ? RunConfig{} : read_run_config(files.front());
    RunConfig config{.platform = written.platform,
                     .platform_relative_to = written.platform_relative_to,
                     .settings = written.settings};
    config.verify = arguments.has("verify");
    apply_common_flags(arguments, config);
    if (request.gdb_port) {
        std::cerr << fmt::format("Waiting for gdb: target remote 127.0.0.1:{}\n", *request.gdb_port);
    }

    std::signal(SIGPIPE, SIG_IGN);  // A reader that leaves stops the guest in good order.
    const auto software = std::make_shared<guest::Guest>(request);
    const RunReport report = run(config, this_program(), software);
    print_warnings(report.warnings);
    // Standard output is the command's.
    std::cerr << findings_text(report) << open_commands(report, config.out);
    if (report.ending_signal != 0) {
        throw Interrupted(report.ending_signal);
    }
    return status_of_guest(software->ending(), report.outcome);
} catch (const guest::NoKernel& error) {
    std::cerr << "tracefab: " << printable(error.what()) << '\n';
    return not_booted;
}

}  // namespace

Verb linux_verb() {
    return {.name = "linux",
            .purpose = "Boot a real Linux kernel on a simulated board, and run a command in it",
            .usage =
                "tracefab linux [CONFIG] [OPTION]... -- COMMAND\n       tracefab linux --prepare [--linux 6.12|7.3] "
                "[--headers] [--mirror URL]",
            .example = "tracefab linux --platform juno --out out -- perf record -e cs_etm/@tmc_etr0/u --per-thread ls",
            .flags = linux_flags,
            .takes_command = true,
            .perform = perform_linux};
}

}  // namespace tracefab::cli
