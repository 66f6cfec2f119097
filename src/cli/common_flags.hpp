// The flags that several verbs take.
#pragma once

#include <cstddef>

#include "cli/arguments.hpp"
#include "run/run_config.hpp"

namespace tracefab::cli {

inline constexpr Flag environment_flag{"env", "NAME=VALUE", "Add to PROGRAM's environment, which starts empty", 0,
                                       true};

/// Throws InputError unless it is absent, or at least 1.
std::optional<std::uint64_t> positive_count(const Arguments& arguments, std::string_view flag);

/// --jobs, or else one for each core that this process may use.
std::size_t job_count(const Arguments& arguments);
/// All flags of a run that the verb has, but for those of the workload and the session.
void apply_common_flags(const Arguments& arguments, RunConfig& config);
/// --workload, --sysroot, --env and -- PROGRAM.
void apply_workload_flags(const Arguments& arguments, RunConfig& config);

}  // namespace tracefab::cli
