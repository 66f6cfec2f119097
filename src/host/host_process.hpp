// What is needed to start a process of the host, and to wait for it.
#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>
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

struct BriefRun {
    int status;          ///< From waitpid().
    std::string output;  ///< The start of both streams.
};

/// Runs a program that should end at once, with no input, and kills it if it does not.
BriefRun run_briefly(std::vector<std::string> command);

/// As exec takes them.
std::vector<char*> as_c_list(std::vector<std::string>& texts);

/// `cause` is an errno. A limit that the user set is an InputError.
[[noreturn]] void fail_to_make_shared_memory(const std::string& name, std::uint64_t size, int cause);

}  // namespace tracefab
