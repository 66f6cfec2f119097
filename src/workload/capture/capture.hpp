// Records a Linux program, with every thread and process that it starts, by running it under qemu-user.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

struct CaptureOptions {
    std::vector<std::string> command;  ///< The program and its arguments.
    std::filesystem::path output;
    std::filesystem::path plugin;
    /// Where the loader and libraries are. For a dynamic program, the default is Debian's /usr/TRIPLET.
    std::optional<std::filesystem::path> sysroot;
    std::optional<std::uint64_t> max_instructions;  ///< For all tasks together.
    /// The sleep that would take the total past this is the last event, and is not waited out. Sleeps add up
    /// along each chain of forks and waits, so those that tasks take side by side count once.
    std::optional<Time> max_sleep;
    /// The program's whole environment, as NAME=VALUE. It inherits none, so that a run can be repeated.
    std::vector<std::string> environment;
    /// The name of an ArchitectureLevel of the program's instruction set. The default is the first.
    std::optional<std::string> level;
};

enum class CaptureEnd : std::uint8_t {
    Exited,
    Killed,       ///< The program died of a signal or a fault.
    Limit,        ///< Cut at max_instructions or max_sleep, or at more tasks than can be followed.
    Interrupted,  ///< Cut because this process received SIGINT or SIGTERM.
};

struct CaptureResult {
    std::uint64_t instructions = 0;
    CaptureEnd end = CaptureEnd::Exited;
    /// Of the first process, as a shell gives it: 128 plus the signal if Killed or Interrupted. Zero at the Limit.
    int exit_status = 0;
    /// That killed the program, or interrupted this process.
    int signal = 0;
    /// One line for each thing that the recording does not follow, and for a death by signal.
    std::vector<std::string> warnings;

    bool was_cut() const { return end == CaptureEnd::Limit || end == CaptureEnd::Interrupted; }
};

/// Adds NAME=VALUE, in place of any earlier value. Throws InputError.
void set_variable(std::vector<std::string>& environment, const Json& variable);

/// Runs the command with this process's standard streams. The output appears whole or not at all.
/// Takes SIGINT, SIGTERM and SIGCHLD while it runs, so other threads must have them blocked. Throws InputError,
/// which is a NewerInstructionError if a process died of an instruction that only later levels have.
CaptureResult capture(const CaptureOptions& options);

}  // namespace tracefab
