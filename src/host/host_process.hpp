// The signals and the search path of this process.
#pragma once

#include <chrono>
#include <csignal>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tracefab {

/// A shell gives a process that a signal ended this status, plus the signal.
inline constexpr int shell_signal_base = 128;

/// Holds back SIGINT, SIGTERM and SIGCHLD for as long as it lives, so that they arrive only where they are awaited.
class HeldSignals {
public:
    HeldSignals();
    ~HeldSignals();
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;

    /// Returns early on any of the three. The result is SIGINT or SIGTERM, if one came.
    std::optional<int> wait(std::chrono::milliseconds longest) const;
    /// Puts things back as they were. A child calls this before exec.
    void release() const;

private:
    sigset_t held_{};
    sigset_t old_mask_{};
    struct sigaction old_child_action_ {};
};

/// Those of PATH.
std::vector<std::filesystem::path> search_folders();
bool is_executable(const std::filesystem::path& file);

/// As exec takes them.
std::vector<char*> as_c_list(std::vector<std::string>& texts);

}  // namespace tracefab
