#pragma once

#include <array>
#include <chrono>
#include <csignal>

#include "files/output_folder.hpp"

namespace tracefab {

/// Handles SIGINT and SIGTERM for as long as it lives; only one may. Either ends the process at once, and leaves the
/// folder as it was, unless it is the first and comes while one is tolerated.
class UserSignals {
public:
    explicit UserSignals(const OutputFolder& out);
    ~UserSignals();
    UserSignals(const UserSignals&) = delete;
    UserSignals& operator=(const UserSignals&) = delete;

    void tolerate_one(bool tolerate) { tolerates_one_ = tolerate ? 1 : 0; }
    /// The signal that was tolerated, or zero.
    int received() const { return received_; }
    /// Whether that of the object that now lives is not zero.
    static bool has_tolerated_one();

private:
    static constexpr std::array handled{SIGINT, SIGTERM};

    static void on_signal(int signal, siginfo_t* info, void* context);
    /// Returns whether the process goes on.
    bool tolerate(int signal, const siginfo_t& info);

    const OutputFolder& out_;
    pid_t owner_;
    std::array<struct sigaction, handled.size()> old_actions_{};
    volatile std::sig_atomic_t tolerates_one_ = 0;
    volatile std::sig_atomic_t received_ = 0;
    std::chrono::steady_clock::time_point received_at_;
};

}  // namespace tracefab
