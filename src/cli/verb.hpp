#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/arguments.hpp"

namespace tracefab {
struct RunConfig;
}

namespace tracefab::cli {

enum class ExitStatus : int { Success = 0, Failure = 1, BadInput = 2, InternalError = 70 };

struct Verb {
    std::string_view name;
    std::string_view purpose;
    std::string_view usage;
    std::string_view example;
    std::span<const Flag> flags;
    bool takes_command = false;  ///< After "--".
    CommandTest begins_command = nullptr;
    ExitStatus (*perform)(const Arguments&);
};

std::vector<Verb> all_verbs();
Verb generate_verb();
Verb run_verb();
Verb test_verb();
Verb sweep_verb();
Verb capture_verb();
Verb decode_verb();
Verb platform_verb();
Verb linux_verb();
Verb serve_verb();

/// What `tracefab run` makes of those among these arguments that it knows.
RunConfig config_of_run(const Arguments& arguments);

/// To standard error.
void print_warnings(std::span<const std::string> warnings);

}  // namespace tracefab::cli
