#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>

#include "host/host_process.hpp"

namespace tracefab {

/// A function that runs in a copy of this process, since SystemC elaborates only once in each. The copy leads a
/// process group, all of which ends with this object.
class ChildProcess {
public:
    /// What `work` returns is the exit status. It has no input, and all that it prints goes to the file `output`.
    ChildProcess(const std::function<int()>& work, const std::filesystem::path& output, const HeldSignals& signals);
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    struct Ending {
        bool by_signal = false;
        int number = 0;  ///< The signal, or the exit status.
    };

    /// Empty while it runs.
    std::optional<Ending> ending() const;

private:
    pid_t pid_;
};

}  // namespace tracefab
