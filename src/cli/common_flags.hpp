// The flags that several verbs take.
#pragma once

#include <array>
#include <cstddef>

#include "cli/arguments.hpp"
#include "host/binary_file.hpp"
#include "run/guest_options.hpp"
#include "run/run_config.hpp"

namespace tracefab::cli {

inline constexpr Flag environment_flag{"env", "NAME=VALUE", "Add to PROGRAM's environment, which starts empty", 0,
                                       true};

inline constexpr Flag schedule_flag{"at", "TIME:NAME=STATE",
                                    "Switch a clock, a power domain, a CPU or a part, such as 2ms:cpu1=off", 0, true};

inline constexpr Flag junit_flag{"junit", "FILE", "Write the results as JUnit XML"};

/// Every verb that can boot a guest takes these, and they are keys of a config's "linux".
inline constexpr auto guest_flags = std::to_array<Flag>({
    {"linux", "6.12|7.3", "Guest: which of Debian's kernels, with its perf (default: 6.12)"},
    {"file", "FILE", "Guest: put a file or a folder into its working folder", 0, true},
    {"module", "KO", "Guest: load this in place of the module of its name, or after the others", 0, true},
    {"modules", "DIR", "Guest: take the modules from this tree"},
    {"kernel", "IMAGE", "Guest: boot this kernel (default: Debian's)"},
    {"append", "ARGUMENTS", "Guest: add to the kernel's command line", 0, true},
});

std::vector<Flag> with_guest_flags(std::span<const Flag> own);
/// For as long as the arguments live.
OptionValues option_values(const Arguments& arguments);
/// The words that would give these flags again.
std::vector<std::string> words_of(const Arguments& arguments, const Names& flags);
/// Those of guest_flags.
std::vector<std::string> guest_words(const Arguments& arguments);

/// Throws InputError unless it is absent, or at least 1.
std::optional<std::uint64_t> positive_count(const Arguments& arguments, std::string_view flag);

/// --jobs, or else one for each core that this process may use.
std::size_t job_count(const Arguments& arguments);
/// All flags of a run that the verb has, but for those of the workload, the session and the guest.
void apply_common_flags(const Arguments& arguments, RunConfig& config);
/// --workload, --sysroot, --env and -- PROGRAM.
void apply_workload_flags(const Arguments& arguments, RunConfig& config);

}  // namespace tracefab::cli
