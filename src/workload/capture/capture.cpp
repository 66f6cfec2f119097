#include "workload/capture/capture.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <memory>

#include "files/recording/writer.hpp"
#include "qemu/capture/environment.hpp"
#include "text/names.hpp"
#include "workload/capture/newer_instruction.hpp"
#include "workload/capture/program.hpp"
#include "workload/capture/qemu_process.hpp"
#include "workload/capture/tree_recorder.hpp"

namespace tracefab {
namespace {

const ArchitectureLevel& chosen_level(const CaptureOptions& options, const Isa& isa) {
    for (const ArchitectureLevel& level : isa.levels) {
        const std::string name = lower_case(options.level.value_or(std::string(level.name)));
        if (name == level.name || name == level.march) {
            return level;
        }
    }
    const Names names = names_of(isa.levels, &ArchitectureLevel::name);
    throw InputError("--arch", unknown_name(fmt::format("{} level", isa.name), options.level.value(), names));
}

/// Programs try instructions under a handler to learn what the core has, so that is a doubt only if they fail.
void judge_suspects(const TreeRecorder& recorder, const CapturedProgram& guest, const Emulator& emulator,
                    CaptureResult& result) {
    for (const SuspectInstruction& suspect : recorder.suspects()) {
        if (suspect.was_handled && result.exit_status == 0) {
            return;
        }
        if (const auto newer = find_if_newer(suspect, emulator.qemu, *guest.isa, emulator.level)) {
            if (!suspect.was_handled || result.signal == SIGILL) {
                throw NewerInstructionError(guest.program.path.string(), *newer, "the capture is of",
                                            newer->had_by ? fmt::format("add --arch {}", newer->had_by->name) : "");
            }
            result.warnings.push_back(
                fmt::format("{}, is not in {}; the program caught SIGILL there, and may have failed for that",
                            newer->story, emulator.level.name));
            return;
        }
    }
}

struct Ending {
    std::optional<int> first_status;  ///< From waitpid().
    std::optional<int> interruption;  ///< The signal that we were sent.
    bool at_limit = false;
    bool left_processes = false;
};

void note_reports(const std::vector<QemuProcesses::Report>& reports, Ending& ending) {
    for (const QemuProcesses::Report& report : reports) {
        if (report.kind == QemuProcesses::Report::Kind::FirstEnded) {
            ending.first_status = report.status;
        } else if (report.kind == QemuProcesses::Report::Kind::Interrupted) {
            ending.interruption = report.status;
        }
    }
}

/// Feeds the recorder until every process has ended, or it is time to end them.
Ending follow(QemuProcesses& qemu, TreeRecorder& recorder, const HeldSignals& signals) {
    using std::chrono::milliseconds;
    using Clock = std::chrono::steady_clock;
    constexpr milliseconds longest_pause{8};
    // How long every task must have been blocked before we take it that none will wake.
    constexpr milliseconds patience{1000};
    constexpr std::size_t worthwhile_words = qemu::Ring::capacity / 4;
    Ending ending;
    milliseconds pause{};
    for (Clock::time_point latest_activity = Clock::now();;) {
        const Clock::time_point now = Clock::now();
        const std::vector<QemuProcesses::Report> reports = qemu.news();
        note_reports(reports, ending);
        // Ctrl-C reaches QEMU too, which may die of it before we have looked.
        const std::optional<int> signal = signals.wait({});
        ending.interruption = signal ? signal : ending.interruption;
        if (ending.interruption) {
            return ending;
        }
        const std::uint64_t words = recorder.take(reports);
        if (words != 0 || !reports.empty() || !recorder.all_are_blocked()) {
            latest_activity = Clock::now();
        }
        const bool is_stuck = now - latest_activity > patience;
        ending.at_limit = recorder.reached_limit() || (is_stuck && recorder.any_sleeps_past_limit());
        ending.left_processes = is_stuck && ending.first_status && !ending.at_limit;
        if (ending.at_limit || ending.left_processes || qemu.are_gone()) {
            return ending;
        }
        pause = words == 0 ? std::min(pause + milliseconds(1), longest_pause)
                           : milliseconds(words < worthwhile_words ? 1 : 0);
        ending.interruption = signals.wait(pause);
    }
}

CaptureResult result_of(const Ending& ending, const TreeRecorder& recorder) {
    CaptureResult result{.instructions = recorder.instructions(),
                         .warnings = {recorder.warnings().begin(), recorder.warnings().end()}};
    const int status = ending.first_status.value_or(W_EXITCODE(0, SIGKILL));
    if (ending.left_processes) {
        result.warnings.emplace_back(
            "processes that outlived the first were killed, because they were blocked or are not followed");
    }
    if (ending.interruption) {
        result.end = CaptureEnd::Interrupted;
        result.signal = *ending.interruption;
        result.exit_status = shell_signal_base + result.signal;
    } else if (ending.at_limit) {
        result.end = CaptureEnd::Limit;
    } else if (WIFSIGNALED(status)) {
        result.end = CaptureEnd::Killed;
        result.signal = WTERMSIG(status);
        result.exit_status = shell_signal_base + result.signal;
        result.warnings.push_back(
            fmt::format("the program died of signal {} ({})", result.signal, strsignal(result.signal)));
    } else {
        result.exit_status = WEXITSTATUS(status);
    }
    return result;
}

}  // namespace

void set_variable(std::vector<std::string>& environment, const Json& variable) {
    const std::string& text = variable.string();
    const std::size_t equals = text.find('=');
    const bool has_name = equals != 0 && equals != std::string::npos && text.find_first_of(" \t") > equals;
    if (!has_name || text.find('\0') != std::string::npos) {
        throw variable.error(in_quotes(text) + " is no environment variable; write NAME=VALUE");
    }
    std::erase_if(environment, [&](const std::string& old) { return old.starts_with(text.substr(0, equals + 1)); });
    environment.push_back(text);
}

CaptureResult capture(const CaptureOptions& options) {
    if (options.command.empty()) {
        throw InputError("capture", "there is no program to record; give one after --");
    }
    const CapturedProgram guest = find_guest_program(options.command.front(), options.sysroot);
    if (std::error_code ignored; std::filesystem::equivalent(options.output, guest.program.path, ignored)) {
        throw InputError(options.output.string(), "the recording would replace the program; choose another name");
    }
    const ArchitectureLevel& level = chosen_level(options, *guest.isa);
    const Emulator emulator{find_qemu(qemu_user_for(*guest.isa, options.plugin)), level};

    const HeldSignals signals;
    auto draft = std::make_unique<RecordingWriter>(options.output);
    SharedBoard board(options);
    board->qemu_reverses_environment = emulator.qemu.reverses_environment();
    board->qemu_has_vdso = emulator.qemu.has_vdso();
    TreeRecorder recorder(guest, options, emulator, board, *draft);
    std::vector<std::string> command = qemu_command(guest, emulator, board, SharedBoard::first_ring);
    const std::vector<std::string> environment =
        qemu::hand_over_environment(options.environment, emulator.qemu.reverses_environment(), command);
    command.insert(command.end(), {"--", guest.program.path});
    command.insert(command.end(), options.command.begin() + 1, options.command.end());
    QemuProcesses qemu(command, environment, signals);

    Ending ending = follow(qemu, recorder, signals);
    board->stopping = true;
    qemu.kill();
    if (!recorder.started() && !ending.interruption) {
        throw InputError(guest.program.path.string(),
                         fmt::format("{} ended before its first instruction; check that the program is sound",
                                     emulator.qemu.program.string()));
    }
    recorder.finish(ending.interruption || ending.at_limit);
    ending.at_limit |= recorder.reached_limit();
    CaptureResult result = result_of(ending, recorder);
    if (result.end != CaptureEnd::Interrupted) {
        judge_suspects(recorder, guest, emulator, result);
    }
    finish_recording(std::move(draft), recorder.notes(), options.output, result.was_cut());
    return result;
}

}  // namespace tracefab
