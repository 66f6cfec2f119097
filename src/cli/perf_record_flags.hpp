// The flags of `perf record` that do not shape a session: those that change no trace, those that we lack, and -o.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "run/run_config.hpp"

namespace tracefab::cli {

/// The first two kinds. They have no help.
std::vector<Flag> other_perf_flags();

/// Throws InputError for one that would change the trace. Returns a warning for each that perf.data will not reflect.
std::vector<std::string> check_other_perf_flags(const Arguments& arguments);

/// The file that -o names.
class PerfOutput {
public:
    /// Throws InputError now if the file could not be written after the run, or is one of its `inputs`.
    PerfOutput(const Json& name, const RunConfig& config, std::span<const std::filesystem::path> inputs);

    /// Copies the run's perf.data there. As in perf, a file that is in the way becomes FILE.old.
    void write() const;
    /// Where the user will find the copy, if it is kept.
    std::optional<std::filesystem::path> file() const;

private:
    std::filesystem::path original_;
    std::filesystem::path file_;
};

}  // namespace tracefab::cli
