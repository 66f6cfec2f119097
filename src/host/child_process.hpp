// Starting processes, and waiting for them.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>

#include "host/descriptor.hpp"
#include "host/host_process.hpp"

namespace tracefab {

struct ChildSetup {
    const HeldSignals* signals = nullptr;  ///< Released in the child.
    /// With it, the child prints to this descriptor and has no input. It also leads a process group, which Ctrl-C does
    /// not reach and which is killed with it.
    std::optional<int> output;
    bool outlives_parent = false;
    bool may_dump_core = true;
};

/// Runs `work` in a copy of this process, with what it returns as the exit status. Negative if it cannot.
pid_t start_process(const std::function<int()>& work, const ChildSetup& setup);
/// A child's work: to become a program, which is on PATH unless its name has a slash. Returns only if it cannot, and
/// has then printed why.
int execute(std::vector<std::string> command, const char* advice = "");

/// A process that ends with this object.
class ChildProcess {
public:
    struct Ending {
        bool by_signal = false;
        int number = 0;  ///< The signal, or the exit status.

        bool is_success() const { return !by_signal && number == 0; }
    };

    ChildProcess(const std::function<int()>& work, const ChildSetup& setup);
    /// All that it prints goes to the file `output`.
    ChildProcess(const std::function<int()>& work, const std::filesystem::path& output, const HeldSignals& signals);
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    /// Empty while it runs.
    std::optional<Ending> ending() const;
    Ending wait() const;
    /// Returns when it has ended.
    void kill() const;

private:
    pid_t pid_;
};

/// Two joined sockets that keep messages apart. Each process closes the other's, and so learns when that has gone.
struct SocketPair {
    SocketPair();

    Descriptor ours;
    Descriptor theirs;
};

struct BriefRun {
    ChildProcess::Ending ending;
    std::string output;  ///< The start of both streams.
};

/// Runs a program that should end at once, with no input, and kills it if it does not.
BriefRun run_briefly(const std::vector<std::string>& command);

}  // namespace tracefab
