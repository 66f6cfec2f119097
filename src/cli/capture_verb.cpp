#include <fmt/core.h>

#include <array>
#include <iostream>

#include "cli/common_flags.hpp"
#include "cli/prepare.hpp"
#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "host/lists.hpp"
#include "text/shell_words.hpp"
#include "text/wording.hpp"
#include "workload/capture/capture.hpp"

namespace tracefab::cli {
namespace {

constexpr std::array<Flag, 7> capture_flags{{
    {"output", "FILE", "The recording to write", 'o'},
    {"sysroot", "DIR", "Where the program's loader and libraries are"},
    {"max-instructions", "N", "Cut the recording here, and end the program"},
    environment_flag,
    {"arch", "LEVEL", "The instructions that the core has: armv8.0 (the default) or armv8.2"},
    {"prepare", "", "Fetch Debian 12's qemu-user into the cache, unless a QEMU with plugins is at hand"},
    mirror_flag,
}};

CaptureOptions options_from(const Arguments& arguments) {
    arguments.operands(0);
    if (!arguments.has("output")) {
        throw InputError("-o", "name the recording to write, such as -o program.tfr");
    }
    if (!arguments.command() || arguments.command()->empty()) {
        throw InputError("capture", "name the program after --");
    }
    CaptureOptions options{.command = *arguments.command(),
                           .output = *arguments.text("output"),
                           .plugin = this_program().capture_plugin(),
                           .sysroot = arguments.text("sysroot"),
                           .max_instructions = positive_count(arguments, "max-instructions"),
                           .level = arguments.text("arch")};
    for (const Json& variable : arguments.values("env")) {
        set_variable(options.environment, variable);
    }
    return options;
}

ExitStatus prepare_capture(const Arguments& arguments) {
    const auto qemu_for = [](const Isa* isa) { return qemu_user_for(*isa, this_program().capture_plugin()); };
    prepare_qemu(arguments, qemu_user_package, list_of(known_isas(), qemu_for));
    return ExitStatus::Success;
}

ExitStatus perform_capture(const Arguments& arguments) {
    if (arguments.has("prepare")) {
        return prepare_capture(arguments);
    }
    arguments.refuse({"mirror"}, "it needs --prepare");
    const CaptureOptions options = options_from(arguments);
    const CaptureResult result = capture(options);
    print_warnings(result.warnings);
    // Standard output is the program's.
    std::cerr << fmt::format("Recorded {} in {}; {}\n", counted(result.instructions, "instruction"),
                             shell_word(options.output.string()),
                             result.was_cut() ? "cut before the program ended"
                                              : fmt::format("the program's exit status was {}", result.exit_status));
    return ExitStatus::Success;
}

}  // namespace

Verb capture_verb() {
    return {.name = "capture",
            .purpose = "Record an AArch64 or RV64GC Linux program under qemu-user, to replay it later",
            .usage =
                "tracefab capture -o FILE [OPTION]... [--] PROGRAM [ARG]...\n       tracefab capture --prepare "
                "[--mirror URL]",
            .example = "tracefab capture -o program.tfr -- ./program",
            .flags = capture_flags,
            .takes_command = true,
            .begins_command = [](const std::string& /*word*/) { return true; },
            .perform = perform_capture};
}

}  // namespace tracefab::cli
