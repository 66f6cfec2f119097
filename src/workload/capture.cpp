#include "workload/capture.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <limits>

#include "files/recording_writer.hpp"
#include "workload/guest_program.hpp"
#include "workload/guest_recorder.hpp"
#include "workload/qemu_process.hpp"

namespace tracefab {
namespace {

constexpr int shell_signal_base = 128;

void check_options(const CaptureOptions& options, const GuestProgram& guest) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(options.plugin, ignored)) {
        throw InputError(options.plugin.string(), "the QEMU plugin is missing; build or install tracefab again");
    }
    if (std::filesystem::equivalent(options.output, guest.program.path, ignored)) {
        throw InputError(options.output.string(), "the recording would replace the program; choose another name");
    }
    for (const std::string& variable : options.environment) {
        if (variable.find('=') == std::string::npos) {
            throw InputError(variable, "an environment variable needs the form NAME=VALUE");
        }
    }
}

/// Feeds the recorder until QEMU has ended, by itself or by our hand. Returns the signal that interrupted us, if any.
std::optional<int> follow(QemuProcess& qemu, GuestRecorder& recorder, const HeldSignals& signals) {
    using std::chrono::milliseconds;
    constexpr milliseconds longest_pause{8};
    constexpr std::size_t worthwhile_words = qemu::Ring::capacity / 4;
    std::optional<int> interruption;
    milliseconds pause{};
    while (!interruption && !recorder.reached_limit() && !qemu.status()) {
        const std::span<const qemu::Word> words = qemu.read();
        recorder.take(words);
        if (words.empty()) {
            pause = std::min(pause + milliseconds(1), longest_pause);
        } else {
            pause = milliseconds(words.size() < worthwhile_words && !recorder.reached_limit() ? 1 : 0);
        }
        interruption = signals.wait(pause);
    }
    qemu.kill();
    recorder.take(qemu.read());
    // Ctrl-C reaches QEMU too, which may die of it before we have looked.
    return interruption ? interruption : signals.wait({});
}

}  // namespace

CaptureResult capture(const CaptureOptions& options) {
    if (options.command.empty()) {
        throw InputError("capture", "there is no program to record; give one after --");
    }
    const GuestProgram guest = find_guest_program(options.command.front(), options.sysroot);
    check_options(options, guest);

    const HeldSignals signals;
    RecordingWriter writer(options.output);
    GuestRecorder recorder(guest, writer, options.max_instructions.value_or(std::numeric_limits<std::uint64_t>::max()),
                           options.max_sleep);
    QemuProcess qemu(guest, options, signals);
    const std::optional<int> interruption = follow(qemu, recorder, signals);
    if (!recorder.started() && !interruption) {
        throw InputError(guest.qemu.string(),
                         fmt::format("it ended before the first instruction of {}; check that the program is sound, "
                                     "and that this is QEMU 7.2 with plugins, as Debian 12's qemu-user is",
                                     guest.program.path.string()));
    }
    const int status = *qemu.status();
    const std::optional<int> signal = WIFSIGNALED(status) ? std::optional(WTERMSIG(status)) : std::nullopt;
    recorder.finish(qemu.not_started(), interruption || recorder.reached_limit(), signal);

    CaptureResult result{.instructions = recorder.instructions(), .warnings = recorder.warnings()};
    if (interruption) {
        result.end = CaptureEnd::Interrupted;
        result.signal = *interruption;
        result.exit_status = shell_signal_base + *interruption;
    } else if (recorder.reached_limit()) {
        result.end = CaptureEnd::Limit;
    } else if (signal) {
        result.end = CaptureEnd::Killed;
        result.signal = *signal;
        result.exit_status = shell_signal_base + *signal;
        result.warnings.push_back(fmt::format("the program died of signal {} ({})", *signal, strsignal(*signal)));
    } else {
        result.exit_status = WEXITSTATUS(status);
    }
    writer.finish(result.was_cut());
    return result;
}

}  // namespace tracefab
