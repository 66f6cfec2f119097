#include "software/guest/ending.hpp"

#include <fmt/core.h>

#include <array>

#include "text/wording.hpp"

namespace tracefab::guest {

void Ending::enter_in(Findings& findings) const {
    // In the order of Kind.
    static constexpr std::array keys{"exited", "not_booted", "oops", "powered_off", "stopped", "qemu_died"};
    static constexpr std::array words{"", "did not boot", "crashed", "ended early", "was stopped", "was lost"};
    const bool has_exited = kind == Kind::Exited;
    findings.section = {
        .key = "guest",
        .value = Json::object()
                     .add("ending", keys[raw(kind)])
                     .add("exit_status", has_exited ? Json(static_cast<std::uint64_t>(exit_status)) : Json())
                     .add("cause", has_exited ? Json() : Json(cause))
                     .add("instructions", instructions)
                     .add("time_ns", whole_nanoseconds(time))
                     .add("instruction_time_ns", whole_nanoseconds(instruction_time))};
    const std::string text =
        has_exited ? fmt::format("ran {} at {} ns each; the command exited with status {}",
                                 counted(instructions, "instruction"), whole_nanoseconds(instruction_time), exit_status)
                   : fmt::format("{}: {}", words[raw(kind)], printable(cause));
    findings.lines = labelled("Guest", text);
    if (has_exited && exit_status != 0) {
        findings.mishaps.push_back({std::string(exit_status_path), 0, exit_status});
    } else if (!has_exited && kind != Kind::Stopped) {  // The outcome tells of that.
        findings.mishaps.push_back({"guest.ending", keys[raw(Kind::Exited)], keys[raw(kind)]});
    }
    if (kind == Kind::NotBooted || kind == Kind::Oops || kind == Kind::QemuDied) {
        findings.headline = "The guest ";
        findings.headline_cause = text;
    }
}

}  // namespace tracefab::guest
