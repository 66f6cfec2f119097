#include "cli/program.hpp"

#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <iostream>
#include <optional>

#include "cli/documents.hpp"
#include "cli/standard_output.hpp"
#include "cli/verb.hpp"
#include "config/object_reader.hpp"
#include "host/host_process.hpp"
#include "host/interrupted.hpp"
#include "text/names.hpp"
#include "text/wording.hpp"

namespace tracefab::cli {
namespace {

std::optional<Installation> running_program;

std::string where_examples_are() {
    return fmt::format("\nThe configs/ and traces/ that examples name are in {}\n",
                       printable(this_program().traces().parent_path().string()));
}

std::string overview(std::span<const Verb> verbs) {
    std::string text =
        "tracefab simulates a CoreSight trace fabric, cycle by cycle.\n\nusage: tracefab VERB [--help] ... | "
        "--version\n\n";
    for (const Verb& verb : verbs) {
        text += fmt::format("  {:<10}{}\n", verb.name, verb.purpose);
    }
    return text + where_examples_are();
}

ExitStatus dispatch(std::span<const std::string> words) {
    const std::vector<Verb> verbs = all_verbs();
    if (words.empty()) {
        std::cerr << overview(verbs);
        return ExitStatus::BadInput;
    }
    const std::string& first = words.front();
    if (first == "--help" || first == "-h" || first == "help" || first == "--version") {
        std::cout << (first == "--version" ? "tracefab " TRACEFAB_VERSION "\n" : overview(verbs));
        return ExitStatus::Success;
    }
    const Verb& verb = verbs[require_known("verb", first, names_of(verbs, &Verb::name), Place("command line"))];
    const Arguments arguments(verb.flags, words.subspan(1), verb.begins_command);
    if (arguments.command() && !verb.takes_command) {
        throw InputError("--", fmt::format("{} runs no program; see --help", verb.name));
    }
    if (!arguments.has("help")) {
        return verb.perform(arguments);
    }
    std::cout << verb_help(verb)
              << (verb.example.find("configs/") != std::string_view::npos ? where_examples_are() : "");
    return ExitStatus::Success;
}

/// A shell stops its script only if the signal itself ended us.
int end_by(int signal) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return shell_signal_base + signal;  // Our parent left it blocked.
}

/// A write past the limit on file size then fails, and is reported as any other. Unlike an ignored signal, a handler
/// does not pass to the programs that we start.
void survive_file_size_limit() {
    const auto inherited = std::signal(SIGXFSZ, [](int /*signal*/) {});
    if (inherited == SIG_IGN) {
        std::signal(SIGXFSZ, SIG_IGN);
    }
}

ExitStatus complain(std::string_view kind, const std::exception& error, ExitStatus status) {
    std::cerr << "tracefab: " << kind << printable(error.what()) << '\n';
    return status;
}

}  // namespace

std::vector<Verb> all_verbs() {
    return {run_verb(),      test_verb(),  sweep_verb(), capture_verb(), decode_verb(),
            platform_verb(), linux_verb(), serve_verb(), generate_verb()};
}

void print_warnings(std::span<const std::string> warnings) {
    for (const std::string& warning : warnings) {
        std::cerr << "tracefab: warning: " << printable(warning) << '\n';
    }
}

const Installation& this_program() {
    return running_program.value();
}

int run_program(int argc, char** argv, const Installation& installation, ComponentTypes more_types) {
    survive_file_size_limit();
    std::vector<ComponentType> types(installation.types.begin(), installation.types.end());
    types.insert(types.end(), more_types.begin(), more_types.end());
    running_program.emplace(installation).types = types;
    try {
        check_types(types);
        StandardOutput output;
        const ExitStatus status = dispatch(std::vector<std::string>(argv + 1, argv + argc));
        output.finish();
        return raw(status);
    } catch (const Interrupted& interruption) {
        return end_by(interruption.signal);
    } catch (const InputError& error) {
        return raw(complain("", error, ExitStatus::BadInput));
    } catch (const std::filesystem::filesystem_error& error) {
        return raw(complain("", error, ExitStatus::BadInput));
    } catch (const std::exception& error) {
        return raw(complain("internal error: ", error, ExitStatus::InternalError));
    }
}

}  // namespace tracefab::cli

// SystemC's library refers to sc_main even when the program has a main of its own.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) {
    return EXIT_FAILURE;
}
