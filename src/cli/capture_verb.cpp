#include <fmt/core.h>

#include <array>
#include <iostream>

#include "cli/common_flags.hpp"
#include "cli/placed_images.hpp"
#include "cli/prepare.hpp"
#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "decode/trace_import.hpp"
#include "host/lists.hpp"
#include "host/replacement.hpp"
#include "text/shell_words.hpp"
#include "text/wording.hpp"
#include "workload/capture/capture.hpp"
#include "workload/import/log.hpp"

namespace tracefab::cli {
namespace {

constexpr std::array<Flag, 13> capture_flags{{
    {"output", "FILE", "The recording to write", 'o'},
    {"from", "SOURCE", "Import a snapshot folder, a perf.data, or a CSV or Tarmac log (- is standard input)"},
    {"elf", "ELF[@BIAS]", "The code that a log ran, and how far from its linked address it was loaded", {}, true},
    {"symfs", "DIR", "Where the programs and libraries of a perf.data are (default: symfs beside it)"},
    {"buffer", "NAME", "Import only this buffer of a snapshot"},
    {"cycle-length", "N", "How many units of a log's times make a cycle"},
    {"untimed", "", "Ignore the source's cycles, so that the CPU's ipc sets the pace"},
    {"sysroot", "DIR", "Where the program's loader and libraries are"},
    {"max-instructions", "N", "Cut the recording here, and end the program"},
    environment_flag,
    {"arch", "LEVEL", "The instructions that the core has: armv8.0 (the default) or armv8.2"},
    {"prepare", "", "Fetch Debian 12's qemu-user into the cache, unless a QEMU with plugins is at hand"},
    mirror_flag,
}};

std::filesystem::path output_of(const Arguments& arguments) {
    arguments.operands(0);
    if (!arguments.has("output")) {
        throw InputError("-o", "name the recording to write, such as -o program.tfr");
    }
    return *arguments.text("output");
}

CaptureOptions options_from(const Arguments& arguments) {
    const std::filesystem::path output = output_of(arguments);
    if (!arguments.command() || arguments.command()->empty()) {
        throw InputError("capture", "name the program after --, or a source with --from");
    }
    CaptureOptions options{.command = *arguments.command(),
                           .output = output,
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

imports::Options import_options_from(const Arguments& arguments) {
    arguments.refuse({"sysroot", "env", "arch"}, "it is for a program, and --from runs none");
    if (arguments.command()) {
        throw InputError("--from", "give a source or a program, not both");
    }
    imports::Options options{.source = *arguments.text("from"),
                             .output = output_of(arguments),
                             .symfs = arguments.text("symfs"),
                             .buffer = arguments.text("buffer"),
                             .cycle_length = positive_count(arguments, "cycle-length"),
                             .keeps_times = !arguments.has("untimed"),
                             .max_instructions = positive_count(arguments, "max-instructions").value_or(UINT64_MAX)};
    std::vector<std::filesystem::path> inputs{options.source};
    for (const Json& word : arguments.values("elf")) {
        const ElfFile elf = place_elf(word.string(), options.code);
        const Isa* const isa = elf.little_endian_64 && !elf.code.empty() ? isa_of_elf_machine(elf.machine) : nullptr;
        if (isa == nullptr || (options.isa != nullptr && isa != options.isa)) {
            throw InputError(word.string(),
                             fmt::format("this is not a linked {} program or library",
                                         options.isa != nullptr ? options.isa->name : "aarch64 or rv64"));
        }
        options.isa = isa;
        inputs.emplace_back(options.code.back().path);
    }
    for (const std::filesystem::path& input : inputs) {
        if (std::error_code ignored; std::filesystem::equivalent(input, options.output, ignored)) {
            throw InputError("-o", "the recording would replace " + shell_word(input.string()));
        }
    }
    return options;
}

ExitStatus perform_import(const Arguments& arguments) {
    const imports::Options options = import_options_from(arguments);
    const bool is_trace = decode::holds_trace(options.source);
    if (is_trace) {
        arguments.refuse({"elf", "cycle-length"},
                         "it is for a log; a snapshot has its code, and a perf.data a --symfs");
    } else {
        arguments.refuse({"buffer"}, "it is for a snapshot");
        arguments.refuse({"symfs"},
                         "it is for a perf.data, which must be a regular file; name a log's code with --elf");
    }
    const RemovedOnSignal partial(temporary_name_for(options.output, "run.tfr"));
    const imports::Result result = is_trace ? decode::import_trace(options) : imports::import_log(options);
    print_warnings(result.warnings);
    std::cerr << fmt::format("Recorded {} of {} in {}, {} and {}{}\n", counted(result.instructions, "instruction"),
                             counted(result.cpus, "CPU"), shell_word(options.output.string()),
                             result.has_times ? "with their own times" : "without times",
                             result.gaps != 0 ? "with " + counted(result.gaps, "gap") : "without gaps",
                             result.was_cut ? "; cut before the source ended" : "");
    return ExitStatus::Success;
}

ExitStatus perform_capture(const Arguments& arguments) {
    if (arguments.has("prepare")) {
        return prepare_capture(arguments);
    }
    arguments.refuse({"mirror"}, "it needs --prepare");
    if (arguments.has("from")) {
        return perform_import(arguments);
    }
    arguments.refuse({"elf", "symfs", "buffer", "cycle-length", "untimed"}, "it needs --from");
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
            .purpose =
                "Record an AArch64 or RV64GC Linux program under qemu-user, or import a trace or a log, to replay it",
            .usage =
                "tracefab capture -o FILE [OPTION]... [--] PROGRAM [ARG]...\n"
                "       tracefab capture -o FILE --from LOG|SNAPSHOT_FOLDER|PERF.DATA [--elf ELF]... [--symfs DIR]\n"
                "       tracefab capture --prepare [--mirror URL]",
            .example = "tracefab capture -o program.tfr -- ./program",
            .flags = capture_flags,
            .takes_command = true,
            .begins_command = [](const std::string& /*word*/) { return true; },
            .perform = perform_capture};
}

}  // namespace tracefab::cli
