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

/// What `tracefab run` makes of these words.
RunConfig config_of_run(std::span<const std::string> words);
/// --jobs, or else one for each core that this process may use.
std::size_t job_count(const Arguments& arguments);
/// --platform, --set, --out, --limit, and those for registers.csv, waves.vcd and timeline.json.
void apply_common_flags(const Arguments& arguments, RunConfig& config);
/// --workload, --sysroot and -- PROGRAM.
void apply_workload_flags(const Arguments& arguments, RunConfig& config);

/// To standard error.
void print_warnings(std::span<const std::string> warnings);

}  // namespace tracefab::cli
