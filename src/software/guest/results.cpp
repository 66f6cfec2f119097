#include "software/guest/results.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace tracefab::guest {
namespace {

/// The rest of the first line that has `start`.
std::optional<std::string> line_from(const std::string& text, std::string_view start) {
    const std::size_t found = text.find(start);
    return found != std::string::npos ? std::optional(text.substr(found, text.find_first_of("\r\n", found) - found))
                                      : std::nullopt;
}

std::optional<std::string> first_fault(const std::string& console) {
    for (const char* start : {"tracefab: ", "Unable to handle", "kernel BUG at", "Internal error:", "Kernel panic"}) {
        if (auto line = line_from(console, start)) {
            return line;
        }
    }
    return std::nullopt;
}

}  // namespace

bool has_booted(QemuSystem& qemu) {
    return qemu.channel(Channel::Status).text().starts_with("init");
}

Ending judge_ending(QemuSystem& qemu, const std::string& why_stopped) {
    using enum Ending::Kind;
    const std::string status = qemu.channel(Channel::Status).text();
    const std::optional<std::string> fault = first_fault(qemu.channel(Channel::Console).text());
    const ChildProcess::Ending end = qemu.status().value();
    const std::string how_qemu_ended =
        fmt::format("QEMU {} {}", end.by_signal ? "was killed by signal" : "exited with status", end.number);
    if (const auto refusal = line_from(status, "refused ")) {
        return {NotBooted, "the kernel " + *refusal + "; see dmesg.txt"};
    }
    if (!has_booted(qemu)) {
        return {NotBooted, fault.value_or(why_stopped.empty() ? how_qemu_ended : why_stopped)};
    }
    if (fault && line_from(qemu.channel(Channel::Console).text(), "Kernel panic")) {
        return {Oops, *fault};
    }
    if (const auto exit = line_from(status, "exit ")) {
        return {Exited, "", std::atoi(exit->substr(exit->find(' ')).c_str())};
    }
    if (!why_stopped.empty()) {
        return {Stopped, why_stopped};
    }
    return end.is_success() ? Ending{PoweredOff, "it was shut down before the command ended"}
                            : Ending{QemuDied, how_qemu_ended};
}

std::string kernel_log_of(QemuSystem& qemu) {
    std::string log = qemu.channel(Channel::Log).text();
    std::string console = qemu.channel(Channel::Console).text();
    std::erase(console, '\r');
    return log.empty() || line_from(console, "Kernel panic") ? console : log;
}

}  // namespace tracefab::guest
