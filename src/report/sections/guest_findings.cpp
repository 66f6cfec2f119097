#include "report/sections/guest_findings.hpp"

#include <fmt/core.h>

#include <array>

#include "text/wording.hpp"

namespace tracefab {
namespace {

struct GuestEnding {
    std::string_view key;
    std::string_view words;
};

// In the order of Findings::Ending.
constexpr std::array<GuestEnding, 6> guest_endings{{{"exited", ""},
                                                    {"not_booted", "did not boot"},
                                                    {"oops", "crashed"},
                                                    {"powered_off", "ended early"},
                                                    {"stopped", "was stopped"},
                                                    {"qemu_died", "was lost"}}};

}  // namespace

Json guest_json(const guest::Findings& findings) {
    const bool has_exited = findings.ending == guest::Findings::Ending::Exited;
    return Json::object()
        .add("ending", guest_endings[raw(findings.ending)].key)
        .add("exit_status", has_exited ? Json(static_cast<std::uint64_t>(findings.exit_status)) : Json())
        .add("cause", has_exited ? Json() : Json(findings.cause))
        .add("instructions", findings.instructions)
        .add("time_ns", whole_nanoseconds(findings.time))
        .add("instruction_time_ns", whole_nanoseconds(findings.instruction_time));
}

std::string early_ending_text(const guest::Findings& findings) {
    return fmt::format("{}: {}", guest_endings[raw(findings.ending)].words, printable(findings.cause));
}

std::string guest_line(const guest::Findings& findings) {
    if (findings.ending != guest::Findings::Ending::Exited) {
        return labelled("Guest", early_ending_text(findings));
    }
    return labelled("Guest", fmt::format("ran {} at {} ns each; the command exited with status {}",
                                         counted(findings.instructions, "instruction"),
                                         whole_nanoseconds(findings.instruction_time), findings.exit_status));
}

}  // namespace tracefab
